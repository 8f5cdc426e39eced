"""Loads the word pairs of a `Flipper` from a language directory or from user input."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from corpuskit.errors import InputError, OptionError
from corpuskit.storage.lists import Row, read_rows, read_words, split_list
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import Language, list_built_in_languages, load_language

PairsLike = StrPath | Iterable[Sequence[str]]
WordsLike = StrPath | Iterable[str]

_GENDERS = ("male", "female")
_NON_PAIR_HEADERS = ({"male", "female"}, {"masculine", "feminine"})
_NAME_SETS = ("name", "name_word", "name_surname", "name_family")
_NEUTRAL_HEADING = re.compile(
    r"(word|term|col|column)?[ _]?[12ab]|from|to|source|target|left|right"
)
# A directory separator or a file extension, which no listed word contains.
_PATH = re.compile(r"[/\\]|\.\w+$")
_PHRASE = re.compile(r"[^\W_]+(?:[ '_-][^\W_]+)*")


class Pair(NamedTuple):
    """A male and a female word in lowercase, and their flipping rules."""

    male: str
    female: str
    target_gender: str | None = None
    kind: str = "word"
    is_built_in: bool = True
    needs_plural: bool = False


class PairList(NamedTuple):
    """Pairs, and whether to swap them as complete words without the language's grammar."""

    pairs: list[Pair]
    ignores_grammar: bool = False

    def serialize(self) -> str:
        """Return the text that is hashed into shard metadata. Its format must not change."""
        pairs = ", ".join(
            f"Pair(male={pair.male!r}, female={pair.female!r}, to={pair.target_gender!r}, "
            f"kind={pair.kind!r}, built_in={pair.is_built_in}, needs_plural={pair.needs_plural})"
            for pair in self.pairs
        )
        return f"PairList(pairs=[{pairs}], plain={self.ignores_grammar})"


def load_pairs(language: Language, pairs: PairsLike | None) -> PairList:
    """Read the language's default list, one of its named lists, a file, or pairs of words."""
    if pairs is None or pairs == "default":
        return PairList(list(_load_built_in_pairs(language, "pairs.tsv")))
    if not isinstance(pairs, str | PathLike):
        items = pairs.items() if isinstance(pairs, Mapping) else pairs
        rows = [Row(index, _normalize_cells(pair)) for index, pair in enumerate(items, 1)]
        return PairList(_parse_custom_pairs(language, rows, "pairs", "pair"))
    named_lists = {
        file.stem.removeprefix("pairs-"): file for file in language.directory.glob("pairs-*.tsv")
    }
    if pairs in named_lists:
        return PairList(
            list(_load_built_in_pairs(language, named_lists[str(pairs)].name)), ignores_grammar=True
        )
    if not Path(pairs).exists():
        choices = ", ".join(["default", *sorted(named_lists)])
        error_type = InputError if Path(pairs).suffix else OptionError
        raise error_type(
            "{0} {value} is neither a file nor a built-in list of {language} ({choices})",
            parameters=("pairs",),
            values={"value": pairs, "language": language.name, "choices": choices},
        )
    rows, has_header = _parse_header(language, read_rows(pairs))
    return PairList(_parse_custom_pairs(language, rows, pairs, "line", is_ordered=has_header))


def load_excluded_words(exclude: WordsLike | None) -> tuple[str, ...]:
    """Read words from an iterable, a comma-delimited string, or a file that lists them."""
    if isinstance(exclude, PathLike) or (isinstance(exclude, str) and _PATH.search(exclude)):
        return tuple(read_words(exclude))
    return split_list(exclude or ())


def load_names(language: Language) -> tuple[list[Pair], dict[str, str]]:
    """Return the pairs of first names, and the rules' word sets `name` and `name_CATEGORY`."""
    pairs = []
    word_sets: dict[str, list[str]] = {name: [] for name in _NAME_SETS}
    for row in (
        _read_pair_table(language, "names.tsv")
        if (language.directory / "names.tsv").exists()
        else ()
    ):
        names = [language.lower(row[gender]) for gender in _GENDERS]
        pairs.append(Pair(names[0], names[1], kind="name"))
        word_sets["name"] += names
        for name, gender in zip(names, _GENDERS, strict=True):
            for category in row.get(f"{gender}_also", "").split():
                word_sets.setdefault(f"name_{category}", []).append(name)
    return pairs, {name: " ".join(words) for name, words in word_sets.items()}


def _read_pair_table(language: Language, name: str) -> list[dict[str, str]]:
    rows = language.read_table(name)
    if not rows or not all(row.get(gender) for row in rows for gender in _GENDERS):
        raise InputError(
            f"{language.path(name)} must have the header `male female` and two words per row"
        )
    return rows


