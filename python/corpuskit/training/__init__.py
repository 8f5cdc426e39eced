"""Trains word vectors."""
