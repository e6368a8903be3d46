"""washa: a companion to two papers on speaker verification and speaker indexing."""
