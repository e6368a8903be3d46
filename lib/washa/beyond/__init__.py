"""Stages that neither paper has."""
