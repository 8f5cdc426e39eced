"""The interface between a language's morphological analyzer and the teacher models."""

from typing import NamedTuple, Protocol


class Candidate(NamedTuple):
    """One possible analysis of a lowercase word.

    Attributes:
        lemma: The lemma, in lower case.
        category: The lexicon's categories of the lemma, joined by `+`; `?` if it has none.
        suffixes: The names of the suffixes that follow the lemma.
        is_verbal: Whether the word is a verb form under this analysis.
    """

    lemma: str
    category: str
    suffixes: tuple[str, ...]
    is_verbal: bool


class Analyzer(Protocol):
    """Generates the candidate analyses of a word."""

    def list_lemmas(self) -> list[str]:
        """Return dictionary words to include in the pipeline even if the corpus lacks them."""
        ...

    def list_candidates(self, word: str) -> list[Candidate]:
        """Return at least one analysis of the lowercase `word`."""
        ...
