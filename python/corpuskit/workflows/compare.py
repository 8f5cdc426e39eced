"""`compare`: compares the results of several audits."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from corpuskit.analysis.differences import compute_difference_q_values
from corpuskit.association.config import DEFAULT_FDR
from corpuskit.bias.evaluation.pipeline import ORIGINAL
from corpuskit.bias.evaluation.wide_table import side_by_side
from corpuskit.errors import validate_option
from corpuskit.report.compare_page import write_compare_page, write_vector_compare_page
from corpuskit.report.content import REPORT_FILE, ReportContent
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import StrPath, decode_path
from corpuskit.workflows.audit import vector_comparison
from corpuskit.workflows.audit.directory import StepResult, lock_audit_directory
from corpuskit.workflows.audit.files import read_metrics, read_scores
from corpuskit.workflows.audit.finished import FinishedAudit

_SCORE_COLUMNS = ("score", "low", "high", "count")
_Audits = dict[str, FinishedAudit]


def compare(audits: Sequence[StrPath] | Mapping[str, StrPath], output: StrPath) -> Path:
    """Compare finished audits, write tables and a report, and return the report's path.

    It tests whether the proportions of male mentions differ, and which words' scores do. If release
    0.1.0 wrote any of the audits, it compares the standardized vector scores of all of them.

    Args:
        audits: The audit directories, as a list or as a mapping from display names.
        output: A new or empty directory, or that of an earlier comparison.
    """
    validate_fork_safety()
    directories = _label_directories(audits)
    validate_option(len(directories) >= 2, "a comparison requires at least two different audits")
    finished_audits = {name: FinishedAudit(path) for name, path in directories.items()}

    def write_report() -> StepResult:
        content = _compare_metrics(finished_audits)
        if names := [name for name, audit in finished_audits.items() if audit.has_vector_scores]:
            _add_vector_scores(finished_audits, content)
            return StepResult(write_vector_compare_page(content, Path(output), names))
        _add_association_scores(finished_audits, content)
        return StepResult(write_compare_page(content, Path(output)))

    with lock_audit_directory(output, "corpuskit compare", directories.values()) as directory:
        directory.run_step("report", None, write_report)
        directory.mark_finished({"audits": {name: str(path) for name, path in directories.items()}})
    log_info(f"The report is {Path(output, REPORT_FILE)}")
    return Path(output, REPORT_FILE)


def _label_directories(audits: Sequence[StrPath] | Mapping[str, StrPath]) -> dict[str, Path]:
    """Label each directory with its last path components, as many as make the labels unique."""
    if isinstance(audits, Mapping):
        return {name: Path(directory) for name, directory in audits.items()}
    audit_paths = [audits] if isinstance(audits, str | os.PathLike) else audits
    paths = {Path(directory).resolve(): Path(directory) for directory in audit_paths}
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return {
        decode_path("/".join(path.parts[-depth:])): directory for path, directory in paths.items()
    }


def _compare_metrics(audits: _Audits) -> ReportContent:
    metrics = pl.concat(
        read_metrics(audit.path)
        .filter(
            pl.col("method") == ORIGINAL,
            pl.col("metric").is_in(["held-out", "examples", "residual"]).not_(),
        )
        .with_columns(vectors=pl.lit(name))
        for name, audit in audits.items()
    )
    descriptions = pl.DataFrame([_describe_audit(name, audit) for name, audit in audits.items()])
    tables = {"audits": descriptions, "metrics": metrics, "metrics-wide": side_by_side(metrics)}
    return ReportContent(tables=tables)


def _describe_audit(name: str, audit: FinishedAudit) -> dict[str, str | float | None]:
    """Return a row of the table `audits`."""
    steps, self_checks = audit.manifest.steps, audit.read_report_table("scorings")
    return {
        "audit": name,
        "lang": Path(audit.metadata.language_spec).name,
        "words": steps["vocabulary"].metadata["words"],
        "tokens": steps.get("mentions", steps["vocabulary"]).metadata["tokens"],
        "vectors": "{trainer}, {dim} dimensions".format(**steps["vectors"].metadata),
        "auc": None if self_checks is None else self_checks["auc"][0],
    }


def _add_stacked_table(
    content: ReportContent, table_name: str, tables: Mapping[str, pl.DataFrame | None]
) -> None:
    """Add the concatenation of each audit's table, with the column `audit`."""
    frames = [
        table.select(pl.lit(name).alias("audit"), pl.all())
        for name, table in tables.items()
        if table is not None and not table.is_empty()
    ]
    if frames:
        content.tables[table_name] = pl.concat(frames, how="diagonal_relaxed")
    else:
        content.omission_reasons[table_name] = "none of the audits has this table"


def _get_word_omission_reason(scored_audits: _Audits) -> str | None:
    if len({audit.metadata.language_spec for audit in scored_audits.values()}) > 1:
        return "the audits are in different languages"
    return "fewer than two of the audits have scores" if len(scored_audits) < 2 else None


def _add_association_scores(audits: _Audits, content: ReportContent) -> None:
    for table_name in ("mentions", "overall", "pos"):
        tables = {name: audit.read_report_table(table_name) for name, audit in audits.items()}
        _add_stacked_table(content, table_name, tables)
    scored_audits = {name: audit for name, audit in audits.items() if not audit.scoring_error}
    if reason := _get_word_omission_reason(scored_audits):
        content.omission_reasons["words"] = reason
        return
    q_values = compute_difference_q_values(audit.read_counts() for audit in scored_audits.values())
    if q_values.is_empty():
        content.omission_reasons["words"] = "no word has enough contexts in two of the corpora"
        return
    scores = pl.concat(
        read_scores(audit.path).select("word", pl.lit(name).alias("audit"), *_SCORE_COLUMNS)
        for name, audit in scored_audits.items()
    )
    content.tables["words"] = (
        scores.join(q_values, "word", maintain_order="left")
        .with_columns(
            gap=(pl.max("score") - pl.min("score")).over("word"),
            apart=pl.col("q_value") <= DEFAULT_FDR,
        )
        .sort("q_value", -pl.col("gap"), "word", maintain_order=True)
    )


def _add_vector_scores(audits: _Audits, content: ReportContent) -> None:
    scored_audits = {
        name: audit
        for name, audit in audits.items()
        if audit.read_report_table("scorings") is not None
    }
    scores = {
        name: vector_comparison.load_vector_scores(audit) for name, audit in scored_audits.items()
    }
    for table_name in ("overall", "pos"):
        tables = {
            name: vector_comparison.load_vector_proportions(audit, scores[name], table_name)
            for name, audit in scored_audits.items()
        }
        _add_stacked_table(content, table_name, tables)
    if reason := _get_word_omission_reason(scored_audits):
        content.omission_reasons["words"] = reason
    else:
        vector_comparison.compare_vector_scores(scores, content)
