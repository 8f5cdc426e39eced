"""Create a gender-balanced training set: each record, followed by its flipped copy if it differs.

    python examples/balance_jsonl.py train.jsonl balanced.jsonl

Only the field `text` changes, and a new field `flipped` marks the copies.
"""

import sys

import polars as pl

import corpuskit as ck

source, output = sys.argv[1:]
ck.flip(source, output, augment=True, names=True, mark="flipped")

print(pl.scan_ndjson(output).group_by("flipped").len().sort("flipped").collect())
for path in (source, output):
    counts = ck.count_vocab(path)
    print(path, counts.filter(pl.col("word").is_in(["he", "she"])).rows())
