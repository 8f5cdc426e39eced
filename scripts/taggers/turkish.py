"""A permissive Turkish morphological analyzer: stems from lexicons, suffixes from an automaton.

It overgenerates by design, because `LemmaRanker` selects among the candidates. The morphotactics
follow Göksel and Kerslake (2005), *Turkish: A Comprehensive Grammar*, chapters 7 and 8.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from analysis import Candidate
from data_files import read_compressed_text

from corpuskit.text.language import load_language

_VOWELS = "aeıioöuüâîû"
_VOICED = {"p": "b", "ç": "c", "t": "d", "k": "ğ", "g": "ğ"}
_ARCHIPHONEMES = {"A": "[ae]", "I": "[ıiuü]", "D": "[dt]", "C": "[cç]", "K": "[kğ]"}
_UNACCENTED = str.maketrans("âîû", "aiu")

# Each state lists its transitions as `template:name>next_state`, and an empty template skips to
# the next state. A parenthesized consonant occurs only after a vowel and a parenthesized vowel only
# after a consonant. The prefix `^` requires a preceding consonant. The agent suffixes -CI and
# -(y)IcI are absent, so that the name of a profession is its own lemma.
_GRAMMAR = {
    "nominal": ":>noun lI:with>noun sIz:without>noun lIK:ness>noun CIK:dim>noun "
    "sAl:related>noun (I)ncI:ordinal>noun (ş)Ar:distributive>noun lA:make>verb "
    "lAş:become>verb lAn:acquire>verb l:make>progressive",
    "noun": ":>possessive lAr:plural>possessive",
    "possessive": ":>case (I)m:p1>case (I)n:p2>case (I)mIz:p1pl>case (I)nIz:p2pl>case "
    "(s)I:p3>pronominal",
    "case": ":>predicate ki:rel>pronominal kü:rel>end (y)I:acc>end (y)A:dat>predicate "
    "DA:loc>relative DAn:abl>predicate (n)In:gen>relative (y)lA:ins>predicate CA:equ>predicate",
    "pronominal": ":>predicate nI:acc>end nA:dat>predicate nDA:loc>relative nDAn:abl>predicate "
    "nIn:gen>relative ylA:ins>predicate nCA:equ>end",
    "pronoun": ":>pronominal nlAr:plural>possessive nlA:ins>predicate nInlA:ins>predicate "
    "Im:gen>relative ImlA:ins>predicate",
    "relative": ":>predicate ki:rel>pronominal kilAr:rel>case",
    "predicate": ":>person (y)DI:cop_past>short_person (y)sA:cop_cond>short_person "
    "(y)mIş:cop_narr>person (y)ken:while>end",
    "person": ":>assertive (y)Im:a1>assertive sIn:a2>assertive (y)Iz:a1pl>assertive "
    "sInIz:a2pl>assertive DIrlAr:cop>end",
    "assertive": ":>end DIr:cop>end",
    "short_person": ":>end m:a1>end n:a2>end k:a1pl>end nIz:a2pl>end lAr:a3pl>end",
    "verb": ":>polarity DIr:caus>verb t:caus>verb ^Ir:caus_r>verb ^Il:pass>verb (I)n:pass_n>verb "
    "(I)ş:recip>verb",
    "polarity": ":>tense :>aorist mA:neg>negative (y)AmA:unable>negative m:neg>progressive "
    "(y)Am:unable>progressive (y)Abil:able>polarity (y)Iver:hastily>polarity",
    "negative": ":>tense z:aor>finite m:aor>end yIz:aor>end zlIK:ness>noun (y)Abil:able>polarity",
    "aorist": "(I)r:aor>finite ^Ar:aor>finite",
    "progressive": "Iyor:prog>finite",
    "finite": ":>predicate lAr:a3pl>predicate (y)DIlAr:cop_past>end mIşlAr:cop_narr>end "
    "CAsInA:as_if>end",
    "past": ":>short_person ysA:cop_cond>short_person yDI:cop_past>short_person "
    "ymIş:cop_narr>person lArsA:cop_cond>end",
    "tense": ":>end DI:past>past sA:cond>past mIş:narr>finite mIş:narr_part>noun "
    "^Iyor:prog>finite (y)AcAK:fut>finite (y)AcAK:fut_part>noun mAktA:prog2>finite "
    "mAlI:neces>finite (y)A:opt>finite (y)AlIm:opt>end sIn:imp>end sInlAr:imp>end (y)In:imp2>end "
    "(y)InIz:imp2>end sAnA:imp2>end sAnIzA:imp2>end mAK:inf>case mA:inf2>noun (y)Iş:inf3>noun "
    "DIK:past_part>noun (y)An:pres_part>noun (y)Ip:after>end "
    "(y)ArAk:by>end (y)IncA:when>end (y)IncAyA:until>end (y)AlI:since>end mAdAn:without_doing>end "
    "mAksIzIn:without_doing>end",
}
_MAX_SUFFIX_COUNT = 8


def _compile_template(template: str) -> re.Pattern[str]:
    """Translate a suffix template to a pattern; `V` or `C` precedes the first suffix."""
    after_vowel, after_consonant = f"(?<=[V{_VOWELS}])", f"(?<![V{_VOWELS}])"
    pattern = "".join(_ARCHIPHONEMES.get(letter, letter) for letter in template)
    if optional := re.match(r"\((.+?)\)(.*)", pattern):
        present, absent = after_vowel, after_consonant
        if template[1] in "AI":
            present, absent = absent, present
        pattern = f"(?:{present}{optional[1]}|{absent}){optional[2]}"
    return re.compile(pattern.replace("^", after_consonant))


_TRANSITIONS = {
    state: [
        (_compile_template(template), name, target)
        for template, name, target in (re.split("[:>]", item) for item in items.split())
    ]
    for state, items in _GRAMMAR.items()
}


@cache
def _parse_suffixes(state: str, text: str) -> tuple[tuple[str, ...], ...]:
    """Return the shortest suffix sequences that spell `text[1:]`; `text[0]` is `V` or `C`."""
    if state == "end":
        return ((),) if len(text) == 1 else ()
    parses = []
    for pattern, name, target in _TRANSITIONS[state]:
        if not name:
            parses += _parse_suffixes(target, text)
        elif match := pattern.match(text, 1):
            suffix_text = _mark_boundary(text, match.end())
            parses += [(name, *names) for names in _parse_suffixes(target, suffix_text)]
    parses = sorted(dict.fromkeys(parses), key=len)
    return tuple(names for names in parses[:2] if len(names) <= _MAX_SUFFIX_COUNT)


def _mark_boundary(word: str, index: int) -> str:
    return ("V" if word[index - 1] in _VOWELS else "C") + word[index:]


def _read_entries(directory: Path) -> Iterator[tuple[str, str, str]]:
    """Yield `(lemma, category, attributes)` for each entry of the two lexicons."""
    lower = load_language("tr").lower
    for path in sorted(directory.glob("zemberek-*.dict.zst")):
        for line in read_compressed_text(path).splitlines():
            word, _, attributes = line.strip().partition(" ")
            if not word.isalpha():
                continue
            declared = re.search(r"P:\s*(\w+)", attributes)
            if word[0].isupper():
                yield lower(word), "place" if "locations" in path.name else "Prop", attributes
            elif not declared and re.search("..m[ae]k$", word):
                yield word[:-3], "Verb", attributes
            else:
                yield word, declared[1] if declared else "Noun", attributes
    for line in read_compressed_text(directory / "turkish-morphology.tsv.zst").splitlines()[1:]:
        tag, word, phonemes, _, is_compound = line.split("\t")
        attributes = "LastVowelDrop" * ("?" in phonemes) + "Doubling" * ('"' in phonemes)
        if word.isalpha():
            yield lower(word), tag.split("-")[0], attributes + "Compound" * (is_compound == "TRUE")


def _list_stems(lemma: str, is_verb: bool, attributes: str) -> Iterator[tuple[str, str]]:
    """Yield each spelling of `lemma` with the automaton state that follows it."""
    state = "verb" if is_verb else "nominal"
    yield lemma, state
    bound_stems = [lemma[:-2] + lemma[-1]] if "LastVowelDrop" in attributes else []
    if lemma[-1] in _VOICED and "NoVoicing" not in attributes and (not is_verb or lemma[-1] == "t"):
        for stem in [lemma, *bound_stems]:
            bound_stems.append(stem[:-1] + ("g" if stem.endswith("nk") else _VOICED[stem[-1]]))
    if "Doubling" in attributes:
        bound_stems += [stem + stem[-1] for stem in [lemma, *bound_stems]]
    if lemma.endswith("su") or lemma == "ne":
        bound_stems.append(lemma + "y")
    if is_verb and lemma in ("de", "ye"):
        bound_stems.append(lemma[0] + "iy")
    yield from ((stem, f"bound {state}") for stem in bound_stems)
    if is_verb and lemma[-1] in _VOWELS:
        yield lemma[:-1], "progressive"
    if "Compound" in attributes:
        yield lemma, "pronominal"
        yield re.sub("(?<=[aeıioöuü])s[ıiuü]$|[ıiuü]$", "", lemma), "bound plural"


class TurkishAnalyzer:
    """Lists the analyses of Turkish words, with the lexicons in `lexicon_directory`."""

    def __init__(self, lexicon_directory: Path) -> None:
        categories = defaultdict(set)
        stems = defaultdict(set)
        for lemma, category, attributes in _read_entries(lexicon_directory):
            is_verb = category in ("Verb", "VB")
            categories[lemma, is_verb].add(category)
            for stem, state in _list_stems(lemma, is_verb, attributes):
                for spelling in (stem, stem.translate(_UNACCENTED)):
                    stems[spelling].add((lemma, is_verb, state))
            if category == "Pron" or category.startswith("PR"):
                stems[lemma].add((lemma, False, "pronoun"))
        for stem, lemma in (("ban", "ben"), ("san", "sen")):
            stems[stem].add((lemma, False, "bound nominal"))
        self.categories = {key: "+".join(sorted(names)) for key, names in categories.items()}
        self.stems = {stem: sorted(entries) for stem, entries in stems.items()}

    def list_lemmas(self) -> list[str]:
        """Return the common nouns, adjectives and adverbs of the lexicons."""
        return [
            lemma
            for (lemma, _), categories in self.categories.items()
            if not {"Noun", "Adj", "Adv"}.isdisjoint(categories.split("+"))
        ]

    def list_candidates(self, word: str) -> list[Candidate]:
        """Return the analyses of the lowercase `word`, with and without a lexicon stem."""
        head, apostrophe, _ = word.partition("'")
        if head and apostrophe:
            return [
                candidate._replace(suffixes=(*candidate.suffixes, "apostrophe"), is_verbal=False)
                for candidate in self.list_candidates(head)
                if candidate.suffixes in ((), ("p3",), ("plural", "p3"))
            ]
        candidates = []
        for index in range(1, len(word) + 1):
            stem, suffix_text = word[:index], _mark_boundary(word, index)
            entries = self.stems.get(stem, [])
            if index > 2 or index == len(word):
                entries = [*entries, *self._guess_entries(stem, suffix_text)]
            for lemma, is_verb, state in entries:
                if state == "bound plural":
                    state = "noun" if suffix_text.startswith(("lar", "ler"), 1) else ""
                elif state.startswith("bound "):
                    state = state[6:] if suffix_text[1:2] and suffix_text[1] in _VOWELS else ""
                for names in _parse_suffixes(state, suffix_text) if state else ():
                    is_verbal = is_verb or not {"make", "become", "acquire"}.isdisjoint(names)
                    category = self.categories.get((lemma, is_verb), "?")
                    flags = ("disharmony",) * _violates_harmony(stem, suffix_text[1:])
                    candidates.append(Candidate(lemma, category, flags + names, is_verbal))
        return list(dict.fromkeys(candidates))

    def _guess_entries(self, stem: str, suffix_text: str) -> Iterator[tuple[str, bool, str]]:
        """Yield entries for a stem that the lexicons lack."""
        lemma = stem[:-1] + "k" if stem.endswith("ğ") and len(suffix_text) > 1 else stem
        if (lemma, False) not in self.categories:
            yield lemma, False, "noun"
        if (stem, True) not in self.categories and re.search("..l[ae][nş]?$", stem):
            yield stem, True, "verb"


def _violates_harmony(stem: str, suffix: str) -> bool:
    stem_vowel = next((letter for letter in reversed(stem) if letter in _VOWELS), "")
    suffix_vowel = next((letter for letter in suffix if letter in _VOWELS), "")
    if not stem_vowel or not suffix_vowel:
        return False
    if (stem_vowel in "aıouâû") != (suffix_vowel in "aıou"):
        return True
    return suffix_vowel in "ıiuü" and (stem_vowel in "oöuüû") != (suffix_vowel in "uü")
