"""Runs a pipeline that was trained with a lexicon over arrays, without a `Doc` per sentence.

The tokens of a whitespace-delimited chunk, and the embedding of a token, do not depend on their
context, so each is computed once. Only the convolutional layers run for every occurrence. The tags
are those of `nlp.pipe`, which the tests use as the reference.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from corpuskit.runtime.progress import show_progress
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.tagging.conllu import match_case
from corpuskit.tagging.lemma_rules import read_rules
from corpuskit.tagging.models import load_pipeline
from corpuskit.tagging.tag_counts import PipelineConfig, TagCounts, select_head, splice_lemma
from corpuskit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

#: Rows per call of the network; its activations then fit in the processor's cache.
_BLOCK_SIZE = 1024
#: An odd 64-bit constant, the base of the polynomial hash of a chunk's tags.
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
#: An upper estimate of the working memory per character of text.
_BYTES_PER_CHARACTER = 40


def count_lexicon_tags(
    texts: Sequence[str],
    words: Collection[str],
    config: PipelineConfig,
    resources: ResourceConfig,
) -> TagCounts:
    """Count the tags and lemmas of `words` in `texts`, in as few batches as memory allows."""
    from thinc.api import use_ops

    with use_ops("numpy", use_blis=False):  # NumPy's BLAS is several times faster than BLIS.
        tagger = ArrayTagger(load_pipeline(config.model, config.language), config)
    batch_count = 1 + sum(map(len, texts)) * _BYTES_PER_CHARACTER // resources.memory
    batch_size = max(1, math.ceil(len(texts) / batch_count))
    tag_counts = TagCounts()
    with show_progress("Tagging", len(texts)) as update_progress:
        for start in range(0, len(texts), batch_size):
            batch = texts[start : start + batch_size]

            def report_progress(
                fraction: float, start: int = start, text_count: int = len(batch)
            ) -> None:
                update_progress(start + int(fraction * text_count))

            batch_counts = tagger.count_tags(batch, words, resources.threads, report_progress)
            tag_counts.update(batch_counts)
    return tag_counts


def _intern_values(groups: Iterator[Sequence[str]]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the distinct strings of `groups`, the id of each occurrence, and the group sizes."""
    ids: dict[str, int] = defaultdict(count().__next__)
    sizes = []

    def record_size(group: Sequence[str]) -> Sequence[str]:
        sizes.append(len(group))
        return group

    values = chain.from_iterable(map(record_size, groups))
    occurrences = np.fromiter(map(ids.__getitem__, values), np.int32)
    return list(ids), occurrences, np.array(sizes, np.int64)


def _compute_starts(sizes: np.ndarray) -> np.ndarray:
    return np.asarray(np.cumsum(sizes) - sizes)


