"""Reads a finished audit, for `gender_score` and `compare`."""

from functools import cached_property
from pathlib import Path

import polars as pl

from corpuskit.association.counts import AssociationCounts
from corpuskit.errors import emit_warning
from corpuskit.storage.paths import StrPath
from corpuskit.storage.tables import read_table
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.audit.directory import read_finished_manifest
from corpuskit.workflows.audit.files import read_counts
from corpuskit.workflows.audit.manifest import MANIFEST_FILE, VECTOR_SCORE_VERSION, AuditMetadata


class FinishedAudit:
    """An audit directory, whose files are read on first use."""

    def __init__(self, directory: StrPath) -> None:
        self.path, self.manifest = Path(directory), read_finished_manifest(directory)
        self.metadata = AuditMetadata.deserialize(self.manifest.command_data)
        self.vectors_path = self.path / self.metadata.vectors_file
        tags_file = self.metadata.tags_file
        self.tags_path = None if tags_file is None else self.path / tags_file

    @property
    def has_vector_scores(self) -> bool:
        """Whether `scores.tsv` has vector scores, as in release 0.1.0."""
        return self.manifest.version == VECTOR_SCORE_VERSION

    @property
    def scoring_error(self) -> str | None:
        """The reason why the audit has no `scores.tsv`, if it has none."""
        return self.manifest.steps["scores"].skip_reason

    def check_association_scores(self) -> bool:
        """Return whether the audit has association scores, and warn if its corpus gave none."""
        if self.scoring_error and not self.has_vector_scores:
            emit_warning(
                f"{self.path} has no association scores ({self.scoring_error}), so these are the "
                "scores of its vectors"
            )
        return not (self.has_vector_scores or self.scoring_error)

    def list_files(self) -> list[Path]:
        """Return the paths of the files that the audit wrote."""
        names = [name for step in self.manifest.steps.values() for name in step.files]
        return [self.path / name for name in (MANIFEST_FILE, *names)]

    def read_report_table(self, name: str) -> pl.DataFrame | None:
        """Read a table of the report, or return `None` if the report has no such table."""
        file = f"tables/{name}.tsv"
        return read_table(self.path / file) if file in self.manifest.steps["report"].files else None

    def read_counts(self) -> AssociationCounts:
        """Read the context counts."""
        return read_counts(self.path, self.manifest.steps["counts"].metadata)

    @cached_property
    def vectors(self) -> Vectors:
        """The vectors before debiasing."""
        return load_vectors(self.vectors_path)
