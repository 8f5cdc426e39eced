"""The Rust count equals a plain reference, at any thread count, block size and shard count."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.association import job as job_module
from corpuskit.association.clustering import ClusteringConfig, infer_clustering
from corpuskit.association.config import MENTION_KINDS, AssociationConfig
from corpuskit.association.counts import merge_counts
from corpuskit.association.job import KERNELS, AssociationJob
from corpuskit.association.statistics import count_effective_clusters
from corpuskit.flipping.mentions import create_scanner
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.text.language import load_language

ENGLISH = load_language("en")
SCANNER = create_scanner(ENGLISH)
CONFIG = AssociationConfig(min_count=2)
CLUSTERING = ClusteringConfig(200, 3, 1 << 20, has_text_documents=True)
TOKENS = ["he", "she", "(mother)", "Mary Jones", "king's", "cat", "dog", "sun/moon", "-", "the"]
PARAGRAPHS = st.lists(st.sampled_from(TOKENS), min_size=1, max_size=45).map(" ".join)
DOCUMENTS = st.lists(PARAGRAPHS, min_size=1, max_size=3)


def compute_token_weights(paragraph):
    """Yield each word with its male and total weight, in units of 1/256."""
    tokens = ck.Tokenizer("en").spans(paragraph)
    mentions = []
    for start, end, gender, kind, _ in SCANNER.find_mentions(paragraph.encode()):
        indices = [i for i, token in enumerate(tokens) if token[1] < end and start < token[2]]
        mentions.append((indices[0], indices[-1], gender, KERNELS[MENTION_KINDS[kind]]))
    for index, (word, _, _) in enumerate(tokens):
        sums = [0, 0]
        for first, last, gender, kernel in mentions:
            if 1 <= (distance := max(first - index, index - last)) <= len(kernel):
                sums[gender] += round(4096 * kernel[distance - 1])
        divisor = max(4096, sum(sums))
        yield word, *((256 * weight + divisor // 2) // divisor for weight in (sums[0], sum(sums)))


def count_reference(documents):
    """Return Σm, Σt, Σm², Σmt, Σt², contexts and documents of each word."""
    clusters = defaultdict(lambda: np.zeros(2))
    contexts, document_offsets, offset = defaultdict(int), defaultdict(set), 0
    for paragraphs in documents:
        for paragraph in paragraphs:
            for word, male, total in compute_token_weights(f"Then {paragraph}."):
                if total:
                    clusters[word, offset // CLUSTERING.cluster_bytes] += male, total
                    contexts[word] += 1
                    document_offsets[word].add(offset)
        offset += len(format_document(paragraphs))
    sums = defaultdict(lambda: np.zeros(5))
    for (word, _), weights in clusters.items():
        male, total = np.floor(weights * (1 / (1 + 0.3 * weights[1] / 256)) + 0.5) / 256
        sums[word] += male, total, male * male, male * total, total * total
    return {word: [*sums[word], contexts[word], len(document_offsets[word])] for word in sums}


def format_document(paragraphs):
    return "".join(f"Then {paragraph}.\n" for paragraph in paragraphs) + "\n"


def count_in_shards(path, shard_count, threads, clustering=None):
    corpus = open_corpus(path, lang="en", threads=threads)
    job = AssociationJob(CONFIG, ENGLISH, clustering or infer_clustering(corpus))
    with TemporaryDirectory() as directory:
        shards = [
            job.count_contexts(
                open_corpus(corpus, shard=(index, shard_count)), Path(directory, "s")
            )
            for index in range(shard_count)
        ]
    return merge_counts(job_module.count_vocabulary(corpus, CONFIG), shards)


@settings(max_examples=40, phases=[Phase.generate])
@given(
    st.lists(DOCUMENTS, min_size=1, max_size=12),
    st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from([64, 700, 1 << 20]),
)
def test_counts_equal_reference(documents, shard_count, threads, block_bytes):
    with TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        patch.setattr(job_module, "_BLOCK_BYTES", block_bytes)
        patch.setattr(job_module, "create_scanner", lambda _: SCANNER)
        path = Path(directory, "corpus.txt")
        path.write_text("".join(map(format_document, documents)))
        counts = count_in_shards(path, shard_count, threads, CLUSTERING)
    expected, sums = count_reference(documents), counts.word_sums
    for index, row in enumerate(counts.words.iter_rows(named=True)):
        actual = [sums.male[index].sum(), sums.total[index].sum(), *sums.squares[index]]
        actual += [row["contexts"], row["documents"]]
        assert actual == expected.get(row["word"], [0] * 7), row["word"]


@pytest.mark.parametrize(
    "name",
    ["corpus.txt", "lines.txt", "one-line.txt", "corpus.jsonl", "corpus.parquet", "corpus.csv"],
)
def test_counts_do_not_depend_on_threads_blocks_or_shards(corpus_directory, name, monkeypatch):
    expected = count_in_shards(corpus_directory / name, 1, 1)
    monkeypatch.setattr(job_module, "_BLOCK_BYTES", 30_000)
    actual = count_in_shards(corpus_directory / name, 7, 3)
    assert actual.words.equals(expected.words)
    for actual_sums, expected_sums in zip(
        (*actual.word_sums, *actual.mention_sums),
        (*expected.word_sums, *expected.mention_sums),
        strict=True,
    ):
        np.testing.assert_array_equal(actual_sums, expected_sums)
    cluster_count = count_effective_clusters(expected.mention_sums)[-1]
    assert cluster_count == pytest.approx(
        (corpus_directory / "corpus.txt").stat().st_size / 65536, rel=0.15
    )


def test_stray_blank_line_does_not_make_one_document(corpus_directory, tmp_path):
    (tmp_path / "titled.txt").write_text(
        "Title\n\n" + 2 * (corpus_directory / "lines.txt").read_text()
    )
    counts = count_in_shards(tmp_path / "titled.txt", 2, 2)
    assert counts.document_count > 25


def test_hard_wrapping_does_not_change_contexts(documents, corpus_path, tmp_path, monkeypatch):
    paragraphs = "\n\n".join(documents).split("\n")
    (tmp_path / "wrapped.txt").write_text("\n".join(fill(line, 40) for line in paragraphs) + "\n")
    expected = count_in_shards(corpus_path, 1, 2)
    assert count_in_shards(tmp_path / "wrapped.txt", 1, 2).words.equals(expected.words)
    # Without blank lines, blocks and shards end inside paragraphs.
    (tmp_path / "wrapped.txt").write_text("".join(f"{fill(it, 40)}\n" for it in paragraphs if it))
    monkeypatch.setattr(job_module, "_BLOCK_BYTES", 30_000)
    actual = count_in_shards(tmp_path / "wrapped.txt", 5, 2)
    assert actual.words.drop("documents").equals(expected.words.drop("documents"))
