"""Loads a sentence encoder, and runs it in batches."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from corpuskit.errors import InputError, OptionError
from corpuskit.runtime.progress import show_progress
from corpuskit.storage.paths import StrPath, decode_path
from corpuskit.vectors.subwords import Matrix

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

EncoderLike: TypeAlias = "StrPath | SentenceTransformer | Callable[[list[str]], ArrayLike]"
"""A hub name, a model directory, a model, or a function from texts to a matrix."""

EncodeFunction: TypeAlias = Callable[[Sequence[str]], Matrix]

#: The number of texts per call of the encoder. A `sentence-transformers` model subdivides it.
_BATCH_SIZE = 256


def load_model(name: StrPath) -> "SentenceTransformer":
    """Load a model, on a GPU if one is available. Code in the model's repository is not run."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "loading an encoder requires sentence-transformers; "
            "run `pip install sentence-transformers`"
        ) from None
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        model: SentenceTransformer = SentenceTransformer(os.fspath(name), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "cannot load {0} {name}; expected a model directory or a hub name: {cause}",
            parameters=("encoder",),
            values={"name": decode_path(name), "cause": str(error).strip().partition("\n")[0]},
        ) from error
    return model


@dataclass(frozen=True)
class Encoder:
    """An encoding function, its label in tables, and the embeddings computed so far."""

    name: str
    encode_batch: Callable[[list[str]], ArrayLike]
    _cache: dict[str, Matrix]

    @classmethod
    def load(cls, encoder: EncoderLike) -> "Encoder":
        """Wrap a function or a model, or load the model that `encoder` names."""
        name = "encoder"
        if isinstance(encoder, str | os.PathLike):
            name, encoder = decode_path(encoder), load_model(encoder)
        # A model is callable too, but on tensors.
        encode_batch = cast(Callable[..., ArrayLike], getattr(encoder, "encode", encoder))
        if not callable(encode_batch):
            raise OptionError(
                "{0} must be a model name, a directory or a callable, got {type}",
                parameters=("encoder",),
                values={"type": type(encoder).__name__},
            )
        if hasattr(encoder, "similarity_fn_name"):
            # At log level INFO, `sentence-transformers` would draw a bar for each batch.
            return cls(name, partial(encode_batch, show_progress_bar=False), {})
        return cls(name, encode_batch, {})

    def encode_texts(self, texts: Sequence[str]) -> Matrix:
        """Return one row per text. Each distinct text is encoded once."""
        # Sorting by length minimizes the padding in each batch.
        new_texts = sorted(set(texts) - self._cache.keys(), key=lambda text: (len(text), text))
        with show_progress("Encoding", len(new_texts)) as update_progress:
            for start in range(0, len(new_texts), _BATCH_SIZE):
                batch = new_texts[start : start + _BATCH_SIZE]
                self._cache.update(zip(batch, self._encode_validated(batch), strict=True))
                update_progress(start + len(batch))
        return np.array([self._cache[text] for text in texts])

    def _encode_validated(self, batch: list[str]) -> Matrix:
        matrix = np.array(self.encode_batch(batch), np.float32)
        if matrix.ndim != 2 or len(matrix) != len(batch):
            raise InputError(
                f"the encoder returned shape {matrix.shape} for {len(batch)} texts; "
                "expected one row per text"
            )
        if not np.isfinite(matrix).all():
            raise InputError("the encoder returned a NaN or an infinity")
        return matrix
