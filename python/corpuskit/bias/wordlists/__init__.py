"""Loads bias definitions and word lists."""
