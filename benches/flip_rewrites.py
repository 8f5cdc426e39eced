"""Compare flipping with human rewrites, and evaluate `names` on model-labelled sentences.

python benches/flip_rewrites.py [--errors]
"""

import json
import sys
from collections import Counter

import corpuskit as ck
import harness
from flip_gold import find_changes, print_accuracy

REWRITE_TARGETS = {"mt-geneval-dev": 0.91, "winogender": 1.0, "winobias": 0.98}
MAX_DAMAGED_PROPORTION = 0.04


def evaluate_rewrites(name: str, errors: list[str]) -> None:
    """Print the proportion of exact matches in each direction."""
    path = harness.DATA_DIRECTORY / f"en/rewrites/{name}.tsv"
    pairs = [line.split("\t") for line in path.read_text("utf-8").rstrip("\n").split("\n")[1:]]
    for target_gender, source_index in (("female", 0), ("male", 1)):
        flipper = ck.Flipper("en", p=1, to=target_gender)
        results = [(flipper(pair[source_index]), pair[1 - source_index]) for pair in pairs]
        mismatches = [
            f"{actual}\n{expected}\n" for actual, expected in results if actual != expected
        ]
        errors += mismatches
        correct_count = len(pairs) - len(mismatches)
        print_accuracy(
            f"{name}, to {target_gender}", correct_count, len(pairs), REWRITE_TARGETS[name]
        )


def evaluate_names(lang: str, errors: list[str]) -> None:
    """Print the number of damaged sentences, and of swapped given names."""
    flipper = ck.Flipper(lang, p=1, names=True)
    corpus = harness.decompress_file(harness.DATA_DIRECTORY / lang / "wikipedia.txt.zst")
    lines = corpus.decode().split("\n")
    labels = (harness.REPOSITORY_ROOT / f"benches/data/names-{lang}.jsonl").read_text("utf-8")
    counts: Counter[str] = Counter()
    for label in map(json.loads, labels.splitlines()):
        sentence = lines[label["line"] - 1][label["start"] : label["end"]]
        changed = {label["start"] + offset for offset in find_changes(sentence, flipper(sentence))}
        counts.update(sentences=1, swapped=len(changed.intersection(label["given"])))
        if not changed.isdisjoint(label["other"]):
            counts["damaged"] += 1
            errors.append(f"{sentence}\n{flipper(sentence)}\n")
    proportion = counts["damaged"] / counts["sentences"]
    harness.print_row(
        lang,
        f"{counts['damaged']} of {counts['sentences']} ({proportion:.1%})",
        counts["swapped"],
        harness.format_verdict(proportion <= MAX_DAMAGED_PROPORTION),
    )


def main() -> None:
    errors: list[str] = []
    harness.print_header("exact match", "sentences", "proportion", "target", "verdict")
    for name in REWRITE_TARGETS:
        evaluate_rewrites(name, errors)
    harness.print_header("language", "damaged sentences", "given names swapped", "verdict")
    for lang in ("en", "tr"):
        evaluate_names(lang, errors)
    if "--errors" in sys.argv:
        print("", *errors, sep="\n")


if __name__ == "__main__":
    main()
