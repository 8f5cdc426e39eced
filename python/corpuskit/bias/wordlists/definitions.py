"""Bias and WEAT definitions, and loaders for the word lists of a language directory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from corpuskit.errors import InputError
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import Language

Words = Sequence[str]

GENDER = "gender"
GENDERS = ("male", "female")

_SETTINGS_FILE = "bias.toml"
_SETTINGS_VERSION = 1
_CACHE_SIZE = 32


def format_word_list(words: Words, max_words: int = 12) -> str:
    """Join `words` for a message, truncated to `max_words`."""
    suffix = f" and {len(words) - max_words} more" if len(words) > max_words else ""
    return ", ".join(words[:max_words]) + suffix


def validate_disjoint_groups(label: str, groups: Sequence[Words]) -> None:
    """Raise `InputError` if a group is empty or a word occurs in two groups."""
    if len(groups) < 2 or not all(groups):
        raise InputError(f"{label} requires at least two groups, and no group can be empty")
    group_counts = Counter(word for group in groups for word in {word.casefold() for word in group})
    shared_words = dict.fromkeys(
        word for group in groups for word in group if group_counts[word.casefold()] > 1
    )
    if shared_words:
        words = format_word_list(list(shared_words))
        raise InputError(f"{label} has {words} in more than one group; groups must be disjoint")


@dataclass(frozen=True)
class Bias:
    """The words that distinguish two or more groups. The first group has positive scores.

    Attributes:
        name: The name used in messages and tables.
        groups: The group names.
        sets: Words that differ only by group, one word per group, such as `("he", "she")`.
        names: One unpaired word list per group.
        equalize: Additional sets that hard debiasing equalises.
        specific: Additional words that belong to a group by definition.
        more_names: Longer lists that the `thorough` method uses instead of `names`.
        tests: The association tests of this bias.
    """

    name: str
    groups: Words
    sets: Sequence[Words] = ()
    names: Sequence[Words] = ()
    equalize: Sequence[Words] = ()
    specific: Words = ()
    more_names: Sequence[Words] = ()
    tests: Sequence["WeatTest"] = ()

    def __post_init__(self) -> None:
        """Validate that the lists can define a direction."""
        for words in (*self.sets, *self.equalize, *([self.names] if self.names else [])):
            if isinstance(words, str) or len(words) != len(self.groups):
                raise InputError(f"{self.name}: {words} must have {len(self.groups)} groups")
        if self.sets:
            validate_disjoint_groups(self.name, list(zip(*self.sets, strict=True)))
        if self.names or not self.sets:
            validate_disjoint_groups(self.name, self.names)

    @property
    def definitional(self) -> list[str]:
        """The words that belong to a group by definition; `names` is used if `sets` is empty."""
        word_lists = [*(self.sets or self.names), *self.equalize, self.specific]
        return list(dict.fromkeys(word for words in word_lists for word in words))


@dataclass(frozen=True)
class WeatTest:
    """Two target lists, two attribute lists and the optional name of the tested bias."""

    name: str
    targets: Sequence[Words]
    attributes: Sequence[Words]
    bias: str | None = None

    def __post_init__(self) -> None:
        """Validate that `targets` and `attributes` each have two disjoint lists."""
        for role, groups in (("targets", self.targets), ("attributes", self.attributes)):
            if len(groups) != 2 or any(isinstance(group, str) for group in groups):
                raise InputError(f"WEAT {self.name} requires two lists of {role}")
            validate_disjoint_groups(f"WEAT {self.name}", groups)


def _load_settings(language: Language) -> JsonObject:
    return _parse_settings(language, language.path(_SETTINGS_FILE).read_bytes())


# The content is only the cache key, so that an edited file is parsed again.
@lru_cache(_CACHE_SIZE)
def _parse_settings(language: Language, _content: bytes) -> JsonObject:
    settings = language.read_toml(_SETTINGS_FILE)
    if settings.get("version") != _SETTINGS_VERSION:
        raise InputError(
            f"{language.path(_SETTINGS_FILE)} must start with `version = {_SETTINGS_VERSION}`"
        )
    return settings


def load_word_list(language: Language, name: str) -> list[str]:
    """Return the list `name` of the language's `[words]` table."""
    word_lists = _load_settings(language).get("words", {})
    if name not in word_lists:
        raise InputError(
            f"{language.path(_SETTINGS_FILE)} has no list `{name}` under [words]; add it"
        )
    return list(word_lists[name])


def list_bias_names(language: Language) -> list[str]:
    """Return the names of the language's built-in biases."""
    return list(_load_settings(language).get("bias", {}))


def load_built_in_bias(name: str, language: Language) -> Bias:
    """Return the bias `name`, which must be in `list_bias_names(language)`."""
    fields = dict(_load_settings(language)["bias"][name])
    for field_name in ("names", "more_names"):
        fields[field_name] = [
            load_word_list(language, list_name) for list_name in fields.get(field_name, ())
        ]
    fields["tests"] = [test for test in load_weat_tests(language) if test.bias == name]
    try:
        return Bias(name, **fields)
    except TypeError as error:
        raise InputError(f"{language.path(_SETTINGS_FILE)}, [bias.{name}]: {error}") from None


def load_weat_tests(language: Language) -> list[WeatTest]:
    """Return the language's association tests."""
    return [
        WeatTest(
            name,
            [load_word_list(language, list_name) for list_name in test.get("targets", ())],
            [load_word_list(language, list_name) for list_name in test.get("attributes", ())],
            test.get("bias"),
        )
        for name, test in _load_settings(language).get("weat", {}).items()
    ]


def load_example_analogies(language: Language) -> list[list[str]]:
    """Return the first three words of each example of a stereotyped analogy."""
    return list(_load_settings(language).get("examples", ()))


def load_professions(language: Language) -> dict[str, list[str]]:
    """Map each profession to its plural and synonyms."""
    return {
        row["word"]: row.get("related", "").split()
        for row in load_language_table(language, "professions")
    }


def list_language_words(language: Language) -> list[str]:
    """Return the words of the language's bias definitions, tests, anchors and professions."""
    biases = [load_built_in_bias(name, language) for name in list_bias_names(language)]
    word_lists = [
        *(words for bias in biases for words in (*bias.sets, *bias.equalize)),
        *_load_settings(language).get("words", {}).values(),
        *load_example_analogies(language),
        *([word, *related] for word, related in load_professions(language).items()),
        *([row["male"], row["female"]] for row in load_language_table(language, "anchors")),
        [row["word"] for row in load_language_table(language, "checks")],
    ]
    return [word for words in word_lists for word in words if word]


def load_language_table(language: Language, name: str) -> list[dict[str, str]]:
    """Return the rows of the language's `name.tsv`, after validating its columns."""
    return _parse_table(language, name, language.path(f"{name}.tsv").read_bytes())


@lru_cache(_CACHE_SIZE)
def _parse_table(language: Language, name: str, _content: bytes) -> list[dict[str, str]]:
    rows = language.read_table(f"{name}.tsv")
    columns = {"professions": ["word"], "checks": ["word", "gender"]}.get(name, GENDERS)
    if not rows or not set(columns) <= rows[0].keys():
        path = language.path(f"{name}.tsv")
        raise InputError(f"{path} requires the columns {', '.join(columns)} and at least one row")
    return rows
