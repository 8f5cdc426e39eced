"""Computes bias and quality metrics."""
