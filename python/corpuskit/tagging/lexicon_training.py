"""Trains the small part-of-speech network of a pipeline that stores a lexicon."""

import random
from typing import TYPE_CHECKING, Any

import numpy as np

from corpuskit.runtime.progress import show_progress
from corpuskit.tagging.conllu import Word, merge_multiword_tokens

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

_WIDTH = 64
_BATCH_WORD_COUNT = 800
_LEARNING_RATE = 0.004
#: `ArrayTagger` requires that the embedding layer reads nothing but the token's text.
_MODEL_CONFIG = {
    "@architectures": "spacy.Tagger.v2",
    "tok2vec": {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.CharacterEmbed.v2",
            "width": _WIDTH,
            "rows": 4000,
            "nM": 8,
            "nC": 14,
            "include_static_vectors": True,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": _WIDTH,
            "depth": 2,
            "window_size": 1,
            "maxout_pieces": 2,
        },
    },
}


def add_trained_tagger(
    nlp: "Pipeline", sentences: list[list[Word]], epochs: int, seed: int
) -> None:
    """Add a morphologizer that predicts only the part of speech to `nlp`, which has vectors.

    The loop updates the network directly: `nlp.update` takes longer to align and look up the gold
    labels than this network takes to train.
    """
    from spacy.tokens import Doc
    from spacy.training import Example
    from spacy.training.batchers import minibatch_by_words
    from thinc.api import Adam, use_ops

    tags = sorted({word.pos for sentence in sentences for word in sentence} - {""})
    tag_ids = {"": -1} | {tag: index for index, tag in enumerate(tags)}
    examples = []
    for sentence in sentences:
        tokens = merge_multiword_tokens(sentence, nlp)
        doc = Doc(nlp.vocab, words=[token.form for token in tokens])
        examples.append((doc, np.array([tag_ids[token.pos] for token in tokens])))

    with use_ops("numpy", use_blis=False):  # NumPy's BLAS is several times faster than BLIS.
        morphologizer: Any = nlp.add_pipe("morphologizer", config={"model": _MODEL_CONFIG})
    reference_doc = Doc(nlp.vocab, words=tags, pos=tags)
    morphologizer.initialize(lambda: [Example(Doc(nlp.vocab, words=tags), reference_doc)], nlp=nlp)
    columns = np.array([morphologizer.labels.index(f"POS={tag}") for tag in tags])
    optimizer = Adam(_LEARNING_RATE, use_averages=False)
    rng, total_count, completed_count = random.Random(seed), epochs * len(examples), 0
    with show_progress("Training the tagger", total_count) as update_progress:
        for _ in range(epochs):
            rng.shuffle(examples)
            for batch in minibatch_by_words(examples, _BATCH_WORD_COUNT, get_length=_count_tokens):
                docs, labels = zip(*batch, strict=True)
                predictions, backprop = morphologizer.model.begin_update(list(docs))
                expected_tag_ids, errors = np.concatenate(labels), np.concatenate(predictions)
                errors[np.arange(len(expected_tag_ids)), columns[expected_tag_ids]] -= 1
                errors[expected_tag_ids < 0] = 0
                backprop(np.split(errors, np.cumsum([len(doc) for doc in docs])[:-1]))
                optimizer.learn_rate = _LEARNING_RATE * (1 - completed_count / total_count)
                morphologizer.model.finish_update(optimizer)
                update_progress(completed_count := completed_count + len(batch))


def _count_tokens(example: tuple[Any, Any]) -> int:
    return len(example[0])
