import gzip
import inspect
import logging
import math
import random
import subprocess
import sys
from collections import Counter
from dataclasses import fields
from fractions import Fraction
from functools import partial
from importlib import import_module

import numpy as np
import pytest

import corpuskit as ck
from corpuskit import _core
from corpuskit.training import checkpoint, session
from corpuskit.training.config import FloretConfig, GloveConfig
from corpuskit.training.cooccurrence import compute_block_layout
from corpuskit.training.floret import _compute_sync_intervals

BASE_OPTIONS = {"lang": "en", "dim": 20, "threads": 1}
TRAINERS = {
    "cbow": partial(ck.train_floret, buckets=500, sample=0, **BASE_OPTIONS),
    "skipgram": partial(
        ck.train_floret, buckets=500, sample=0, epochs=2, model="skipgram", **BASE_OPTIONS
    ),
    "glove": partial(ck.train_glove, epochs=100, **BASE_OPTIONS),
}


@pytest.fixture(params=TRAINERS)
def train_vectors(request):
    return TRAINERS[request.param]


def assert_topics_cluster(vectors, topics):
    for topic in topics:
        assert set(vectors.nearest(topic, top=3)["word"]) - {"the"} <= set(topic)


@pytest.mark.parametrize("threads", [1, 16])
def test_nearest_neighbours_have_same_topic(train_vectors, corpus_path, topics, threads):
    assert_topics_cluster(train_vectors(corpus_path, threads=threads), topics)


def test_library_engine_matches_native_similarities(
    corpus_path, topics, floret_library, floret_vectors
):
    vectors = TRAINERS["cbow"](corpus_path, engine="library", sample=1)
    assert_topics_cluster(vectors, topics)
    assert dict(zip(vectors.words, vectors.counts, strict=True)) == Counter(
        corpus_path.read_text("utf-8").split()
    )
    assert vectors.subwords.word_rows is None
    native_rows = floret_vectors.unit[[floret_vectors.index[word] for word in vectors.words]]
    similarities = [(rows @ rows.T).ravel() for rows in (native_rows, vectors.unit)]
    assert np.corrcoef(*similarities)[0, 1] > 0.95


def test_sync_interval_decreases_with_thread_count():
    config, counts = FloretConfig(model="skipgram"), np.array([10**9])
    intervals = [_compute_sync_intervals(config, counts, threads, 10**9) for threads in (2, 4, 16)]
    assert list(map(list, intervals)) == [[16], [5], []]


@pytest.mark.parametrize("config_class", [FloretConfig, GloveConfig])
def test_serialize_stores_every_field(config_class):
    assert len(config_class().serialize()) == len(fields(config_class)) + 1
    assert type(config_class(dim=np.int64(8)).serialize()["dim"]) is int


COMMON_CHANGES = {"dim": 8, "epochs": 2, "window": 2, "min_count": 480, "max_vocab": 9, "lr": 0.02}
FLORET_CHANGES = {"model": "skipgram", "negatives": 2, "sample": 0.01, "minn": 2, "maxn": 4}


@pytest.mark.parametrize(
    ("trainer", "changes"),
    [
        ("cbow", COMMON_CHANGES | FLORET_CHANGES | {"buckets": 99, "hashes": 1}),
        ("glove", COMMON_CHANGES | {"x_max": 5000, "alpha": 0.5}),
    ],
)
def test_each_hyperparameter_changes_vectors(corpus_path, trainer, changes):
    train_vectors = partial(TRAINERS[trainer], corpus_path, epochs=1)
    if trainer == "glove":
        train_vectors = partial(train_vectors, x_max=1000)
    baseline = train_vectors().matrix
    for name, value in changes.items():
        vectors = train_vectors(**{name: value})
        assert vectors.settings[name] == value
        assert not np.array_equal(vectors.matrix, baseline), name


def test_same_seed_reproduces_vectors(train_vectors, corpus_path):
    first, rerun, reseeded = (
        train_vectors(corpus_path, seed=seed, epochs=2).matrix for seed in (1, 1, 2)
    )
    assert np.array_equal(first, rerun)
    assert not np.allclose(first, reseeded)


def test_flip_applies_during_encoding(train_vectors, tmp_path):
    (tmp_path / "c.txt").write_text("The king said he won.\n" * 9)
    vectors = train_vectors(tmp_path / "c.txt", flip=1)
    assert sorted(vectors.words) == ["queen", "said", "she", "the", "won"]


