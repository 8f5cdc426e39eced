from collections.abc import Sequence
from pathlib import Path
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from corpuskit.corpus.groups import GroupConfig
from corpuskit.io.readers.inputs import VirtualFile
from corpuskit.io.readers.options import ReaderConfig
from corpuskit.mentions.config import CounterFields
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.streams import Readable

__version__: str

@final
class ProgressHandle:
    @property
    def completed(self) -> int: ...
    def add_progress(self, amount: int) -> None: ...
    def request_cancellation(self) -> None: ...

@final
class FileLock:
    def release(self) -> None: ...

def try_lock_file(path: Path) -> FileLock | None: ...
def get_available_cores() -> int: ...
def get_physical_memory() -> int: ...
def decode_text(bytes: bytes, path: Path) -> str: ...
def read_text(path: Path) -> str: ...

@final
class Language:
    def __new__(cls, directory: Path) -> Self: ...
    def to_lowercase(self, word: str) -> str: ...
    def inflect_stem(self, stem: str, suffix: str) -> list[str]: ...
    def capitalize_word(self, word: str) -> str: ...

@final
class FlipStatistics: ...

@final
class Flipper:
    def __new__(
        cls,
        language: Language,
        pairs: list[tuple[str, str, str | None, str, bool, bool]],
        word_sets: dict[str, str],
        settings: tuple[float, int, str, str | None, bool],
        call_count: int,
        excluded_words: list[str],
        skipped_names: tuple[PersonScanner, list[str]] | None,
    ) -> Self: ...
    @property
    def unlisted_words(self) -> list[str]: ...
    @property
    def call_count(self) -> int: ...
    def flip_text(self, text: object, key: int | None) -> object: ...
    def reserve_keys(self, count: int) -> int: ...
    def flip_texts(self, texts: list[object], keys: list[int] | None) -> list[object]: ...
    def count_skipped(self, statistics: FlipStatistics) -> tuple[int, int]: ...
    def list_counts(self, statistics: FlipStatistics) -> list[tuple[str, str, bool, int, int]]: ...

@final
class RowParser:
    def __new__(
        cls,
        file_name: str,
        dim: int,
        is_binary: bool,
        max_key_bytes: int,
        thread_count: int,
        line_number: int,
    ) -> Self: ...
    def parse_block(
        self, data: NDArray[np.uint8], is_final: bool, output: NDArray[np.float32]
    ) -> tuple[list[bytes], int]: ...

def format_rows(
    keys: Sequence[str], matrix: NDArray[np.float32], is_binary: bool, thread_count: int
) -> list[bytes]: ...

LANES: int

@final
class FloretTrainer:
    def __new__(
        cls,
        corpus_path: Path,
        words: Sequence[str],
        counts: Sequence[int],
        settings: JsonObject,
        sync_intervals: bytes,
        thread_count: int,
    ) -> Self: ...
    def train_epoch(
        self,
        epoch: int,
        table: NDArray[np.float32],
        output: NDArray[np.float32],
        progress: ProgressHandle,
    ) -> float: ...

@final
class CooccurrenceCounter:
    def __new__(cls, block_count: int, block_size: int, window: int, thread_count: int) -> Self: ...
    def count_corpus(
        self, corpus_path: Path, chunk_length: int, spill_directory: Path, progress: ProgressHandle
    ) -> None: ...
    def add_run(self, run_directory: Path, progress: ProgressHandle) -> None: ...
    def save_run(self, run_directory: Path, progress: ProgressHandle) -> None: ...

@final
class GloveTrainer:
    def __new__(
        cls,
        counter: CooccurrenceCounter,
        settings: JsonObject,
        path: Path,
        progress: ProgressHandle,
    ) -> Self: ...
    @property
    def pair_count(self) -> int: ...
    @property
    def untrained_loss(self) -> float: ...
    @property
    def tiles(self) -> list[tuple[list[int], int, int]]: ...
    def train_epoch(
        self,
        epoch: int,
        vectors: NDArray[np.float32],
        biases: NDArray[np.float32],
        thread_count: int,
        progress: ProgressHandle,
    ) -> float: ...

def embed_words(
    keys: Sequence[bytes],
    scheme: tuple[int, int, int],
    table: NDArray[np.uint8],
    word_rows: NDArray[np.uint8],
    output: NDArray[np.float32],
    thread_count: int,
    progress: ProgressHandle,
) -> None: ...

