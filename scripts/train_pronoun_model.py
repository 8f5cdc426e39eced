"""Train the model that selects *him* or *his* for *her*, from unlabelled English text.

    python scripts/train_pronoun_model.py CORPUS.txt GLOVE.npz langs/en/context-model.tsv

Unambiguous pronouns label their own contexts: *him* and *them* are objects, and *his* and *their*
are possessives. Each context token has a small vector, which is a projection of its GloVe vector
plus a learned residual, so that words with few examples generalize. Every tenth line of the
corpus is excluded from training. docs/flipping.md describes the output format.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

OFFSETS = (-2, -1, 1, 2, 3)
DIMENSION, HIDDEN_SIZE, VOCABULARY_SIZE, MIN_RESIDUAL_COUNT = 12, 32, 16_000, 5
EPOCH_COUNT, BATCH_SIZE, HELD_OUT_INTERVAL, QUANTIZATION_SCALE = 8, 512, 10, 127
OBJECTS, POSSESSIVES = {"him", "them", "me", "us"}, {"his", "their", "my", "our"}
# The contexts of *him* and *his* are mirrored, because "she saw her" is unlike "she saw him".
MIRRORED_WORDS = {"he": "she", "she": "he", "his": "her", "him": "her", "her": "his"}
# The assumed odds that *her* is an object, and the rate at which left tokens are masked.
OBJECT_ODDS, MASK_RATE = 0.4, 0.15
# The rows for tokens that have no row of their own.
SUFFIX_KEYS = ("*ing", "*ed", "*ly", "*s")
FALLBACK_KEYS = ("<edge>", "<number>", "<capital>", "<hyphenated>", "<mark>", "<word>")
TOKEN_PATTERN = re.compile(r"\w+(?:['’]\w+)?(?:-(?=\w))?|\S")
HEADER = """\
# Scores whether a pronoun is an object (positive) or a possessive, from the tokens around it.
# Made by scripts/train_pronoun_model.py. It holds no running text.
# Sources: 7,806 articles of the English Wikipedia (about 2020), by Wikipedia contributors, CC BY-SA
# 3.0, extracted by Iliescu, Grand, Qirko and van der Goot; glove.6B.100d (Pennington, Socher and
# Manning 2014; repackaged by GRAYPE Systems), PDDL 1.0.
# Licence: unlike the rest of corpuskit, this file is under CC BY-SA 4.0.
"""


def iterate_examples(corpus: Path) -> Iterator[tuple[list[str], bool, bool]]:
    """Yield the context tokens of each pronoun, whether it is an object, and if it is held out."""
    pronoun_pattern = re.compile(rf" (?:{'|'.join(sorted(OBJECTS | POSSESSIVES))})\b")
    with corpus.open(encoding="utf-8") as lines:
        for line_index, line in enumerate(lines):
            for match in pronoun_pattern.finditer(line):
                start, end = match.span()
                left = ["", "", *TOKEN_PATTERN.findall(line[max(0, start - 48) : start])]
                right = [*TOKEN_PATTERN.findall(line[end : end + 72]), "", "", ""]
                tokens = [left[offset] if offset < 0 else right[offset - 1] for offset in OFFSETS]
                if match[0] in (" him", " his"):
                    tokens = [MIRRORED_WORDS.get(token.lower(), token) for token in tokens]
                yield tokens, match[0][1:] in OBJECTS, line_index % HELD_OUT_INTERVAL == 0


def select_key(token: str, offset: int, vocabulary: dict[str, int]) -> str:
    """Return the row name of `token`, as `ContextModel` does in Rust."""
    if not token:
        return "<edge>"
    if token[0].isdigit():
        return "<number>"
    if len(token) > 1 and token.endswith("-"):
        return "<hyphenated>"
    word = re.sub(r"(?<=\w)['’].*", "", token.lower())
    if offset > 0 and token[0].isupper() and token[1:2].islower():
        return "<capital>"
    if word in vocabulary:
        return word
    if not token[0].isalnum():
        return "<mark>"
    return next((key for key in SUFFIX_KEYS if word.endswith(key[1:])), "<word>")


class Model(nn.Module):
    """Token vectors, concatenated and passed through one hidden layer."""

    def __init__(self, glove: torch.Tensor, has_residual: torch.Tensor) -> None:
        super().__init__()
        self.glove, self.has_residual = glove, has_residual
        self.projection = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(glove.shape[1], 48), nn.ReLU(), nn.Linear(48, DIMENSION)
        )
        self.residuals = nn.Embedding(len(glove), DIMENSION)
        nn.init.zeros_(self.residuals.weight)
        self.hidden = nn.Linear(len(OFFSETS) * DIMENSION, HIDDEN_SIZE)
        self.output = nn.Linear(HIDDEN_SIZE, 1)

    def embed_rows(self, rows: torch.Tensor) -> torch.Tensor:
        """Return the vector of each row, with components between -1 and 1."""
        residuals = self.residuals(rows) * self.has_residual[rows, None]
        return torch.tanh(self.projection(self.glove[rows]) + residuals)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """Return the log odds that each context is that of an object."""
        distinct_rows, inverse = rows.unique(return_inverse=True)
        vectors = self.embed_rows(distinct_rows)[inverse].flatten(1)
        vectors = nn.functional.dropout(vectors, 0.1, self.training)
        scores: torch.Tensor = self.output(self.hidden(vectors).relu())[:, 0]
        return scores


def train_model(model: Model, rows: torch.Tensor, labels: torch.Tensor) -> None:
    """Fit `model`, with the labels weighted to `OBJECT_ODDS`."""
    step_count = EPOCH_COUNT * -(-len(rows) // BATCH_SIZE)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=step_count)
    loss = nn.BCEWithLogitsLoss(pos_weight=OBJECT_ODDS * (1 - labels.mean()) / labels.mean())
    is_left = torch.tensor(OFFSETS) < 0
    for _ in range(EPOCH_COUNT):
        for batch in torch.randperm(len(rows)).split(BATCH_SIZE):
            optimizer.zero_grad()
            is_masked = (torch.rand(len(batch), len(OFFSETS)) < MASK_RATE) & is_left
            masked_rows = rows[batch].masked_fill(is_masked, FALLBACK_KEYS.index("<word>"))
            loss(model(masked_rows), labels[batch]).backward()
            optimizer.step()
            schedule.step()
    model.eval()


def format_model(model: Model, keys: list[str]) -> str:
    """Return the contents of `context-model.tsv`."""
    lines = ["offsets\t" + " ".join(map(str, OFFSETS)), f"bias\t{model.output.bias.item():.4f}"]
    units = torch.column_stack(
        [model.output.weight[0], model.hidden.bias, model.hidden.weight]
    ).tolist()
    lines += ["unit\t" + " ".join(f"{weight:.4f}" for weight in unit) for unit in units]
    vectors = (model.embed_rows(torch.arange(len(keys))) * QUANTIZATION_SCALE).round()
    lines += [
        f"token\t{key}\t{vector.tobytes().hex()}"
        for key, vector in zip(keys, vectors.detach().numpy().astype(np.int8), strict=True)
    ]
    return HEADER + "\n".join(lines) + "\n"


def main() -> None:
    """Train the model, print its held-out accuracy and write it."""
    corpus, glove_path, output = map(Path, sys.argv[1:])
    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = list(iterate_examples(corpus))
    with np.load(glove_path) as archive:
        glove = dict(zip(archive["words"].tolist(), archive["vectors"], strict=True))
    counts = Counter(
        token for tokens, _, is_held_out in examples if not is_held_out for token in tokens
    )
    words = [
        word
        for word, count in counts.most_common()
        if (word in glove and word.isalpha()) or (len(word) == 1 and count >= 100)
        if word == word.lower() and not word.isdigit()
    ]
    keys = [*FALLBACK_KEYS, *SUFFIX_KEYS, *words[:VOCABULARY_SIZE]]
    vocabulary = {key: index for index, key in enumerate(keys)}
    rows = torch.tensor(
        [
            [
                vocabulary[select_key(token, offset, vocabulary)]
                for token, offset in zip(tokens, OFFSETS, strict=True)
            ]
            for tokens, _, _ in examples
        ]
    )
    labels, is_held_out = torch.tensor([example[1:] for example in examples]).T
    zero_vector = np.zeros_like(glove["the"])
    model = Model(
        torch.tensor(np.stack([glove.get(key, zero_vector) for key in keys])).float(),
        rows[~is_held_out].flatten().bincount(minlength=len(keys)) >= MIN_RESIDUAL_COUNT,
    )
    train_model(model, rows[~is_held_out], labels[~is_held_out].float())
    is_correct = (model(rows[is_held_out]) > 0) == labels[is_held_out]
    print(f"{int(is_correct.sum())} of {len(is_correct)} held-out pronouns are correct")
    output.write_text(format_model(model, keys), encoding="utf-8")


if __name__ == "__main__":
    main()
