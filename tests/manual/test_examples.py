import json
import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(working_directory, monkeypatch, capsys):
    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES_DIRECTORY / name), run_name="__main__")
        return capsys.readouterr().out

    return run_script


def test_audit_example_writes_report(run_example, turkish_model, corpus_writer):
    corpus_writer("tr", Path("turkish.txt"), sentence_count=11_000)
    stdout = run_example("audit_turkish.py", "turkish.txt", "audit", turkish_model)
    assert "AUC" in stdout
    assert "NOUN" in stdout
    assert "<html" in Path("audit/report.html").read_text("utf-8")


def test_balance_example_equalizes_pronoun_counts(run_example):
    run_example("balance_jsonl.py", "train.jsonl", "balanced.jsonl")
    input_rows, output_rows = (
        [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]
        for name in ("train.jsonl", "balanced.jsonl")
    )
    assert [row["text"] for row in output_rows if not row["flipped"]] == [
        row["text"] for row in input_rows
    ]
    words = re.findall(r"\w+", " ".join(row["text"] for row in output_rows))
    assert words.count("he") == words.count("she") > 0


def test_debiased_glove_loads_in_gensim_and_spacy(gensim, run_example):
    stdout = run_example("debias_glove.py", "glove.txt", "fair")
    gensim_similarity, spacy_similarity = re.findall(r"nurse and she, (\S+)", stdout)
    assert float(gensim_similarity) == pytest.approx(float(spacy_similarity), abs=0.002)
    assert "k-means" in stdout


def test_notebook_runs(working_directory):
    cells = json.loads((EXAMPLES_DIRECTORY / "tour.ipynb").read_text("utf-8"))["cells"]
    namespace = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert namespace["results"]["value"].null_count() == 0
    assert namespace["debiased"].words == namespace["vectors"].words
