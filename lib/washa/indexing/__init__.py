"""Akita, Kawahara and Okuno: indexing the speakers of a discussion with anchor models."""
