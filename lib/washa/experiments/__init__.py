"""The protocols, panels and claims behind the notebooks."""
