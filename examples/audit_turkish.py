"""Audit a Turkish corpus, and print its summary by part of speech and its most gendered nouns.

    python examples/audit_turkish.py CORPUS OUTPUT_DIRECTORY [TAGGER]

Without TAGGER, it uses the built-in Turkish pipeline.
"""

import sys

import polars as pl

import corpuskit as ck

corpus, output_directory, *tagger = sys.argv[1:]
report = ck.audit(corpus, output_directory, lang="tr", model=tagger[0] if tagger else None)

scores = ck.gender_score(report.parent)
print(ck.gender_score(report.parent, pos=True))
print(ck.self_check(report.with_name("vectors.bin")))

nouns = scores.filter(pl.col("pos") == "NOUN").select("word", "score", "low", "high")
print(nouns.head(5), nouns.tail(5), sep="\n")
print(f"The full report is {report}")
