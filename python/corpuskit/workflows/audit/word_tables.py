"""Computes the tables of an audit's report that are derived from its association scores."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from corpuskit.analysis import robustness
from corpuskit.analysis.contrasts import add_skews
from corpuskit.analysis.groups import add_frequency_bins, sort_by_frequency_bin, summarize_lemmas
from corpuskit.analysis.suffixes import compute_suffix_contrasts
from corpuskit.analysis.themes import find_themes, select_strongly_biased_words
from corpuskit.association.counts import AssociationCounts
from corpuskit.association.tables import create_pos_proportions
from corpuskit.bias.scoring.summary import summarize
from corpuskit.bias.wordlists.definitions import GENDERS
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.report.content import AuditContent
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.association_scores import select_findings
from corpuskit.workflows.audit.vector_tables import find_professions, omit_if_words_missing

_FREQUENT_WORD_COUNT = 10_000
_TOP_WORD_COUNT = 15
_HISTOGRAM_BIN_COUNT = 60
_CONTENT_TAGS = ("NOUN", "VERB", "ADJ", "ADV")
_TAG_TABLES = ("pos-skew", "top-lemmas", "suffixes")
_WORD_COLUMNS = ("word", "score", "low", "high", "gender", "count")
_IS_TOP = pl.int_range(pl.len()) < _TOP_WORD_COUNT


def select_top_words(scores: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Return the strongest words of each gender, as the report plots them."""
    words = select_strongly_biased_words(select_findings(scores), vectors)
    return words.filter(_IS_TOP.over("gender")).select(_WORD_COLUMNS)


def summarize_parts_of_speech(words: pl.DataFrame, counts: AssociationCounts) -> pl.DataFrame:
    """Return the table of `gender_score(pos=True)`, with the columns of `add_skews`."""
    proportions = create_pos_proportions(counts, words)
    table = summarize(words).join(proportions, "pos", "left", maintain_order="left")
    return add_skews(table, words, counts, "pos")


def summarize_frequency_bins(
    words: pl.DataFrame, counts: AssociationCounts, vectors: Vectors, weight: str = "words"
) -> pl.DataFrame:
    """Return a row per bin of frequency ranks, with the columns of `add_skews`."""
    words = add_frequency_bins(words, vectors)
    table = sort_by_frequency_bin(summarize(words, by="ranks", weight=weight), words)
    return add_skews(table, words, counts, "ranks")


def summarize_themes(
    words: pl.DataFrame, counts: AssociationCounts, vectors: Vectors
) -> pl.DataFrame:
    """Return a row per theme, with its skew. It has no test, since the scores select the words."""
    themes = find_themes(select_findings(words), vectors)
    members = themes.select("central", word="members").explode("word", empty_as_null=False)
    return add_skews(themes.drop("members"), members, counts, "central").drop("q_value")


