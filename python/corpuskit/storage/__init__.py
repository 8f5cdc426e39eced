"""Atomic writes, locks, hashes, word lists and table files."""
