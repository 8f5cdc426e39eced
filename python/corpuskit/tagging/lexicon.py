"""A full-form lexicon, stored in a pipeline as static vectors and as lemmatizer tables.

A word's vector is its distribution over the parts of speech, lowercase and capitalized, and the
proportion of its occurrences that are capitalized. The vectors are quantized, so that hundreds of
thousands of words share a few thousand rows.
"""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from corpuskit.errors import InputError
from corpuskit.storage.tables import read_table
from corpuskit.tagging.conllu import UNIVERSAL_TAGS
from corpuskit.tagging.lemma_rules import build_lookups, induce_rules
from corpuskit.tagging.models import LEXICON_FORMAT_KEY, LEXICON_FORMAT_VERSION
from corpuskit.text.language import Language

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

_TAGS = sorted(UNIVERSAL_TAGS)
_QUANTIZATION_LEVELS = 4
#: Rarer distributions are replaced by the nearest of these.
_MAX_VECTOR_COUNT = 3000


def read_lexicon(path: Path) -> pl.DataFrame:
    """Read the table `word lemma pos count`, by decreasing count. `count` is optional."""
    table = read_table(path)
    columns = ["word", "lemma", "pos"]
    if table.is_empty() or not set(columns) <= set(table.columns):
        raise InputError(f"lexicon {path} must have rows with the columns word, lemma and pos")
    count_column = pl.col("count").fill_null(1) if "count" in table.columns else pl.lit(1)
    table = table.select(
        pl.col(columns).cast(pl.String), count=count_column.cast(pl.Float64, strict=False)
    )
    condition_by_requirement = {
        "word and lemma must not be empty": pl.all_horizontal(pl.col("word", "lemma") != ""),
        "pos must be a Universal part-of-speech tag": pl.col("pos").is_in(_TAGS),
        "count must be a positive number": pl.col("count").is_finite() & (pl.col("count") > 0),
    }
    for requirement, is_valid in condition_by_requirement.items():
        invalid_rows = table.with_row_index(offset=1).filter(~is_valid.fill_null(False))
        if not invalid_rows.is_empty():
            row_number, *row_values = invalid_rows.row(0)
            raise InputError(f"lexicon {path}, row {row_number}: {requirement}, got {row_values}")
    return table.sort("count", descending=True, maintain_order=True)


def attach_tag_vectors(nlp: "Pipeline", lexicon: pl.DataFrame, language: Language) -> None:
    """Add a vector for each word of `lexicon` to `nlp`, keyed by the lowercase word."""
    from spacy.vectors import Vectors

    forms = lexicon["word"].to_list()
    word_ids: dict[str, int] = {}
    rows = [word_ids.setdefault(language.lower(form), len(word_ids)) for form in forms]
    is_capitalized = [int(form[0].isupper()) for form in forms]
    tag_ids = lexicon["pos"].cast(pl.Enum(_TAGS)).to_physical().to_numpy()
    counts = np.zeros((len(word_ids), 2, len(_TAGS)), np.float32)
    np.add.at(
        counts, (np.array(rows), np.array(is_capitalized), tag_ids), lexicon["count"].to_numpy()
    )
    distributions = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1e-30)
    capitalized_proportions = counts[:, 1].sum(axis=1) / counts.sum(axis=(1, 2))
    features = [np.sqrt(distributions).reshape(len(word_ids), -1), capitalized_proportions]
    vectors, vector_ids = _quantize_rows(np.column_stack(features))

    nlp.vocab.vectors = Vectors(data=vectors, attr="LOWER", name=f"{language.code}_lexicon")
    # spaCy lowercases with `str.lower`, which may differ from the language's rule (İ, I).
    aliases = {language.capitalize(word).lower(): index for word, index in word_ids.items()}
    for word, index in (aliases | word_ids).items():
        nlp.vocab.vectors.add(nlp.vocab.strings[word], row=int(vector_ids[index]))


def _quantize_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a codebook, most frequent row first, and the nearest code of each row of `values`."""
    from sklearn.metrics import pairwise_distances_argmin

    levels = np.round(values * _QUANTIZATION_LEVELS).astype(np.uint8)
    code_counts = Counter(map(bytes, levels)).most_common(_MAX_VECTOR_COUNT)
    codebook = np.array([list(code) for code, _ in code_counts], np.float32) / _QUANTIZATION_LEVELS
    return codebook, pairwise_distances_argmin(values, codebook)


def add_lemmatizer(nlp: "Pipeline", lexicon: pl.DataFrame) -> None:
    """Add spaCy's rule lemmatizer to `nlp`, with tables that reproduce and generalize `lexicon`."""
    rules_by_tag = {
        pos: induce_rules(
            lexicon.filter(pos=pos).select("word", "lemma").rows(), keep_case=pos == "PROPN"
        )
        for pos in _TAGS
    }
    lemmatizer = nlp.add_pipe("lemmatizer", config={"mode": "rule"})
    lemmatizer.initialize(lookups=build_lookups(rules_by_tag))  # type: ignore[attr-defined]
    nlp.meta[LEXICON_FORMAT_KEY] = LEXICON_FORMAT_VERSION


def rewrite_saved_vocabulary(nlp: "Pipeline", directory: Path) -> None:
    """Complete the vocabulary that `nlp.to_disk` wrote to `directory`, and drop its strings."""
    # spaCy loads `attr` for all vectors, but saves it only for floret vectors.
    config = {"mode": "default", "attr": nlp.vocab.vectors.attr}
    (directory / "vocab" / "vectors.cfg").write_text(json.dumps(config))
    # These are the words of the treebank, which no component needs.
    (directory / "vocab" / "strings.json").write_text("[]")
