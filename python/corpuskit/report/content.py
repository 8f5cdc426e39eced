"""The input of the report templates. They read these attributes by name, at run time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from corpuskit.association.config import DEFAULT_FDR
from corpuskit.storage.serialization import JsonObject

REPORT_FILE = "report.html"


@dataclass(kw_only=True)
class ReportContent:
    """The tables of a report.

    Attributes:
        tables: Each is saved as `tables/NAME.tsv`, and most are plotted.
        omission_reasons: For each table that could not be computed, the reason.
    """

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    omission_reasons: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True)
class AuditFacts:
    """The settings and scalar results that the text of an audit's report includes.

    Attributes:
        word_count: The number of scored words.
        base_rate: The male proportion of the contexts of the average word.
        context_window: The maximum distance, in tokens, of a mention that contributes to a score.
        group_field: The record field that groups the documents, if any.
        training_settings: The `settings` object of the vectors' `.meta.json`.
        scoring_error: The reason why there are no scores, if there are none.
        group_names: The two groups of each built-in bias.
        versions: The version of corpuskit, Python and each library.
        word_list_digests: The hash of each of the language's files.
    """

    input_names: Sequence[str] = ()
    size_limit: int | str | None = None
    language_name: str = ""
    language_code: str = ""
    is_language_built_in: bool = True
    casing_rules: Sequence[Sequence[str]] = ()
    token_count: int = 0
    document_count: int | None = None
    mention_count: int = 0
    word_count: int = 0
    base_rate: float | None = None
    context_window: int = 0
    fdr: float = DEFAULT_FDR
    min_document_count: int = 0
    group_field: str | None = None
    training_settings: JsonObject = field(default_factory=dict)
    tagger_name: str | None = None
    is_tagger_built_in: bool = True
    seed_count: int = 1
    has_flipped_vectors: bool = False
    scoring_error: str | None = None
    frequent_word_count: int = 0
    inflected_word_count: int = 0
    group_names: dict[str, Sequence[str]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    word_list_digests: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True)
class AuditContent(ReportContent):
    """The content of an audit's report.

    Attributes:
        words: The searchable table, most frequent first.
        examples: The result of `collect_examples`, if they were requested.
    """

    facts: AuditFacts = field(default_factory=AuditFacts)
    words: pl.DataFrame | None = None
    examples: pl.DataFrame | None = None
