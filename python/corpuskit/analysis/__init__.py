"""Aggregates scores by group, and runs robustness checks."""
