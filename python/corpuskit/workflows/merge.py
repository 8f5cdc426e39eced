"""Merges shard outputs into the result of an unsharded run."""

import os
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from corpuskit.errors import InputError, validate_option
from corpuskit.execution.job import STDOUT, Job, MergeConfig
from corpuskit.execution.shard_output import read_shard_outputs, validate_merge_output
from corpuskit.io.readers.engine import ReadStatistics
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.paths import StrPath

if TYPE_CHECKING:
    import polars as pl

# The class of each stored job name. It is imported on use, since some import NumPy or spaCy.
_JOB_CLASSES = {
    "split": "corpuskit.corpus.split:SplitJob",
    "flip": "corpuskit.flipping.job:FlipJob",
    "vocab": "corpuskit.corpus.vocab:VocabularyJob",
    "mentions": "corpuskit.mentions.job:GroupJob",
    "mentions per document": "corpuskit.mentions.documents:DocumentJob",
    "pmi": "corpuskit.association.pmi:PmiJob",
    "tag": "corpuskit.tagging.words:TagJob",
    "gender-score": "corpuskit.workflows.corpus_scoring:GenderScoreJob",
    "train glove": "corpuskit.training.glove:GloveJob",
}


def merge(
    parts: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    stats: StrPath | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp: StrPath | None = None,
) -> "pl.DataFrame | None":
    """Merge shard outputs in any order. A missing, repeated or mismatched shard is an error.

    Args:
        parts: The outputs of one command, run with each `shard`.
        output: The output path, or `"-"` for stdout. Text and vectors require it.
        min_count: Overrides the value that the shards store.
        top: Overrides the value that the shards store.
        stats: For shards of `flip`, save the counts of each pair to this table.
        threads: The thread count; by default the number of available cores.
        memory: The memory budget, such as `"4GB"`.
        tmp: The directory for spill files.

    Returns:
        The table of `pmi_bias`, `gender_score`, `tag` or `count_mentions`. Those of `count_vocab`
        and of `per_document` are returned only with no `output`.
    """
    shards = read_shard_outputs([parts] if isinstance(parts, str | os.PathLike) else parts)
    resources, job_name = ResourceConfig.from_options(threads, memory, tmp), shards[0].job_name
    config = MergeConfig(
        resources=resources, output=output, min_count=min_count, top=top, stats=stats
    )
    if job_name not in _JOB_CLASSES:
        raise InputError(f"{shards[0].path} is a shard output of the unknown job {job_name}")
    job_class: type[Job] = resolve_name(_JOB_CLASSES[job_name])
    for name, value in (("min_count", min_count), ("top", top), ("stats", stats)):
        validate_option(
            value is None or name in job_class.merge_parameters,
            "{0} does not apply to shards of {job_name}",
            parameters=(name,),
            values={"job_name": job_name},
        )
    for path in (output, stats):
        if path is not None and path != STDOUT:
            validate_merge_output(shards, path)
    ReadStatistics.compute_total(shard.statistics for shard in shards).report_problems()
    return job_class.reduce_shards(shards, config)
