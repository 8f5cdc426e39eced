"""The counts equal a slow reference, at any thread count, block size and shard count."""

import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.association.clustering import ClusteringConfig
from corpuskit.flipping.mentions import create_scanner
from corpuskit.mentions import config as config_module
from corpuskit.mentions import documents as documents_module
from corpuskit.mentions import intervals
from corpuskit.text.language import load_language

LANGUAGES = {code: load_language(code) for code in ("en", "tr")}
SCANNERS = {code: create_scanner(language) for code, language in LANGUAGES.items()}
WORDS = {
    "en": [
        "he",
        "She",
        "(mother)",
        "Mary Jones",
        "king's",
        "father-son",
        "cat",
        "3.5",
        "-",
        "a.com",
    ],
    "tr": ["annesi", "Ahmet Bey", "Ayşe’nin", "kadın", "baba-oğul", "kedi", "“çağ”", "1,5", "—"],
}
CLUSTER_BYTES, CLUSTER_ROWS = 256, 5
COUNT_COLUMNS = ["tokens", *config_module.KIND_COLUMNS]


@st.composite
def draw_corpus(draw):
    lang = draw(st.sampled_from(list(WORDS)))
    lines = st.lists(st.sampled_from(WORDS[lang]), min_size=1, max_size=20)
    texts = st.lists(lines.map(lambda words: " ".join(words) + "."), min_size=1, max_size=3)
    groups = st.sampled_from(["a", "b", "", None])
    documents = st.lists(st.tuples(texts.map("\n".join), groups), min_size=1, max_size=40)
    return lang, [("Ok.", "a"), *draw(documents)]


def write_corpus(directory, layout, documents):
    """Return the path, and each document's text, group and start: an offset or a row index."""
    path = Path(directory, f"corpus.{layout}")
    texts, groups = map(list, zip(*documents, strict=True))
    if layout == "parquet":
        pl.DataFrame({"text": texts, "key": groups}).write_parquet(path, row_group_size=4)
        return path, list(zip(texts, groups, range(len(texts)), strict=True))
    if layout == "jsonl":
        records = [json.dumps({"text": text, "key": group}) + "\n" for text, group in documents]
    else:
        texts = "\n".join(texts).split("\n") if layout == "lines" else texts
        records = [text + ("\n" if layout == "lines" else "\n \n") for text in texts]
        groups = ["all"] * len(texts)
    path.write_text("".join(records), "utf-8")
    offsets = np.cumsum([0, *(len(record.encode()) for record in records)])
    return path, list(zip(texts, groups, offsets.tolist(), strict=False))


def count_document(text, lang):
    """Return the values of `COUNT_COLUMNS`."""
    counts = np.array([len(ck.Tokenizer(LANGUAGES[lang])(text))] + [0] * 6)
    for _, _, gender, kind, *_ in SCANNERS[lang].find_mentions(text.encode()):
        counts[1 + 2 * kind + gender] += 1
    return counts


