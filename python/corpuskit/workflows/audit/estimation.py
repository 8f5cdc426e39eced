"""The stages of the association score that an audit runs, and caches, separately."""

import polars as pl

from corpuskit.association.config import AssociationConfig
from corpuskit.association.counts import AssociationCounts
from corpuskit.association.features import lookup_vectors, smooth_vectors
from corpuskit.association.statistics import (
    Features,
)
from corpuskit.association.tables import estimate_lemmas
from corpuskit.corpus.groups import UNGROUPED_NAME
from corpuskit.io.readers.corpus import Corpus
from corpuskit.storage.paths import StrPath
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.corpus_scoring import count_corpus


def count_ungrouped(
    corpus: Corpus, config: AssociationConfig, output: StrPath | None
) -> AssociationCounts:
    """Count the contexts of `corpus`, and discard its text sample. `output` locates checkpoints."""
    with create_temporary_directory(corpus.tmp) as directory:
        return count_corpus(corpus, config, output, directory / "sample")[UNGROUPED_NAME]


def compute_features(vectors: Vectors, words: list[str]) -> Features:
    """Return the regression features of `words`, which are ordered by descending count."""
    return smooth_vectors(lookup_vectors(vectors, words))


def create_lemma_table(
    words: pl.DataFrame, counts: AssociationCounts, features: Features
) -> pl.DataFrame:
    """Return `lemma score low high gender` for the result of `create_word_table`."""
    margins = estimate_lemmas(words, counts, features).margin
    score, margin = pl.col("lemma_score"), pl.Series(margins)
    lemmas = words.select(
        "lemma", score=score, low=score - margin, high=score + margin, gender="lemma_gender"
    )
    return lemmas.drop_nulls().unique("lemma", maintain_order=True)
