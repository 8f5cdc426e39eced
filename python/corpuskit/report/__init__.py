"""Renders plots and HTML reports."""
