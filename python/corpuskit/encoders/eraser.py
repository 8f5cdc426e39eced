"""`Eraser`: an affine map of sentence embeddings, and its file format."""

import copy
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from corpuskit.encoders.encoder import Encoder, load_model
from corpuskit.errors import InputError
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.paths import StrPath
from corpuskit.vectors.formats.npz import ARCHIVE_ERRORS
from corpuskit.vectors.search import normalize_rows
from corpuskit.vectors.subwords import Matrix

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

#: The embedding of this text identifies an encoder. It is part of the file format.
FINGERPRINT_TEXT = "The river rose after the rain."

_FORMAT_VERSION = 1
_MIN_FINGERPRINT_COSINE = 0.95


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Eraser:
    """Removes gender from the embeddings of one encoder. `fit_eraser` creates it.

    Attributes:
        weights: The matrix W of the map x ↦ xW + b.
        offset: The vector b.
        fingerprint: The encoder's embedding of a fixed text.
        method: The fitting method.
        distance_reduction: The fraction of the held-out counterfactual distance that it removes.
        neighbor_overlap: The fraction of neighbors that held-out neutral sentences keep.
    """

    weights: Matrix
    offset: Matrix
    fingerprint: Matrix
    method: str
    distance_reduction: float
    neighbor_overlap: float

    def __repr__(self) -> str:
        """Return the method, the dimension and the held-out results."""
        return (
            f"<Eraser: {self.method}, {len(self.weights)} dimensions, removes "
            f"{self.distance_reduction:.1%} of the counterfactual distance, keeps "
            f"{self.neighbor_overlap:.1%} of the neighbors>"
        )

    @property
    def is_normalized(self) -> bool:
        """Whether the encoder returns unit vectors. If so, the eraser does too."""
        return bool(abs(np.linalg.norm(self.fingerprint) - 1) < 0.01)

    def __call__(self, embeddings: ArrayLike) -> Matrix:
        """Map one embedding, or each row of a matrix, into a new array."""
        matrix = np.asarray(embeddings, np.float32)
        if matrix.ndim not in (1, 2) or matrix.shape[-1] != len(self.weights):
            raise InputError(
                f"expected embeddings of dimension {len(self.weights)}, got shape {matrix.shape}"
            )
        result = np.atleast_2d(matrix) @ self.weights + self.offset
        return (normalize_rows(result) if self.is_normalized else result).reshape(matrix.shape)

    def validate_encoder(self, encoder: Encoder) -> None:
        """Raise `InputError` unless the eraser was fitted for `encoder`."""
        actual = encoder.encode_texts([FINGERPRINT_TEXT])
        expected = self.fingerprint[None]
        if (
            actual.shape != expected.shape
            or np.vdot(normalize_rows(actual), normalize_rows(expected)) < _MIN_FINGERPRINT_COSINE
        ):
            raise InputError(f"the eraser was not fitted for {encoder.name}; fit a new eraser")

    def append_to(self, model: "StrPath | SentenceTransformer") -> "SentenceTransformer":
        """Return a copy of `model` that ends with this map, and runs without corpuskit."""
        model = load_model(model) if isinstance(model, str | os.PathLike) else copy.deepcopy(model)
        self.validate_encoder(Encoder.load(model))
        import torch
        from sentence_transformers.sentence_transformer.modules import Dense, Normalize

        layer = Dense(
            *self.weights.shape,
            activation_function=torch.nn.Identity(),
            init_weight=torch.tensor(self.weights.T.copy()),
            init_bias=torch.tensor(self.offset),
        )
        model.append(layer.to(model.device, model.dtype))
        if self.is_normalized:
            model.append(Normalize())
        return model

    def save(self, path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
        """Write a NumPy `.npz` archive without pickled objects. `inputs` must not be replaced."""
        with write_atomically(path, inputs=inputs) as new_path, new_path.open("wb") as file:
            np.savez(
                file,
                eraser_version=_FORMAT_VERSION,
                weights=self.weights,
                offset=self.offset,
                fingerprint=self.fingerprint,
                method=self.method,
                distance_reduction=self.distance_reduction,
                neighbor_overlap=self.neighbor_overlap,
            )


EraserLike: TypeAlias = Eraser | StrPath


def load_eraser(path: EraserLike) -> Eraser:
    """Read the file that `Eraser.save` wrote. An `Eraser` is returned unchanged."""
    if isinstance(path, Eraser):
        return path
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            version = int(arrays["eraser_version"])
            if version > _FORMAT_VERSION:
                raise InputError(f"{path} has eraser format {version}; upgrade corpuskit")
            eraser = Eraser(
                weights=arrays["weights"].astype(np.float32),
                offset=arrays["offset"].astype(np.float32),
                fingerprint=arrays["fingerprint"].astype(np.float32),
                method=str(arrays["method"]),
                distance_reduction=float(arrays["distance_reduction"]),
                neighbor_overlap=float(arrays["neighbor_overlap"]),
            )
    except (InputError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except (*ARCHIVE_ERRORS, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a valid eraser file ({error!s:.80})") from None
    parameters = (eraser.weights, eraser.offset, eraser.fingerprint)
    dim = eraser.offset.size
    if [array.shape for array in parameters] != [(dim, dim), (dim,), (dim,)] or not all(
        np.isfinite(array).all() for array in parameters
    ):
        raise InputError(f"{path} is corrupt: its arrays have mismatched shapes or are not finite")
    return eraser
