"""Misspellings and irregular capitalization, which web text has and Wikipedia lacks."""

import random
from collections.abc import Callable, Iterator

import polars as pl
from treebanks import Sentence

from corpuskit.text.language import Language

_LOWERCASE_PROBABILITY = 0.08
_UPPERCASE_PROBABILITY = 0.02
_MISSPELLING_PROBABILITY = 0.02
_MIN_MISSPELLED_LENGTH = 5


def list_misspellings(word: str) -> Iterator[str]:
    """Yield `word` with one letter, other than the first, deleted, doubled or transposed."""
    for index in range(1, len(word)):
        head, letter, tail = word[:index], word[index], word[index + 1 :]
        yield head + tail
        yield head + letter * 2 + tail
        if tail and tail[0] != letter:
            yield head + tail[0] + letter + tail[1:]


def add_noise(sentence: Sentence, language: Language, generator: random.Random) -> Sentence:
    """Randomly change the case of `sentence` and misspell its words; the tags are unchanged."""
    draw, tokens = generator.random(), []
    for token in sentence.tokens:
        form = token.form
        if len(form) >= _MIN_MISSPELLED_LENGTH and generator.random() < _MISSPELLING_PROBABILITY:
            form = generator.choice(list(list_misspellings(form)))
        if draw < _LOWERCASE_PROBABILITY:
            form = language.lower(form) or form
        elif draw > 1 - _UPPERCASE_PROBABILITY:
            form = "".join(map(language.capitalize, form))
        tokens.append(token._replace(form=form))
    return sentence._replace(tokens=tokens)


def add_misspellings(
    lexicon: pl.DataFrame, word_count: int, is_word: Callable[[str], bool]
) -> pl.DataFrame:
    """Assign to misspellings of the most frequent lowercase words the analyses of those words.

    UD lemmatizes a misspelled word to its correct spelling.
    """
    totals = lexicon.group_by("word").agg(pl.sum("count")).sort("count", "word", descending=True)
    frequent = totals.filter(
        pl.col("word").str.contains(rf"^\p{{Ll}}{{{_MIN_MISSPELLED_LENGTH},}}$")
    )
    corrections: dict[str, str] = {}
    for word in frequent["word"].head(word_count):
        for misspelling in list_misspellings(word):
            if not is_word(misspelling):
                corrections.setdefault(misspelling, word)
    pairs = pl.DataFrame(
        [list(corrections), list(corrections.values())],
        {"misspelling": pl.String, "word": pl.String},
        orient="col",
    )
    readings = pairs.join(lexicon, "word", maintain_order="left_right").select(
        word="misspelling", lemma="lemma", pos="pos", count=pl.col("count") / 1e7
    )
    # Each analysis adds an exception to the lemmatizer, so improbable ones are dropped.
    readings = readings.filter(pl.col("count") > 0.1 * pl.col("count").sum().over("word"))
    is_replaced = pl.col("word").str.to_lowercase().is_in(list(corrections))
    return pl.concat([lexicon.filter(~is_replaced), readings])
