"""Baselines of the corpus benchmarks: `python corpus_baselines.py NAME FILE` writes to stdout."""

import sys


def count_with_duckdb(path: str) -> None:
    import duckdb

    lines_query = (
        "read_csv($path, columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '', escape = '',"
        " header = false, auto_detect = false)"
    )
    words_query = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines_query}"
    query = f"SELECT word, count(*) AS n FROM ({words_query}) GROUP BY word ORDER BY n DESC"
    duckdb.execute(f"COPY ({query}) TO '/dev/stdout' (DELIMITER '\t')", {"path": path})


def count_with_polars(path: str) -> None:
    import polars as pl

    lines = pl.scan_csv(
        path, has_header=False, new_columns=["line"], separator="\x01", quote_char=None
    )
    words = lines.select(word=pl.col("line").str.split(" ").explode())
    word_counts = words.group_by("word").len().sort("len", descending=True)
    word_counts.collect(engine="streaming").write_csv(sys.stdout.buffer, separator="\t")


def split_with_sentencex(path: str, lang: str) -> None:
    import sentencex

    with open(path, encoding="utf-8") as file:
        for line in file:
            sys.stdout.write("\n".join(sentencex.segment(lang, line)))


def read_dump_with_gensim(path: str) -> None:
    from gensim.corpora import WikiCorpus

    for words in WikiCorpus(path, dictionary={}, processes=2).get_texts():
        sys.stdout.write(" ".join(words) + "\n")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
