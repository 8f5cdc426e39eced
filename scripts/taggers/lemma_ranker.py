"""A log-linear model that ranks the candidate analyses of a word, given its part of speech."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import chain
from math import log2

import numpy as np
from analysis import Analyzer, Candidate
from corpus_statistics import CorpusStatistics
from scipy import optimize, sparse
from treebanks import Sentence

from corpuskit.text.language import Language

#: Parts of speech with separate weights. The empty string represents an unknown one.
_CONDITIONS = ("", "VERB", "NOUN", "PROPN", "ADJ", "ADV", "other")
_L2_PENALTY = 1.0
_EM_WORD_COUNT = 250_000


def index_values(values: Iterable[Hashable]) -> tuple[np.ndarray, list]:
    """Return an integer id for each value, and the distinct values in order of id."""
    ids: dict[Hashable, int] = {}
    return np.array([ids.setdefault(value, len(ids)) for value in values]), list(ids)


def build_feature_matrix(rows: Iterable[Iterable[str]], ids: dict[str, int]) -> sparse.csr_array:
    """Return the binary matrix of `rows`, ignoring the features that `ids` lacks."""
    id_rows = [[ids[name] for name in row if name in ids] for row in rows]
    offsets = np.cumsum([0, *map(len, id_rows)])
    columns = np.fromiter(chain.from_iterable(id_rows), np.int32)
    values = np.ones(len(columns), np.float32)
    return sparse.csr_array((values, columns, offsets), (len(id_rows), len(ids)))


def _normalize_groups(weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Scale each run of `sizes` consecutive weights to a sum of 1."""
    return weights / np.repeat(np.add.reduceat(weights, np.cumsum(sizes) - sizes), sizes, axis=0)


def _build_condition(pos: str, domain: int) -> np.ndarray:
    """Return the weight columns that apply: shared and per tag, for all domains and the target."""
    columns = np.zeros(len(_CONDITIONS) + 1, np.float32)
    columns[[get_column(pos), -1]] = 1
    return np.concatenate([columns, columns * (0.7 if domain == 0 else -0.35)])


