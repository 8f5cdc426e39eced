"""Readers and writers of vector files."""

FORMATS = ("vec", "txt", "w2v", "bin", "floret", "npz", "spacy")
