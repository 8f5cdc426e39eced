"""Counts GloVe's co-occurrences within the memory limit, in one process or in shards.

A shard output is a zip archive of the vocabulary and one sorted run (see `runs.rs`). Every shard
has the vocabulary of the complete corpus, because excluded words change the token distances.
"""

import json
import math
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.corpus.encode import EncodedCorpus
from corpuskit.errors import InputError, validate_option
from corpuskit.io.readers.corpus import Corpus
from corpuskit.runtime.progress import run_with_progress
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.training.config import GloveConfig
from corpuskit.training.memory import BYTES_PER_WORD, validate_memory_requirement
from corpuskit.training.session import encode_training_corpus

MAX_WORDS = 512 << 16

_VOCABULARY_MEMBER = "vocabulary-1.json"
_WORDS_PER_BLOCK, _MIN_BLOCKS, _MAX_BLOCKS = 512, 64, 512
_BYTES_PER_ID, _MAX_CHUNK_IDS = 8, 1 << 31
_BYTES_PER_THREAD, _THREAD_BYTES_PER_WORD = 20_000_000, 12


def compute_block_layout(word_count: int) -> tuple[int, int]:
    """Return the number of blocks, to which words are assigned round-robin, and the block size.

    Two blocks should fit in a core's cache, and a random order requires enough blocks.
    """
    preferred_count = max(_MIN_BLOCKS, math.ceil(word_count / _WORDS_PER_BLOCK))
    block_count = min(word_count, _MAX_BLOCKS, preferred_count)
    return block_count, math.ceil(word_count / block_count)


def _create_counter(
    word_count: int, window: int, resources: ResourceConfig
) -> tuple[_core.CooccurrenceCounter, int]:
    """Return a counter with as many threads as memory allows, and the maximum ids per chunk."""
    validate_option(
        word_count <= MAX_WORDS,
        "GloVe supports at most {maximum:,} words; lower {0}",
        parameters=("max_vocab",),
        values={"maximum": MAX_WORDS},
    )
    fixed_bytes = BYTES_PER_WORD * word_count
    thread_bytes = _BYTES_PER_THREAD + _THREAD_BYTES_PER_WORD * word_count
    validate_memory_requirement(fixed_bytes + 2 * thread_bytes, resources.memory, "max_vocab")
    free_bytes = resources.memory - fixed_bytes
    threads = min(resources.threads, free_bytes // (2 * thread_bytes))
    chunk_size = min(_MAX_CHUNK_IDS, (free_bytes - threads * thread_bytes) // _BYTES_PER_ID)
    return _core.CooccurrenceCounter(*compute_block_layout(word_count), window, threads), chunk_size


def count_pairs(
    encoded_corpus: EncodedCorpus, window: int, resources: ResourceConfig, spill_directory: Path
) -> _core.CooccurrenceCounter:
    """Count the co-occurrences, spilling those that exceed the memory limit."""
    counter, chunk_size = _create_counter(len(encoded_corpus.words), window, resources)
    read_corpus = partial(counter.count_corpus, encoded_corpus.path, chunk_size, spill_directory)
    run_with_progress(
        "Counting co-occurrences", read_corpus, total=encoded_corpus.path.stat().st_size // 4
    )
    return counter


def write_shard(config: GloveConfig, corpus: Corpus, path: Path) -> None:
    """Count the co-occurrences of one shard, and write them to the archive `path`."""
    with create_temporary_directory(corpus.tmp) as directory, zipfile.ZipFile(path, "w") as archive:
        encoded_corpus = encode_training_corpus(corpus, config, directory)
        counter = count_pairs(encoded_corpus, config.window, corpus.resources, directory)
        (run_directory := directory / "total").mkdir()
        run_with_progress("Summing co-occurrences", partial(counter.save_run, run_directory))
        archive.writestr(
            _VOCABULARY_MEMBER, json.dumps([encoded_corpus.words, encoded_corpus.counts.tolist()])
        )
        for block_path in sorted(run_directory.iterdir()):
            archive.write(block_path, block_path.name)


@contextmanager
def _open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"shard output {path} is corrupt; rerun that shard") from None


def read_vocabulary(shard_path: Path) -> tuple[list[str], NDArray[np.int64]]:
    """Return the words of the complete corpus, and their counts."""
    with _open_archive(shard_path) as archive:
        words, counts = json.loads(archive.read(_VOCABULARY_MEMBER))
    return words, np.array(counts, np.int64)


def sum_shards(
    paths: Sequence[Path], word_count: int, window: int, resources: ResourceConfig, directory: Path
) -> _core.CooccurrenceCounter:
    """Extract the shard outputs `paths` into `directory`, and add their counts to a counter."""
    counter, _ = _create_counter(word_count, window, resources)
    for index, path in enumerate(paths):
        (run_directory := directory / f"shard-{index}").mkdir()
        with _open_archive(path) as archive:
            for member_name in map(str, range(compute_block_layout(word_count)[0])):
                with (
                    archive.open(member_name) as member,
                    (run_directory / member_name).open("wb") as file,
                ):
                    shutil.copyfileobj(member, file)
        run_with_progress("Summing shards", partial(counter.add_run, run_directory))
    return counter
