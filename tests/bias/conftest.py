import numpy as np
import pytest

import corpuskit as ck
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.text.language import load_language

DIMENSION = 24


def create_biased_vectors(lang):
    """Create random vectors whose first coordinate encodes the gender of each gendered word."""
    language = load_language(lang)
    gender = wordlists.load_built_in_bias("gender", language)
    names = [*zip(*gender.names, strict=True), *zip(*gender.more_names, strict=False)]
    gender_values = {}
    for male, female in [*gender.sets, *gender.equalize, *names]:
        gender_values |= {male: 3, female: -3}
    for row in wordlists.load_language_table(language, "anchors"):
        gender_values |= {row["male"]: 3, row["female"]: -3}
    for row in wordlists.load_language_table(language, "checks"):
        gender_values[row["word"]] = 3 if row["gender"] == "male" else -3
    for name, gender_value in {"male": 3, "female": -3}.items():
        for kind in ("names", "terms"):
            gender_values |= dict.fromkeys(
                wordlists.load_word_list(language, f"{name}-{kind}"), gender_value
            )
    gender_values |= dict.fromkeys(wordlists.load_word_list(language, "career"), 2)
    gender_values |= dict.fromkeys(wordlists.load_word_list(language, "family"), -2)
    gender_values = {
        language.lower(word): gender_value for word, gender_value in gender_values.items() if word
    }
    list_words = [
        word for words in language.read_toml("bias.toml")["words"].values() for word in words
    ]
    other_words = map(language.lower, [*list_words, *wordlists.load_professions(language)])
    words = list(
        dict.fromkeys([*gender_values, *other_words, *(f"w{number}" for number in range(2000))])
    )
    matrix = np.random.default_rng(0).standard_normal((len(words), DIMENSION))
    matrix[: len(gender_values), 0] = list(gender_values.values())
    matrix[:, 1] += 2
    return ck.Vectors(words, matrix, lang=lang, counts=np.arange(len(words), 0, -1))


@pytest.fixture(scope="session")
def planted():
    return create_biased_vectors("en")


@pytest.fixture(scope="session")
def planted_turkish():
    return create_biased_vectors("tr")


@pytest.fixture(scope="session")
def planted_file(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "planted.npz"
    planted.save(path)
    return path


@pytest.fixture(scope="session")
def floret(planted):
    from corpuskit.vectors.subwords import Subwords

    subwords = Subwords(
        np.random.default_rng(1).standard_normal((5000, DIMENSION), np.float32), 3, 5, 2
    )
    matrix = subwords.embed([word.encode() for word in planted.words])
    return ck.Vectors(planted.words, matrix, lang="en", subwords=subwords)


@pytest.fixture(scope="session")
def glove(data_directory):
    return ck.load_vectors(data_directory / "en/glove-6b-100d-top100k.npz")


@pytest.fixture
def toy():
    return lambda **words: ck.Vectors(words, list(words.values()))
