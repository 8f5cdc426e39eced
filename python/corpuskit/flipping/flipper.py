"""Flips gendered words in in-memory texts."""

from collections.abc import Iterable, Mapping
from operator import index
from os import PathLike
from typing import Any, Self, overload

from corpuskit import _core
from corpuskit.errors import OptionError, validate_option
from corpuskit.flipping.config import FlipConfig, Gender, Scope
from corpuskit.flipping.mentions import create_scanner, load_surnames
from corpuskit.flipping.pairs import (
    PairsLike,
    WordsLike,
    load_excluded_words,
    load_names,
    load_pairs,
)
from corpuskit.runtime.progress import log_info
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.column_types import ColumnT, is_column
from corpuskit.text.language import Language, LanguageLike, load_language

_KEY_MODULUS = 2**64
# Increment when the output changes for the same rules, so that old and new shards do not merge.
_ALGORITHM_VERSION = 3
_RULE_FILES = ("lang.toml", "flip.toml", "names.tsv", "abbreviations.txt", "context-model.tsv")
_PERSON_FILES = ("mentions.toml", "mention-names.tsv", "surnames.tsv")


def _validate_container(texts: object) -> None:
    """Raise `TypeError` if `texts` is not iterable, or iterates over its field names."""
    message = f"Flipper expects a text or a list of texts, got {type(texts).__name__}"
    # Test the type: a pandas series has an attribute for each label of its index.
    if any(hasattr(type(texts), name) for name in ("columns", "column_names")) or isinstance(
        texts, Mapping
    ):
        raise TypeError(f"{message}; pass one field or column, such as data['text']")
    if not isinstance(texts, Iterable):
        raise TypeError(message)


