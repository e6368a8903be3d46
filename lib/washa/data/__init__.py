"""Every reader and writer, the manifest of open corpora, and the demo synthesizer."""
