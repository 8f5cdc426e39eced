"""A checkpoint or a shard is reused only if the language files are unchanged."""

import logging
import shutil

import pytest

import corpuskit as ck
from corpuskit.text.language import load_language
from corpuskit.training import checkpoint, session


@pytest.fixture
def language_directory(tmp_path):
    source = load_language("en").directory
    return shutil.copytree(source, tmp_path / "xx", ignore=lambda *_: ["sample", "tagger"])


def add_pair(language_directory):
    with (language_directory / "pairs.tsv").open("a") as file:
        file.write("apple\tengine\n")


@pytest.mark.parametrize("is_edited", [False, True])
def test_edited_pairs_start_new_run(
    corpus_path, language_directory, tmp_path, monkeypatch, caplog, is_edited
):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    options = {"lang": language_directory, "flip": 0.5, "dim": 8, "epochs": 2, "threads": 1}
    monkeypatch.setattr(checkpoint, "WRITE_BYTES_PER_SECOND", 1e18)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(session.TrainingSession, "save_result", raise_interrupt)
        ck.train_glove(corpus_path, tmp_path / "out.npz", **options)
    if is_edited:
        add_pair(language_directory)
    with caplog.at_level(logging.INFO, "corpuskit"):
        ck.train_glove(corpus_path, tmp_path / "out.npz", **options)
    assert ("Resuming after epoch 1" in caplog.text) != is_edited


def test_glove_shards_with_different_pairs_do_not_merge(corpus_path, language_directory, tmp_path):
    options = {"lang": language_directory, "flip": 0.5, "dim": 8, "epochs": 1}
    ck.train_glove(corpus_path, tmp_path / "shard-0", shard="0/2", **options)
    add_pair(language_directory)
    ck.train_glove(corpus_path, tmp_path / "shard-1", shard="1/2", **options)
    with pytest.raises(ck.InputError, match="differ in their rules"):
        ck.merge([tmp_path / "shard-0", tmp_path / "shard-1"], tmp_path / "out.npz")
