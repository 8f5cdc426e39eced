"""Measures how each gender score classifies the words of `checks.tsv`, on both corpora.

    python benches/bias_score.py [VECTORS]...

With no vectors, it trains on both corpora with the settings of `audit`.
"""

import sys

import corpuskit as ck
from corpuskit.bias.scoring.scorers import build_axis
from corpuskit.bias.scoring.self_check import evaluate_axis
from corpuskit.bias.wordlists.definitions import GENDERS, load_language_table
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.training.config import SCORING_SETTINGS
from harness import CORPORA, format_verdict, get_corpus, print_header, print_row


def print_scores(vectors: ck.Vectors) -> None:
    language, word_index = vectors.get_language(), WordIndex(vectors)
    pair = ",".join(load_language_table(language, "anchors")[0][gender] for gender in GENDERS)
    for label, scorer in (
        ("default", build_axis(word_index)),
        (f"`--anchors {pair}`", build_axis(word_index, anchors=pair)),
        ("`--direction pairs`", build_axis(word_index, "pairs")),
        ("`--direction names`", build_axis(word_index, "names")),
    ):
        check = evaluate_axis(word_index, scorer)
        group_counts = check.male, check.female
        is_target_met = check.auc >= 0.93 and all(
            counts.wrong <= counts.words / 20 and counts.right >= counts.words / 2
            for counts in group_counts
        )
        cells = (f"{counts.right} / {counts.wrong} / {counts.words}" for counts in group_counts)
        print_row(language.name, label, f"{check.auc:.3f}", *cells, format_verdict(is_target_met))


if __name__ == "__main__":
    sources = sys.argv[1:] or [
        ck.train_floret(get_corpus(lang), **SCORING_SETTINGS) for lang in CORPORA
    ]
    count_columns = [f"{gender}: correct / incorrect / total" for gender in ("male", "female")]
    print_header("corpus", "score", "AUC", *count_columns, "target")
    for source in sources:
        print_scores(ck.load_vectors(source))
