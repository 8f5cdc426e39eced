"""Removes a bias from vectors."""
