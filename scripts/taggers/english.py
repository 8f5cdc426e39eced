"""Candidate lemmas of English words, from suffix rules and WordNet."""

import re
from collections import defaultdict
from pathlib import Path

from analysis import Candidate

#: `(name, pattern, replacement)`; a name starts with the inflection that the rule removes.
_RULES = [
    (name, re.compile(f"(?<=..){pattern}$"), replacement)
    for name, pattern, replacement in [
        ("s", "s", ""),
        ("s es", "es", ""),
        ("s ies", "ies", "y"),
        ("s men", "men", "man"),
        *(
            rule
            for ending in ("ed", "ing", "er", "est")
            for rule in [
                (ending, ending, ""),
                (f"{ending} e", ending, "e"),
                (f"{ending} y", f"i{ending}", "y"),
                (f"{ending} doubled", rf"(.)\1{ending}", r"\1"),
            ]
        ),
    ]
]


class EnglishAnalyzer:
    """Lists the analyses of English words, with the WordNet database in `wordnet_directory`."""

    def __init__(self, wordnet_directory: Path) -> None:
        self.categories: dict[str, list[str]] = defaultdict(list)
        self.exceptions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for category in ("noun", "verb", "adj", "adv"):
            lines = (wordnet_directory / f"data.{category}").read_text("utf-8").splitlines()
            synsets = (line.split() for line in lines if not line.startswith(" "))
            members = {m for f in synsets for m in f[4 : 4 + 2 * int(f[3], 16) : 2]}
            for member in sorted({member.partition("(")[0] for member in members}):
                is_proper = not member.islower()
                self.categories[member.lower()].append("proper_" * is_proper + category)
            for line in (wordnet_directory / f"{category}.exc").read_text("utf-8").splitlines():
                word, *lemmas = line.split()
                self.exceptions[word] += [(lemma, category) for lemma in lemmas]

    def list_lemmas(self) -> list[str]:
        """Return the single words of WordNet that are not proper nouns."""
        return [
            word
            for word, categories in self.categories.items()
            if word.isalpha() and not all(name.startswith("proper_") for name in categories)
        ]

    def list_candidates(self, word: str) -> list[Candidate]:
        """Return the lowercase `word` itself, its irregular lemmas and the rule-derived lemmas."""
        analyses: list[tuple[str, tuple[str, ...]]] = [(word, ())]
        analyses += [(lemma, ("irregular", name)) for lemma, name in self.exceptions.get(word, ())]
        for name, pattern, replacement in _RULES:
            if pattern.search(word):
                analyses.append((pattern.sub(replacement, word), tuple(name.split())))
        return [
            Candidate(
                lemma,
                "+".join(sorted(set(categories := self.categories.get(lemma, ["?"])))),
                suffixes,
                "verb" in categories,
            )
            for lemma, suffixes in analyses
        ]