def _load_built_in_pairs(language: Language, name: str) -> Iterator[Pair]:
    for row in _read_pair_table(language, name):
        yield from _create_pairs(language, row)


def _create_pairs(language: Language, row: dict[str, str]) -> Iterator[Pair]:
    target_gender = row.get("to") or None
    if target_gender not in (None, *_GENDERS):
        raise InputError(
            f"{language.directory}: `to` is {target_gender!r} for {row['male']}; expected a gender"
        )
    yield Pair(language.lower(row["male"]), language.lower(row["female"]), target_gender)
    if row.get("male_plural") and row.get("female_plural"):
        male, female = (language.lower(row[f"{gender}_plural"]) for gender in _GENDERS)
        yield Pair(male, female, target_gender, "plural")


def _normalize_cells(pair: Sequence[str]) -> list[str]:
    if isinstance(pair, str) or not all(isinstance(word, str) for word in pair):
        raise OptionError(f"pairs must be pairs of words, like [('king', 'queen')], got {pair!r}")
    return [" ".join(word.split()) for word in pair]


def _get_header_gender(cell: str, languages: list[Language]) -> str | None:
    """Return the gender that `cell` names as a column header in any of `languages`."""
    for language in languages:
        headers = language.settings.get("pair_headers", {})
        filler = "|".join(map(re.escape, headers.get("filler", [])))
        # Software that lacks the language's casing may have capitalized the header.
        names = {language.lower(cell), cell.lower()}
        names |= {re.sub(rf"[ _-]?\(?({filler})\)?$", "", name) for name in names}
        for gender in _GENDERS:
            if names.intersection(headers.get(gender, [])):
                return gender
    return None


def _get_word_genders(language: Language) -> dict[str, str]:
    """Return the gender of each word that the language's default list flips."""
    return {
        word: gender
        for row in _read_default_rows(language)
        for gender in _GENDERS
        for word in (row[gender], row.get(f"{gender}_plural"))
        if word and row.get("to") != gender
    }


def _parse_header(language: Language, rows: list[Row]) -> tuple[list[Row], bool]:
    """Drop a title and a header, and put the columns in the order male, female, direction.

    Also return whether a header set that order. A header of listed words, such as `women,men`,
    is kept as a pair.
    """
    languages = [language, *map(load_language, list_built_in_languages())]
    # In a space-delimited list, each row is one cell.
    if all(len(row.cells) == 1 and len(row.cells[0].split()) == 2 for row in rows):
        rows = [Row(line_number, cells[0].split()) for line_number, cells in rows]
    for index, row in enumerate(rows[:4]):
        genders = [_get_header_gender(cell, languages) for cell in row.cells]
        is_only_pair = len(rows) == 1 and sorted(row.cells) == sorted(_GENDERS)
        if all(gender in genders for gender in _GENDERS) and not is_only_pair:
            names = [cell.lower() for cell in row.cells]
            columns = [genders.index(gender) for gender in _GENDERS]
            is_pair = (
                max(columns) == 1
                and set(names[:2]) not in _NON_PAIR_HEADERS
                and set(names[2:]) <= {"both", *_GENDERS}
                and not _get_word_genders(language)
                .keys()
                .isdisjoint(map(language.lower, row.cells[:2]))
            )
            directions = [
                column for column, name in enumerate(names) if name in ("to", "direction")
            ]
            columns += [2] if is_pair else directions
            body = rows[index if is_pair else index + 1 :]
            return [
                Row(line_number, [_get_cell(cells, column) for column in columns])
                for line_number, cells in body
            ], True
        if len(row.cells) > 1:
            break
    if len(rows) > 1 and all(
        _NEUTRAL_HEADING.fullmatch(cell.lower()) for cell in rows[0].cells[:2]
    ):
        return [Row(line_number, cells[:3]) for line_number, cells in rows[1:]], False
    return rows, False


def _get_cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _read_default_rows(language: Language) -> list[dict[str, str]]:
    return (
        _read_pair_table(language, "pairs.tsv")
        if (language.directory / "pairs.tsv").exists()
        else []
    )


