import random

import numpy as np
import pytest

import corpuskit as ck

TOPICS = [
    ["apple", "pear", "çilek", "plum", "grape", "üzüm", "melon", "fig"],
    ["engine", "wheel", "brake", "motor", "gear", "clutch", "tyre", "axle"],
    ["violin", "flute", "drum", "bağlama", "piano", "cello", "horn", "oboe"],
]


@pytest.fixture(scope="session")
def topics():
    return TOPICS


@pytest.fixture(scope="session")
def corpus_path(tmp_path_factory):
    """Each line has one word from any topic, and `the` is more frequent than the line end."""
    rng, words = random.Random(0), [word for topic in TOPICS for word in topic]
    rows = [[*rng.choices(rng.choice(TOPICS), k=7), rng.choice(words)] for _ in range(1500)]
    lines = [f"the {' '.join(row)} the\n" for row in rows]
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text("".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def floret_vectors(corpus_path):
    return ck.train_floret(corpus_path, lang="en", dim=20, buckets=500, sample=0, threads=1)


@pytest.fixture(scope="session")
def floret_library():
    return pytest.importorskip("floret", reason="floret has no wheel for this Python")


@pytest.fixture
def word_table():
    words = ["the", "kadın", "İstanbul", "7", "no\u00a0break", "a\tb", "🙂", "<unk>"]
    matrix = np.random.default_rng(0).normal(size=(8, 5)) * np.logspace(-8, 6, 8)[:, None]
    return ck.Vectors(words, matrix, lang="tr", counts=range(8, 0, -1), settings={"dim": 5})