@final
class Decompressor:
    def __new__(cls, file: Readable) -> Self: ...
    @property
    def is_compressed(self) -> bool: ...
    def read(self, size: int) -> bytes: ...

@final
class Stream:
    def __new__(
        cls,
        inputs: list[tuple[Path | None, int, str, tuple[int, int] | None, VirtualFile | None]],
        config: ReaderConfig,
    ) -> Self: ...
    @staticmethod
    def from_batch(
        data: bytes,
        offsets: NDArray[np.uintp],
        input_index: int,
        first_row: int,
        text_indices: NDArray[np.uintp],
        metadata: list[tuple[bytes, NDArray[np.uintp], NDArray[np.bool_]]],
        config: ReaderConfig,
    ) -> Stream: ...
    @staticmethod
    def from_texts(
        texts: list[str | None], input_index: int, first_row: int, config: ReaderConfig
    ) -> Stream: ...
    def read_prefix(
        self, size: int, progress: ProgressHandle
    ) -> tuple[bytes, list[str], bool, int, int]: ...
    def get_statistics(
        self,
    ) -> tuple[int, int, int, int, tuple[str, list[str], list[tuple[str, str]]] | None]: ...
    def list_absent_fields(self) -> list[str]: ...
    def get_consumed_bytes(self) -> int: ...

@final
class Sink:
    @staticmethod
    def open_memory() -> Sink: ...
    @staticmethod
    def open_stdout() -> Sink: ...
    @staticmethod
    def open_file(path: Path, thread_count: int) -> Sink: ...
    @staticmethod
    def open_raw_file(path: Path) -> Sink: ...
    @staticmethod
    def open_files(paths: list[Path], thread_count: int) -> Sink: ...
    def write_bytes(self, data: bytes, input_index: int) -> None: ...
    def copy_file(self, path: Path, decompress: bool, progress: ProgressHandle) -> None: ...
    def take_bytes(self) -> bytes: ...
    def finish(self) -> None: ...

@final
class Splitter:
    def __new__(cls, language: Language) -> Self: ...
    def split_sentences(self, text: str) -> list[str]: ...

def write_text(
    splitter: Splitter | None,
    stream: Stream,
    sink: Sink,
    byte_budget: int,
    progress: ProgressHandle,
) -> tuple[int, bool]: ...

@final
class Tokenizer:
    def __new__(cls, language: Language | None, keep_case: bool, pretokenized: bool) -> Self: ...
    def find_word_spans(self, text: str) -> list[tuple[str, int, int]]: ...

@final
class CountJob:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        flipper: Flipper | None,
        anchors: tuple[list[str], list[str], int] | None,
        thread_count: int,
        memory_budget: int,
        spill_directory: Path,
    ) -> Self: ...
    @staticmethod
    def from_shards(
        shards: list[tuple[Path, int]], spill_directory: Path, progress: ProgressHandle
    ) -> CountJob: ...
    def process_stream(self, stream: Stream, progress: ProgressHandle) -> None: ...
    def finish(self, progress: ProgressHandle) -> int: ...
    def write_run(self, sink: Sink, progress: ProgressHandle) -> None: ...
    def write_by_frequency(
        self,
        min_count: int,
        max_words: int | None,
        memory_budget: int,
        sink: Sink,
        progress: ProgressHandle,
    ) -> tuple[int, int]: ...
    def collect_cooccurrences(
        self, min_count: int, progress: ProgressHandle
    ) -> tuple[list[str], list[list[int]], list[int]]: ...

@final
class EncodeJob:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        words: list[str],
        splitter: Splitter | None,
        flipper: Flipper | None,
        thread_count: int,
        memory_budget: int,
    ) -> Self: ...
    def process_stream(self, stream: Stream, sink: Sink, progress: ProgressHandle) -> None: ...
    def get_sentence_count(self) -> int: ...

@final
class PersonScanner:
    def __new__(
        cls,
        language: Language,
        pairs: Sequence[tuple[str, str, str | None, str, bool, bool]],
        word_sets: dict[str, str],
    ) -> Self: ...
    def find_mentions(self, text: bytes) -> list[tuple[int, int, int, int, bool]]: ...

BUCKET_COUNT: int
MAX_WORD_BYTES: int
MENTION_ROW_COUNT: int
WEIGHT_SCALE: int

