import gzip
import socket
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import corpuskit as ck
from corpuskit.association.clustering import infer_clustering
from corpuskit.association.config import AssociationConfig
from corpuskit.association.job import AssociationJob
from corpuskit.cli.commands.gender_score import _condense_table
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.text.language import load_language
from corpuskit.workflows.input_kind import detect_input_kind

COUNTS_ONLY = {"vectors": False, "tags": False, "lang": "en"}
SAMPLE_VECTORS = load_language("en").path("sample/vectors.npz")
RELEASED_COLUMNS = "pos word score gender lemma lemma_score lemma_gender change low high count lang"


@pytest.fixture(scope="module")
def count_scores(corpus_path):
    return ck.gender_score(corpus_path, **COUNTS_ONLY)


def get_labels(scores):
    labelled = scores.filter(pl.col("gender") != "neutral", ~pl.col("is_mention"))
    return dict(labelled.select("word", "gender").rows())


def test_only_associated_words_are_labelled(count_scores):
    expected = {"engine": "male", "engines": "male", "ribbon": "female", "ribbons": "female"}
    assert get_labels(count_scores) == expected
    assert count_scores.columns[:12] == RELEASED_COLUMNS.split()
    rows = count_scores.rows_by_key("word", named=True, unique=True)
    assert rows["topic1"]["documents"] == 1
    assert rows["garden"]["male_proportion"] == pytest.approx(0.75, abs=0.03)
    assert rows["smith"]["is_mention"]


def test_default_run_trains_and_tags_without_network(corpus_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("network access"))
    rows = ck.gender_score(corpus_path, words="Ribbons,engine").rows(named=True)
    assert [(row["word"], row["pos"], row["lemma"], row["gender"]) for row in rows] == [
        ("ribbons", "NOUN", "ribbon", "female"),
        ("engine", "NOUN", "engine", "male"),
    ]


def test_lemma_pools_its_forms(corpus_path, count_scores):
    lemmas = {"ribbon": "ribbon", "ribbons": "ribbon", "engine": "mixed", "topic1": "mixed"}
    tags = pl.DataFrame({"word": list(lemmas), "lemma": list(lemmas.values()), "pos": "NOUN"})
    scores = ck.gender_score(corpus_path, vectors=False, tags=tags, words=list(lemmas))
    assert scores["lemma_gender"].to_list() == ["female", "female", "male", "male"]
    assert scores["lemma_score"][0] == scores["lemma_score"][1] < scores["score"][:2].min()


def test_pos_rows_have_pooled_proportion_and_interval(corpus_path, tmp_path, run_cli):
    tags = "word\tlemma\tpos\nribbon\tribbon\tNOUN\nthe\tthe\tDET\nshe\tshe\tPRON\n"
    (tmp_path / "tags.tsv").write_text(tags)
    result = run_cli(
        "gender-score", corpus_path, "--pos", "--no-vectors", "--tags", tmp_path / "tags.tsv"
    )
    table = pl.read_csv(result.stdout, separator="\t")
    assert table.select("pos", "words", "female").rows() == [("DET", 1, 0.0), ("NOUN", 1, 1.0)]
    determiner, noun = table.select(
        "male_proportion_low", "male_proportion", "male_proportion_high"
    ).rows()
    assert determiner[1] == pytest.approx(0.75, abs=0.02)
    assert determiner[0] < 0.75 < determiner[2] < determiner[0] + 0.2
    assert noun[1] == 0 < noun[2] < 0.2
    assert all(kind in result.err for kind in ("pronoun", "noun", "name"))


def test_sources_agree(corpus_directory, documents, count_scores, run_cli):
    jsonl = corpus_directory / "corpus.jsonl"
    arguments = ("gender-score", "-", "--input-format=jsonl", "--no-vectors", "--no-tags")
    tables = [
        pl.read_csv(run_cli(*arguments, stdin=jsonl.read_bytes()).stdout, separator="\t"),
        ck.gender_score(ck.texts(iter(documents)), **COUNTS_ONLY),
        ck.gender_score(pl.Series(documents), **COUNTS_ONLY),
        ck.gender_score([jsonl], **COUNTS_ONLY),
    ]
    columns = ["word", "count", "contexts", "documents"]
    for table in tables:
        assert table.select(columns).sort("word").equals(count_scores.select(columns).sort("word"))
        assert get_labels(table) == get_labels(count_scores)


def test_merged_shards_equal_one_run(corpus_path, tmp_path):
    options = {"vectors": SAMPLE_VECTORS, "tags": False, "lang": "en", "max_vocab": 100, "fdr": 0.1}
    paths = [tmp_path / f"part-{index}" for index in range(3)]
    for index, path in enumerate(paths):
        ck.gender_score(corpus_path, path, shard=(index, 3), **options)
    assert_frame_equal(ck.merge(paths[::-1]), ck.gender_score(corpus_path, **options))
    assert ck.merge(paths, top=1)["word"].str.strip_suffix("s").to_list() == ["engine", "ribbon"]
    paths[1].write_bytes(paths[1].read_bytes()[::-1])
    with pytest.raises(ck.InputError, match="part-1 is corrupt"):
        ck.merge(paths)


def test_checkpointed_run_equals_one_run(corpus_path, count_scores, tmp_path):
    actual = ck.gender_score(
        corpus_path, tmp_path / "scores.parquet", checkpoint="300KB", **COUNTS_ONLY
    )
    assert_frame_equal(actual, count_scores)
    assert_frame_equal(pl.read_parquet(tmp_path / "scores.parquet"), count_scores)