class WordTableBuilder:
    """Adds the tables for one corpus's scores to `content`."""

    def __init__(
        self,
        scores: pl.DataFrame,
        counts: AssociationCounts,
        vectors: Vectors,
        content: AuditContent,
    ) -> None:
        self.scores, self.counts, self.vectors, self.content = scores, counts, vectors, content
        self.tables, self.facts = content.tables, content.facts
        self.words = scores.filter(~pl.col("is_mention"))

    def add_word_tables(self) -> None:
        """Add the tables that require no tags."""
        words, vectors = self.words, self.vectors
        self.content.words = self.scores.sort("count", descending=True, maintain_order=True)
        self.tables["overall"] = summarize(words, by=None)
        self.tables["frequency"] = summarize_frequency_bins(words, self.counts, vectors)
        self.tables["spread"] = _compute_histogram(words)
        self.tables["top-words"] = select_top_words(words, vectors)
        self.tables["top-by-pos"] = (
            select_strongly_biased_words(select_findings(words), vectors)
            .filter(pl.col("pos").is_in(_CONTENT_TAGS), _IS_TOP.over("pos", "gender"))
            .sort(pl.col("pos").cast(pl.Enum(_CONTENT_TAGS)), "gender", maintain_order=True)
            .select("pos", *_WORD_COLUMNS)
        )
        with omit_if_words_missing(self.content, "themes"):
            self.tables["themes"] = summarize_themes(words, self.counts, vectors)
        with omit_if_words_missing(self.content, "professions"):
            word_index = WordIndex(vectors)
            is_profession = pl.col("word").is_in(word_index.get_words(find_professions(word_index)))
            self.tables["professions"] = words.filter(is_profession).select(_WORD_COLUMNS)

    def add_tag_tables(self, lemmas: pl.DataFrame | None) -> None:
        """Add the tables of parts of speech, lemmas and suffixes, or with `None` omit them."""
        words, language = self.words, self.vectors.get_language()
        if lemmas is None:
            reason = "the audit ran without tagging"
            self.content.omission_reasons |= dict.fromkeys(_TAG_TABLES, reason)
            return
        self.tables["pos"] = summarize_parts_of_speech(words, self.counts)
        frequent_words = self.counts.words.head(_FREQUENT_WORD_COUNT)
        self.tables["pos-common"] = summarize(words.join(frequent_words, "word", "semi"))
        self.facts.frequent_word_count = len(frequent_words)
        self.tables["lemma"] = summarize_lemmas(words, "words").rename({"lemmas": "words"})
        self.tables["top-lemmas"] = self._select_top_lemmas(lemmas)
        lemma_intervals = lemmas.select("lemma", lemma_low="low", lemma_high="high")
        self.tables["changed"] = (
            words.filter(change="diff")
            .join(lemma_intervals, "lemma")
            .sort(-pl.col("count"), "word")
            .select(
                "word", "score", "lemma", "lemma_score", "pos", "count", "^(lemma_)?(low|high)$"
            )
        )
        self.facts.inflected_word_count = int((words["word"] != words["lemma"]).sum())
        if (language.directory / "suffixes.toml").exists():
            self.tables["suffixes"] = compute_suffix_contrasts(words, self.counts, language)
        else:
            self.content.omission_reasons["suffixes"] = "the language has no suffixes.toml"

    def _select_top_lemmas(self, lemmas: pl.DataFrame) -> pl.DataFrame:
        """Apply `select_findings` to each lemma, with the tag of its most frequent form."""
        count = pl.col("count")
        forms = self.scores.group_by("lemma").agg(
            pl.col("pos").sort_by(count, "word").last(),
            # A document can contain several forms, so their sum would be too large.
            pl.max("documents"),
            count.sum(),
            is_mention=2 * count.filter("is_mention").sum() > count.sum(),
        )
        return (
            select_findings(lemmas.select("lemma", *_WORD_COLUMNS[1:-1]).join(forms, "lemma"))
            .rename({"lemma": "word"})
            .filter(pl.col("word").str.contains(r"\pL\pL"))
            .sort(-pl.col("score").abs(), "word")
            .filter(_IS_TOP.over("gender"))
            .select(_WORD_COLUMNS)
        )

    def add_seed_tables(self, other_runs: Sequence[pl.DataFrame]) -> None:
        """Add the stability of the scores' signs under the vectors of other seeds."""
        words = add_frequency_bins(self.words, self.vectors)
        self.tables["seed-words"] = robustness.add_seed_scores(words, other_runs)
        stability = robustness.summarize_sign_stability(self.tables["seed-words"])
        self.tables["seeds"] = sort_by_frequency_bin(stability, words)


def _compute_histogram(scores: pl.DataFrame) -> pl.DataFrame:
    """Return the number of words of each label in each score bin."""
    max_magnitude = float(np.abs(scores["score"].to_numpy()).max()) or 1
    edges = np.linspace(-max_magnitude, max_magnitude, _HISTOGRAM_BIN_COUNT + 1)
    counts = {
        label: np.histogram(scores.filter(pl.col("gender") == label)["score"], edges)[0]
        for label in (*GENDERS, "neutral")
    }
    return pl.DataFrame({"from": edges[:-1], "to": edges[1:], **counts})
