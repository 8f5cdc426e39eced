"""Measures and reduces bias in word vectors.

`wordlists` loads the word lists and maps them to rows. `scoring` (directions and the gender score),
`debiasing` and `evaluation` depend on it.
"""
