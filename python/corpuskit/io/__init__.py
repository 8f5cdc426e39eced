"""Corpus input."""