def compute_reference_interval(rows, cluster_size):
    """`rows` has the start and the counts of each document."""
    squares = []
    for divisor in (1, 4, 16, 64, cluster_size):
        units = defaultdict(lambda: np.zeros(2, int))
        for start, counts in rows:
            units[start * divisor // cluster_size] += counts[1:].reshape(3, 2).sum(axis=0)
        male, female = np.array(list(units.values())).T
        squares.append([int(male @ male), int(male @ female), int(female @ female)])
    if not male.sum() + female.sum():
        return None, None
    return intervals.compute_interval(int(male.sum()), int(female.sum()), squares)


def count_in_shards(path, shard_count, **options):
    if shard_count == 1:
        return ck.count_mentions(path, **options)
    outputs = [path.with_name(f"part-{index}") for index in range(shard_count)]
    for index, output in enumerate(outputs):
        ck.count_mentions(path, output, shard=(index, shard_count), **options)
    return ck.merge(outputs[::-1])


@settings(max_examples=60, phases=[Phase.generate])
@given(
    draw_corpus(),
    st.sampled_from(["txt", "lines", "jsonl", "parquet"]),
    st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from([64, 700, 1 << 20]),
    st.sampled_from([1, 2, 4, 10]),
)
def test_counts_equal_reference(corpus, layout, shard_count, threads, block_bytes, min_unit_count):
    lang, documents = corpus
    clustering = ClusteringConfig(CLUSTER_BYTES * 8, CLUSTER_ROWS, 1 << 20, layout == "txt")
    options = {"lang": LANGUAGES[lang], "threads": threads}
    options["group_by"] = "key" if layout in ("jsonl", "parquet") else None
    with TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        patch.setattr(config_module, "_BLOCK_BYTES", block_bytes)
        patch.setattr(documents_module, "_BATCH_BYTES", block_bytes)
        patch.setattr(config_module, "create_scanner", lambda _: SCANNERS[lang])
        patch.setattr(config_module, "infer_clustering", lambda _: clustering)
        patch.setattr(intervals, "MIN_UNIT_COUNT", min_unit_count)
        path, documents = write_corpus(directory, layout, documents)
        actual_groups = count_in_shards(path, shard_count, **options)
        actual_documents = count_in_shards(path, shard_count, per_document=True, **options)

        counts = [count_document(text, lang) for text, _, _ in documents]
        assert actual_documents[COUNT_COLUMNS].rows() == list(map(tuple, counts))
        assert actual_documents["id"].to_list() == list(range(len(documents)))
        if options["group_by"]:
            assert actual_documents["group"].to_list() == [group for _, group, _ in documents]
        groups = defaultdict(list)
        for (_, group, start), document_counts in zip(documents, counts, strict=True):
            groups[group].append((start, document_counts))
        assert len(actual_groups) == len(groups)
        cluster_size = CLUSTER_ROWS if layout == "parquet" else clustering.cluster_bytes
        for row in actual_groups.iter_rows(named=True):
            rows = groups[row["group"]]
            expected = sum(document_counts for _, document_counts in rows)
            assert [row[name] for name in COUNT_COLUMNS] == expected.tolist()
            assert (row["male"], row["female"]) == (expected[1::2].sum(), expected[2::2].sum())
            assert row["documents"] == len(rows)
            assert (row["low"], row["high"]) == compute_reference_interval(rows, cluster_size)


@pytest.mark.parametrize("name", ["documents", "lines", "one-line"])
def test_large_text_is_independent_of_blocks_and_shards(name, tmp_path, monkeypatch):
    monkeypatch.setattr(config_module, "create_scanner", lambda _: SCANNERS["en"])
    generator = np.random.default_rng(0)
    separator = {"documents": "\n\n", "lines": "\n", "one-line": " "}[name]
    sentences = [" ".join(generator.choice(WORDS["en"], 30)) + "." for _ in range(3000)]
    path = tmp_path / "corpus.txt"
    path.write_text(separator.join(sentences))
    expected = ck.count_mentions(path, lang="en", threads=1)
    assert expected["documents"].item() == (1 if name == "one-line" else len(sentences))
    assert expected["tokens"].item() == ck.count_vocab(path, lang="en")["count"].sum()
    monkeypatch.setattr(config_module, "_BLOCK_BYTES", 30_000)
    monkeypatch.setattr(documents_module, "_BATCH_BYTES", 50_000)
    assert count_in_shards(path, 3, lang="en", threads=3).equals(expected)
    rows = count_in_shards(path, 2, lang="en", per_document=True)
    assert len(rows) == expected["documents"].item()
    assert rows[COUNT_COLUMNS].sum().equals(expected[COUNT_COLUMNS])


FRAGMENTS = [
    *"aZ09 \n\t'`-.,:/@_(çİ×÷ɏʼ‘’“—…‐‧\xa0\xad́\u200dя字",
    *["  ", "'s", "’LL", "www", "com", "://", "word ", "x" * 61],
]


@pytest.mark.parametrize("lang", ["en", "tr"])
def test_token_counts_equal_tokenizer(lang, tmp_path):
    generator = np.random.default_rng(1)
    weights = np.array([8 if fragment in "aZ ç" else 1 for fragment in FRAGMENTS])
    texts = [
        "".join(generator.choice(FRAGMENTS, size, p=weights / weights.sum()))
        for size in generator.integers(0, 90, 3000)
    ]
    actual = ck.count_mentions(ck.texts(texts), per_document=True, lang=lang)["tokens"]
    assert actual.to_list() == list(map(len, map(ck.Tokenizer(lang), texts)))
    path = tmp_path / "invalid.txt"
    path.write_bytes(b"plain text " * 500 + b"a\xc3 b\xa7c \xc3\xc3\xa7 d\xe2\x80e f\xe2\x80")
    expected = ck.count_vocab(path, lang=lang, encoding="utf-8")["count"].sum()
    assert ck.count_mentions(path, lang=lang, encoding="utf-8")["tokens"].item() == expected
