"""The public import path of `load_language`."""

from corpuskit.text.language import load_language

__all__ = ["load_language"]
