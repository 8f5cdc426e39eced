"""Converts teacher predictions to the inputs of `train tagger`: a lexicon and a treebank."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import spacy
from annotator import Annotator
from teacher import TAGS
from treebanks import Sentence, Token

import corpuskit as ck
from corpuskit.tagging.conllu import match_case

_MIN_TAG_PROBABILITY = 0.02
#: Rare forms with an apostrophe are inflected names, which need no entry.
_MIN_APOSTROPHE_COUNT = 12
_MAX_SENTENCE_LENGTH = 40


def select_words(annotator: Annotator, sentences: Sequence[Sentence], min_count: int) -> list[str]:
    """Return the lowercase corpus words of `min_count` occurrences, and the treebanks' words.

    A word that the treebanks have once is left out, so that the pipeline trains on unknown words.
    """
    statistics = annotator.ranker.statistics
    words = [
        word
        for word, count in zip(statistics.indices, statistics.counts[:, 0].tolist(), strict=True)
        if count >= (_MIN_APOSTROPHE_COUNT if "'" in word else min_count) and word[:1].isalpha()
    ]
    tokenizer = spacy.blank(annotator.language.code).tokenizer
    words = [word for word in words if word.isalpha() or len(tokenizer(word)) == 1]
    counts = Counter(annotator.language.lower(t.form) for s in sentences for t in s.tokens)
    return [*words, *(word for word, count in counts.items() if word and count > 1)]


def build_lexicon(annotator: Annotator, words: Iterable[str]) -> pl.DataFrame:
    """Return `word lemma pos count` for the probable analyses of `words`, in either case.

    `count` is the expected number of occurrences in the corpus, smoothed.
    """
    language, statistics = annotator.language, annotator.ranker.statistics
    entries = []
    for word in dict.fromkeys(words):
        index = statistics.indices.get(word)
        counts = (0, 0) if index is None else statistics.counts[index, 1:].tolist()
        entries.append((word, word, counts[0] + 0.5))
        if (capitalized := language.capitalize(word)) != word:
            entries.append((word, capitalized, counts[1] + 0.1))
    priors = annotator.predict_priors([form for _, form, _ in entries])
    readings = [
        (*entries[row][:2], TAGS[column], entries[row][2] * float(priors[row, column]))
        for row, column in np.argwhere(priors >= _MIN_TAG_PROBABILITY).tolist()
    ]
    lemmas = annotator.predict_lemmas([(word, pos) for word, _, pos, _ in readings])
    rows = []
    for (_, form, pos, count), lemma in zip(readings, lemmas, strict=True):
        if pos == "PROPN":
            lemma = match_case(form, lemma, language.lower)
        rows.append((form, lemma, pos, count))
    return pl.DataFrame(rows, ["word", "lemma", "pos", "count"], orient="row")


def sample_corpus(text: str, annotator: Annotator, token_count: int) -> list[list[str]]:
    """Return tokenized sentences from random paragraphs of `text`, with `token_count` tokens."""
    paragraphs = [line for line in text.splitlines() if line]
    random.Random(0).shuffle(paragraphs)
    splitter = ck.Splitter(annotator.language)
    tokenizer = spacy.blank(annotator.language.code).tokenizer
    sentences = []
    for paragraph in paragraphs:
        for doc in tokenizer.pipe(splitter(paragraph)[:2]):
            if len(doc) <= _MAX_SENTENCE_LENGTH:
                sentences.append([token.text for token in doc if not token.is_space])
                token_count -= len(doc)
        if token_count <= 0:
            break
    return sentences


def annotate_sentences(annotator: Annotator, sentences: Sequence[list[str]]) -> list[Sentence]:
    """Tag `sentences`. Lemmas are omitted, because the lemmatizer learns from the lexicon."""
    return [
        Sentence([Token(form, pos, "") for form, pos in zip(forms, tags, strict=True)], 0)
        for forms, tags in zip(sentences, annotator.predict_tags(sentences), strict=True)
    ]


def sample_isolated_words(
    annotator: Annotator, lexicon: pl.DataFrame, count: int
) -> list[Sentence]:
    """Return one-word sentences in lower case, with their most frequent tag, for `tag_words`."""
    totals: dict[str, Counter[str]] = {}
    for form, _, pos, weight in lexicon.iter_rows():
        totals.setdefault(annotator.language.lower(form), Counter())[pos] += weight
    words = list(totals)
    weights = [totals[word].total() ** 0.5 for word in words]
    return [
        Sentence([Token(word, totals[word].most_common(1)[0][0], "")], 0)
        for word in random.Random(0).choices(words, weights, k=count)
    ]


def write_treebank(sentences: Iterable[Sentence], path: Path) -> None:
    """Write the forms, lemmas and tags of `sentences` as CoNLL-U."""
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            for number, (form, pos, lemma) in enumerate(sentence.tokens, 1):
                print(number, form, lemma or "_", pos or "_", *"______", sep="\t", file=file)
            print(file=file)
