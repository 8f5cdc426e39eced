"""An audit directory contains no corpus text unless `keep_sentences` or `examples` is set."""

import json
import logging
import re
import shutil
from pathlib import Path

import pytest

import corpuskit as ck
from corpuskit.report.page import Page
from corpuskit.training import checkpoint
from corpuskit.training import session as training
from corpuskit.workflows.audit.steps import StepRunner

TEXT = "Bu kitap geldi. Bu ev bitti. Bir kitap ve bir ev.\n" * 40
RELEASE_DIRECTORY = Path(__file__).parents[1] / "compatibility/fixtures/0.1.0"


@pytest.fixture
def run_audit(tmp_path, fast_options):
    (tmp_path / "corpus.txt").write_text(TEXT, "utf-8")
    (tmp_path / "tmp").mkdir()
    defaults = fast_options | {"tags": False, "epochs": 2, "tmp": tmp_path / "tmp"}

    def run_with_options(**options):
        ck.audit(tmp_path / "corpus.txt", tmp_path / "audit", **defaults | options)
        return json.loads((tmp_path / "audit/manifest.json").read_text())["steps"]

    return run_with_options


def find_sentence_files(directory):
    return [path for path in directory.rglob("*sentences*") if path.is_file()]


def test_sentences_remain_only_with_keep_sentences(run_audit, tmp_path):
    first_steps = run_audit()
    assert not find_sentence_files(tmp_path)
    assert run_audit() == first_steps
    run_audit(keep_sentences=True)
    (path,) = find_sentence_files(tmp_path)
    assert next(ck.split_sentences(path, lang="tr")) == "Bu kitap geldi."
    last_steps = run_audit()
    assert not find_sentence_files(tmp_path)
    assert {name for name in last_steps if last_steps[name] != first_steps[name]} == {"sentences"}


def test_interrupted_audit_leaves_no_text_and_resumes(run_audit, tmp_path, monkeypatch, caplog):
    modes = []

    def raise_interrupt(*_):
        modes.extend(path.stat().st_mode & 0o777 for path in find_sentence_files(tmp_path))
        raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "WRITE_BYTES_PER_SECOND", 1e18)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training.TrainingSession, "save_result", raise_interrupt)
        run_audit()
    assert (modes, find_sentence_files(tmp_path)) == ([0o600], [])
    monkeypatch.setattr(StepRunner, "_compute_pmi", raise_interrupt)
    with caplog.at_level(logging.INFO, "corpuskit"), pytest.raises(KeyboardInterrupt):
        run_audit()
    assert "Resuming after epoch 1" in caplog.text
    assert "[vocabulary]" not in caplog.text


def test_rerun_in_released_audit_removes_its_sentences(run_audit, tmp_path):
    shutil.copytree(RELEASE_DIRECTORY / "audit", tmp_path / "audit")
    assert find_sentence_files(tmp_path)
    run_audit()
    assert not find_sentence_files(tmp_path)


def test_rerun_without_examples_removes_all_corpus_text(finished_audit, tmp_path, monkeypatch):
    def find_quoting_files():
        paths = (path for path in directory.rglob("*") if path.is_file())
        return {path.name for path in paths if re.search(rb"Bu (<span|\w)", path.read_bytes())}

    directory = shutil.copytree(finished_audit.directory, tmp_path / "audit")
    assert find_quoting_files() == {"examples.tsv", "report.html"}
    monkeypatch.setattr(Page, "add_figure", lambda *_: None)
    ck.audit(finished_audit.corpus, directory, **finished_audit.options | {"examples": None})
    assert not find_quoting_files()
