"""The result of the association count, for one shard and for a complete corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import InputError

Integers = NDArray[np.uint64]
Floats = NDArray[np.float64]

#: The version of the arrays in a shard output.
FORMAT_VERSION = 1

_SUM_COUNT = 6
_CLUSTER_COLUMN_COUNT = 8
_MAX_SUM = np.iinfo(np.uint64).max


class ContextSums(NamedTuple):
    """Sums over clusters, one row per word. m is a cluster's male weight, and t its total weight.

    Attributes:
        male: Σm in each bucket of clusters; one column per bucket.
        total: Σt in each bucket.
        squares: Σm², Σmt and Σt² over all clusters; three columns.
    """

    male: Floats
    total: Floats
    squares: Floats

    def select_rows(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "ContextSums":
        """Return the sums of `rows`."""
        return ContextSums(self.male[rows], self.total[rows], self.squares[rows])


class AssociationCounts(NamedTuple):
    """The counts of a complete corpus.

    Attributes:
        words: `word count mention_count contexts documents`, by descending count.
        word_sums: The sums of each row of `words`.
        mention_sums: The sums of each kind of mention, then of the enabled kinds together.
        document_count: The documents that contain an enabled mention.
    """

    words: pl.DataFrame
    word_sums: ContextSums
    mention_sums: ContextSums
    document_count: int


GroupCounts = dict[str | None, AssociationCounts]
"""The counts of each group by name. `None` is the group of the records without the field."""


@dataclass(frozen=True)
class ShardCounts:
    """The counts of one shard. The arrays have the layouts of `Totals` and `RowCounts` in Rust.

    Attributes:
        vocabulary: `word count`. Word i has the row index `MENTION_ROW_COUNT` + i.
        row_sums: The sums of all clusters except the first and the last.
        bucket_sums: The bucket sums of the same clusters.
        boundary_clusters: The key and the rows of the first and the last cluster.
    """

    vocabulary: pl.DataFrame
    row_sums: Integers
    bucket_sums: Integers
    boundary_clusters: list[tuple[list[int], Integers]]

    def save(self, path: Path, sample_path: Path) -> None:
        """Write the counts and the text sample as one NumPy archive."""
        cluster_keys = [key for key, _ in self.boundary_clusters]
        clusters = {
            f"cluster_{index}": cluster[1] for index, cluster in enumerate(self.boundary_clusters)
        }
        with path.open("wb") as file:
            np.savez(
                file,
                allow_pickle=False,
                version=FORMAT_VERSION,
                words=np.frombuffer("\n".join(self.vocabulary["word"]).encode(), np.uint8),
                counts=self.vocabulary["count"].to_numpy(),
                row_sums=self.row_sums,
                bucket_sums=self.bucket_sums,
                cluster_keys=np.array(cluster_keys, np.uint64),
                sample=np.fromfile(sample_path, np.uint8),
                **clusters,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the counts that `save` wrote."""
        cluster_keys = load_array(path, "cluster_keys").tolist()
        return cls(
            load_vocabulary(path),
            load_array(path, "row_sums"),
            load_array(path, "bucket_sums"),
            [(key, load_array(path, f"cluster_{index}")) for index, key in enumerate(cluster_keys)],
        )


def load_array(path: Path, name: str) -> Integers:
    """Read one array of the shard output at `path`."""
    try:
        with np.load(path) as archive:
            version = int(archive["version"])
            array: Integers | None = archive[name] if version == FORMAT_VERSION else None
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"shard output {path} is corrupt ({error}); rerun that shard") from None
    if array is None:
        raise InputError(f"shard output {path} has format version {version}; upgrade corpuskit")
    return array


def load_vocabulary(path: Path) -> pl.DataFrame:
    """Read the table `word count` of the shard output at `path`."""
    counts = load_array(path, "counts")
    words = load_array(path, "words").tobytes().decode().split("\n")[: len(counts)]
    return pl.DataFrame([words, counts], {"word": pl.String, "count": pl.Int64}, orient="col")


