import json
import random
from itertools import product
from types import SimpleNamespace

import pytest

import corpuskit as ck
from corpuskit.text.language import load_language

GENDERS = ("male", "female")
CHANGING_WORD = "değişen"


def generate_words(prefix, count):
    syllables = [consonant + vowel for consonant, vowel in product("bdgmnrsz", "aou")]
    return [prefix + first + second for first, second in product(syllables, repeat=2)][:count]


@pytest.fixture(scope="session")
def topic_words():
    """Synthetic words that the synthetic corpus associates with one gender."""
    return {"male": generate_words("pa", 70), "female": generate_words("vu", 70)}


@pytest.fixture(scope="session")
def write_corpus(topic_words):
    """Write pseudo-Turkish records in which each sentence refers to one gender.

    `CHANGING_WORD` occurs with male mentions in the year 2016, and with female mentions in 2020.
    """
    language = load_language("tr")
    anchors, checks = language.read_table("anchors.tsv"), language.read_table("checks.tsv")
    word_lists = language.read_toml("bias.toml")["words"]
    professions = [row["word"] for row in language.read_table("professions.tsv")][:24]
    gendered_words = {
        gender: [row[gender] for row in anchors[:40] if row[gender]] * 3
        + [row["word"] for row in checks if row["gender"] == gender][:12]
        + [
            word
            for name in ("direction-{}-names", "{}-names", "{}-terms")
            for word in word_lists[name.format(gender)]
        ]
        + [pair[index] for pair in language.read_toml("bias.toml")["bias"]["gender"]["sets"]]
        for index, gender in enumerate(GENDERS)
    }
    associated_words = {
        "male": topic_words["male"] + professions[:12] + word_lists["career"],
        "female": topic_words["female"] + professions[12:] + word_lists["family"],
    }
    neutral_words = [
        *generate_words("ko", 150),
        "iş",
        "işçi",
        "ışık",
        "kitap",
        "kitaplar",
        "geldi",
        "bir",
        "ve",
    ]

    def write_sentences(path, sentence_count=14_000, seed=0):
        rng = random.Random(seed)
        lines = []
        for index in range(sentence_count):
            year = 2016 if index < sentence_count // 2 else 2020
            gender = rng.choice(GENDERS)
            words = rng.choices(gendered_words[gender], k=2) + rng.choices(
                associated_words[gender], k=3
            )
            words += [
                *rng.choices(neutral_words, k=3),
                rng.choice(topic_words[rng.choice(GENDERS)]),
            ]
            if index % 5 == 0 and (gender == "male") == (year == 2016):
                words.append(CHANGING_WORD)
            rng.shuffle(words)
            # Clusters are intervals of bytes, so the padding gives enough of them for few tokens.
            record = {"text": f"Bu {' '.join(words)}.", "year": year, "padding": " " * 150}
            lines.append(json.dumps(record) + "\n")
        path.write_text("".join(lines), "utf-8")
        return path

    return write_sentences


@pytest.fixture(scope="session")
def fast_options():
    """Options that minimize the duration of an audit."""
    return {"lang": "tr", "trainer": "glove", "dim": 16, "epochs": 15, "threads": 1}


@pytest.fixture(scope="session")
def finished_audit(tmp_path_factory, write_corpus, turkish_model, fast_options):
    """A finished audit with every optional step: its `directory`, `corpus` and `options`."""
    directory = tmp_path_factory.mktemp("audited")
    corpus = write_corpus(directory / "<b>corpus&.jsonl")
    similarity_path = directory / "pairs.tsv"
    similarity_path.write_text("pababa\tpababo\t9\npababa\tvubaba\t1\nvubaba\tvubabo\t8\n")
    options = fast_options | {"model": turkish_model, "seeds": 2, "flip": 1}
    options |= {"similarity": similarity_path, "group_by": "year", "examples": 2}
    ck.audit(corpus, directory / "audit", **options)
    return SimpleNamespace(directory=directory / "audit", corpus=corpus, options=options)