class ArrayTagger:
    """Counts the tags and lemmas of words."""

    def __init__(self, nlp: "Pipeline", config: PipelineConfig) -> None:
        from spacy.attrs import LOWER  # type: ignore[import-not-found]

        self.nlp, self.language = nlp, config.language
        self.keep_case, self.is_single_word = config.keep_case, config.is_single_word
        self.word_tokenizer = Tokenizer(config.language, keep_case=config.keep_case)
        morphologizer: Any = nlp.get_pipe("morphologizer")
        lemmatizer: Any = nlp.get_pipe("lemmatizer")
        self.tags = [label.removeprefix("POS=") for label in morphologizer.labels]
        self.rules = {pos: read_rules(lemmatizer.lookups, pos) for pos in self.tags}
        tok2vec = morphologizer.model.get_ref("tok2vec")
        self.embedding_layer, encoder = tok2vec.get_ref("embed"), tok2vec.get_ref("encode")
        self.context_layers, self.padding = encoder.layers[0], encoder.attrs["pad"]
        self.output_layer = morphologizer.model.get_ref("output_layer")
        self.special_cases = nlp.tokenizer.rules  # type: ignore[union-attr]
        # spaCy computes about 20 attributes for each new word, and the network reads only `LOWER`.
        nlp.vocab.lex_attr_getters = {LOWER: str.lower}  # type: ignore[attr-defined]

    def count_tags(
        self,
        texts: Sequence[str],
        words: Collection[str],
        worker_count: int,
        report_progress: Callable[[float], None],
    ) -> TagCounts:
        """Tag `texts` and count the tags and lemmas of `words`. Reports the completed fraction."""
        chunks, chunk_ids, chunk_counts = _intern_values(
            ([text] for text in texts) if self.is_single_word else map(str.split, texts)
        )
        if not chunks:
            return TagCounts()
        chunk_tokens = list(map(self._tokenize_chunk, chunks))
        forms, form_ids, chunk_sizes = _intern_values(iter(chunk_tokens))
        report_progress(0.15)

        # Concatenate the tokens of all texts in one array, with padding (id -1) around each text.
        sizes = chunk_sizes[chunk_ids]
        starts = _compute_starts(sizes)
        offsets = np.arange(sizes.sum()) - np.repeat(starts, sizes)
        text_indices = np.repeat(np.repeat(np.arange(len(texts)), chunk_counts), sizes)
        rows = np.arange(len(offsets)) + (text_indices + 1) * self.padding
        form_id_sequence = np.full(rows[-1] + 1 + self.padding, -1, np.int32)
        form_id_sequence[rows] = form_ids[
            np.repeat(_compute_starts(chunk_sizes)[chunk_ids], sizes) + offsets
        ]
        with threadpool_limits(1, "blas"):
            embeddings = self._embed_forms(forms)
            tag_ids = self._predict_tags(
                embeddings, form_id_sequence, worker_count, report_progress
            )[rows]

        # Analyze each distinct combination of a chunk and its tags once.
        powers = np.cumprod(np.full(chunk_sizes.max(), _HASH_BASE))
        analysis_hashes = np.add.reduceat(powers[offsets] * tag_ids, starts) + chunk_ids.astype(
            np.uint64
        )
        _, first_indices, counts = np.unique(analysis_hashes, return_index=True, return_counts=True)
        order = np.argsort(first_indices)
        first_indices, tag_bytes, tag_counts = first_indices[order], tag_ids.tobytes(), TagCounts()
        arrays = (chunk_ids[first_indices], starts[first_indices], counts[order])
        columns = [array.tolist() for array in arrays]
        for chunk_id, start, occurrence_count in zip(*columns, strict=True):
            tokens = chunk_tokens[chunk_id]
            chunk_tags = tag_bytes[start : start + len(tokens)]
            for analysis in self._analyze_words(chunks[chunk_id], tokens, chunk_tags, words):
                tag_counts[analysis] = tag_counts.get(analysis, 0) + occurrence_count
        report_progress(1)
        return tag_counts

    def _tokenize_chunk(self, chunk: str) -> tuple[str, ...]:
        """Return spaCy's tokens. Letters, with at most a final comma or period, need no call."""
        if chunk not in self.special_cases:
            if chunk.isalpha():
                return (chunk,)
            chunk_prefix, last_character = chunk[:-1], chunk[-1]
            is_plain = (
                chunk_prefix.isalpha()
                and chunk_prefix[-1].islower()
                and chunk_prefix not in self.special_cases
            )
            if is_plain and last_character in ",.":
                return chunk_prefix, last_character
        return tuple([token.text for token in self.nlp.tokenizer(chunk)])

    def _embed_forms(self, forms: list[str]) -> np.ndarray:
        """Return a row for each form, and a last row of zeros for the padding."""
        from spacy.tokens import Doc

        embeddings = np.zeros((len(forms) + 1, self.output_layer.get_dim("nI")), np.float32)
        for start in range(0, len(forms), _BLOCK_SIZE):
            doc = Doc(self.nlp.vocab, words=forms[start : start + _BLOCK_SIZE])
            embeddings[start : start + len(doc)] = self.embedding_layer.predict([doc])[0]
        return embeddings

    def _predict_tags(
        self,
        embeddings: np.ndarray,
        form_id_sequence: np.ndarray,
        worker_count: int,
        report_progress: Callable[[float], None],
    ) -> np.ndarray:
        """Return an index into `self.tags` for each element of `form_id_sequence`."""
        padding, tag_ids = self.padding, np.zeros(len(form_id_sequence), np.uint8)

        def predict_block(start: int) -> int:
            block = embeddings[form_id_sequence[start - padding : start + _BLOCK_SIZE + padding]]
            scores = self.output_layer.predict(self.context_layers.predict(block)[padding:-padding])
            tag_ids[start : start + len(scores)] = scores.argmax(axis=1)
            return start

        with ThreadPoolExecutor(worker_count) as pool:
            starts = range(padding, len(form_id_sequence) - padding, _BLOCK_SIZE)
            for start in pool.map(predict_block, starts):
                report_progress(0.3 + 0.5 * start / len(form_id_sequence))
        return tag_ids

    def _analyze_words(
        self, chunk: str, tokens: tuple[str, ...], tag_ids: bytes, words: Collection[str]
    ) -> Iterator[tuple[str, str, str]]:
        """Yield `(word, pos, lemma)` for each of `words` in `chunk`."""
        spans = (
            [(chunk, 0, len(chunk))] if self.is_single_word else self.word_tokenizer.spans(chunk)
        )
        for word, start, end in spans:
            if word not in words:
                continue
            if start == 0 and end == len(tokens[0]):
                pos = self.tags[tag_ids[0]]
                lemma = self._lemmatize_form(tokens[0], pos)
            else:
                overlapping_tokens, token_end = [], 0
                for token, tag_id in zip(tokens, tag_ids, strict=True):
                    token_start = chunk.index(token, token_end)
                    token_end = token_start + len(token)
                    if token_start < end and token_end > start:
                        overlapping_tokens.append((self.tags[tag_id], token_start, token_end))
                head_index = select_head([tag for tag, _, _ in overlapping_tokens])
                pos, head_start, head_end = overlapping_tokens[head_index]
                head_lemma = self._lemmatize_form(chunk[head_start:head_end], pos)
                lemma = splice_lemma(chunk, (start, end), (head_start, head_end), head_lemma)
            yield word, pos, lemma if self.keep_case else self.language.lower(lemma)

    def _lemmatize_form(self, form: str, pos: str) -> str:
        """Lemmatize `form` in the language's lowercase; spaCy's `str.lower` maps I to i."""
        lemma = self.rules[pos].lemmatize(self.language.lower(form))
        if self.keep_case and pos == "PROPN":
            return match_case(form, lemma, self.language.lower)
        return lemma
