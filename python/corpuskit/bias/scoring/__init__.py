"""Scores the words of a vector table."""