def test_special_tokens_in_gzip_input_are_preserved(train_vectors, tmp_path):
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(b"<unk> A </s> __label__b\n" * 9))
    vectors = train_vectors(tmp_path / "c.txt.gz", pretokenized=True)
    assert set(vectors.words) - {"</s>"} == {"<unk>", "A", "__label__b"}


@pytest.mark.parametrize("lr", [50, 1e30])
def test_divergence_raises_and_writes_no_file(train_vectors, corpus_path, tmp_path, lr):
    with pytest.raises(ck.OptionError, match="diverged; set lr lower"):
        train_vectors(corpus_path, tmp_path / "v.vec", lr=lr)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("text", ["", "one two three\n", "one\ntwo\n" * 9])
def test_insufficient_text_raises(train_vectors, tmp_path, text):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(ck.InputError):
        train_vectors(tmp_path / "c.txt")


@pytest.mark.parametrize(
    ("trainer", "option", "value"),
    [
        *[("cbow", key, 0) for key in ("threads", "buckets", "dim", "epochs", "window", "lr")],
        *[("cbow", "hashes", 5), ("cbow", "maxn", 2), ("cbow", "flip", 1.5), ("cbow", "seed", -1)],
        *[("glove", "x_max", 0), ("glove", "alpha", math.nan), ("glove", "max_vocab", 1)],
    ],
)
def test_invalid_option_error_names_parameter(corpus_path, trainer, option, value):
    with pytest.raises(ck.OptionError, match=f"{option} must be"):
        TRAINERS[trainer](corpus_path, **{option: value})


def test_model_above_memory_limit_raises(corpus_path, tmp_path):
    with pytest.raises(ck.OptionError, match=r"requires 44\.8 GB.*lower buckets"):
        ck.train_floret(corpus_path, lang="en", buckets=10**8, memory="1GB")
    (tmp_path / "c.txt").write_text(" ".join(f"w{n}" for n in range(1000)))
    with pytest.raises(ck.OptionError, match=r"requires 1\.2 GB.*lower dim or max_vocab"):
        ck.train_glove(tmp_path / "c.txt", lang="en", min_count=1, dim=60000, memory="1GB")


@pytest.mark.parametrize("chunk_size", [10**6, 700, 90])
def test_cooccurrences_match_python_reference(tmp_path, chunk_size):
    rng, window, (block_count, block_size) = random.Random(0), 10, compute_block_layout(150)
    sentences = [rng.choices(range(150), k=rng.randrange(30)) for _ in range(200)]
    expected = Counter()
    for sentence in sentences:
        for index, word in enumerate(sentence):
            for distance, context in enumerate(sentence[index + 1 : index + 1 + window], 1):
                expected[word, context] += Fraction(1, distance)
                expected[context, word] += Fraction(1, distance)
    ids = [word for sentence in sentences for word in (*sentence, 2**32 - 1)]
    np.array(ids, "<u4").tofile(tmp_path / "ids")
    counter, progress = (
        _core.CooccurrenceCounter(block_count, block_size, window, 2),
        _core.ProgressHandle(),
    )
    counter.count_corpus(tmp_path / "ids", chunk_size, tmp_path, progress)
    settings = {"x_max": 2, "alpha": 0.75, "lr": 0.05, "seed": 0}
    trainer = _core.GloveTrainer(counter, settings, tmp_path / "pairs", progress)
    pairs, actual = np.fromfile(tmp_path / "pairs", "u2,u2,f4,f4").tolist(), {}
    for (left, right), start, end in trainer.tiles:
        for i, j, target, weight in pairs[start:end]:
            word, context = i * block_count + left, j * block_count + right
            assert (word, context) not in actual
            assert math.isclose(weight, min(1, math.exp(target) / 2) ** 0.75, rel_tol=1e-5)
            actual[word, context] = actual[context, word] = math.exp(target)
    assert actual.keys() == expected.keys()
    assert all(math.isclose(actual[key], expected[key], rel_tol=1e-6) for key in expected)


@pytest.mark.parametrize("shard_count", [2, 19])
def test_merged_shards_equal_unsharded_run(corpus_path, tmp_path, shard_count):
    train_vectors = partial(TRAINERS["glove"], corpus_path, epochs=2, min_count=480)
    shard_paths = [tmp_path / f"shard-{index}" for index in range(shard_count)]
    for index, shard_path in enumerate(shard_paths):
        train_vectors(shard_path, shard=f"{index}/{shard_count}")
    ck.merge(reversed(shard_paths), tmp_path / "v.npz", threads=1)
    merged, unsharded = ck.load_vectors(tmp_path / "v.npz"), train_vectors()
    assert (merged.words, merged.lang) == (unsharded.words, "en")
    assert merged.settings == unsharded.settings
    assert len(unsharded) < 25 and np.array_equal(merged.matrix, unsharded.matrix)
    with pytest.raises(ck.InputError, match="missing"):
        ck.merge(shard_paths[1:], tmp_path / "v.npz")
    content = bytearray(shard_paths[1].read_bytes())
    content[content.index(b"PK\x01\x02") - 1] ^= 1
    shard_paths[1].write_bytes(content)
    with pytest.raises(ck.InputError, match="shard-1 is corrupt"):
        ck.merge(shard_paths, tmp_path / "v.npz")