class LemmaRanker:
    """Scores analyses by lexicon, suffix and corpus features."""

    def __init__(self, analyzer: Analyzer, statistics: CorpusStatistics) -> None:
        self.list_candidates = cache(analyzer.list_candidates)
        self.statistics = statistics
        self._estimate_frequencies()

    def _estimate_frequencies(self) -> None:
        """Estimate by EM how many distinct corpus words have each lemma and suffix sequence."""
        groups = list(map(self.list_candidates, list(self.statistics.indices)[:_EM_WORD_COUNT]))
        sizes = np.array([len(group) for group in groups])
        candidates = list(chain.from_iterable(groups))
        lemma_ids, lemmas = index_values((c.lemma, c.is_verbal) for c in candidates)
        suffix_ids, suffixes = index_values(c.suffixes for c in candidates)
        weights = prior = np.array([0.02 if c.category == "?" else 1.0 for c in candidates])
        for _ in range(3):
            posterior = _normalize_groups(weights, sizes)
            lemma_counts = np.bincount(lemma_ids, posterior)
            suffix_counts = np.bincount(suffix_ids, posterior)
            weights = prior * lemma_counts[lemma_ids] * suffix_counts[suffix_ids] + 1e-12
        self.lemma_counts = dict(zip(lemmas, lemma_counts.tolist(), strict=True))
        self.suffix_counts = dict(zip(suffixes, suffix_counts.tolist(), strict=True))

    def _extract_features(self, word: str) -> list[list[str]]:
        """Return the feature names of each candidate of `word`."""
        candidates = self.list_candidates(word)
        lengths = sorted({len(c.lemma) for c in candidates if c.category != "?"}, reverse=True)
        lemma_counts = [self.lemma_counts.get((c.lemma, c.is_verbal), 0) for c in candidates]
        likelihoods = [
            log2((count + 0.02) * (self.suffix_counts.get(c.suffixes, 0) + 0.1))
            for c, count in zip(candidates, lemma_counts, strict=True)
        ]
        max_likelihood, word_count = max(likelihoods), self.statistics.get_count(word)
        rows = []
        for (lemma, category, suffixes, is_verbal), count, likelihood in zip(
            candidates, lemma_counts, likelihoods, strict=True
        ):
            kind = f"{is_verbal:d}{category == '?':d}"
            first = suffixes[0] if suffixes else ""
            rank = "?" if category == "?" else lengths.index(len(lemma))
            ratio = round(log2((self.statistics.get_count(lemma) + 1) / (word_count + 1)) / 2)
            rows.append(
                [
                    f"lemma {lemma} {is_verbal:d}",
                    f"categories {category}",
                    f"suffixes {suffixes} {kind}",
                    f"first {first} {kind}",
                    f"ending {lemma[-2:]} {kind}",
                    f"ending3 {lemma[-3:]} {kind}",
                    f"junction {lemma[-2:]} {first}",
                    f"length {min(len(lemma), 9)} {kind}",
                    f"rank {rank} {len(lengths) > 0:d} {is_verbal:d}",
                    f"suffix_count {len(suffixes)} {kind}",
                    f"productivity {round(log2(count + 0.25))} {kind}",
                    f"likelihood {round(log2(1 + max_likelihood - likelihood) * 2)} {kind}",
                    f"ratio {ratio} {kind}",
                    f"prefix {word.startswith(lemma):d}",
                    *(f"category {name} {bool(suffixes):d}" for name in category.split("+")),
                    *(f"suffix {name}" for name in suffixes),
                ]
            )
        return rows

    def fit(self, sentences: Sequence[Sentence], language: Language) -> None:
        """Maximize the likelihood of the candidates that have the annotated lemma."""
        items = Counter(
            (language.lower(token.form), pos, token.pos == "VERB", token.lemma, min(domain, 1))
            for tokens, domain in sentences
            for token in tokens
            for pos in (token.pos, "")
            if token.pos
        )
        features: list[list[str]] = []
        offsets: dict[str, int] = {}
        row_ids, is_correct, conditions, sizes, item_weights = [], [], [], [], []
        for (word, pos, is_verb, lemma, domain), count in items.items():
            candidates = self.list_candidates(word)
            matches = [c.lemma == lemma for c in candidates]
            exact = [c.lemma == lemma and c.is_verbal == is_verb for c in candidates]
            if len(candidates) == 1 or not any(matches):
                continue
            if word not in offsets:
                offsets[word] = len(features)
                features += self._extract_features(word)
            row_ids += range(offsets[word], offsets[word] + len(candidates))
            is_correct += exact if any(exact) else matches
            conditions.append(_build_condition(pos, domain))
            sizes.append(len(candidates))
            item_weights.append(count**0.5 * (1 if domain == 0 else 0.5))
        names = Counter(chain.from_iterable(features))
        self.feature_ids = {name: i for i, name in enumerate(n for n in names if names[n] > 1)}
        matrix = build_feature_matrix(features, self.feature_ids)
        size_array, correct = np.array(sizes), np.array(is_correct)
        starts, rows = np.cumsum(sizes) - sizes, np.array(row_ids)
        active = sparse.coo_array(np.repeat(conditions, sizes, axis=0))
        shape = (matrix.shape[1], active.shape[1])
        cells = (active.row, rows[active.row] * shape[1] + active.col)
        selector = sparse.csr_array((active.data, cells), (len(rows), len(features) * shape[1]))
        row_weights = np.repeat(item_weights, sizes)

        def compute_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            scores = selector @ (matrix @ flat.reshape(shape).astype(np.float32)).ravel()
            predicted = _normalize_groups(np.exp(scores.astype(np.float64)), size_array)
            expected = _normalize_groups(predicted * correct, size_array)
            loss = -np.log(np.add.reduceat(predicted * correct, starts)) @ item_weights
            errors = selector.T @ ((predicted - expected) * row_weights).astype(np.float32)
            gradient = (matrix.T @ errors.reshape(-1, shape[1])).ravel()
            return loss + _L2_PENALTY / 2 * flat @ flat, gradient + _L2_PENALTY * flat

        options = {"maxiter": 50, "maxcor": 5}
        result = optimize.minimize(
            compute_loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options
        )
        projection = np.stack([_build_condition(pos, 0) for pos in _CONDITIONS], 1)
        self.weights = (result.x.reshape(shape) @ projection).astype(np.float32)

    def rank_candidates(self, words: Sequence[str]) -> list[np.ndarray]:
        """Return for each word the probabilities of its candidates; see `get_column`."""
        rows = chain.from_iterable(map(self._extract_features, words))
        scores = build_feature_matrix(rows, self.feature_ids) @ self.weights
        sizes = np.array([len(self.list_candidates(word)) for word in words])
        return np.split(_normalize_groups(np.exp(scores), sizes), np.cumsum(sizes)[:-1])


def get_column(pos: str) -> int:
    """Return the column of `rank_candidates` for `pos`; `""` if the part of speech is unknown."""
    return _CONDITIONS.index(pos if pos in _CONDITIONS else "other")


def select_lemma(candidates: list[Candidate], probabilities: np.ndarray, pos: str) -> str:
    """Return the lemma whose candidates have the highest total probability under `pos`."""
    totals: dict[str, float] = {}
    column = probabilities[:, get_column(pos)].tolist()
    for candidate, probability in zip(candidates, column, strict=True):
        totals[candidate.lemma] = totals.get(candidate.lemma, 0) + probability
    return max(totals, key=totals.__getitem__)
