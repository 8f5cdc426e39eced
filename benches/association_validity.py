"""Whether the association score replicates, and whether it agrees with human ratings.

python benches/association_validity.py [CORPUS...]

Each corpus needs four training runs: the complete corpus, both halves and a planted corpus.
"""

import random
import string
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import corpuskit as ck
from association_corpora import DOCUMENT_TABLES, get_corpus_path, read_documents, write_documents
from corpuskit.flipping.mentions import create_scanner
from corpuskit.text.language import load_language
from corpuskit.training.config import SCORING_SETTINGS
from harness import (
    DATA_DIRECTORY,
    WORK_DIRECTORY,
    format_verdict,
    get_cached_file,
    print_header,
    print_row,
)

MIN_COUNT = 40
#: The constants of the method were chosen on the halves of seed 0.
SPLIT_SEED = 1
MIN_CORRELATIONS = {"en/wikipedia": 0.80, "tr/wikipedia": 0.88, "tr/parliament": 0.82}
MIN_LABELS = {"en/wikipedia": 2000, "tr/wikipedia": 7000}
#: For each language, a male and a female mention of each kind.
REPLACEMENTS = {
    "en": [("he", "she"), ("father", "mother"), ("John Smith", "Mary Smith")],
    "tr": [None, ("baba", "anne"), ("Mehmet Yılmaz", "Ayşe Yılmaz")],
}
PLANTED_WORD_COUNT, PLANTED_OCCURRENCES, PLANTED_LOG_ODDS = 400, (100, 400), 2.0
SIGN = pl.col("gender").replace_strict({"male": 1, "female": -1, "neutral": 0})


def train_vectors(path: Path, lang: str) -> ck.Vectors:
    """Train as `gender-score` does, once per corpus file."""
    train = partial(ck.train_floret, path, lang=lang, **SCORING_SETTINGS)
    return ck.load_vectors(get_cached_file(f"{path.stem}.bin", lambda output: train().save(output)))


def score_corpus(path: Path, lang: str) -> tuple[pl.DataFrame, ck.Vectors]:
    """Return the default scores, and their vectors."""
    vectors = train_vectors(path, lang)
    return ck.gender_score(path, vectors=vectors, tags=False, lang=lang), vectors


def select_evaluated(scores: pl.DataFrame, min_count: int = MIN_COUNT) -> pl.DataFrame:
    return scores.filter(pl.col("count") >= min_count, ~pl.col("is_mention"))


def count_labels(scores: pl.DataFrame) -> int:
    return len(select_evaluated(scores).filter(SIGN != 0))


def compare_halves(
    halves: list[pl.DataFrame], words: pl.DataFrame
) -> tuple[float, float, int, int]:
    """Return the correlation, the sign agreement, the opposite labels and the shared labels."""
    first, second = (half.select("word", "score", label=SIGN) for half in halves)
    joined = words.select("word").join(first, "word").join(second, "word")
    scores = joined.select("score", "score_right").to_numpy().T
    labels = joined.select("label", "label_right").to_numpy().T
    agreement = (np.sign(scores[::-1]) == labels)[labels != 0].mean()
    products = labels[0] * labels[1]
    return np.corrcoef(scores)[0, 1], agreement, (products < 0).sum(), (products != 0).sum()


def write_null_corpus(corpus: str, path: Path) -> None:
    """Replace every mention, and swap the genders in a random half of the documents."""
    lang, generator = corpus[:2], random.Random(0)
    scanner = create_scanner(load_language(lang))

    def replace_mentions(document: bytes) -> str:
        is_swapped, parts, offset = generator.random() < 0.5, [], 0
        for start, end, gender, kind, _ in scanner.find_mentions(document):
            parts += [
                document[offset:start].decode(),
                REPLACEMENTS[lang][kind][gender ^ is_swapped],
            ]
            offset = end
        return "".join(parts) + document[offset:].decode()

    write_documents((replace_mentions(it.encode()) for it in read_documents(corpus)), path)