def _parse_custom_pairs(
    language: Language,
    rows: list[Row],
    location: object,
    row_label: str,
    *,
    is_ordered: bool = False,
) -> list[Pair]:
    """Validate custom pairs. Pairs in the default list inherit its plurals and rules."""
    default_rows = {(row["male"], row["female"]): row for row in _read_default_rows(language)}
    line_numbers: dict[tuple[str, str, str | None], int] = {}
    parsed_rows = [
        _parse_row(language, row, f"{location}, {row_label} {row.line_number}") for row in rows
    ]
    # Detect female-first order from the listed words: both words of a row, or the list's majority.
    signs = {
        word: 1 if gender == "female" else -1
        for word, gender in _get_word_genders(language).items()
    }
    scores = [
        2 * (((second, first) in default_rows) - ((first, second) in default_rows))
        or signs.get(first, 0) - signs.get(second, 0)
        for first, second, _ in parsed_rows
    ]
    is_reversed = not is_ordered and sum(scores) > 0
    for row, score, (male, female, target_gender) in zip(rows, scores, parsed_rows, strict=True):
        if score == 2 or (is_reversed and score != -2):
            male, female = female, male
        # Lists for other tools contain each pair once per direction.
        if target_gender or (female, male, None) not in line_numbers:
            line_numbers.setdefault((male, female, target_gender), row.line_number)
    if not line_numbers:
        raise InputError(
            f"{location} contains no pairs; expected a male and a female word per line"
        )
    _reject_conflicts(line_numbers, default_rows, location, row_label)
    order = {words: index for index, words in enumerate(default_rows)}
    pairs: list[Pair] = []
    plurals: list[Pair] = []
    for male, female, target_gender in sorted(
        line_numbers, key=lambda pair: order.get(pair[:2], len(order))
    ):
        if (male, female) in default_rows:
            singular, *plural = _create_pairs(
                language, default_rows[male, female] | {"to": target_gender or ""}
            )
            pairs.append(singular)
            plurals += plural
        else:
            pairs.append(Pair(male, female, target_gender, is_built_in=False, needs_plural=True))
    return _mark_plurals(pairs, default_rows.values()) + plurals


def _mark_plurals(pairs: list[Pair], default_rows: Iterable[dict[str, str]]) -> list[Pair]:
    """Disable plural derivation for words that the default list has as plurals or without one."""
    plural_words, singular_words = set(), set()
    for row in default_rows:
        plural_words |= {row.get("male_plural"), row.get("female_plural")}
        if not row.get("male_plural"):
            singular_words |= {row["male"], row["female"]}
    marked_pairs = []
    for pair in pairs:
        if plural_words.intersection(pair[:2]):
            pair = pair._replace(kind="plural", needs_plural=False)
        elif singular_words.intersection(pair[:2]):
            pair = pair._replace(needs_plural=False)
        marked_pairs.append(pair)
    return marked_pairs


def _parse_row(language: Language, row: Row, location: str) -> tuple[str, str, str | None]:
    cells = row.cells[0].split() if len(row.cells) == 1 else row.cells
    if len(cells) < 2 or not all(cells[:2]) or (len(row.cells) == 1 and len(cells) > 2):
        raise InputError(
            f"{location}: '{' '.join(row.cells).strip()}' is not a pair; expected a male and a "
            "female word, delimited by a tab, a comma or a semicolon"
        )
    male, female = (language.lower(cell.removesuffix(".")) for cell in cells[:2])
    for word in (male, female):
        letters = (
            character for character in word if not unicodedata.category(character).startswith("M")
        )
        if not word.isalnum() and not _PHRASE.fullmatch("".join(letters)):
            raise InputError(
                f"{location}: {word!r} cannot be matched as a word; use only letters, digits, "
                "spaces, hyphens and apostrophes, with a letter or digit at each end"
            )
    if male == female:
        raise InputError(f"{location}: conflict: '{male}' is paired with itself; remove the row")
    target_gender = _get_cell(cells, 2).lower()
    if target_gender not in ("", "both", *_GENDERS) or any(cells[3:]):
        raise InputError(
            f"{location}: '{' '.join(cells[2:])}' follows the pair; a third column must be male or "
            "female, the target gender (to keep other columns, add the header `male,female,...`)"
        )
    return male, female, target_gender if target_gender in _GENDERS else None


def _reject_conflicts(
    line_numbers: dict[tuple[str, str, str | None], int],
    default_rows: dict[tuple[str, str], dict[str, str]],
    location: object,
    row_label: str,
) -> None:
    """Reject a word with several replacements, unless the default list has all of these pairs."""
    first_entries: dict[str, tuple[str, int, bool]] = {}
    conflicts = []
    for (male, female, target_gender), line_number in line_numbers.items():
        is_listed = (male, female) in default_rows
        for word, replacement, gender in ((male, female, "male"), (female, male, "female")):
            if target_gender != gender:
                other_word, other_line, is_other_listed = first_entries.setdefault(
                    word, (replacement, line_number, is_listed)
                )
                if other_word != replacement and not (is_listed and is_other_listed):
                    conflicts.append(
                        f"'{word}' is paired with '{other_word}' ({row_label} {other_line}) "
                        f"and with '{replacement}' ({row_label} {line_number})"
                    )
    if conflicts:
        suffix = f"; and {len(conflicts) - 10} more" if len(conflicts) > 10 else ""
        raise InputError(
            f"{location}: conflict: {'; '.join(conflicts[:10])}{suffix}; remove one row, or set "
            "its target gender, male or female, in a third column"
        )
