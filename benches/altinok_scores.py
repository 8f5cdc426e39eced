"""Test the claims of Altinok (2024) on Turkish Wikipedia and parliamentary debates.

python benches/altinok_scores.py

The vectors and tags of each corpus are cached in `WORK_DIRECTORY`.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

import corpuskit as ck
from association_corpora import get_corpus_path
from association_validity import train_vectors
from corpuskit.analysis.agreement import MIN_WORD_COUNT
from corpuskit.analysis.contrasts import find_word_rows
from corpuskit.analysis.differences import compute_difference_q_values
from corpuskit.analysis.suffixes import compute_suffix_contrasts
from corpuskit.association.config import DEFAULT_FDR, MENTION_KINDS, AssociationConfig
from corpuskit.association.counts import AssociationCounts
from corpuskit.association.statistics import sum_by_group
from corpuskit.association.tables import create_word_table
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.mentions.config import MentionConfig
from corpuskit.mentions.job import count_groups
from corpuskit.mentions.tables import create_kind_table
from corpuskit.report.formatting import format_estimate, format_proportion
from corpuskit.storage.tables import read_table, save_table
from corpuskit.text.language import load_language
from corpuskit.workflows.association_scores import MIN_FINDING_DOCUMENTS
from corpuskit.workflows.audit.estimation import compute_features, count_ungrouped
from corpuskit.workflows.audit.word_tables import summarize_parts_of_speech
from harness import DATA_DIRECTORY, decompress_file, get_cached_file, print_header, print_row

CORPUS_NAMES = ("wikipedia", "parliament")
KINDS = {"all": MENTION_KINDS, "nouns": ("noun",), "names": ("name",)}
RESAMPLE_COUNT = 400
POS_TAGS = {"Noun": "NOUN", "Verb": "VERB", "Adj": "ADJ", "Adv": "ADV"}
WORDS = ("prenses", "abla", "hanım", "teyze", "hemşire", "mühendis", "asker", "ağabey")
FIELDS = ("pos", "word", "score", "gender", "lemma", "lemma_score", "lemma_gender", "change")


def read_published_scores() -> pl.DataFrame:
    files = sorted((DATA_DIRECTORY / "tr/gebnlp-mc4").glob("*males_sorted.txt.zst"))
    lines = [
        line.split(" ") for file in files for line in decompress_file(file).decode().splitlines()
    ]
    frame = pl.DataFrame([line for line in lines if len(line) == len(FIELDS)], FIELDS, orient="row")
    return frame.with_columns(pl.col("score").cast(pl.Float64), pl.col("pos").replace(POS_TAGS))


def format_proportions(frame: pl.DataFrame) -> str:
    male, female = ((frame["gender"] == gender).mean() for gender in ("male", "female"))
    return f"{male:.0%} / {female:.0%}"


class Result(NamedTuple):
    """The association scores of one corpus for one entry of `KINDS`."""

    counts: AssociationCounts
    scores: pl.DataFrame

    @property
    def words(self) -> pl.DataFrame:
        return self.scores.filter(~pl.col("is_mention"))


def score_corpus(name: str) -> tuple[pl.DataFrame, dict[str, Result]]:
    """Return the scores of Altinok's method, and the association scores by kind of mention."""
    path = get_corpus_path(f"tr/{name}")
    vectors = train_vectors(path, "tr")
    tags = read_table(
        get_cached_file(
            f"{path.stem}-tags.tsv",
            lambda output: save_table(ck.tag(path, lang="tr", min_count=5), output),
        )
    )
    results, features = {}, None
    for label, kinds in KINDS.items():
        config = AssociationConfig(mention_kinds=kinds, sample_size=0)
        counts = count_ungrouped(open_corpus(path, lang="tr"), config, None)
        if features is None:
            features = compute_features(vectors, counts.words["word"].to_list())
        scores = create_word_table(counts, features, tags, DEFAULT_FDR, "tr")
        results[label] = Result(counts, scores)
    pair_scores = ck.gender_score(vectors, tags=tags, anchors="erkek,kadın", lang="tr")
    return pair_scores.drop_nulls("pos"), results


def format_majorities(result: Result, pos: str) -> list[str]:
    """Return the number of lemmas, and their proportions above 50% male and above the base rate.

    These use raw counts, so shrinkage cannot move a lemma across a threshold. The intervals
    resample the buckets of clusters, and are centered on the estimate.
    """
    counts, sums = result.counts, result.counts.word_sums
    words = result.words.filter(
        pl.col("pos") == pos, pl.max("documents").over("pos", "lemma") >= MIN_FINDING_DOCUMENTS
    )
    rows = find_word_rows(counts, words["word"])
    lemmas = words["lemma"].rank("dense").to_numpy().astype(np.intp) - 1
    bucket_count = sums.total.shape[1]
    probabilities = np.full(bucket_count, 1 / bucket_count)
    resamples = np.random.default_rng(0).multinomial(bucket_count, probabilities, RESAMPLE_COUNT)
    weights = np.vstack([np.ones(bucket_count), resamples]).T
    male, total = (sum_by_group(values[rows], lemmas) @ weights for values in sums[:2])
    all_rows = find_word_rows(counts, result.words["word"])
    all_male, all_total = (values[all_rows].sum(axis=0) @ weights for values in sums[:2])
    cells = [f"{len(male):,}"]
    for threshold in (0.5, all_male / all_total):
        estimate, *replicates = (male > threshold * total).mean(axis=0)
        low, high = estimate + np.percentile(replicates - np.median(replicates), [2.5, 97.5])
        cells.append(format_proportion(estimate, low, min(high, 1)))
    return cells


