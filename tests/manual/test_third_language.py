"""A language that is not built in, defined only by a directory of data files."""

from pathlib import Path

import pytest

import corpuskit as ck
from corpuskit.storage.tables import read_table

SPANISH_DIRECTORY = Path(__file__).with_name("es")


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory, corpus_writer):
    path = tmp_path_factory.mktemp("spanish") / "corpus.txt"
    corpus_writer(SPANISH_DIRECTORY, path)
    return path


def test_text_is_split_counted_and_flipped(run_cli):
    text = "La Dra. Ruiz llegó. ÉL llamó a su madre.\n"
    options = {"stdin": text}
    assert run_cli("split", "-", "--lang", SPANISH_DIRECTORY, **options).out.splitlines() == [
        "La Dra. Ruiz llegó.",
        "ÉL llamó a su madre.",
    ]
    assert "él\t1\n" in run_cli("vocab", "-", "--lang", SPANISH_DIRECTORY, **options).out
    flipped = run_cli("flip", "-", "--p", 1, "--lang", SPANISH_DIRECTORY, **options).out
    assert flipped == "La Dra. Ruiz llegó. ELLA llamó a su padre.\n"


def test_bias_is_measured_and_reduced(corpus_path, tmp_path):
    pmi_scores = dict(
        ck.pmi_bias(corpus_path, lang=SPANISH_DIRECTORY).select("word", "score").rows()
    )
    assert pmi_scores["oficina"] > 0 > pmi_scores["hogar"]
    ck.train_glove(corpus_path, tmp_path / "es.vec", lang=SPANISH_DIRECTORY, dim=16, threads=1)
    vectors = ck.load_vectors(tmp_path / "es.vec")
    scores = ck.gender_score(vectors, words="oficina,hogar")
    assert scores.select("gender", "lang").rows() == [("male", "es"), ("female", "es")]
    assert ck.self_check(vectors).auc == 1
    before, after = ck.evaluate(vectors, metrics="weat", debias="project")["statistic"]
    assert abs(after) < before / 3


def test_corpus_is_scored_without_mention_rules_or_tagger(tmp_path, corpus_writer):
    corpus_writer(SPANISH_DIRECTORY, tmp_path / "corpus.txt", sentence_count=15_000)
    scores = ck.gender_score(
        tmp_path / "corpus.txt", lang=SPANISH_DIRECTORY, vectors=False, words="oficina,hogar"
    )
    assert scores.select("gender", "pos").rows() == [("male", None), ("female", None)]


def test_audit_writes_report(tmp_path, corpus_writer):
    corpus_path = tmp_path / "corpus.txt"
    corpus_writer(SPANISH_DIRECTORY, corpus_path, sentence_count=15_000)
    options = {"tags": False, "trainer": "glove", "dim": 16, "threads": 1}
    report = ck.audit(corpus_path, tmp_path / "audit", lang=SPANISH_DIRECTORY, **options).read_text(
        "utf-8"
    )
    assert "Spanish" in report
    scores = read_table(tmp_path / "audit/scores.tsv")
    assert scores.filter(word="oficina")["gender"].to_list() == ["male"]
