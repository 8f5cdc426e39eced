"""Splits, counts, samples and encodes a corpus."""
