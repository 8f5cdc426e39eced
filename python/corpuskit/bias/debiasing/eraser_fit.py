"""`fit_eraser`: fits a linear map that brings each sentence close to its flipped version."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from corpuskit.bias.debiasing.config import EraserConfig
from corpuskit.bias.debiasing.methods.erasure import compute_leace_map
from corpuskit.bias.linalg import Floats, LowRankMap
from corpuskit.encoders.encoder import Encoder, EncoderLike
from corpuskit.encoders.eraser import FINGERPRINT_TEXT, Eraser
from corpuskit.encoders.sentences import sample_sentences
from corpuskit.encoders.similarity import (
    compute_overlaps,
    compute_relative_distances,
    find_neighbors,
)
from corpuskit.errors import InputError, emit_warning
from corpuskit.io.readers.corpus import Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.subwords import Matrix

#: Overlap falls as the number of candidate neighbors grows, so this count is fixed.
NEUTRAL_COUNT = 2000
_HELD_OUT_FRACTION = 0.2
#: Layer normalization makes the second moment singular. The ridge is relative to its diagonal.
_RIDGE_PENALTY = 0.05
_STRENGTHS = np.geomspace(0.1, 100, 127).tolist()
_MAX_COMPONENT_COUNT = 63


@dataclass(frozen=True)
class _Candidates:
    """The maps of one method, in order of increasing strength."""

    candidate_count: int
    create_map: Callable[[int], LowRankMap]


def _compute_second_moment(rows: Floats) -> Floats:
    return rows.T @ rows / len(rows)


def _prepare_shrinkage(male: Floats, female: Floats) -> _Candidates:
    """Scale each generalized eigenvector of (C, G) by 1 / (1 + (strength × eigenvalue)²).

    C and G are the second moments of the pair differences and of the sentences, so an eigenvalue is
    the ratio of counterfactual to total variation in its direction.
    """
    total_moment = _compute_second_moment(np.vstack([male, female]))
    total_moment += np.eye(len(total_moment)) * _RIDGE_PENALTY * total_moment.diagonal().mean()
    factor = np.linalg.cholesky(total_moment)
    whitening = np.linalg.inv(factor)
    eigenvalues, eigenvectors = np.linalg.eigh(
        _compute_second_moment((male - female) @ whitening.T)
    )
    input_factor, output_factor = eigenvectors.T @ whitening, eigenvectors.T @ factor.T

    def create_map(index: int) -> LowRankMap:
        gains = 1 / (1 + np.square(_STRENGTHS[index] * eigenvalues))
        return LowRankMap(input_factor, (1 - gains)[:, None] * output_factor)

    return _Candidates(len(_STRENGTHS), create_map)


def _prepare_projection(male: Floats, female: Floats) -> _Candidates:
    """Project out the top principal components of the pair differences (Liang et al. 2020)."""
    components = np.linalg.eigh(_compute_second_moment(male - female))[1].T[::-1]
    candidate_count = max(1, min(_MAX_COMPONENT_COUNT, len(components) // 2, len(male)))
    return _Candidates(
        candidate_count, lambda index: LowRankMap.from_directions(components[: index + 1])
    )


def _prepare_leace(male: Floats, female: Floats) -> _Candidates:
    """LEACE has no strength parameter."""
    return _Candidates(1, lambda _: compute_leace_map(male, female))


_METHODS = {"shrink": _prepare_shrinkage, "project": _prepare_projection, "leace": _prepare_leace}


def select_eraser(
    male: Matrix, female: Matrix, neutral: Matrix, fingerprint: Matrix, config: EraserConfig
) -> Eraser:
    """Fit on most pairs, and select the strength on the other pairs and on `neutral`."""
    held_out_count = max(2, round(len(male) * _HELD_OUT_FRACTION))
    original_distance = compute_relative_distances(
        male[:held_out_count], female[:held_out_count]
    ).mean()
    if original_distance < 1e-9:
        raise InputError("the encoder already returns equal embeddings for flipped sentences")
    candidates = _METHODS[config.method](
        male[held_out_count:].astype(np.float64), female[held_out_count:].astype(np.float64)
    )
    neighbors = find_neighbors(neutral)

    def evaluate_candidate(index: int) -> Eraser:
        linear_map = candidates.create_map(index)
        offset = linear_map(np.zeros((1, male.shape[1])))
        weights = linear_map(np.eye(male.shape[1])) - offset
        eraser = Eraser(
            weights=weights.astype(np.float32),
            offset=offset[0].astype(np.float32),
            fingerprint=fingerprint,
            method=config.method,
            distance_reduction=0,
            neighbor_overlap=1,
        )
        distances = compute_relative_distances(
            eraser(male[:held_out_count]), eraser(female[:held_out_count])
        )
        return replace(
            eraser,
            distance_reduction=float(1 - distances.mean() / original_distance),
            neighbor_overlap=float(compute_overlaps(neighbors, eraser(neutral)).mean()),
        )

    # Bisect for the strongest map that meets the constraint, since overlap falls with strength.
    lower_index, upper_index, valid_erasers = 0, candidates.candidate_count, []
    while lower_index < upper_index:
        middle_index = (lower_index + upper_index) // 2
        eraser = evaluate_candidate(middle_index)
        if eraser.neighbor_overlap >= config.min_overlap:
            valid_erasers.append(eraser)
            lower_index = middle_index + 1
        else:
            upper_index = middle_index
    if not valid_erasers:
        emit_warning(
            "the weakest {method} eraser keeps {overlap:.1%} of the neighbors, which is below {0}",
            parameters=("min_overlap",),
            values={"method": config.method, "overlap": eraser.neighbor_overlap},
        )
    return max(
        valid_erasers, key=lambda valid_eraser: valid_eraser.distance_reduction, default=eraser
    )


def fit_eraser(
    encoder: EncoderLike,
    source: Source,
    *,
    lang: LanguageLike | None = None,
    method: str = EraserConfig.method,
    min_overlap: float = EraserConfig.min_overlap,
    pair_count: int = EraserConfig.pair_count,
    seed: int = EraserConfig.seed,
    **options: Unpack[CorpusOptions],
) -> Eraser:
    """Fit a map that removes gender from the embeddings of `encoder`, on flipped sentences.

    Args:
        encoder: A function from a list of texts to a matrix, a `sentence-transformers` model, or
            its hub name or directory.
        source: The corpus to sample sentences from.
        lang: The language of the corpus; detected by default.
        method: `shrink`, `project` (SentenceDebias) or `leace`.
        min_overlap: The fraction of their 10 nearest neighbors that sentences without mentions
            must keep. A lower value allows a stronger map.
        pair_count: The maximum number of sentence pairs, of which a fifth are held out.
        seed: The random seed of the sentence sample.
        **options: The keywords of `CorpusOptions`.
    """
    config = EraserConfig(method=method, min_overlap=min_overlap, pair_count=pair_count, seed=seed)
    corpus = open_corpus(source, lang=lang, **options)
    pairs, neutral = sample_sentences(corpus, config.pair_count, NEUTRAL_COUNT, config.seed)
    embeddings = Encoder.load(encoder).encode_texts(
        [FINGERPRINT_TEXT, *pairs.male, *pairs.female, *neutral]
    )
    fingerprint, *groups = np.split(embeddings, [1, 1 + len(pairs), 1 + 2 * len(pairs)])
    eraser = select_eraser(groups[0], groups[1], groups[2], fingerprint[0].copy(), config)
    log_info(
        f"Sampled {len(pairs):,} pairs. On held-out sentences, the eraser removes "
        f"{eraser.distance_reduction:.1%} of the counterfactual distance and keeps "
        f"{eraser.neighbor_overlap:.1%} of the neighbors."
    )
    return eraser
