"""The teacher: a convolutional tagger over rich word features, too slow and large to ship.

A second output layer predicts the tag from the word alone. It supplies the lexicon's weights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from thinc import api as thinc
from treebanks import DOMAIN_COUNT

from corpuskit.tagging.conllu import UNIVERSAL_TAGS

TAGS = sorted(UNIVERSAL_TAGS)
#: Row 0 of the feature tables is the padding between sentences.
PADDING_ID = 0

_WIDTH = 128
_DEPTH = 2
_BATCH_SENTENCE_COUNT = 32
_DROPOUT = 0.25
_FEATURE_DROPOUT = 0.3
_LEARNING_RATE = 0.003
_EMBEDDING_LEARNING_RATE = 0.05
_PRIOR_LOSS_WEIGHT = 0.3


class FeatureTable(NamedTuple):
    """The binary and the real-valued features of word forms, one row per form."""

    binary: sparse.csr_array
    values: np.ndarray


class EncodedSentence(NamedTuple):
    """Rows of a `FeatureTable`, indices into `TAGS` (-1 if unknown), and the treebank's domain."""

    form_ids: list[int]
    tag_ids: list[int]
    domain: int


def join_sentences(sentences: Sequence[Sequence[int]], padding: int) -> np.ndarray:
    """Concatenate `sentences`, with enough padding around each to isolate it."""
    separator = [padding] * _DEPTH
    return np.array([*separator, *(i for sentence in sentences for i in (*sentence, *separator))])


class Teacher:
    """One network. Its output layers add a correction per domain to a shared prediction."""

    def __init__(self, table: FeatureTable, seed: int) -> None:
        thinc.fix_random_seed(seed)
        self.random = np.random.default_rng(seed)
        self.embeddings = np.zeros((table.binary.shape[1], _WIDTH), np.float32)
        output_width = len(TAGS) * (DOMAIN_COUNT + 1)
        with thinc.use_ops("numpy", use_blis=False):
            self.projection = thinc.chain(thinc.Dropout(), thinc.Linear(_WIDTH))
            self.word_encoder = thinc.residual(self._build_layer(_WIDTH))
            window = thinc.chain(thinc.expand_window(1), self._build_layer(3 * _WIDTH))
            self.context_encoder = thinc.clone(thinc.residual(window), _DEPTH)
            self.heads = [thinc.Linear(output_width, init_W=thinc.zero_init) for _ in range(2)]
        self.layers = [self.projection, self.word_encoder, self.context_encoder, *self.heads]
        for layer in self.layers:
            width = table.values.shape[1] if layer is self.projection else _WIDTH
            layer.initialize(X=np.zeros((4, width), np.float32))
            thinc.set_dropout_rate(layer, _DROPOUT)

    @staticmethod
    def _build_layer(input_width: int) -> thinc.Model:
        return thinc.Relu(_WIDTH, input_width, normalize=True, dropout=_DROPOUT)

    def fit(self, table: FeatureTable, sentences: Sequence[EncodedSentence], epochs: int) -> None:
        """Train with Adam, and with AdaGrad for the embeddings, at linearly decaying rates."""
        optimizer = thinc.Adam(_LEARNING_RATE, use_averages=False)
        squared_gradients = np.full(len(self.embeddings), 1e-8, np.float32)
        batch_count = len(sentences) // _BATCH_SENTENCE_COUNT
        for epoch in range(epochs):
            batches = np.array_split(self.random.permutation(len(sentences)), batch_count)
            for step, indices in enumerate(batches):
                decay = 1 - (epoch + step / batch_count) / epochs
                rows, gradient = self._backpropagate(table, [sentences[i] for i in indices])
                squared_gradients[rows] += (gradient**2).mean(1)
                scale = _EMBEDDING_LEARNING_RATE * decay**0.5 / np.sqrt(squared_gradients[rows])
                self.embeddings[rows] -= gradient * scale[:, None]
                optimizer.learn_rate = _LEARNING_RATE * decay
                for layer in self.layers:
                    layer.finish_update(optimizer)

    def _backpropagate(
        self, table: FeatureTable, batch: list[EncodedSentence]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Accumulate the layers' gradients; return the embedding rows used and their gradient."""
        form_ids = join_sentences([sentence.form_ids for sentence in batch], PADDING_ID)
        tag_ids = join_sentences([sentence.tag_ids for sentence in batch], -1)
        domains = join_sentences([[s.domain] * len(s.tag_ids) for s in batch], 0)
        binary = table.binary[form_ids]
        rows, columns = np.unique(binary.indices, return_inverse=True)
        mask = (self.random.random(binary.nnz) > _FEATURE_DROPOUT) / (1 - _FEATURE_DROPOUT)
        binary = sparse.csr_array((mask.astype(np.float32), columns, binary.indptr))
        projected, backprop_projection = self.projection.begin_update(table.values[form_ids])
        words, backprop_words = self.word_encoder.begin_update(
            projected + binary @ self.embeddings[rows]
        )
        contexts, backprop_contexts = self.context_encoder.begin_update(words)
        gradients = []
        positions = np.arange(len(tag_ids))
        for head, inputs, weight in zip(
            self.heads, (contexts, words), (1, _PRIOR_LOSS_WEIGHT), strict=True
        ):
            outputs, backprop_head = head.begin_update(inputs)
            outputs = outputs.reshape(len(inputs), -1, len(TAGS))
            errors = special.softmax(outputs[:, -1] + outputs[positions, domains], axis=1)
            errors[positions, tag_ids] -= 1
            errors *= (tag_ids >= 0)[:, None] * weight
            output_gradient = np.zeros_like(outputs)
            output_gradient[:, -1] = output_gradient[positions, domains] = errors
            gradients.append(backprop_head(output_gradient.reshape(len(inputs), -1)))
        gradient = backprop_words(backprop_contexts(gradients[0]) + gradients[1])
        backprop_projection(gradient)
        return rows, binary.T @ gradient

    def encode_words(self, table: FeatureTable) -> np.ndarray:
        """Return the context-independent representation of each row of `table`."""
        inputs = self.projection.predict(table.values) + table.binary @ self.embeddings
        return self.word_encoder.predict(inputs)

    def predict_priors(self, words: np.ndarray) -> np.ndarray:
        """Return the target domain's tag probabilities of encoded words, without context."""
        return self._predict(self.heads[1], words)

    def predict_tags(self, words: np.ndarray) -> np.ndarray:
        """Return the target domain's tag probabilities of a sequence of encoded words."""
        return self._predict(self.heads[0], self.context_encoder.predict(words))

    @staticmethod
    def _predict(head: thinc.Model, inputs: np.ndarray) -> np.ndarray:
        outputs = head.predict(inputs).reshape(len(inputs), -1, len(TAGS))
        return special.softmax(outputs[:, -1] + outputs[:, 0], axis=1)