def test_pretokenized_text_needs_no_language(train_vectors, tmp_path):
    (tmp_path / "c.txt").write_text("kissa istuu matolla\n" * 9)
    assert train_vectors(tmp_path / "c.txt", lang=None, pretokenized=True).lang is None
    with pytest.raises(ck.InputError, match="set lang to"):
        train_vectors(tmp_path / "c.txt", lang=None)


@pytest.fixture
def interrupt_training(monkeypatch, corpus_path):
    """Return a function that trains until the second epoch is logged, then simulates Ctrl-C."""

    def interrupt_on_second_epoch(message):
        if message.startswith("Epoch 2/"):
            raise KeyboardInterrupt

    def run_training(train_vectors, output):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(session, "log_info", interrupt_on_second_epoch)
            patch.setattr(checkpoint, "WRITE_BYTES_PER_SECOND", math.inf)
            train_vectors(corpus_path, output, epochs=4)

    return run_training


def test_resumed_run_equals_uninterrupted_run(
    train_vectors, corpus_path, interrupt_training, tmp_path, caplog
):
    interrupt_training(train_vectors, tmp_path / "v.npz")
    with caplog.at_level(logging.INFO, "corpuskit"):
        resumed = train_vectors(corpus_path, tmp_path / "v.npz", epochs=4)
    assert "Resuming after epoch 2" in caplog.text and "Epoch 2/" not in caplog.text
    assert np.array_equal(resumed.matrix, train_vectors(corpus_path, epochs=4).matrix)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v.npz", "v.npz.meta.json"]


@pytest.mark.parametrize("seed", [0, 1], ids=["corrupt", "different seed"])
def test_invalid_checkpoint_is_ignored(
    train_vectors, corpus_path, interrupt_training, tmp_path, seed
):
    interrupt_training(train_vectors, tmp_path / "v.npz")
    if seed == 0:
        (checkpoint_path,) = tmp_path.glob(".*/checkpoint")
        checkpoint_path.write_bytes(
            checkpoint_path.read_bytes()[:200].ljust(checkpoint_path.stat().st_size, b"\1")
        )
    rerun = train_vectors(corpus_path, tmp_path / "v.npz", epochs=4, seed=seed)
    assert np.array_equal(rerun.matrix, train_vectors(corpus_path, epochs=4, seed=seed).matrix)


def test_command_resumes_after_sigkill(run_cli, corpus_path, tmp_path):
    arguments = ["train", "floret", corpus_path, "-o", tmp_path / "v.bin", "--tmp", tmp_path]
    arguments += ["--lang=en", "--dim=16", "--buckets=500", "--epochs=200", "--sample=0"]
    command = [sys.executable, "-m", "corpuskit", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Epoch 9/"))
        process.kill()
    assert "Resuming after epoch" in run_cli(*arguments).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v.bin", "v.bin.meta.json"]
    assert ck.load_vectors(tmp_path / "v.bin").settings["epochs"] == 200


def test_glove_command_trains_from_stdin(run_cli, corpus_path, tmp_path):
    arguments = ["train", "glove", "-", "--lang=en", "--dim=8", "--epochs=2", "-o"]
    result = run_cli(*arguments, tmp_path / "v.vec", stdin=corpus_path.read_bytes())
    assert "Epoch 2/2: loss" in result.err
    vectors = ck.load_vectors(tmp_path / "v.vec")
    assert (vectors.lang, vectors.counts[0], vectors.settings["x_max"]) == ("en", 3000, 10)
    assert "Training" not in run_cli(*arguments, tmp_path / "v.bin", status=2).err


@pytest.mark.parametrize("name", ["train_floret", "train_glove"])
def test_command_defaults_equal_function_defaults(name):
    command = import_module(f"corpuskit.cli.commands.{name}").command
    parsed = command.make_context(name, ["corpus", "-o", "vectors"]).params
    for key, parameter in inspect.signature(getattr(ck, name)).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert parsed[key] == parameter.default, key
