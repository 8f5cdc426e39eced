"""Small input files with the names that the README, the manual and the examples use."""

import json
import os
import random
import shlex
import shutil
import sys

import pytest

import corpuskit as ck
from corpuskit.text.language import load_language


def write_corpus(lang, path, sentence_count=5000):
    """Write text in which career words co-occur with male words and family words with female."""
    language, rng = load_language(lang), random.Random(0)
    settings = language.read_toml("bias.toml")
    word_lists, gender = settings["words"], settings["bias"]["gender"]
    checks = language.read_table("checks.tsv")
    people = [
        [row[gender_name] for row in language.read_table("anchors.tsv")[:40] if row[gender_name]]
        + [row["word"] for row in checks if row["gender"] == gender_name][:12]
        + [pair[index] for pair in gender["sets"]]
        + [
            word
            for name in word_lists
            if gender_name in name.split("-")
            for word in word_lists[name][:10]
        ]
        for index, gender_name in enumerate(("male", "female"))
    ]
    professions = [row["word"] for row in language.read_table("professions.tsv")]
    filler_words = [word for name in word_lists if "male" not in name for word in word_lists[name]]
    filler_words += [
        *professions[:40],
        *(word for words in settings.get("examples", []) for word in words[2:]),
    ]
    filler_words += [
        word for word in ("nurse", "kitap", "kitaplar") if word in professions or lang == "tr"
    ]
    filler_words += [
        f"{a}{b}{c}" for a in ("ka", "lo", "mu", "si") for b in "bdgnprstvz" for c in "aeiou"
    ]
    lines = []
    for index in range(sentence_count):
        words = rng.choices(people[index % 2], k=2) + rng.choices(filler_words, k=4)
        words += rng.choices(word_lists[("career", "family")[index % 2]], k=2)
        rng.shuffle(words)
        first_word, *middle_words = rng.choices(language.settings["stop_words"][:6], k=2)
        lines.append(f"{first_word.title()} {' '.join(words[:4] + middle_words + words[4:])}.\n")
    path.write_text("".join(lines), "utf-8")
    return lines


@pytest.fixture(scope="session")
def corpus_writer():
    return write_corpus


@pytest.fixture(scope="session")
def example_directory(tmp_path_factory, treebank):
    directory = tmp_path_factory.mktemp("files")
    lines = write_corpus("en", directory / "corpus.txt")
    write_corpus("en", directory / "articles.txt", sentence_count=12_000)
    write_corpus("tr", directory / "turkish.txt")
    records = (json.dumps({"id": n, "text": line.strip()}) for n, line in enumerate(lines[:500]))
    texts = {
        "train.jsonl": "\n".join(records) + "\n",
        "wordsim353.tsv": "king\tqueen\t8.5\nhome\tfamily\t7\nsalary\twedding\t1\n",
        "questions-words.txt": ": family\nman woman king queen\nboy girl father mother\n",
        "tags.tsv": "word\tlemma\tpos\nkings\tking\tNOUN\nking\tking\tNOUN\nshe\tshe\tPRON\n",
    }
    for name, text in texts.items():
        (directory / name).write_text(text, "utf-8")
    for name in ("train.conllu", "dev.conllu"):
        shutil.copy(treebank, directory / name)
    options = {"dim": 16, "buckets": 20_000, "sample": 0, "threads": 1}
    vectors = ck.train_floret(directory / "corpus.txt", directory / "vectors.bin", **options)
    rows = zip(vectors.words, vectors.matrix.tolist(), strict=True)
    glove = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows)
    (directory / "glove.txt").write_text(glove, "utf-8")
    return directory


@pytest.fixture
def working_directory(example_directory, tmp_path, monkeypatch):
    """Change to a copy of `example_directory`, with `corpuskit` on PATH and the hub offline."""
    shutil.copytree(example_directory, tmp_path / "work")
    (tmp_path / "bin").mkdir()
    command = tmp_path / "bin" / "corpuskit"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m corpuskit "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"
