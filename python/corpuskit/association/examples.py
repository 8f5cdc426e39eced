"""Example sentences that contributed to a word's score."""

from dataclasses import replace

import polars as pl

from corpuskit import _core
from corpuskit.association.clustering import infer_clustering
from corpuskit.association.config import AssociationConfig
from corpuskit.association.job import AssociationJob
from corpuskit.io.readers.corpus import Corpus
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.tokenizer import Tokenizer

_OFFSET_COLUMNS = ("word_start", "word_end", "mention_start", "mention_end")
_SCHEMA = {"word": pl.String, "sentence": pl.String, **dict.fromkeys(_OFFSET_COLUMNS, pl.Int64)}


def collect_examples(
    corpus: Corpus, config: AssociationConfig, words: pl.DataFrame, max_examples: int
) -> pl.DataFrame:
    """Return up to `max_examples` sentences per row of `word score`, from different documents.

    A sentence contains the word, and a mention of the gender that the sign of `score` indicates.
    The columns are `word`, `sentence` and the character offsets of the word and of the mention.
    """
    collector = _core.ExampleCollector((words["score"] >= 0).to_list(), max_examples)
    vocabulary = words.select("word").with_columns(count=_core.BUCKET_COUNT)
    job = AssociationJob(
        replace(config, group_by=None), corpus.language, infer_clustering(corpus), vocabulary
    )
    with create_temporary_directory(corpus.tmp) as directory:
        job.count_contexts(corpus.replace_config(cluster=None), directory / "sample", collector)
    tokenizer, rows = Tokenizer(corpus.language), []
    for word_id, text, *byte_offsets in collector.list_examples():
        word, sentence = words["word"][word_id], text.decode(errors="replace")
        offset, *mention_offsets = (
            len(text[:end].decode(errors="replace")) for end in byte_offsets
        )
        # The token's offset includes any leading punctuation.
        spans = (span for span in tokenizer.spans(sentence) if span[0] == word and span[2] > offset)
        if span := next(spans, None):
            rows.append((word, sentence, *span[1:], *mention_offsets))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def mark_examples(examples: pl.DataFrame) -> pl.DataFrame:
    """Return `word example`: each sentence on one line, with `**word**` and `[mention]`."""
    marked_sentences = []
    for sentence, *offsets in examples.select("sentence", *_OFFSET_COLUMNS).rows():
        for offset, marker in sorted(zip(offsets, ("**", "**", "[", "]"), strict=True))[::-1]:
            sentence = sentence[:offset] + marker + sentence[offset:]
        marked_sentences.append(" ".join(sentence.split()))
    return examples.select("word", pl.Series("example", marked_sentences, pl.String))
