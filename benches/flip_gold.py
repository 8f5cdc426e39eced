"""Evaluate flipping against the gold annotation of the Universal Dependencies treebanks.

    python benches/flip_gold.py [--errors]

Each sentence is flipped at p = 1, and each gold token is compared with the corresponding output.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import corpuskit as ck
import harness
from corpuskit.text.language import load_language

CORE_PAIRS = [
    ("erkek", "kadın"),
    ("baba", "anne"),
    ("kral", "kraliçe"),
    ("prens", "prenses"),
    ("dayı", "teyze"),
    ("ağabey", "abla"),
]
WORD_PATTERN = re.compile(r"\w+")


class Token(NamedTuple):
    form: str
    lemma: str
    pos: str
    tag: str
    relation: str
    start: int


def read_sentences(lang: str) -> Iterator[tuple[str, list[Token]]]:
    """Yield the text and tokens of each sentence. A multiword token has its first word's tags."""
    for path in sorted((harness.DATA_DIRECTORY / lang / "ud").glob("*.conllu.zst")):
        for block in harness.decompress_file(path).decode().strip().split("\n\n"):
            text = re.findall(r"^# text = (.*)", block, re.MULTILINE)[0]
            tokens, offset, multiword_token, last_covered_id = [], 0, None, 0
            for line in block.splitlines():
                token_id, form, *cells = [*line.split("\t"), ""]
                if "-" in token_id and line[0] != "#":
                    multiword_token = form, int(token_id.split("-")[1])
                elif token_id.isdigit() and int(token_id) > last_covered_id:
                    if multiword_token:
                        (form, last_covered_id), multiword_token = multiword_token, None
                    start = text.find(form, offset)
                    if start >= 0:
                        tokens.append(Token(form, cells[0], cells[1], cells[2], cells[5], start))
                        offset = start + len(form)
            yield text, tokens


def find_changes(original: str, flipped: str) -> dict[int, str]:
    """Map the offset of each changed word to its replacement."""
    original_words, flipped_words = (
        list(WORD_PATTERN.finditer(original)),
        WORD_PATTERN.findall(flipped),
    )
    opcodes = [("replace", 0, len(original_words), 0, len(flipped_words))]
    if len(original_words) != len(flipped_words):
        opcodes = SequenceMatcher(
            None, [word[0] for word in original_words], flipped_words, False
        ).get_opcodes()
    return {
        word.start(): replacement
        for _, i, j, k, m in opcodes
        for word, replacement in zip(original_words[i:j], flipped_words[k:m], strict=False)
        if word[0] != replacement
    }


def print_accuracy(name: str, correct_count: int, total_count: int, target: float | None) -> None:
    verdict = (
        ("", "")
        if target is None
        else (f"{target:.0%}", harness.format_verdict(correct_count >= target * total_count))
    )
    harness.print_row(
        name, f"{correct_count} of {total_count}", f"{correct_count / total_count:.1%}", *verdict
    )


def evaluate_turkish(errors: list[str]) -> None:
    lower = load_language("tr").lower
    lemmas = {word for pair in CORE_PAIRS for word in pair}
    flipper, core_only = ck.Flipper("tr", p=1), ck.Flipper("tr", p=1, pairs=CORE_PAIRS)
    counts = Counter()
    for text, tokens in read_sentences("tr"):
        # The changes of the default list, restricted to `CORE_PAIRS`.
        changed = find_changes(text, flipper(text)).keys() & find_changes(text, core_only(text))
        for token in tokens:
            word = WORD_PATTERN.search(token.form)
            is_expected = lower(token.lemma) in lemmas
            is_changed = bool(word) and token.start + word.start() in changed
            # A particle that changed for vowel harmony is not a mention.
            if is_changed and re.fullmatch("d[ae]|m[ıiuü].*", lower(token.form)):
                continue
            counts["expected"] += is_expected
            counts["actual"] += is_changed
            counts["both"] += is_expected and is_changed
            if is_expected != is_changed:
                errors.append(
                    f"{'missed' if is_expected else 'extra'} {token.form}/{token.lemma}: {text}"
                )
    print_accuracy("Turkish core pairs, recall", counts["both"], counts["expected"], 0.97)
    print_accuracy("Turkish core pairs, precision", counts["both"], counts["actual"], 0.98)


def evaluate_english(errors: list[str]) -> None:
    flipper = ck.Flipper("en", p=1)
    replacements = {"her": ("him", "his"), "his": ("hers", "her")}
    correct_counts, total_counts = Counter(), Counter()
    for text, tokens in read_sentences("en"):
        changed = find_changes(text, flipper(text))
        for token in tokens:
            if (word := token.form.lower()) in replacements:
                expected = replacements[word][token.tag == "PRP$"]
                total_counts[word] += 1
                if changed.get(token.start, "").lower() == expected:
                    correct_counts[word] += 1
                else:
                    errors.append(f"{word} at offset {token.start}: expected {expected}: {text}")
    print_accuracy("English *her*", correct_counts["her"], total_counts["her"], 0.97)
    print_accuracy("English *his*", correct_counts["his"], total_counts["his"], 0.99)


def main() -> None:
    errors: list[str] = []
    harness.print_header("measure", "tokens", "proportion", "target", "verdict")
    evaluate_turkish(errors)
    evaluate_english(errors)
    if "--errors" in sys.argv:
        print("", *errors, sep="\n")


if __name__ == "__main__":
    main()
