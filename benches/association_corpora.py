"""The corpora of the association benchmarks, as JSON Lines with one document per record."""

import io
import json
import random
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import polars as pl

from harness import DATA_DIRECTORY, decompress_file, get_cached_file

#: Maps each corpus to its table of documents. Without a table, blank lines delimit documents.
DOCUMENT_TABLES = {
    "en/wikipedia": "en/wikipedia-articles.tsv.zst",
    "tr/wikipedia": None,
    "tr/parliament": "tr/parliament-sittings.tsv",
}


@cache
def read_documents(corpus: str) -> list[str]:
    text = decompress_file(DATA_DIRECTORY / f"{corpus}.txt.zst").decode()
    table_name = DOCUMENT_TABLES[corpus]
    if table_name is None:
        return text.strip().split("\n\n")
    path = DATA_DIRECTORY / table_name
    content = decompress_file(path) if path.suffix == ".zst" else path.read_bytes()
    table = pl.read_csv(io.BytesIO(content), separator="\t", quote_char=None)
    lines = text.split("\n")
    ranges = table.select(pl.col("first_line") - 1, "lines").rows()
    return ["\n".join(lines[start : start + line_count]) for start, line_count in ranges]


def write_documents(documents: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in documents)


def get_corpus_path(corpus: str, half: str | None = None, seed: int = 0) -> Path:
    """Return the complete corpus, or its random half "a" or "b"."""

    def write_corpus(path: Path) -> None:
        documents = read_documents(corpus)
        first_half = set(random.Random(seed).sample(range(len(documents)), len(documents) // 2))
        selected = (
            text
            for index, text in enumerate(documents)
            if half is None or (index in first_half) == (half == "a")
        )
        write_documents(selected, path)

    suffix = "" if half is None else f"-{half}{seed}"
    return get_cached_file(f"{corpus.replace('/', '-')}{suffix}.jsonl", write_corpus)
