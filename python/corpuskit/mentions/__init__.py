"""Counts of gendered mentions, by group of documents or by document."""