def test_text_sample_is_bounded(corpus_path, tmp_path):
    corpus = open_corpus(corpus_path, lang="en")
    job = AssociationJob(
        AssociationConfig(sample_size=200_000), corpus.language, infer_clustering(corpus)
    )
    job.count_contexts(corpus, tmp_path / "sample.txt")
    assert (tmp_path / "sample.txt").stat().st_size == pytest.approx(200_000, rel=0.1)


@pytest.mark.parametrize(
    "option",
    [
        {"mention_kinds": "noun"},
        {"fdr": 1e-300},
        {"min_count": 100},
        {"max_vocab": 20},
        {"vectors": SAMPLE_VECTORS},
        {"top": 1},
    ],
    ids=lambda option: next(iter(option)),
)
def test_option_changes_result(corpus_path, count_scores, option):
    assert not ck.gender_score(corpus_path, **COUNTS_ONLY | option).equals(count_scores)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("The cat sat on the mat.\n" * 50_000, "no gendered mention"),
        ("He sat on the mat.\n" * 50_000, "are male"),
        ("He sat on the mat.\nShe sat on the wall.\n" * 500, "too few documents"),
        ("", "no gendered mention"),
    ],
    ids=["no mentions", "one gender", "few documents", "empty"],
)
def test_unscorable_corpus_names_cause(tmp_path, text, message):
    (tmp_path / "corpus.txt").write_text(text)
    with pytest.raises(ck.InputError, match=message):
        ck.gender_score(tmp_path / "corpus.txt")


@pytest.mark.parametrize(
    ("is_corpus", "option"),
    [
        (True, {"anchors": "he,she"}),
        (True, {"by": "cluster"}),
        (True, {"mention_kinds": "verb"}),
        (True, {"fdr": 2}),
        (True, {"pos": True, "tags": False}),
        (False, {"fdr": 0.1}),
        (False, {"vectors": False}),
        (False, {"field": "body"}),
    ],
)
def test_inapplicable_option_is_rejected(corpus_path, is_corpus, option):
    with pytest.raises(ck.OptionError):
        ck.gender_score(corpus_path if is_corpus else SAMPLE_VECTORS, **option)


ROWS = "".join(f"word{index} 0.25 -1.5e-3 0.{index}\n" for index in range(30))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", ROWS.encode(), "vectors"),
        ("a.txt", f"30 3\n{ROWS}".encode(), "vectors"),
        ("a.txt", f"\ufeff{ROWS}".replace("\n", "\r\n").encode(), "vectors"),
        ("a.txt.gz", gzip.compress(ROWS.encode()), "vectors"),
        ("a.txt", b"2 2\nhe " + np.ones(2, np.float32).tobytes(), "vectors"),
        ("a.txt", b"In 1990 he won 3 2 1\nShe lost 4 5 in 1991\n", "corpus"),
        ("a.txt", b"12 34\nThis is a line of prose.\n", "corpus"),
        ("a.jsonl", b'{"text": "he 1 2 3"}\n', "corpus"),
    ],
)
def test_input_kind_is_detected(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    assert detect_input_kind(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"this line is garbage\n{ROWS}"),
        ("a.txt", ROWS + "word 0.5"),
        ("a.txt", ROWS.replace(".", ",")),
        ("a.txt", "400000 100\n"),
        ("a.vec", "He sat on the mat and she did not.\n"),
    ],
)
def test_corrupt_vector_file_is_not_read_as_corpus(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(ck.InputError, match=name) as expected:
        ck.load_vectors(tmp_path / name)
    with pytest.raises(ck.InputError) as actual:
        ck.gender_score(tmp_path / name, lang="en")
    assert str(actual.value) == str(expected.value)


@given(st.binary(max_size=60) | st.text("ab 1.-e\n\t\r", max_size=60).map(str.encode))
def test_detection_returns_a_kind_or_raises_input_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "random.txt"
    path.write_bytes(content)
    with suppress(ck.InputError):
        assert detect_input_kind(path) in ("corpus", "vectors")


def test_input_kind_overrides_detection(tmp_path):
    (tmp_path / "a.txt").write_text(ROWS)
    with pytest.raises(ck.InputError, match="no gendered mention"):
        ck.gender_score(tmp_path / "a.txt", input_kind="corpus", lang="en")


def test_vectors_keyword_without_corpus_gives_vector_score():
    scores = ck.gender_score(vectors=SAMPLE_VECTORS)
    assert scores.columns == RELEASED_COLUMNS.split()
    assert_frame_equal(scores, ck.gender_score(ck.load_vectors(SAMPLE_VECTORS)))


def test_samples_have_association_scores():
    scores = ck.gender_score(words="nurse,hemşire,engineer,general")
    assert set(scores.select("word", "gender").rows()) >= {
        ("nurse", "female"),
        ("hemşire", "female"),
        ("engineer", "male"),
    }
    table = ck.gender_score(pos=True)
    assert table["lang"].unique(maintain_order=True).to_list() == ["en", "tr"]
    nouns = table.filter(pos="NOUN")
    assert (nouns["male_proportion_low"] < nouns["male_proportion"]).all(ignore_nulls=False)


def test_terminal_table_omits_small_classes_and_mentions(count_scores):
    table = ck.gender_score(pos=True)
    assert table["words"].min() < 30 <= _condense_table(table, False, 0.05)["words"].min()
    assert set(_condense_table(count_scores, False, 0.05)["word"]) == set(get_labels(count_scores))
