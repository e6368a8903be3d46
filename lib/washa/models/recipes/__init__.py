"""How `make models` rebuilds the packaged models from the manifest's data. Only these modules import PyTorch."""
