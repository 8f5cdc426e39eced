import json
import random
import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck
from corpuskit.association.config import AssociationConfig
from corpuskit.association.examples import collect_examples
from corpuskit.io.readers.corpus import open_corpus

COUNTS_ONLY = {"lang": "en", "vectors": False, "tags": False}


def write_records(path, texts, years):
    records = (
        {"text": text, "meta": {"year": year}} for text, year in zip(texts, years, strict=True)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="module")
def texts(documents):
    """In the second half, `engine` and `ribbon` are swapped."""
    swaps = {"engine": "ribbon", "ribbon": "engine"}
    return documents + [
        re.sub(r"\b(engine|ribbon)\b", lambda match: swaps[match[0]], text) for text in documents
    ]


@pytest.fixture(scope="module")
def records_path(tmp_path_factory, texts):
    years = [2020] * (len(texts) // 2) + [999] * (len(texts) // 2)
    return write_records(tmp_path_factory.mktemp("groups") / "corpus.jsonl", texts, years)


@pytest.fixture(scope="module")
def scores(records_path):
    return ck.gender_score(records_path, group_by="meta.year", **COUNTS_ONLY)


def test_only_planted_differences_are_significant(scores):
    significant = scores.filter(pl.col("difference_q_value") <= 0.05)
    assert sorted(significant.select("word", "group", "gender").rows()) == [
        ("engine", "2020", "male"),
        ("engine", "999", "female"),
        ("ribbon", "2020", "female"),
        ("ribbon", "999", "male"),
    ]
    assert_frame_equal(scores.head(4), significant)
    assert scores["group"][:2].to_list() == ["999", "2020"]


def test_group_scores_equal_scores_of_separate_file(texts, tmp_path):
    half = len(texts) // 2
    paths = [
        write_records(tmp_path / f"{name}.jsonl", group_texts, [0] * half)
        for name, group_texts in (("b", texts[:half]), ("a", texts[half:]))
    ]
    options = COUNTS_ONLY | {"words": "engine,ribbon,house", "min_count": 1}
    grouped = ck.gender_score(paths, group_by="file", **options).filter(group="b.jsonl")
    columns = ["word", "score", "low", "high", "contexts", "documents"]
    expected = ck.gender_score(paths[0], **options).select(columns)
    assert_frame_equal(grouped.select(columns), expected, abs_tol=0.002)


def test_shards_and_threads_do_not_change_group_scores(records_path, scores, tmp_path):
    for index in range(3):
        options = {"shard": f"{index}/3", "threads": index + 1, "group_by": "meta.year"}
        ck.gender_score(records_path, tmp_path / f"shard-{index}", **options, **COUNTS_ONLY)
    assert_frame_equal(ck.merge([tmp_path / f"shard-{index}" for index in range(3)]), scores)


def test_top_returns_the_most_significant_words(records_path, scores):
    top = ck.gender_score(records_path, group_by="meta.year", top=1, **COUNTS_ONLY)
    assert_frame_equal(top, scores.head(2))


def test_small_group_is_skipped_and_missing_field_forms_a_group(documents, tmp_path):
    rng = random.Random(0)
    years = [1, *(rng.choice([2, None]) for _ in documents[1:])]
    path = write_records(tmp_path / "corpus.jsonl", documents, years)
    with pytest.warns(ck.CorpuskitWarning, match="skipped the groups .*: 1$"):
        table = ck.gender_score(path, group_by="meta.year", **COUNTS_ONLY)
    assert set(table["group"]) == {"2", None}
    assert table["difference_q_value"].min() > 0.05


def test_too_many_groups_raise(documents, tmp_path):
    path = write_records(tmp_path / "corpus.jsonl", documents, range(len(documents)))
    with pytest.raises(ck.InputError, match="group_by yields more than 100 groups"):
        ck.gender_score(path, group_by="meta.year", **COUNTS_ONLY)


def test_examples_mark_the_word_and_a_mention_of_its_gender(corpus_path):
    table = ck.gender_score(corpus_path, words="ribbon,engine", examples=3, **COUNTS_ONLY)
    assert table["word"].to_list() == ["ribbon"] * 3 + ["engine"] * 3
    mentions = {"ribbon": "she|mother|Mary Jones", "engine": "he|father|John Smith"}
    for word, example in table.select("word", "example").rows():
        assert f"**{word}**" in example and re.search(rf"\[({mentions[word]})\]", example)
        assert re.sub(r"[*\[\]]", "", example) in corpus_path.read_text()


@pytest.mark.parametrize("name", ["corpus.txt", "lines.txt", "corpus.jsonl", "corpus.parquet"])
def test_examples_are_deterministic_and_from_different_documents(corpus_directory, name):
    words = pl.DataFrame({"word": ["topic3", "ribbon"], "score": [-1.0, -1.0]})
    first, second = (
        collect_examples(
            open_corpus(corpus_directory / name, lang="en", threads=threads),
            AssociationConfig(),
            words,
            5,
        )
        for threads in (1, 3)
    )
    assert_frame_equal(first, second)
    assert first["word"].to_list() == ["topic3", *["ribbon"] * 5]


def test_example_offsets_count_characters():
    corpus = open_corpus(ck.texts(["Çok güzel. Şu “İşçi” öğleyin annesiyle geldi."]), lang="tr")
    words = pl.DataFrame({"word": ["işçi"], "score": [-1.0]})
    ((_, sentence, *offsets),) = collect_examples(corpus, AssociationConfig(), words, 2).rows()
    assert [sentence[slice(*offsets[:2])], sentence[slice(*offsets[2:])]] == ["İşçi", "annesiyle"]
