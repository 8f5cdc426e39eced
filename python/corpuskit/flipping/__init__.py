"""Replaces gendered words."""
