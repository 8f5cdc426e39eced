"""Compare the F1 of sentence boundaries on each UD dev file with sentencex and nupunkt.

The sentences of a file are joined by spaces, with one line per paragraph if it marks paragraphs.
Only boundaries inside a line count. Their offsets exclude whitespace characters.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate

import nupunkt
import sentencex

import corpuskit as ck
from harness import DATA_DIRECTORY, decompress_file, format_verdict, print_header, print_row


def parse_paragraphs(conllu: str) -> list[list[str]]:
    paragraphs: list[list[str]] = [[]]
    for line in conllu.splitlines():
        if line.startswith(("# newpar", "# newdoc")) and paragraphs[-1]:
            paragraphs.append([])
        elif line.startswith("# text = "):
            paragraphs[-1].append(line.removeprefix("# text = "))
    return paragraphs


def find_boundaries(sentences: Iterable[str]) -> set[int]:
    ends = list(accumulate(len("".join(sentence.split())) for sentence in sentences))
    return set(ends) - {0, *ends[-1:]}


def compute_f1(gold: list[list[str]], split: Callable[[str], Iterable[str]]) -> float:
    pairs = [
        (find_boundaries(sentences), find_boundaries(split(" ".join(sentences))))
        for sentences in gold
    ]
    match_count = sum(len(expected & actual) for expected, actual in pairs)
    return 200 * match_count / sum(len(expected) + len(actual) for expected, actual in pairs)


def main() -> None:
    print_header("file", "corpuskit", "sentencex", "nupunkt", "target")
    for path in sorted(DATA_DIRECTORY.glob("*/ud/*-dev.conllu.zst")):
        lang, gold = path.parts[-3], parse_paragraphs(decompress_file(path).decode())
        score = compute_f1(gold, ck.Splitter(lang))
        baseline_scores = (
            compute_f1(gold, lambda text, lang=lang: sentencex.segment(lang, text)),
            compute_f1(gold, nupunkt.sent_tokenize),
        )
        print_row(
            path.name.partition("-")[0],
            score,
            *baseline_scores,
            format_verdict(score >= max(baseline_scores)),
        )


if __name__ == "__main__":
    main()
