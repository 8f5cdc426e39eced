"""Combines the lemma ranker and an ensemble of teachers to annotate words and sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from lemma_ranker import LemmaRanker, build_feature_matrix, select_lemma
from teacher import PADDING_ID, TAGS, EncodedSentence, FeatureTable, Teacher, join_sentences
from treebanks import Sentence
from word_features import WordVectors, extract_word_features

from corpuskit.text.language import Language

_OPEN_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ")
#: An open-class word keeps its treebank lemma if the treebank has it at least this often.
_MIN_LEMMA_COUNT = 2
_CHUNK_SIZE = 20_000


def split_into_chunks(items: Sequence, size: int = _CHUNK_SIZE) -> Iterator[Sequence]:
    """Yield consecutive slices of `items` with at most `size` elements."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Annotator:
    """Predicts tags and lemmas in the conventions of domain 0."""

    def __init__(
        self, language: Language, ranker: LemmaRanker, pretrained: WordVectors | None
    ) -> None:
        self.language, self.ranker, self.pretrained = language, ranker, pretrained

    def fit_lemmas(self, sentences: Sequence[Sentence]) -> None:
        """Train the ranker, and record the lemmas of frequent and closed-class words."""
        self.ranker.fit(sentences, self.language)
        counts = defaultdict(Counter)
        for form, pos, lemma in chain.from_iterable(s.tokens for s in sentences if s.domain == 0):
            counts[self.language.lower(form), pos][lemma] += bool(lemma)
        self.treebank_lemmas = {
            (word, pos): lemma
            for (word, pos), lemmas in counts.items()
            for lemma, count in lemmas.most_common(1)
            if count >= (_MIN_LEMMA_COUNT if pos in _OPEN_CLASSES else 1)
        }

    def fit_tags(self, sentences: Sequence[Sentence], teacher_count: int, epochs: int) -> None:
        """Train the teachers, whose features depend on `fit_lemmas`."""
        form_counts = Counter(token.form for sentence in sentences for token in sentence.tokens)
        names, values = self._extract_features(list(form_counts))
        name_counts = Counter()
        for row, count in zip(names, form_counts.values(), strict=True):
            name_counts.update(dict.fromkeys(row, count))
        frequent_names = (name for name, count in name_counts.items() if count > 1)
        self.feature_ids = {name: index for index, name in enumerate(frequent_names)}
        # The first row is the padding, which has no features.
        table = FeatureTable(
            build_feature_matrix([[], *names], self.feature_ids), np.pad(values, ((1, 0), (0, 0)))
        )
        form_ids = {form: index for index, form in enumerate(form_counts, PADDING_ID + 1)}
        encoded = [
            EncodedSentence(
                [form_ids[token.form] for token in tokens],
                [TAGS.index(token.pos) if token.pos else -1 for token in tokens],
                domain,
            )
            for tokens, domain in sentences
        ]
        self.teachers = [Teacher(table, seed) for seed in range(teacher_count)]
        for teacher in self.teachers:
            teacher.fit(table, encoded, epochs)
        self._padding = FeatureTable(table.binary[:1], table.values[:1])

    def _extract_features(self, forms: Sequence[str]) -> tuple[list[list[str]], np.ndarray]:
        return extract_word_features(forms, self.language, self.ranker, self.pretrained)

    def _build_tables(self, forms: Sequence[str]) -> Iterator[FeatureTable]:
        for chunk in split_into_chunks(forms):
            names, values = self._extract_features(chunk)
            yield FeatureTable(build_feature_matrix(names, self.feature_ids), values)

    def predict_priors(self, forms: Sequence[str]) -> np.ndarray:
        """Return the probability of each of `TAGS` for each form, without context."""
        return np.vstack(
            [
                np.mean([t.predict_priors(t.encode_words(table)) for t in self.teachers], axis=0)
                for table in self._build_tables(forms)
            ]
        )

    def predict_tags(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return the tags of tokenized `sentences`."""
        forms = sorted(set(chain.from_iterable(sentences)), key=lambda form: (form.lower(), form))
        form_ids = {form: index for index, form in enumerate(forms, PADDING_ID + 1)}
        tables = [self._padding, *self._build_tables(forms)]
        sequences = [
            join_sentences([[form_ids[form] for form in words] for words in chunk], PADDING_ID)
            for chunk in split_into_chunks(sentences, 200)
        ]
        probabilities = 0
        for teacher in self.teachers:
            words = np.vstack([teacher.encode_words(table) for table in tables])
            probabilities += np.vstack(
                [teacher.predict_tags(words[ids])[ids != PADDING_ID] for ids in sequences]
            )
        tag_ids = iter(np.argmax(probabilities, axis=1).tolist())
        return [[TAGS[next(tag_ids)] for _ in sentence] for sentence in sentences]

    def predict_lemmas(self, tagged_words: Sequence[tuple[str, str]]) -> list[str]:
        """Return the lowercase lemma of each `(lowercase word, pos)`."""
        words = list(dict.fromkeys(word for word, _ in tagged_words))
        rankings = {}
        for chunk in split_into_chunks(words):
            rankings.update(zip(chunk, self.ranker.rank_candidates(chunk), strict=True))
        return [
            self.treebank_lemmas.get((word, pos))
            or select_lemma(self.ranker.list_candidates(word), rankings[word], pos)
            for word, pos in tagged_words
        ]
