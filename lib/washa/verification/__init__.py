"""Asami, Iwano and Furui: speaker verification with multi-stream HMMs and boosted stream weights."""
