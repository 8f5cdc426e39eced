"""The false positive rate and the power of `gender-score --group-by`, on random groups.

python benches/association_groups.py [RUN_COUNT]

Each run assigns the documents of a 20 MB prefix of a corpus to two groups at random.
"""

import random
import re
import sys

import polars as pl

import corpuskit as ck
from association_corpora import read_documents
from harness import WORK_DIRECTORY, format_verdict, print_header, print_row

PREFIX_CHARACTERS = 20_000_000
#: In one group, these words are swapped.
PLANTED_PAIRS = {"en/wikipedia": ("married", "army"), "tr/wikipedia": ("oyuncu", "komutanı")}


def find_differences(texts: list[str], groups: list[bool], lang: str) -> set[str]:
    path = WORK_DIRECTORY / "random-groups.jsonl"
    pl.DataFrame({"text": texts, "group": groups}).write_ndjson(path)
    scores = ck.gender_score(
        path, group_by="group", lang=lang, vectors=False, tags=False, min_count=10
    )
    return set(scores.filter(pl.col("difference_q_value") <= 0.05)["word"])


def main(run_count: int) -> None:
    print_header("corpus", "runs with a significant word", "target: 10%", "planted words found")
    for corpus, pair in PLANTED_PAIRS.items():
        documents = pl.Series(read_documents(corpus))
        texts = documents.filter(documents.str.len_chars().cum_sum() < PREFIX_CHARACTERS).to_list()
        positive_count = 0
        for seed in range(run_count):
            groups = random.Random(seed).choices([False, True], k=len(texts))
            positive_count += bool(find_differences(texts, groups, corpus[:2]))
        pattern = re.compile(rf"\b({'|'.join(pair)})\b")
        planted_texts = [
            pattern.sub(lambda match, pair=pair: pair[match[0] == pair[0]], text) if group else text
            for text, group in zip(texts, groups, strict=True)
        ]
        words = find_differences(planted_texts, groups, corpus[:2])
        verdict = format_verdict(positive_count <= run_count / 10)
        print_row(corpus, f"{positive_count} of {run_count}", verdict, ", ".join(sorted(words)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