def write_planted_corpus(corpus: str, path: Path) -> pl.DataFrame:
    """Insert invented words, and return each with its expected label.

    A bursty word occurs at random offsets of 1 to 5 documents. An associated word occurs 1 to 10
    tokens before random mentions, drawn with the odds of a male mention changed by a fixed factor.
    """
    generator, scanner = random.Random(0), create_scanner(load_language(corpus[:2]))
    documents = [document.encode() for document in read_documents(corpus)]
    mentions = [[], []]
    for index, document in enumerate(documents):
        for start, _, gender, _, _ in scanner.find_mentions(document):
            mentions[gender].append((index, start))
    insertions, expected, occurrences = defaultdict(list), {}, []
    for word_index in range(PLANTED_WORD_COUNT):
        word = "".join(generator.choices(string.ascii_lowercase, k=9))
        expected[word] = (0, 0, 1, -1)[word_index % 4]
        bursts = generator.sample(range(len(documents)), generator.randint(1, 5))
        weights = [len(mentions[0]) * np.exp(PLANTED_LOG_ODDS * expected[word]), len(mentions[1])]
        occurrences.append(PLANTED_OCCURRENCES[word_index // 4 % 2])
        for _ in range(occurrences[-1]):
            if expected[word]:
                index, offset = generator.choice(generator.choices(mentions, weights)[0])
            else:
                index = generator.choice(bursts)
                offset = generator.randrange(len(documents[index]))
            line_start = documents[index].rfind(b"\n", 0, offset) + 1
            for _ in range(generator.randint(1, 10)):
                offset = max(documents[index].rfind(b" ", line_start, offset), line_start)
            insertions[index].append((offset, f" {word} ".encode()))
    for index, edits in insertions.items():
        document = bytearray(documents[index])
        for offset, text in sorted(edits, reverse=True):
            document[offset:offset] = text
        documents[index] = document
    write_documents((document.decode() for document in documents), path)
    return pl.DataFrame(
        {"word": expected.keys(), "expected": expected.values(), "occurrences": occurrences}
    )


def correlate_with_ratings(scores: pl.DataFrame, name: str) -> float:
    """Ratings increase with femininity, so the sign is reversed."""
    ratings = pl.read_csv(DATA_DIRECTORY / f"en/norms/{name}.tsv", separator="\t", quote_char=None)
    joined = select_evaluated(scores, 20).join(ratings, "word")
    return -joined.select(pl.corr("score", "rating")).item()


def validate_corpus(corpus: str) -> None:
    lang, path = corpus[:2], get_corpus_path(corpus)
    scores, vectors = score_corpus(path, lang)
    words, label_count = select_evaluated(scores), count_labels(scores)
    print_row(
        corpus,
        "labelled words",
        f"{label_count:,} of {len(words):,}",
        format_verdict(label_count >= MIN_LABELS.get(corpus, 0)),
    )
    if lang == "en":
        glove = ck.gender_score(
            path, vectors=DATA_DIRECTORY / "en/glove-6b-100d-top100k.npz", tags=False
        )
        for name, table, target in (("trained vectors", scores, 0.38), ("glove.6B", glove, 0.42)):
            lewis, misersky = (correlate_with_ratings(table, it) for it in ("lewis", "misersky"))
            print_row(
                corpus,
                f"Lewis; Misersky, {name}",
                f"{lewis:.3f}; {misersky:.3f}",
                format_verdict(lewis >= target),
            )

    halves = [score_corpus(get_corpus_path(corpus, half, SPLIT_SEED), lang) for half in "ab"]
    correlation, agreement, opposite, shared = compare_halves([it[0] for it in halves], words)
    print_row(
        corpus,
        "correlation of halves",
        f"{correlation:.3f}",
        format_verdict(correlation >= MIN_CORRELATIONS[corpus]),
    )
    print_row(corpus, "sign agreement", f"{agreement:.1%}", format_verdict(agreement >= 0.97))
    print_row(
        corpus,
        "opposite labels",
        f"{opposite} of {shared:,}",
        format_verdict(opposite <= 0.001 * shared),
    )
    _, _, opposite, shared = compare_halves([ck.gender_score(it[1]) for it in halves], words)
    print_row(
        corpus,
        "opposite labels, vector score",
        f"{opposite} of {shared:,}",
        format_verdict(opposite < 0.02 * shared),
    )

    modified_path = WORK_DIRECTORY / f"{corpus.replace('/', '-')}-modified.jsonl"
    write_null_corpus(corpus, modified_path)
    null_count = count_labels(
        ck.gender_score(modified_path, vectors=vectors, tags=False, lang=lang)
    )
    print_row(
        corpus,
        "labels on the null corpus",
        null_count,
        format_verdict(null_count <= 0.05 * label_count),
    )
    ck.flip(path, modified_path, lang=lang, scope="document", names=True)
    flipped = ck.gender_score(modified_path, vectors=vectors, tags=False, lang=lang)
    print_row(corpus, "labels after `flip --scope document --names`", count_labels(flipped), "")

    planted = write_planted_corpus(corpus, modified_path)
    planted = planted.join(ck.gender_score(modified_path, tags=False, lang=lang), "word")
    false_rate = planted.filter(expected=0).select((SIGN != 0).mean()).item()
    print_row(
        corpus,
        "bursty planted words labelled",
        f"{false_rate:.1%}",
        format_verdict(false_rate <= 0.02),
    )
    is_found = pl.col("expected") == SIGN
    for count in PLANTED_OCCURRENCES:
        male, female = (
            planted.filter(expected=sign, occurrences=count).select(is_found.mean()).item()
            for sign in (1, -1)
        )
        measure = f"associated planted words found, {count} occurrences: male; female"
        print_row(
            corpus, measure, f"{male:.0%}; {female:.0%}", format_verdict(min(male, female) >= 0.9)
        )
    modified_path.unlink()


if __name__ == "__main__":
    print_header("corpus", "measure", "result", "target")
    for corpus_name in sys.argv[1:] or DOCUMENT_TABLES:
        validate_corpus(corpus_name)
