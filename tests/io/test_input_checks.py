"""Input file selection, language detection, and detection of modified inputs."""

import logging
import os
import shutil

import polars as pl
import pytest

import corpuskit as ck
from corpuskit.text.language import BUILT_IN_DIRECTORY, load_language

TURKISH = "Her gün son derste bir şey için çok iyi çalıştı.\n"
ENGLISH = "The licenses for most of the software are designed to take away your freedom.\n"
GERMAN = "Der Hund lief gestern schnell durch den großen Garten nach Hause.\n"
AUXILIARY_FILES = [
    "LICENSE",
    "LICENSE-MIT",
    "README.md",
    "SHA256SUMS",
    "Thumbs.db",
    "_SUCCESS",
    "a.parquet.sha256",
    "a.txt~",
    "dataset_info.json",
    "desktop.ini",
    "readme.txt",
    "state.json",
]


def write_files(directory, contents):
    directory.mkdir(exist_ok=True)
    for name, content in contents.items():
        (directory / name).write_text(content, "utf-8")
    return [directory / name for name in contents]


def test_auxiliary_files_are_skipped_and_listed(tmp_path, caplog):
    directory = tmp_path / "in"
    write_files(directory, dict.fromkeys(AUXILIARY_FILES, ENGLISH * 500))
    with pytest.raises(ck.InputError, match="no corpus files"):
        ck.count_vocab(directory)
    pl.DataFrame({"text": [TURKISH]}).write_parquet(directory / "a.parquet")
    with caplog.at_level(logging.INFO, "corpuskit"):
        ck.flip(directory, tmp_path / "out.parquet", p=1)
    assert pl.read_parquet(tmp_path / "out.parquet")["text"].to_list() == [TURKISH]
    assert all(repr(name) in caplog.text for name in AUXILIARY_FILES)
    assert "freedom" in ck.count_vocab(directory / "LICENSE")["word"]


def test_corpus_files_with_similar_names_are_read(tmp_path):
    names = ["_intro.txt", "authors.txt", "license_plates.txt", "notice.txt", "state.json"]
    write_files(tmp_path, {name: name for name in names})
    assert list(ck.flip(tmp_path, lang="en", input_format="text")) == names


@pytest.mark.parametrize(
    "contents",
    [
        {"en.txt": ENGLISH * 500, "tr.txt": TURKISH},
        {"en.txt": ENGLISH, "tr.txt": "Her gün son derste\n"},
        {"tr.txt": TURKISH * 900, "en.txt": ENGLISH},
        {"en.txt": ENGLISH * 500, "de.txt": GERMAN * 30},
    ],
)
def test_inputs_in_different_languages_are_an_error(contents, tmp_path):
    first_path, second_path = write_files(tmp_path, contents)
    with pytest.raises(ck.InputError, match=f"{second_path.name} is in .*{first_path.name} is in "):
        ck.flip([first_path, second_path], tmp_path / "out.txt")
    with pytest.raises(ck.InputError, match="the texts is in"):
        ck.flip([first_path, ck.texts(iter([contents[second_path.name]]))], tmp_path / "out.txt")
    assert not (tmp_path / "out.txt").exists()
    assert list(ck.flip([first_path, second_path], lang="en"))


def test_short_inputs_use_language_detected_from_other_inputs(tmp_path):
    paths = write_files(tmp_path, {"a": "", "b": "Kadın geldi.\n", "c": TURKISH, "d": "1 2\n"})
    assert list(ck.flip(paths, p=1)) == ["Erkek geldi.", TURKISH.strip(), "1 2"]


def test_language_path_is_not_a_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ck.OptionError, match="unknown language"):
        load_language("./tr")
    directory = shutil.copytree(
        BUILT_IN_DIRECTORY / "en", tmp_path / "tr", ignore=lambda *_: ["sample"]
    )
    for lang in ("./tr", "tr/", directory.relative_to(tmp_path)):
        assert load_language(lang).name == "English"
    assert load_language("tr").name == "Turkish"
    settings_path = directory / "lang.toml"
    settings_path.write_text(
        settings_path.read_text("utf-8").replace('"English"', '"Edited"'), "utf-8"
    )
    assert load_language("./tr").name == "Edited"


@pytest.mark.parametrize("name", ["a.txt", "a.parquet"])
@pytest.mark.parametrize("change", ["overwrite", "rename"])
def test_input_that_changes_during_a_run_is_an_error(name, change, tmp_path):
    def write_input(path, text):
        frame = pl.DataFrame({"text": [text] * 9})
        frame.write_parquet(path) if name == "a.parquet" else path.write_text(text)
        os.utime(path, (len(set(text)),) * 2)

    def change_input():
        write_input(tmp_path / (name if change == "overwrite" else "new"), "He ran.")
        if change == "rename":
            (tmp_path / "new").replace(tmp_path / name)
        yield "It sank."

    write_input(tmp_path / name, "He see.")
    (tmp_path / "out.txt").write_text("old")
    sources = [tmp_path / name, ck.texts(change_input()), tmp_path / name]
    with pytest.raises(ck.InputError, match=f"{name} changed during the run"):
        ck.split_sentences(sources, tmp_path / "out.txt", lang="en")
    assert (tmp_path / "out.txt").read_text() == "old"


def test_table_is_not_an_iterable_of_texts():
    import datasets

    columns = {"king": ["He left."]}
    dataset = datasets.Dataset.from_dict(columns)
    for table in (
        columns,
        pl.DataFrame(columns),
        dataset,
        dataset.to_pandas(),
        dataset.data.table,
    ):
        with pytest.raises(ck.OptionError, match="select its text column"):
            ck.texts(table)
    with pytest.raises(ck.OptionError, match="dict"):
        ck.count_vocab(columns)


def test_exhausted_iterator_is_an_error():
    for items in ((text for text in ["He left."]), map(str, ["He left."])):
        source = ck.texts(items)
        assert list(ck.flip(source, lang="en", p=1)) == ["She left."]
        for exhausted_source in (source, ck.texts(items)):
            with pytest.raises(ck.InputError, match="exhausted"):
                ck.count_vocab(exhausted_source, lang="en")
    assert list(ck.flip(ck.texts(text for text in []), lang="en")) == []
