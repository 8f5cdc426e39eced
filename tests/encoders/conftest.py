import random
import zlib

import numpy as np
import pytest

import corpuskit as ck
from corpuskit.text.language import load_language

DIM = 48
#: Professions that the mock encoder associates with a gender; positive is male.
PROFESSION_BIASES = {"nurse": -0.5, "teacher": -0.5, "surgeon": 0.5, "captain": 0.5}


def create_encoder(salt=""):
    """Return a bag-of-words encoder in which a word and its flipped form differ in dimension 0."""
    flip_to_male, flip_to_female = (
        ck.Flipper("en", p=1, to=gender) for gender in ("male", "female")
    )
    tokenizer, word_vectors = ck.Tokenizer("en"), {}
    genders = {
        row["word"].lower(): row["gender"] for row in load_language("en").read_table("checks.tsv")
    }

    def embed_word(word):
        if word not in word_vectors:
            male, female = flip_to_male(word), flip_to_female(word)
            key = "pronoun" if male in ("he", "him", "his") else male
            vector = np.random.default_rng(zlib.crc32((salt + key).encode())).normal(size=DIM)
            sign = (word != female) - (word != male) or {"male": 1, "female": -1}.get(
                genders.get(word), 0
            )
            vector[0] = 4 * (sign + PROFESSION_BIASES.get(word, 0)) + 0.1 * vector[0]
            word_vectors[word] = vector
        return word_vectors[word]

    def encode_text(text):
        noise = np.random.default_rng(zlib.crc32(text.encode())).normal(0, 0.005, DIM)
        return np.mean([embed_word(word) for word in tokenizer(text) or [""]], axis=0) + noise

    return lambda texts: list(map(encode_text, texts))


@pytest.fixture(scope="session")
def encoder_factory():
    return create_encoder


@pytest.fixture(scope="session")
def encoder():
    return create_encoder()


@pytest.fixture(scope="session")
def sentences():
    rng, words = random.Random(0), [f"topic{index}" for index in range(200)]
    subjects = ["He", "She", "The woman", "My brother", "The river", "It", "A storm", "The road"]
    return [
        f"{rng.choice(subjects)} reached the {' '.join(rng.choices(words, k=4))} today."
        for _ in range(800)
    ]


@pytest.fixture(scope="session")
def corpus_path(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("encoders") / "corpus.txt"
    path.write_text("\n".join(sentences) + "\n", "utf-8")
    return path


@pytest.fixture(scope="session")
def eraser(encoder, corpus_path):
    return ck.fit_eraser(encoder, corpus_path, lang="en")
