"""The inputs of `everything.py`. `size` is 0 for small, 1 for medium and 10 for large."""

import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import corpuskit as ck
import harness
from corpuskit.text.language import load_language

if TYPE_CHECKING:
    from datasets import Dataset

TRANSFORMED_MEGABYTES = 200
SMALL_FILE_COUNT, SMALL_FILES_MEGABYTES = 10_000, 20


def get_corpus_prefix(lang: str, kilobytes: int) -> Path:
    """Return a file with the first lines of a corpus."""

    def create_input(path: Path) -> None:
        text = harness.get_corpus(lang, 10).read_bytes()
        path.write_bytes(text[: text.index(b"\n", kilobytes * 1000) + 1])

    return harness.get_cached_file(f"{lang}-{kilobytes}k.txt", create_input)


def get_large_text(lang: str, size: int) -> Path:
    """Return a text file of 200 kB, 100 MB or 1 GB."""
    return harness.get_corpus(lang, 100 * size) if size else get_corpus_prefix(lang, 200)


def get_medium_text(lang: str, size: int) -> Path:
    """Return a text file of 200 kB, 500 kB or 5 MB."""
    return get_corpus_prefix(lang, 500 * size or 200)


def get_small_text(lang: str, size: int) -> Path:
    """Return a text file of 10 kB, 50 kB or 500 kB."""
    return get_corpus_prefix(lang, 50 * size or 10)


def get_shard_directory(lang: str, size: int) -> Path:
    """Return a directory with two shard outputs of `vocab` on the large text."""

    def create_input(path: Path) -> None:
        path.mkdir()
        for shard in range(2):
            ck.count_vocab(
                get_large_text(lang, size), path / f"part-{shard}", lang=lang, shard=f"{shard}/2"
            )

    return harness.get_cached_file(f"{lang}-parts-{size}", create_input)


def get_audit_directories(lang: str, size: int) -> Path:
    """Return a directory with two audits of the medium text, named `a` and `b`."""

    def create_input(path: Path) -> None:
        path.mkdir()
        for seed, name in enumerate("ab"):
            ck.audit(
                get_medium_text(lang, size),
                path / name,
                lang=lang,
                tags=False,
                epochs=1,
                seed=seed,
            )

    return harness.get_cached_file(f"{lang}-audits-{size}", create_input)


def get_treebank(lang: str, size: int) -> Path:
    """Return a treebank of 10, 50 or 500 sentences."""
    name = {"en": "en_ewt", "tr": "tr_boun"}[lang]

    def create_input(path: Path) -> None:
        sentences = harness.decompress_file(
            harness.DATA_DIRECTORY / lang / f"ud/{name}-ud-dev.conllu.zst"
        ).split(b"\n\n")
        path.write_bytes(b"\n\n".join(sentences[: 50 * size or 10]) + b"\n\n")

    return harness.get_cached_file(f"{lang}-{size}.conllu", create_input)


def get_sample_tags(lang: str) -> Path:
    """Return the tag table of the words of `get_vector_file`."""
    return load_language(lang).path("sample/tags.tsv")


def get_vector_file(lang: str, size: int) -> Path:
    """Return the built-in sample as text: list words and 1,000 others, or 20,000 * `size` words.

    The padding is random, and includes the words of bias tests that the sample lacks.
    """

    def create_input(path: Path) -> None:
        language = load_language(lang)
        sample = ck.load_vectors(language.path("sample/vectors.npz"))

        def read_words(pattern: str) -> set[str]:
            text = " ".join(file.read_text("utf-8") for file in language.directory.glob(pattern))
            return set(re.findall(r"\w+", language.lower(text)))

        list_words = read_words("*.t*")
        words = [
            item
            for row, item in enumerate(sample.words)
            if size or row < 1000 or item in list_words
        ]
        padding_words = sorted(read_words("bias.toml") - set(words))
        padding_words += [f"w{n}" for n in range(20_000 * size - len(words) - len(padding_words))]
        noise = np.random.default_rng(0).normal(
            0, sample.matrix.std(), (len(padding_words), sample.dim)
        )
        matrix = np.vstack([sample.embed(words), noise])
        path.mkdir()
        ck.Vectors(words + padding_words, matrix, lang=lang).save(path / "words.vec")

    return harness.get_cached_file(f"{lang}-vectors-{size}", create_input) / "words.vec"


def _shorten_lines(text: str) -> str:
    return re.sub(r"(\S+ \S+) ", "\\1\n", text)


# Maps a name to `(language, text transform, file suffix)`.
TRANSFORMS: dict[str, tuple[str, Callable[[str], str], str]] = {
    "two words per line": ("en", _shorten_lines, "txt"),
    "a single line": ("en", lambda text: text.replace("\n", " "), "txt"),
    "CRLF and blank lines": ("en", lambda text: text.replace(". ", ".\r\n\r\n"), "txt"),
    "capitals": ("en", str.upper, "txt"),
    "no-break spaces": ("en", lambda text: text.replace(" ", "\xa0"), "txt"),
    "Cyrillic": (
        "en",
        lambda text: text.translate(
            {ord("a") + n: ord("а") + n for n in range(26)}
            | {ord("A") + n: ord("А") + n for n in range(26)}
        ),
        "txt",
    ),
    "Chinese": (
        "en",
        lambda text: text.translate(
            {ord("a") + n: ord("中") + n for n in range(26)} | {32: None, 44: "，", 46: "。"}
        ),
        "txt",
    ),
    "emoji": ("en", lambda text: text.replace("the ", "😀👩‍🔬 "), "txt"),
    "decomposed accents": ("tr", lambda text: unicodedata.normalize("NFD", text), "txt"),
    "JSON Lines, one sentence per record": (
        "en",
        lambda text: "".join(json.dumps({"text": item}) + "\n" for item in text.split(". ")),
        "jsonl",
    ),
}


def get_transformed_text(name: str) -> Path:
    """Return 10 MB of a corpus after the transform `name`, repeated to `TRANSFORMED_MEGABYTES`."""
    lang, transform, suffix = TRANSFORMS[name]

    def create_input(path: Path) -> None:
        text = transform(harness.get_corpus(lang, 10).read_text("utf-8")).encode()
        with path.open("wb") as file:
            file.writelines([text] * round(TRANSFORMED_MEGABYTES * 1e6 / len(text)))

    return harness.get_cached_file(
        f"odd-{re.sub(r'[^a-z]+', '-', name.lower())}.{suffix}", create_input
    )


def map_rows(data: "Dataset", flipper: ck.Flipper | None) -> "Dataset":
    """Run a batched `datasets.map` on two processes. Without `flipper`, it is the lower bound."""

    def transform_batch(rows: dict, keys: list[int]) -> dict:
        return {"text": flipper(rows["text"], key=keys) if flipper else rows["text"]}

    return data.map(transform_batch, batched=True, with_indices=True, num_proc=2)


def get_small_files() -> Path:
    """Return a directory with a prefix of the English corpus, split into many files."""

    def create_input(path: Path) -> None:
        lines = (
            harness.get_corpus("en", SMALL_FILES_MEGABYTES).read_bytes().splitlines(keepends=True)
        )
        path.mkdir()
        for index in range(SMALL_FILE_COUNT):
            (path / f"{index:05}.txt").write_bytes(b"".join(lines[index::SMALL_FILE_COUNT]))

    return harness.get_cached_file("small-files", create_input)
