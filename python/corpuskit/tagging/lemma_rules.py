"""Induces suffix rules for spaCy's rule lemmatizer from a lexicon, and applies them efficiently.

spaCy applies the rules of a part of speech in order, and prefers the first result that is in the
index of known lemmas. Exceptions override the rules.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.lookups import Lookups

#: The suffix to remove, and its replacement.
Rule = tuple[str, str]

_IDENTITY_RULE = ("", "")
_MIN_RULE_COUNT = 2
_MIN_PRECISION = 0.005
#: spaCy scans all rules for each new word, so their number determines its speed.
_MAX_RULE_COUNT = 4000
#: The names of spaCy's tables, in the order of `LemmaRules`'s parameters.
_TABLE_NAMES = ("lemma_rules", "lemma_index", "lemma_exc")


class LemmaRules:
    """The tables of one part of speech. Computes spaCy's lemmas without scanning every rule."""

    def __init__(
        self,
        rules: Sequence[Rule],
        index: Mapping[str, None],
        exceptions: Mapping[str, Sequence[str]],
    ) -> None:
        self.rules, self.index, self.exceptions = rules, index, exceptions
        # Every ending of a suffix is a key, so that a search can stop at the first missing key.
        self._rules_by_suffix: dict[str, list[tuple[int, str]]] = {
            suffix[start:]: [] for suffix, _ in rules for start in range(len(suffix) + 1)
        }
        for priority, (suffix, replacement) in enumerate(rules):
            self._rules_by_suffix[suffix].append((priority, replacement))

    def list_lemmas(self, word: str) -> tuple[list[str], list[str]]:
        """Apply the rules to the lowercase `word`, and return the accepted results and all results.

        spaCy accepts a result that is in the index or, after those, one that is not alphabetic.
        """
        matches = []
        for start in range(len(word), -1, -1):
            rules = self._rules_by_suffix.get(word[start:])
            if rules is None:
                break
            for priority, replacement in rules:
                matches.append((priority, word[:start] + replacement))
        lemmas = [lemma for _, lemma in sorted(matches) if lemma]
        accepted_lemmas = [lemma for lemma in lemmas if lemma in self.index]
        return accepted_lemmas + [lemma for lemma in lemmas if not lemma.isalpha()], lemmas

    def lemmatize(self, form: str) -> str:
        """Return the lemma of `form`, or `form` itself if no rule applies."""
        word = form.lower()
        accepted_lemmas, candidates = self.list_lemmas(word)
        overrides = [
            lemma for lemma in self.exceptions.get(word, ()) if lemma not in accepted_lemmas
        ]
        return (overrides or accepted_lemmas or candidates or [form])[0]


def induce_rules(entries: Sequence[tuple[str, str]], *, keep_case: bool) -> LemmaRules:
    """Find rules and exceptions that reproduce the `(form, lemma)` entries, most frequent first.

    With `keep_case`, for proper nouns, only suffixes with punctuation (Ankara'da) become rules,
    because every rule lowercases its result.
    """
    entry_by_word: dict[str, tuple[str, str]] = {}
    for form, lemma in entries:
        entry_by_word.setdefault(form.lower(), (form, lemma))
    rule_counts: Counter[Rule] = Counter()
    for word, (_, lemma) in entry_by_word.items():
        prefix_length = len(commonprefix([word, lemma.lower()]))  # noqa: RUF071
        suffix, replacement = word[prefix_length:], lemma.lower()[prefix_length:]
        # spaCy accepts any result that is not alphabetic, so no rule may add such a character.
        if not replacement or (prefix_length > 1 and suffix and replacement.isalpha()):
            rule_counts[suffix, replacement] += 1
    suffix_counts = Counter(
        word[start:] for word in entry_by_word for start in range(len(word) + 1)
    )
    precisions = {
        rule: rule_count / (suffix_counts[rule[0]] + 2)
        for rule, rule_count in rule_counts.most_common(_MAX_RULE_COUNT)
        if rule_count >= _MIN_RULE_COUNT
    }
    # A rule that is correct for most words with its suffix precedes the identity rule.
    precisions[_IDENTITY_RULE] = min(precisions.get(_IDENTITY_RULE, 0), 0.5)
    # A suffix with punctuation has top priority; otherwise `KOBİ'ler` would keep its apostrophe.
    rules = sorted(
        precisions, key=lambda rule: (not rule[0] or rule[0].isalpha(), -precisions[rule])
    )
    rules = [rule for rule in rules if precisions[rule] >= _MIN_PRECISION or rule == _IDENTITY_RULE]
    form_counts = Counter(lemma for word, (_, lemma) in entry_by_word.items() if lemma != word)
    index = dict.fromkeys(form_counts)
    if keep_case:
        rules = [rule for rule in rules if precisions[rule] > 0.5 and not rule[0].isalpha()]
        index = {}
    rules = [
        (variant, replacement)
        for suffix, replacement in rules
        for variant in dict.fromkeys([suffix, suffix.replace("'", "’")])
    ]

    # spaCy ignores an exception that is also an accepted result of a rule. If an incorrect result
    # precedes the lemma, unindex the one with fewer forms; its forms become exceptions.
    tables = LemmaRules(rules, index, {})
    for word, (_, lemma) in entry_by_word.items():
        while lemma in index and lemma in (accepted_lemmas := tables.list_lemmas(word)[0]):
            if accepted_lemmas[0] == lemma:
                break
            del index[min(accepted_lemmas[0], lemma, key=form_counts.__getitem__)]
    exceptions = {
        word: [lemma]
        for word, (form, lemma) in entry_by_word.items()
        if tables.lemmatize(form) != lemma
    }
    return LemmaRules(rules, index, exceptions)


def build_lookups(rules_by_tag: Mapping[str, LemmaRules]) -> "Lookups":
    """Return the tables of spaCy's rule lemmatizer."""
    from spacy.lookups import Lookups

    tables: dict[str, dict[str, object]] = defaultdict(dict)
    for pos, rules in rules_by_tag.items():
        contents = (rules.rules, rules.index, rules.exceptions)
        for name, content in zip(_TABLE_NAMES, contents, strict=True):
            tables[name][pos.lower()] = content
    lookups = Lookups()
    for name, table in tables.items():
        lookups.add_table(name, table)
    return lookups


def read_rules(lookups: "Lookups", pos: str) -> LemmaRules:
    """Return the rules of `pos` from the tables that `build_lookups` created."""
    return LemmaRules(*(lookups.get_table(name)[pos.lower()] for name in _TABLE_NAMES))
