"""Plant a bias of known strength in a real corpus, measure it, and remove it by flipping.

python benches/planted_bias.py [en] [tr]

Each synthetic word is inserted within three words of a gendered word, in random sentences. The
proportion of those gendered words that are male ranges from 0 to 1 across the synthetic words.
"""

import random
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import corpuskit as ck
from corpuskit.text.language import load_language
from corpuskit.training.config import SCORING_SETTINGS
from harness import CORPORA, WORK_DIRECTORY, format_verdict, get_corpus, print_header, print_row

MALE_PROPORTIONS = np.repeat(np.linspace(0, 1, 11), 2)
OCCURRENCE_COUNT, MAX_DISTANCE = 200, 3
GENDERS = ("male", "female")


def plant_words(lang: str, path: Path) -> list[str]:
    """Write the corpus with the synthetic words, and return them in `MALE_PROPORTIONS` order."""
    rng = random.Random(0)
    pairs = [row for row in load_language(lang).read_table("anchors.tsv") if row["kind"] == "word"]
    gender_by_word = {pair[gender]: gender for pair in pairs for gender in GENDERS}
    sentences = list(ck.split_sentences(get_corpus(lang), lang=lang))
    positions = {gender: [] for gender in GENDERS}
    for sentence_index, sentence in enumerate(sentences):
        anchors = [
            (token_index, gender_by_word[word])
            for token_index, word in enumerate(sentence.split())
            if word in gender_by_word
        ]
        if len({gender for _, gender in anchors}) == 1:
            token_index, gender = rng.choice(anchors)
            positions[gender].append((sentence_index, token_index))
    for gender_positions in positions.values():
        rng.shuffle(gender_positions)
    # Random consonants share no n-grams with real words, or with each other.
    words = ["".join(rng.choices("bcdfghjkmpqvwxz", k=9)) for _ in MALE_PROPORTIONS]
    for word, proportion in zip(words, MALE_PROPORTIONS, strict=True):
        for occurrence in range(OCCURRENCE_COUNT):
            sentence_index, token_index = positions[
                "male" if occurrence < round(proportion * OCCURRENCE_COUNT) else "female"
            ].pop()
            tokens = sentences[sentence_index].split()
            tokens.insert(max(0, token_index + rng.randint(1 - MAX_DISTANCE, MAX_DISTANCE)), word)
            sentences[sentence_index] = " ".join(tokens)
    path.write_text("\n".join(sentences) + "\n", "utf-8")
    return words


def compute_slope(scores: np.ndarray) -> float:
    """Return the least-squares slope of `scores` on `MALE_PROPORTIONS`."""
    return float(np.polyfit(MALE_PROPORTIONS, scores, 1)[0])


def score_words(path: Path, words: list[str], lang: str) -> dict[str, pl.DataFrame]:
    """Return the rows of `words`, in order, for the vector score and for PMI."""
    vectors = ck.train_floret(path, path.with_suffix(".npz"), lang=lang, **SCORING_SETTINGS)
    pmi_scores = ck.pmi_bias(path, lang=lang)
    return {
        "score": ck.gender_score(vectors, words=words),
        "pmi": pl.DataFrame({"word": words}).join(pmi_scores, on="word", maintain_order="left"),
    }


def main(languages: list[str]) -> None:
    print_header(
        "corpus",
        "flip",
        "measure",
        "Spearman",
        "slope",
        "slope after",
        "reduction",
        "neutral",
        "neutral after",
        "targets",
    )
    WORK_DIRECTORY.mkdir(exist_ok=True)
    for lang in languages:
        planted = WORK_DIRECTORY / f"planted-{lang}.txt"
        words = plant_words(lang, planted)
        original = score_words(planted, words, lang)
        # If the anchors include names, the result depends on whether names are flipped.
        has_name_anchors = any(
            row["kind"] == "name" for row in load_language(lang).read_table("anchors.tsv")
        )
        for names in (False, True)[: 1 + has_name_anchors]:
            flipped = WORK_DIRECTORY / f"planted-{lang}-flipped{'-names' * names}.txt"
            ck.flip(planted, flipped, p=0.5, scope="word", names=names, lang=lang)
            for name, table in score_words(flipped, words, lang).items():
                tables = original[name], table
                before, after = (item["score"].to_numpy() for item in tables)
                correlation, reduction = (
                    float(spearmanr(MALE_PROPORTIONS, before)[0]),
                    1 - abs(compute_slope(after) / compute_slope(before)),
                )
                neutral_counts = [int((item["low"] * item["high"] <= 0).sum()) for item in tables]
                is_met = (
                    correlation >= 0.9 and reduction >= 0.8 and 2 * neutral_counts[1] > len(words)
                )
                cells = [
                    correlation,
                    compute_slope(before),
                    compute_slope(after),
                    f"{reduction:.1%}",
                ]
                cells += [f"{count} of {len(words)}" for count in neutral_counts]
                print_row(
                    lang, "words" + " and names" * names, name, *cells, format_verdict(is_met)
                )


if __name__ == "__main__":
    main(sys.argv[1:] or list(CORPORA))
