"""Trains with the floret library, in a subprocess so that Ctrl-C can stop it."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from corpuskit.corpus.encode import EncodedCorpus
from corpuskit.errors import InputError, OptionError, validate_option
from corpuskit.runtime.progress import log_info
from corpuskit.training.config import FloretConfig
from corpuskit.training.session import create_divergence_error
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors

FIXED_BYTES = 200_000_000
"""The size of the library's word and negative-sampling tables, independent of the corpus."""

_TRAINING_SCRIPT = (
    "import floret, json, sys;"
    "floret.train_unsupervised(**json.loads(sys.argv[1])).save_model(sys.argv[2])"
)


def validate_config(config: FloretConfig) -> None:
    """Raise `OptionError` if the library is not installed or does not support `config`."""
    validate_option(
        importlib.util.find_spec("floret") is not None,
        "the floret library has wheels up to Python 3.12 only; omit {0}",
        parameters=("engine",),
    )
    validate_option(
        config.subsampling_threshold > 0,
        "the floret library requires {0} above 0; 1 keeps all words",
        parameters=("sample",),
    )
    if config.seed and not config.flip_probability:
        raise OptionError("{0} has no effect with {1} library", parameters=("seed", "engine"))


def train_vectors(
    config: FloretConfig, encoded_corpus: EncodedCorpus, temporary_directory: Path, threads: int
) -> Vectors:
    """Decode the corpus to a text file, and run the library on that file."""
    text_path, model_path = temporary_directory / "corpus.txt", temporary_directory / "model.bin"
    _write_text(encoded_corpus, text_path)
    arguments = {
        "input": str(text_path),
        "mode": "floret",
        "model": config.model,
        "dim": config.dim,
        "epoch": config.epochs,
        "ws": config.window,
        "lr": config.learning_rate,
        "neg": config.negative_count,
        "t": config.subsampling_threshold,
        "minn": config.minn,
        "maxn": config.maxn,
        "bucket": config.bucket_count,
        "hashCount": config.hash_count,
        "minCount": 1,
        "label": " ",  # No word contains a space, so no word is parsed as a label.
        "verbose": 0,
        "thread": threads,
    }
    log_info("Training with the floret library, which reports no progress")
    command = [sys.executable, "-P", "-c", _TRAINING_SCRIPT, json.dumps(arguments), str(model_path)]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if "NaN" in process.stderr:
        raise create_divergence_error(config)
    if process.returncode:
        reason = (process.stderr.strip().splitlines() or [f"status {process.returncode}"])[-1]
        template = "the floret library failed ({reason}); omit {0}"
        raise InputError(template, parameters=("engine",), values={"reason": reason})
    # Copy the memory-mapped arrays, because the temporary directory is deleted.
    return load_vectors(model_path, threads=threads).map_affine(np.array)


def _write_text(encoded_corpus: EncodedCorpus, path: Path) -> None:
    tokens = np.array([*(f"{word} " for word in encoded_corpus.words), "\n"], object)
    with (
        encoded_corpus.path.open("rb") as id_file,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        while block := id_file.read(1 << 22):
            file.write("".join(tokens[np.frombuffer(block, "<u4").clip(max=len(tokens) - 1)]))
        # The library adds a word row for its most frequent entry, which a floret table cannot
        # store. Blank lines ensure that this entry is the end-of-line token rather than a word.
        file.write("\n" * max(0, int(encoded_corpus.counts[0]) + 1 - encoded_corpus.sentence_count))
