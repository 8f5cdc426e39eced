"""Sentence encoders: loading them, and preparing the words and sentences that they embed."""
