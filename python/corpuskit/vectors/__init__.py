"""Loads, saves and searches word vectors.

`table.Vectors` is the central class. `files` (loading) and `saving` dispatch to the modules of
`formats`, which exchange `data.VectorData` records.
"""