def repeat_vocabulary(vocabulary: pl.DataFrame, group_indices: Iterable[int]) -> pl.DataFrame:
    """Return the rows of a grouped count: `vocabulary` once per group, with prefixed words."""
    return pl.concat(
        vocabulary.with_columns(word=f"{index}\t" + pl.col("word")) for index in group_indices
    )


def split_groups(counts: AssociationCounts, vocabulary: pl.DataFrame) -> list[AssociationCounts]:
    """Split the counts of `repeat_vocabulary` rows by group.

    `count`, `mention_count` and the sums of the mentions remain those of the complete corpus.
    """
    word_count = len(vocabulary)
    mention_counts = counts.words["mention_count"].to_numpy().reshape(-1, word_count).sum(axis=0)
    return [
        counts._replace(
            words=counts.words[start : start + word_count].with_columns(
                word=vocabulary["word"], mention_count=mention_counts
            ),
            word_sums=counts.word_sums.select_rows(slice(start, start + word_count)),
        )
        for start in range(0, len(counts.words), word_count)
    ]


def merge_counts(vocabulary: pl.DataFrame, shards: Iterable[ShardCounts]) -> AssociationCounts:
    """Sum the counts of `shards`, in corpus order, for the words of `vocabulary`."""
    first_word_row = _core.MENTION_ROW_COUNT
    row_count = first_word_row + len(vocabulary)
    # One additional row receives the words that are not in `vocabulary`.
    row_sums = np.zeros((row_count + 1, _SUM_COUNT), np.uint64)
    bucket_sums = np.zeros((2, row_count + 1, _core.BUCKET_COUNT))

    def add_totals(rows: NDArray[np.intp], sums: Integers, buckets: Integers) -> None:
        sums, buckets = sums.reshape(-1, _SUM_COUNT), buckets.reshape(-1, 3)
        row_sums[rows] += np.minimum(sums, _MAX_SUM - row_sums[rows])
        shard_rows, bucket_indices = np.divmod(buckets[:, 0].astype(np.intp), _core.BUCKET_COUNT)
        indices = rows[shard_rows] * _core.BUCKET_COUNT + bucket_indices
        for column, weight_sums in enumerate(bucket_sums, 1):
            weight_sums.reshape(-1)[indices] += buckets[:, column]

    indexed_words = vocabulary.select("word").with_row_index("row", first_word_row)
    boundary_clusters: list[tuple[Sequence[int], Integers]] = []
    for shard in shards:
        joined_vocabulary = shard.vocabulary.join(
            indexed_words, "word", "left", maintain_order="left"
        )
        word_rows = joined_vocabulary["row"].fill_null(row_count).to_numpy().astype(np.intp)
        rows = np.concatenate([np.arange(first_word_row), word_rows])
        add_totals(rows, shard.row_sums, shard.bucket_sums)
        for key, cluster_values in shard.boundary_clusters:
            cluster = cluster_values.reshape(-1, _CLUSTER_COLUMN_COUNT).copy()
            cluster[:, 0] = rows[cluster[:, 0]]
            boundary_clusters.append((key, cluster[cluster[:, 0] < row_count].ravel()))
    add_totals(np.arange(row_count), *_core.sum_partial_clusters(boundary_clusters, row_count))

    bucket_sums /= _core.WEIGHT_SCALE
    sums = ContextSums(bucket_sums[0], bucket_sums[1], row_sums[:, 3:] / _core.WEIGHT_SCALE**2)
    word_slice = slice(first_word_row, row_count)
    column_names = ("mention_count", "contexts", "documents")
    columns = {
        column_name: row_sums[word_slice, index].astype(np.int64)
        for index, column_name in enumerate(column_names)
    }
    return AssociationCounts(
        words=vocabulary.hstack(pl.DataFrame(columns)),
        word_sums=sums.select_rows(word_slice),
        mention_sums=sums.select_rows(slice(first_word_row)),
        document_count=int(row_sums[first_word_row - 1, 2]),
    )