class Flipper:
    """Replaces gendered words, corrects grammatical agreement and preserves all other bytes.

    >>> Flipper("tr", p=1)("Annesi doktordu.")
    'Babası doktordu.'

    Args:
        lang: A language code or directory.
        p: The probability of a flip.
        seed: The seed of the random decisions.
        pairs: The name of a built-in list (`"paper"`), a file, or `(male, female)` pairs.
        names: Also swap first names.
        scope: The unit of one random decision: a `"record"` or `"document"` (the whole text), a
            `"line"` or a `"word"`. The default is `"record"`, or `"word"` with `pairs="paper"`.
        to: Flip only to this gender.
        exclude: Words to leave unchanged, in all their forms: a list, a comma-delimited string or
            a file.
        skip_named: Leave a text unchanged if it names a person.
    """

    def __init__(
        self,
        lang: LanguageLike,
        *,
        p: float = FlipConfig.probability,
        seed: int = FlipConfig.seed,
        pairs: PairsLike | None = None,
        names: bool = FlipConfig.swap_names,
        scope: Scope | None = None,
        to: Gender | None = None,
        exclude: WordsLike | None = None,
        skip_named: bool = FlipConfig.skip_named,
    ) -> None:
        config = FlipConfig(
            probability=p,
            seed=seed,
            swap_names=names,
            scope=scope,
            target_gender=to,
            excluded_words=load_excluded_words(exclude),
            skip_named=skip_named,
        )
        if not isinstance(lang, str | PathLike | Language):
            raise OptionError(
                "{0} must be a language code or directory, got {type}; pass word pairs as {1}",
                parameters=("lang", "pairs"),
                values={"type": type(lang).__name__},
            )
        self.language = load_language(lang)
        # The public attributes have the names of the keywords. Pickles store all attribute names.
        self.p, self.seed = float(config.probability), index(config.seed)
        self._list = load_pairs(self.language, pairs)
        self._default_scope: Scope = "word" if self._list.ignores_grammar else "record"
        self.names, self.to = bool(config.swap_names), config.target_gender
        self.scope = config.scope or self._default_scope
        self._list_name = str(pairs) if isinstance(pairs, str | PathLike) else None
        self._custom = pairs is not None
        words = (self.language.lower(word.removesuffix(".")) for word in config.excluded_words)
        self.exclude, self.skip_named = tuple(sorted(set(words))), bool(config.skip_named)
        self.core = self._compile_rules(0)
        if unlisted_words := self.core.unlisted_words:
            log_info(
                "{0} has no effect on words that are not in the list of pairs: {words}",
                parameters=("exclude",),
                values={"words": ", ".join(unlisted_words)},
            )

    @classmethod
    def from_config(cls, language: Language, config: FlipConfig, pairs: PairsLike | None) -> Self:
        """Create a flipper with the options in `config`."""
        return cls(
            language,
            p=config.probability,
            seed=config.seed,
            pairs=pairs,
            names=config.swap_names,
            scope=config.scope,
            to=config.target_gender,
            exclude=config.excluded_words,
            skip_named=config.skip_named,
        )

    def _compile_rules(self, call_count: int) -> _core.Flipper:
        pairs, ignores_grammar = self._list
        name_pairs, word_sets = load_names(self.language)
        if self.names:
            self.language.path("names.tsv")
            validate_option(
                not ignores_grammar,
                "{0} {list_name} has no rules for names; omit {1}",
                parameters=("pairs", "names"),
                values={"list_name": self._list_name},
            )
            pairs = pairs + name_pairs
        settings = (self.p, self.seed % _KEY_MODULUS, self.scope, self.to, ignores_grammar)
        skipped_names = (
            (create_scanner(self.language), load_surnames(self.language))
            if self.skip_named
            else None
        )
        return _core.Flipper(
            self.language.core,
            list(pairs),
            word_sets,
            settings,
            call_count,
            list(self.exclude),
            skipped_names,
        )

    @overload
    def __call__(self, text: str, key: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, text: bytes, key: int | None = None) -> bytes: ...
    @overload
    def __call__(self, text: ColumnT, key: int | Iterable[int] | None = None) -> ColumnT: ...
    @overload
    def __call__(
        self, text: Iterable[str], key: int | Iterable[int] | None = None
    ) -> list[str]: ...

    def __call__(self, text: Any, key: Any = None) -> Any:
        """Flip a text, or each text of a list or a column. `None` stays `None`.

        A Polars or pandas series or an Arrow array is flipped on all cores, and keeps its type.

        The decisions depend on the seed, the text and its index. Texts are indexed in call order,
        so duplicates flip independently. `key` sets the index: for a list, that of each text or of
        the first. With `datasets.map(with_indices=True)`, pass the indices, and the
        result no longer depends on batches or processes.
        """
        if isinstance(text, (str, bytes)) or text is None:
            return self.core.flip_text(text, key if key is None else index(key) % _KEY_MODULUS)
        if is_column(text):
            from corpuskit.flipping.columns import flip_column

            return flip_column(self.core, text, key)
        _validate_container(text)
        texts = text.to_list() if hasattr(text, "to_list") else list(text)
        if key is None:
            return self.core.flip_texts(texts, None)
        keys = key if isinstance(key, Iterable) else range(key, key + len(texts))
        keys = [index(value) % _KEY_MODULUS for value in keys]
        validate_option(
            len(keys) == len(texts), f"key has {len(keys)} numbers for {len(texts)} texts"
        )
        return self.core.flip_texts(texts, keys)

    @property
    def settings(self) -> JsonObject:
        """The values that determine the output. `rules` is a hash of the pairs and the grammar."""
        from hashlib import sha256

        digest = sha256(f"({_ALGORITHM_VERSION}, {self._list.serialize()})".encode())
        for name in _RULE_FILES + (_PERSON_FILES if self.skip_named else ()):
            if (file := self.language.directory / name).exists():
                digest.update(file.read_bytes())
        options = {"seed": self.seed, "names": self.names, "scope": self.scope, "to": self.to}
        return {
            "lang": self.language.code,
            "p": self.p,
            **options,
            "exclude": list(self.exclude),
            "skip_named": self.skip_named,
            "rules": digest.hexdigest(),
        }

    def __repr__(self) -> str:
        """Return the equivalent constructor call, without the options that have their default."""
        arguments = [repr(self.language.spec), f"p={self.p:.15g}"]
        if self._custom:
            name, pair_count = self._list_name, len(self._list.pairs)
            arguments.append(f"pairs={name!r}" if name else f"pairs=<{pair_count} pairs>")
        options = (
            ("seed", self.seed, FlipConfig.seed),
            ("names", self.names, FlipConfig.swap_names),
            ("scope", self.scope, self._default_scope),
            ("to", self.to, FlipConfig.target_gender),
            ("exclude", self.exclude, FlipConfig.excluded_words),
            ("skip_named", self.skip_named, FlipConfig.skip_named),
        )
        arguments += [f"{name}={value!r}" for name, value, default in options if value != default]
        return f"Flipper({', '.join(arguments)})"

    def __getstate__(self) -> dict[str, object]:
        """Pickle the pairs and the call count, so that a copy continues with the same decisions."""
        return self.__dict__ | {"core": self.core.call_count}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the attributes, and recompile the rules."""
        defaults = {"_default_scope": "word", "exclude": (), "skip_named": False}
        self.__dict__.update(defaults | state)
        self.core = self._compile_rules(state["core"])
