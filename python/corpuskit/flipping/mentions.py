"""The lexicon that defines mentions: the pairs of `flip`, and a longer list of given names."""

from collections.abc import Iterator

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.flipping.pairs import Pair, load_names, load_pairs
from corpuskit.text.language import Language

_NAMES_FILE = "mention-names.tsv"
_SURNAMES_FILE = "surnames.tsv"
_OPPOSITE_GENDER = {"male": "female", "female": "male"}


def create_scanner(language: Language) -> _core.PersonScanner:
    """Compile the mention scanner of `language`."""
    _, flip_sets = load_names(language)
    members = {set_name: words.split() for set_name, words in flip_sets.items()}
    pairs = list(load_pairs(language, None).pairs)
    for name, gender, marks in _read_names(language):
        # A name is paired with itself: it has no replacement, as in `flip` without `names`.
        pairs.append(Pair(name, name, _OPPOSITE_GENDER[gender], "name"))
        for set_name in ("name", *(f"name_{mark}" for mark in marks)):
            members.setdefault(set_name, []).append(name)
    sets = {set_name: " ".join(words) for set_name, words in members.items()}
    return _core.PersonScanner(language.core, pairs, sets)


def load_surnames(language: Language) -> list[str]:
    """Return the surnames that identify a person without a given name. The file is optional."""
    if not (language.directory / _SURNAMES_FILE).exists():
        return []
    return [surname for row in language.read_table(_SURNAMES_FILE) for surname in row.values()]


def _read_names(language: Language) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each given name with its gender and its ambiguity marks."""
    if not (language.directory / _NAMES_FILE).exists():
        for pair in load_names(language)[0]:
            yield from ((pair.male, "male", []), (pair.female, "female", []))
        return
    for row in language.read_table(_NAMES_FILE):
        if not row.get("name") or row.get("gender") not in _OPPOSITE_GENDER:
            raise InputError(
                f"{language.path(_NAMES_FILE)}: expected a name and the gender male or female, "
                f"got {list(row.values())}"
            )
        yield language.lower(row["name"]), row["gender"], row.get("ambiguity", "").split()
