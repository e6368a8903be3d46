"""Plots, tables, the timeline page, and what else a notebook shows."""