def print_parts_of_speech(results: dict[tuple[str, str], Result]) -> None:
    print_header(
        "corpus", "mentions", "part of speech", "lemmas", "above 50%", "above the base rate", "skew"
    )
    for labels, result in results.items():
        table = summarize_parts_of_speech(result.words, result.counts)
        for pos in POS_TAGS.values():
            *skew, q_value = table.filter(pos=pos).select("^skew.*$", "q_value").row(0)
            cells = *format_majorities(result, pos), format_significant(skew, q_value)
            print_row(*labels, pos, *cells)


def format_significant(estimate: list[float], q_value: float | None) -> str:
    if q_value is None:
        return ""
    return ("**{}**" if q_value <= DEFAULT_FDR else "{}").format(format_estimate(*estimate))


def print_suffixes(results: dict[tuple[str, str], Result]) -> None:
    tables = {
        labels: compute_suffix_contrasts(result.words, result.counts, load_language("tr"))
        for labels, result in results.items()
    }
    print_header("corpus", "mentions", "tested", "significant", "largest", "opposite to lemma")
    for labels, table in tables.items():
        changes = table.filter(pl.col("q_value") <= DEFAULT_FDR)["change"]
        opposite_count = (results[labels].words["change"] == "diff").sum()
        print_row(
            *labels, table["change"].count(), len(changes), changes.abs().max(), opposite_count
        )
    print_header("suffix", *map(", ".join, tables))
    for rows in zip(*(table.to_dicts() for table in tables.values()), strict=True):
        cells = [
            format_significant([row["change"], row["low"], row["high"]], row["q_value"])
            for row in rows
        ]
        print_row("{suffix} {meaning}".format(**rows[0]), *cells)


def print_domains(results: dict[tuple[str, str], Result]) -> None:
    print_header("corpus", "kind", "mentions", "male")
    for name in CORPUS_NAMES:
        corpus = open_corpus(get_corpus_path(f"tr/{name}"), lang="tr")
        table = create_kind_table(count_groups(corpus, MentionConfig())).drop_nulls()
        for _, kind, male, female, *proportion in table.rows():
            print_row(name, kind, f"{male + female:,}", format_proportion(*proportion))
    print_header("mentions", "tested", "differ", "correlation", "most significant")
    for label in KINDS:
        first, second = (results[name, label] for name in CORPUS_NAMES)
        words = (
            compute_difference_q_values([first.counts, second.counts])
            .join(first.words.select("word", "score", "count", "pos"), "word")
            .join(second.words.select("word", "score", "count"), "word")
            .sort("q_value", "word")
        )
        frequent_words = words.filter(pl.min_horizontal("count", "count_right") >= MIN_WORD_COUNT)
        examples = words.filter(pl.col("pos") != "PROPN").select("word", "score", "score_right")
        print_row(
            label,
            f"{len(words):,}",
            f"{(words['q_value'] <= DEFAULT_FDR).sum():,}",
            frequent_words.select(pl.corr("score", "score_right")).item(),
            ", ".join("{} ({:+.1f}, {:+.1f})".format(*row) for row in examples.head(6).rows()),
        )


def print_reproduction(tables: dict[str, pl.DataFrame]) -> None:
    frames = tables.values()
    print_header("", *tables)
    print_row("words", *(f"{len(frame):,}" for frame in frames))
    print_row("male / female", *map(format_proportions, frames))
    for pos in POS_TAGS.values():
        print_row(
            f"male / female, {pos}",
            *(format_proportions(frame.filter(pos=pos)) for frame in frames),
        )
    print_row("mean score", *(f"{frame['score'].mean():+.3f}" for frame in frames))
    print_row(
        "above the mean",
        *(f"{(frame['score'] > frame['score'].mean()).mean():.0%}" for frame in frames),
    )
    print_row(
        "differ from their lemma",
        *(f"{(frame['change'] == 'diff').mean():.1%}" for frame in frames),
    )

    by_word = [
        {word: values for word, *values in frame.select("word", "score", "gender").rows()}
        for frame in frames
    ]
    language = load_language("tr")
    checks = {
        language.lower(entry["word"]): entry["gender"]
        for entry in language.read_table("checks.tsv")
    }
    checks = {
        word: gender for word, gender in checks.items() if all(word in scores for scores in by_word)
    }
    for gender, opposite_gender in (("male", "female"), ("female", "male")):
        words = [word for word in checks if checks[word] == gender]
        label_lists = [[scores[word][1] for word in words] for scores in by_word]
        cells = [
            f"{labels.count(gender)} / {labels.count(opposite_gender)}" for labels in label_lists
        ]
        print_row(f"{len(words)} {gender} check words: correct / opposite", *cells)
    common_words = [word for word in by_word[0] if all(word in it for it in by_word)]
    columns = [pl.Series([scores[word][0] for word in common_words]) for scores in by_word]
    correlations = [
        pl.select(pl.corr(columns[0], scores, method="spearman")).item() for scores in columns
    ]
    print_row(f"Spearman with the published, {len(common_words):,} words", *correlations)
    for word in WORDS:
        print_row(
            f"*{word}*",
            *("{:+.2f} {}".format(*scores[word]) if word in scores else "" for scores in by_word),
        )


def main() -> None:
    tables, results = {"published": read_published_scores()}, {}
    for name in CORPUS_NAMES:
        tables[f"one pair, {name}"], results_by_kind = score_corpus(name)
        results |= {(name, label): result for label, result in results_by_kind.items()}
    tables |= {f"association, {name}": results[name, "all"].scores for name in CORPUS_NAMES}
    print_reproduction(tables)
    print_parts_of_speech(results)
    print_suffixes(results)
    print_domains(results)


if __name__ == "__main__":
    main()
