"""Precision and recall of the mention scanner on model-labelled sentences.

python benches/mention_accuracy.py [test|dev] [--errors]
"""

import json
import sys
from collections import Counter

from corpuskit.flipping.mentions import create_scanner
from corpuskit.text.language import load_language
from harness import (
    DATA_DIRECTORY,
    REPOSITORY_ROOT,
    decompress_file,
    format_verdict,
    print_header,
    print_row,
)

GENDERS = ("male", "female")


def count_outcomes(lang: str, split: str, print_errors: bool) -> Counter[str]:
    """A predicted mention is correct if it overlaps an unmatched label of the same gender."""
    scanner = create_scanner(load_language(lang))
    lines = decompress_file(DATA_DIRECTORY / lang / "wikipedia.txt.zst").decode().split("\n")
    outcomes: Counter[str] = Counter()
    labels = (
        (REPOSITORY_ROOT / f"benches/data/mentions-{lang}.jsonl").read_text("utf-8").splitlines()
    )
    for sentence in map(json.loads, labels):
        if sentence["split"] != split:
            continue
        line = lines[sentence["line"] - 1]
        encoded = line.encode()
        unmatched = [(start, end, gender) for start, end, gender, _ in sentence["mentions"]]
        outcomes.update(f"expected {gender}" for _, _, gender in unmatched)
        errors = []
        for *offsets, gender_index, _, _ in scanner.find_mentions(encoded):
            start, end = (len(encoded[:offset].decode()) for offset in offsets)
            if not sentence["start"] <= start < sentence["end"]:
                continue
            gender = GENDERS[gender_index]
            matches = [it for it in unmatched if it[0] < end and start < it[1] and it[2] == gender]
            outcomes["predicted"] += 1
            if matches:
                unmatched.remove(matches[0])
                outcomes.update(["correct", f"correct {gender}"])
            else:
                errors.append(("false positive", start, end, gender))
        errors += [("false negative", *label) for label in unmatched]
        for error, start, end, gender in errors if print_errors else ():
            context = f"{line[max(0, start - 30) : start]}[{line[start:end]}]{line[end : end + 30]}"
            print(error, gender, context, file=sys.stderr)
    return outcomes


def main() -> None:
    split = "dev" if "dev" in sys.argv else "test"
    print_header(
        "language", "mentions found", "precision", "male recall", "female recall", "target"
    )
    for lang in ("en", "tr"):
        outcomes = count_outcomes(lang, split, "--errors" in sys.argv)
        precision = outcomes["correct"] / outcomes["predicted"]
        male, female = (outcomes[f"correct {it}"] / outcomes[f"expected {it}"] for it in GENDERS)
        is_met = precision >= 0.95 and abs(male - female) <= 0.05
        percentages = [f"{value:.1%}" for value in (precision, male, female)]
        print_row(lang, outcomes["predicted"], *percentages, format_verdict(is_met))


if __name__ == "__main__":
    main()