@final
class ExampleCollector:
    def __new__(cls, is_male: list[bool], capacity: int) -> Self: ...
    def list_examples(self) -> list[tuple[int, bytes, int, int, int]]: ...

@final
class AssociationJob:
    def __new__(
        cls,
        scanner: PersonScanner,
        tokenizer: Tokenizer,
        splitter: Splitter,
        words: list[str],
        kernels: list[list[float]],
        clustering: tuple[int, int, int, bool],
        sample_rate: float,
        thread_count: int,
        memory_budget: int,
        groups: tuple[object, Sequence[str | None]],
        examples: ExampleCollector | None,
    ) -> Self: ...
    def process_stream(self, stream: Stream, sample: Sink, progress: ProgressHandle) -> None: ...
    def finish(
        self,
    ) -> tuple[
        tuple[NDArray[np.uint64], NDArray[np.uint64]], list[tuple[list[int], NDArray[np.uint64]]]
    ]: ...

@final
class MentionSums:
    def __new__(cls) -> Self: ...
    def append_serialized(self, json: bytes) -> None: ...
    def serialize(self) -> bytes: ...
    def list_names(self) -> list[str | None]: ...
    def get_group(
        self, name: str | None
    ) -> tuple[int, int, list[list[int]], list[list[list[int]]]]: ...

@final
class GroupMentionJob:
    def __new__(cls, counter: CounterFields, groups: GroupConfig) -> Self: ...
    def process_stream(self, stream: Stream, progress: ProgressHandle) -> None: ...
    def get_sums(self) -> MentionSums: ...

@final
class DocumentMentionJob:
    def __new__(cls, counter: CounterFields) -> Self: ...
    def read_batch(
        self, stream: Stream, byte_budget: int, progress: ProgressHandle
    ) -> tuple[tuple[NDArray[np.uint64], list[list[str | None]]], bool]: ...

def sum_partial_clusters(
    clusters: list[tuple[Sequence[int], NDArray[np.uint64]]], row_count: int
) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]: ...

@final
class MentionSampleJob:
    def __new__(
        cls, scanner: PersonScanner, splitter: Splitter, capacities: tuple[int, int], seed: int
    ) -> Self: ...
    def process_stream(
        self, stream: Stream, thread_count: int, progress: ProgressHandle
    ) -> None: ...
    def list_sentences(self) -> tuple[list[str], list[str]]: ...

@final
class SampleJob:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        words: list[str],
        splitter: Splitter,
        sentences_per_word: int,
        thread_count: int,
        memory_budget: int,
    ) -> Self: ...
    def process_stream(
        self, stream: Stream, is_presplit: bool, progress: ProgressHandle
    ) -> None: ...
    def finish(self, skip_covered_words: bool, progress: ProgressHandle) -> list[str]: ...

@final
class TextColumn:
    def to_strings(self) -> list[str]: ...
    def get_text_buffers(self) -> list[bytes]: ...
    def get_record_buffers(self) -> list[bytes]: ...

@final
class FlipJob:
    def __new__(
        cls,
        flipper: Flipper,
        augment: bool,
        marker_field: str | None,
        input_count: int,
        thread_count: int,
    ) -> Self: ...
    def write_output(self, stream: Stream, sink: Sink, progress: ProgressHandle) -> None: ...
    def read_texts(
        self, stream: Stream, byte_budget: int, progress: ProgressHandle
    ) -> tuple[TextColumn, bool]: ...
    def read_changes(
        self, stream: Stream, byte_budget: int, progress: ProgressHandle
    ) -> tuple[TextColumn, bool]: ...
    def peek_changes(self, stream: Stream, index: int) -> tuple[TextColumn, int] | None: ...
    def get_statistics(self) -> FlipStatistics: ...
    def get_uncopied_statistics(self) -> FlipStatistics: ...

_InputBuffers: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.uintp]]
_OutputBuffers: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]

def flip_column(
    flipper: Flipper, buffers: _InputBuffers, keys: NDArray[np.uint64]
) -> _OutputBuffers: ...
def split_column(splitter: Splitter, buffers: _InputBuffers) -> _OutputBuffers: ...
def tokenize_column(tokenizer: Tokenizer, buffers: _InputBuffers) -> _OutputBuffers: ...
