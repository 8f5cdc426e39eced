import math
from collections import Counter

import numpy as np
import pytest

import corpuskit as ck
from corpuskit.corpus.encode import encode_corpus
from corpuskit.corpus.sample import sample_sentences
from corpuskit.io.readers.corpus import open_corpus

TOKENIZER = ck.Tokenizer("en")


def encode_and_decode(source, directory, **options):
    settings = {"min_count": 2, "max_vocab": None, "keep_case": False, "pretokenized": False}
    encoded = encode_corpus(open_corpus(source, lang="en"), directory, **settings | options)
    words_by_id = dict(enumerate(encoded.words)) | {2**32 - 1: "\n"}
    text = " ".join(words_by_id[word_id] for word_id in np.fromfile(encoded.path, "<u4"))
    assert text.count("\n") == encoded.sentence_count
    return [line.split() for line in text.split("\n")[:-1]], encoded


def test_ids_decode_to_sentences(text_path, sample_lines, tmp_path):
    sentences, encoded = encode_and_decode(text_path, tmp_path)
    vocabulary = set(encoded.words)
    assert sentences == [
        [word for word in TOKENIZER(sentence) if word in vocabulary]
        for sentence in ck.split_sentences(text_path)
    ]
    assert encode_and_decode(ck.texts(iter(sample_lines)), tmp_path)[0] == sentences


def test_flipping_during_encoding_equals_flipping_first(text_path, tmp_path):
    ck.flip(text_path, tmp_path / "flipped.txt", p=0.5, seed=3, scope="word")
    sentences, encoded = encode_and_decode(text_path, tmp_path, flip_probability=0.5, seed=3)
    assert sentences == encode_and_decode(tmp_path / "flipped.txt", tmp_path)[0]
    assert Counter(word for sentence in sentences for word in sentence) == dict(
        zip(encoded.words, encoded.counts, strict=True)
    )


def test_sample_covers_each_word_and_ignores_duplicates(text_path):
    sample = sample_sentences(open_corpus(text_path), per_word=3)
    corpus_counts = Counter(
        word for sentence in set(ck.split_sentences(text_path)) for word in set(TOKENIZER(sentence))
    )
    sample_counts = Counter(
        word for sentence in sample.sentences for word in set(TOKENIZER(sentence))
    )
    assert all(sample_counts[word] >= min(3, corpus_counts[word]) for word in sample.words)
    assert (
        sample_sentences(open_corpus([text_path, text_path], threads=5), per_word=3).sentences
        == sample.sentences
    )


def test_pmi_matches_reference_formula(text_path, sample_lines):
    cooccurrences = {"he": Counter(), "she": Counter()}
    for words in map(TOKENIZER, sample_lines):
        for index, word in enumerate(words):
            for anchor in cooccurrences.keys() & {
                *words[max(index - 4, 0) : index],
                *words[index + 1 : index + 5],
            }:
                cooccurrences[anchor][word] += 1
    table = ck.pmi_bias(text_path, anchors="he,she", window=4, min_count=1)
    assert set(table["word"]) == cooccurrences["he"].keys() | cooccurrences["she"].keys()
    for word, score, low, high, *_ in table.rows():
        male_count, female_count = cooccurrences["he"][word], cooccurrences["she"][word]
        cells = [
            cell + 0.5
            for cell in (
                male_count,
                cooccurrences["he"].total() - male_count,
                female_count,
                cooccurrences["she"].total() - female_count,
            )
        ]
        assert score == pytest.approx(math.log(cells[0] / cells[1] / cells[2] * cells[3]))
        assert high - low == pytest.approx(
            2 * 1.96 * math.sqrt(sum(1 / cell for cell in cells)), rel=1e-4
        )


def test_pmi_requires_anchors_of_both_genders():
    with pytest.raises(ck.InputError, match="female"):
        ck.pmi_bias(ck.texts(["He ran to the man."]), lang="en")
