"""Computes the tables of an audit's report that describe its vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from corpuskit.analysis import robustness
from corpuskit.analysis.themes import MAX_RELIABLE_RANK
from corpuskit.bias.evaluation.wide_table import side_by_side
from corpuskit.bias.linalg import Floats, Rows, normalize_rows
from corpuskit.bias.scoring.directions import bias_direction, bias_spectrum
from corpuskit.bias.scoring.scorers import build_axis
from corpuskit.bias.scoring.scores import gender_score
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.bias.wordlists.definitions import GENDER
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.report.content import AuditContent
from corpuskit.vectors.files import VectorsLike
from corpuskit.vectors.table import Vectors

_MIN_PROFESSION_COUNT = 10


@contextmanager
def omit_if_words_missing(content: AuditContent, *names: str) -> Iterator[None]:
    """Catch `MissingWordsError`, and record it as the reason for omitting these tables."""
    try:
        yield
    except MissingWordsError as error:
        content.omission_reasons |= dict.fromkeys(names, str(error))


def find_professions(word_index: WordIndex) -> Rows:
    """Return the rows of the professions, excluding those that are gendered by definition."""
    language = word_index.get_language()
    profession_rows = word_index.find_rows(wordlists.load_professions(language))
    gendered_words = wordlists.load_built_in_bias(GENDER, language).definitional
    rows = np.setdiff1d(profession_rows, word_index.find_rows(gendered_words))
    if len(rows) < _MIN_PROFESSION_COUNT:
        raise MissingWordsError(
            f"the vocabulary has {len(rows)} professions, and {_MIN_PROFESSION_COUNT} are "
            "needed; use more text"
        )
    return rows


class VectorTableBuilder:
    """Adds the tables for one set of vectors to `content`."""

    def __init__(self, vectors: Vectors, content: AuditContent) -> None:
        self.vectors, self.content = vectors, content
        self.tables, self.facts = content.tables, content.facts
        self.word_index = WordIndex(vectors)
        self.language = vectors.get_language()

    def add_score_checks(self, pmi: pl.DataFrame | str) -> None:
        """Add the checks of the vector score. A `pmi` string is the reason for its absence."""
        with omit_if_words_missing(self.content, "scorings"):
            scores = gender_score(self.vectors)
            self.tables["scorings"] = robustness.compare_scoring_methods(scores, self.vectors)
            if isinstance(pmi, str):
                self.content.omission_reasons["pmi"] = pmi
                return
            with omit_if_words_missing(self.content, "pmi"):
                words = robustness.join_log_odds(scores, pmi, self.vectors)
                self.tables["pmi"] = robustness.summarize_log_odds(words)

    def add_directions(self, flipped_paths: dict[str, Path]) -> None:
        """Add the direction analyses of Dev and Phillips (2019): singular values, race and age."""
        with omit_if_words_missing(self.content, "spectrum"):
            self.tables["spectrum"] = bias_spectrum(self.vectors)
        if flipped_paths:
            with omit_if_words_missing(self.content, "flip-spectrum"):
                vectors_by_label: dict[str, VectorsLike] = {"0": self.vectors, **flipped_paths}
                spectra = [
                    bias_spectrum(vectors, draws=1)
                    .filter(pl.col("baseline") == "pairs")
                    .select(pl.lit(label).alias("flip"), "component", "share")
                    for label, vectors in vectors_by_label.items()
                ]
                self.tables["flip-spectrum"] = pl.concat(spectra)
        for name in wordlists.list_bias_names(self.language):
            if name.startswith("race"):
                with omit_if_words_missing(self.content, name):
                    self.tables[name] = self._project_professions(name)
            elif name == "age":
                with omit_if_words_missing(self.content, name):
                    self.tables[name] = self._project_age_terms(name)

    def add_metrics(self, metrics: pl.DataFrame) -> None:
        """Add the results of `evaluate` before and after each debiasing method."""
        is_held_out = pl.col("metric") == "held-out"
        self.tables["debiasing"] = metrics.filter(~is_held_out)
        self.tables["methods"] = side_by_side(metrics.filter(~is_held_out))
        if len(rows := metrics.filter(is_held_out)):
            self.tables["held-out"] = rows
            self.facts.group_names = {
                name: wordlists.load_built_in_bias(name, self.language).groups
                for name in wordlists.list_bias_names(self.language)
            }

    def _project_rows(self, rows: Rows, bias: str) -> Floats:
        """Return the cosines with the direction of `bias`, minus that of the mean frequent word.

        One list of names is usually more frequent, which shifts every word's cosine towards it.
        """
        mean_vector = normalize_rows(self.vectors.matrix[:MAX_RELIABLE_RANK]).mean(axis=0)
        direction = bias_direction(self.vectors, bias=bias)
        projections: Floats = (self.word_index.get_unit_vectors(rows) - mean_vector) @ direction
        return projections

    def _project_professions(self, bias: str) -> pl.DataFrame:
        rows = find_professions(self.word_index)
        groups = wordlists.load_built_in_bias(bias, self.language).groups
        gender_scores, _ = build_axis(self.word_index).compute_scores(self.vectors.matrix[rows])
        race_scores = self._project_rows(rows, bias)
        frame = pl.DataFrame(
            {"word": self.word_index.get_words(rows), "gender": gender_scores, "race": race_scores}
        )
        return frame.with_columns(positive=pl.lit(groups[0]), negative=pl.lit(groups[1]))

    def _project_age_terms(self, bias: str) -> pl.DataFrame:
        definition = wordlists.load_built_in_bias(bias, self.language)
        word_lists = dict(zip(definition.groups, definition.names, strict=True))
        word_lists["term"] = wordlists.load_word_list(self.language, "age-terms")
        frames = []
        for kind, words in word_lists.items():
            rows = self.word_index.resolve_words(
                words, f"words of the list {bias}/{kind}", min_fraction=0
            )
            columns = {
                "word": self.word_index.get_words(rows),
                "score": self._project_rows(rows, bias),
            }
            frames.append(pl.DataFrame({**columns, "kind": kind}))
        return pl.concat(frames)
