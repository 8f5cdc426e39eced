"""Loading and detecting languages. A language is a directory of data files, as in `langs/`."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import zip_longest
from pathlib import Path
from zlib import crc32

from corpuskit import _core
from corpuskit.errors import InputError, OptionError
from corpuskit.runtime.progress import log_info
from corpuskit.storage.lists import read_rows
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject

BUILT_IN_DIRECTORY = Path(__file__).parents[1] / "langs"


class Language:
    """The rules and word lists of one language. Created by `load_language`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.code = directory.name
        self.core = _core.Language(directory)
        self.settings = self.read_toml("lang.toml")
        self.name: str = self.settings.get("name", self.code)

    def __repr__(self) -> str:
        """Return the `load_language` call for this language."""
        return f"load_language({self.spec!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name, so that each worker process loads the directory."""
        return load_language, (self.spec,)

    @cached_property
    def spec(self) -> str:
        """The `lang` argument for this language: its code if built in, else its directory."""
        return (
            self.code
            if self.directory == (BUILT_IN_DIRECTORY / self.code).resolve()
            else str(self.directory)
        )

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """The frequent words from which this language is detected."""
        return frozenset(self.settings.get("stop_words", ()))

    def list_files(self) -> list[Path]:
        """Return the rule files and word lists, sorted by name."""
        return _list_files(self.directory)

    def compute_checksum(self) -> int:
        """Return the CRC-32 of the rule files and word lists."""
        return crc32(b"".join(path.read_bytes() for path in self.list_files()))

    def serialize_settings(self) -> JsonObject:
        """Return the stored name and checksum, from which a change to the rules is detected."""
        return {"lang": self.spec, "rules": self.compute_checksum()}

    def lower(self, word: str) -> str:
        """Normalize `word` as the tokenizer does: NFC, lowercase and ASCII apostrophes."""
        return self.core.to_lowercase(word)

    def capitalize(self, word: str) -> str:
        """Convert the first letter of `word` to uppercase."""
        return self.core.capitalize_word(word)

    def inflect_stem(self, stem: str, suffix: str) -> list[str]:
        """Return the forms of a lowercase `stem` with a suffix like `lAr`, most probable first."""
        return self.core.inflect_stem(stem, suffix)

    def path(self, name: str) -> Path:
        """Return the path of the language file `name`, which must exist."""
        if not (self.directory / name).exists():
            raise InputError(f"{name} not found in the language directory {self.directory}; add it")
        return self.directory / name

    def read_toml(self, name: str) -> JsonObject:
        """Read the TOML file `name`."""
        try:
            return tomllib.loads(_core.read_text(self.path(name)))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.directory / name}: {error}") from None

    def read_table(self, name: str) -> list[dict[str, str]]:
        """Read the table `name`, keyed by its header. Missing cells are empty strings."""
        header, *rows = [row.cells for row in read_rows(self.path(name))] or [[]]
        return [dict(zip_longest(header, row, fillvalue="")) for row in rows]


LanguageLike = StrPath | Language


def list_built_in_languages() -> list[str]:
    """Return the codes of the built-in languages."""
    return sorted(file.parent.name for file in BUILT_IN_DIRECTORY.glob("*/lang.toml"))


def load_language(lang: LanguageLike) -> Language:
    """Return the language with this code, or the one in this directory.

    A string with a path separator is never a code, and a path object is a directory if one exists.
    """
    if isinstance(lang, Language):
        return lang
    name = os.fspath(lang)
    candidates = [Path(name)]
    if os.path.basename(name) == name:
        candidates.insert(0 if isinstance(lang, str) else 1, BUILT_IN_DIRECTORY / name)
        candidates.append(BUILT_IN_DIRECTORY / name.lower())
    for directory in candidates:
        if (directory / "lang.toml").is_file():
            is_built_in = directory.parent == BUILT_IN_DIRECTORY
            return _load_cached(
                directory.resolve(), () if is_built_in else _get_file_versions(directory)
            )
    codes = ", ".join(list_built_in_languages())
    raise OptionError(
        "unknown language '{lang}'; set {0} to one of {codes}, or to a directory with lang.toml",
        parameters=("lang",),
        values={"lang": lang, "codes": codes},
    )


def _list_files(directory: Path) -> list[Path]:
    return sorted(path for path in directory.iterdir() if path.is_file())


def _get_file_versions(directory: Path) -> tuple[tuple[str, int, int], ...]:
    """Return the name, size and modification time of each file, as the cache key."""
    files = _list_files(directory)
    return tuple((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)


@cache
def _load_cached(directory: Path, _versions: object) -> Language:
    return Language(directory)


def count_stop_words(words: Iterable[str]) -> dict[Language, int]:
    """Count the stop words of each built-in language in `words`."""
    counts = Counter(words).items()
    return {
        language: sum(
            count for word, count in counts if language.lower(word) in language.stop_words
        )
        for language in _load_built_in_languages()
    }


@cache
def _load_built_in_languages() -> list[Language]:
    return [load_language(code) for code in list_built_in_languages()]


def select_language(stop_word_counts: Mapping[Language, int], word_count: int) -> Language | None:
    """Return the language with one stop word in 25 words and three times the count of any other.

    With these thresholds, the result is `None` for text in an unsupported language.
    """
    best_language, *other_languages = sorted(
        stop_word_counts, key=stop_word_counts.__getitem__, reverse=True
    )
    minimum = max(1, word_count / 25, *(3 * stop_word_counts[other] for other in other_languages))
    return best_language if stop_word_counts[best_language] >= minimum else None


def log_detected_language(language: Language) -> None:
    """Log the result of language detection."""
    log_info(
        "Language: {name} (detected; {0} overrides)",
        parameters=("lang",),
        values={"name": language.name},
    )


def detect_language(words: Iterable[str]) -> Language:
    """Detect the language of `words` and log it. For a vocabulary, pass its most frequent words."""
    words = list(words)
    if (best_language := select_language(count_stop_words(words), len(words))) is None:
        raise InputError(
            "language detection failed; set {0} to one of: {codes}",
            parameters=("lang",),
            values={"codes": ", ".join(list_built_in_languages())},
        )
    log_detected_language(best_language)
    return best_language
