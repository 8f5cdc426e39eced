"""Reads any supported source as a `Corpus`."""
