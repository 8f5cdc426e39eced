"""Counts each word's tags in tagged sentences, and selects the most frequent.

The counts are integers, so their sum does not depend on how the sentences are partitioned.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpuskit.tagging.models import Model, load_pipeline
from corpuskit.text.language import Language
from corpuskit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from spacy.tokens import Token

#: The number of occurrences of each `(word, pos, lemma)`.
TagCounts = Counter[tuple[str, str, str]]

_CONTENT_TAGS = frozenset({"NOUN", "PROPN", "ADJ", "VERB", "ADV", "NUM"})


@dataclass(frozen=True, kw_only=True)
class PipelineConfig:
    """A pipeline and the options to run it with. With `is_single_word`, each text is one word."""

    model: Model
    language: Language
    keep_case: bool = False
    is_single_word: bool = False


class TagCounter:
    """Tags texts in the current process."""

    def __init__(self, config: PipelineConfig) -> None:
        self.language, self.keep_case = config.language, config.keep_case
        self.is_single_word = config.is_single_word
        self.nlp = load_pipeline(config.model, self.language)
        self.tokenizer = Tokenizer(self.language, keep_case=self.keep_case)

    def count_tags(self, texts: Sequence[str]) -> TagCounts:
        """Count the tag and lemma of every word in `texts`."""
        tag_counts = TagCounts()
        for text, doc in zip(texts, self.nlp.pipe(texts, batch_size=len(texts)), strict=True):
            tokens, first_index = list(doc), 0
            token_ends = [token.idx + len(token) for token in tokens]
            spans = [(text, 0, len(text))] if self.is_single_word else self.tokenizer.spans(text)
            for word, start, end in spans:
                while token_ends[first_index] <= start:
                    first_index += 1
                last_index = first_index
                while token_ends[last_index] < end:
                    last_index += 1
                pos, lemma = _analyze_word(tokens[first_index : last_index + 1], text, start, end)
                tag_counts[word, pos, lemma if self.keep_case else self.language.lower(lemma)] += 1
        return tag_counts


def _analyze_word(tokens: list["Token"], text: str, start: int, end: int) -> tuple[str, str]:
    """Return the tag and lemma of `text[start:end]`, whose bounds may differ from spaCy's."""
    head = tokens[select_head([token.pos_ for token in tokens])]
    head_span = (head.idx, head.idx + len(head))
    return head.pos_ or "X", splice_lemma(text, (start, end), head_span, head.lemma_)


def select_head(tags: Sequence[str]) -> int:
    """Return the index of the token that represents a word: its last content word, else its first.

    `co-workers` is tagged as `workers`, and `don't` as `do`.
    """
    return next((index for index in range(len(tags) - 1, 0, -1) if tags[index] in _CONTENT_TAGS), 0)


def splice_lemma(
    text: str, word_span: tuple[int, int], head_span: tuple[int, int], head_lemma: str
) -> str:
    """Return the lemma of the word at `word_span`, given the lemma of its head token."""
    (start, end), (head_start, head_end) = word_span, head_span
    if head_start < start or head_end > end or not head_lemma:
        return text[start:end]
    suffix = text[head_end:end] if text.startswith(("-", " "), head_end) else ""
    return text[start:head_start] + head_lemma + suffix


def select_most_frequent_tags(
    tag_counts: TagCounts, words: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Return `lemmas, tags`: each word's most frequent tag, and most frequent lemma with that tag.

    Ties are broken alphabetically, so the result does not depend on the order of `tag_counts`.
    """
    pos_counts: Counter[tuple[str, str]] = Counter()
    for (word, pos, _), occurrence_count in tag_counts.items():
        pos_counts[word, pos] += occurrence_count
    best_ranks: dict[str, tuple[int, str, int, str]] = {}
    for (word, pos, lemma), occurrence_count in tag_counts.items():
        rank = (-pos_counts[word, pos], pos, -occurrence_count, lemma)
        best_ranks[word] = min(rank, best_ranks.get(word, rank))
    ranks = [best_ranks.get(word, (0, "X", 0, word)) for word in words]
    return [rank[3] for rank in ranks], [rank[1] for rank in ranks]
