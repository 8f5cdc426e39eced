"""Parts of speech and lemmas, from spaCy."""
