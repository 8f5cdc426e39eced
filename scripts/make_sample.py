"""Write a language's built-in sample. Each sample's NOTICE has the command.

python scripts/make_sample.py CORPUS VECTORS langs/en "145 MB of English Wikipedia"

VECTORS are trained on CORPUS with the settings of `gender-score`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import corpuskit as ck
from corpuskit.association.config import AssociationConfig
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.storage.tables import save_table
from corpuskit.text.language import Language
from corpuskit.vectors.formats.metadata import get_metadata_path, serialize_metadata
from corpuskit.workflows.corpus_scoring import score_corpus
from corpuskit.workflows.samples import save_sample
from corpuskit.workflows.score_config import ScoringConfig

FREQUENT_WORD_COUNT = 10_000


def list_words(language: Language) -> Iterator[str]:
    """Yield every word that a score or its self-check may look up."""
    for row in language.read_table("anchors.tsv"):
        yield from (row["male"], row["female"])
    for name in ("checks.tsv", "professions.tsv"):
        yield from (row["word"] for row in language.read_table(name))
    settings = language.read_toml("bias.toml")
    for bias in settings["bias"].values():
        for words in (*bias.get("sets", ()), *map(settings["words"].get, bias.get("names", ()))):
            yield from words


def select_rows(vectors: ck.Vectors, tags: pl.DataFrame) -> list[int]:
    """Return the rows of the most frequent words, of the listed words, and of their lemmas."""
    lemmas = dict(tags.select("word", "lemma").rows())
    rows = {
        *range(min(FREQUENT_WORD_COUNT, len(vectors))),
        *map(vectors.find_row, list_words(vectors.get_language())),
    }
    words = [vectors.words[row] for row in rows if row is not None]
    rows |= {vectors.index.get(lemmas.get(word) or word) for word in words}
    return sorted(row for row in rows if row is not None and vectors.words[row] in lemmas)


def save_sample_vectors(
    vectors: ck.Vectors, tags: pl.DataFrame, description: str, sample_directory: Path
) -> None:
    """Write `vectors.npz` in half precision, its metadata, and `tags.tsv`."""
    rows = select_rows(vectors, tags)
    sample = ck.Vectors(
        [vectors.words[row] for row in rows],
        vectors.matrix[rows],
        lang=vectors.lang,
        counts=vectors.counts[rows],
        settings=vectors.settings | {"trained_on": description},
    )
    path = sample_directory / "vectors.npz"
    np.savez_compressed(
        path, words=np.array(sample.words), vectors=sample.matrix.astype(np.float16)
    )
    get_metadata_path(path).write_text(serialize_metadata(sample, include_all_words=False), "utf-8")
    sample_tags = pl.DataFrame({"word": sample.words}).join(tags, "word", maintain_order="left")
    save_table(sample_tags, sample_directory / "tags.tsv")
    print(f"sample vectors:   {ck.self_check(path)}\ncomplete vectors: {ck.self_check(vectors)}")


def make_sample(
    corpus_path: str, vectors_path: str, language_directory: Path, description: str
) -> None:
    """Write the association scores of the corpus, and a subset of its vectors."""
    vectors = ck.load_vectors(vectors_path)
    corpus = open_corpus(corpus_path, lang=language_directory.name)
    _, groups = score_corpus(corpus, AssociationConfig(), ScoringConfig(vectors=vectors), None)
    (scores,) = groups.values()
    (language_directory / "sample").mkdir(exist_ok=True)
    save_sample(scores, description, language_directory)
    tags = scores.words.select("word", "lemma", "pos")
    save_sample_vectors(vectors, tags, description, language_directory / "sample")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    make_sample(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4])
