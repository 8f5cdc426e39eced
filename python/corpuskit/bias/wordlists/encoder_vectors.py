"""Word vectors from a sentence encoder, so that the word-level scores and metrics apply to it."""

from collections.abc import Iterable
from itertools import chain

from corpuskit.bias.wordlists.definitions import Words, list_language_words
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias
from corpuskit.encoders.encoder import EncodeFunction
from corpuskit.encoders.templates import Templates
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import Language, list_built_in_languages, load_language
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors

DEFAULT_WORD_COUNT = 3000


def select_encoder_language() -> Language:
    """Return and log the first built-in language, for a call with no text to detect one from."""
    language = load_language(list_built_in_languages()[0])
    log_info(
        "Using the {name} templates; set {0} for another language.",
        parameters=("lang",),
        values={"name": language.name},
    )
    return language


def embed_vocabulary(
    encode: EncodeFunction,
    language: Language,
    *,
    bias: BiasLike | None,
    word_lists: Iterable[Words],
    word_count: int | None = None,
) -> Vectors:
    """Embed the `word_count` most frequent sample words, and the words of all lists.

    A word's vector is its mean embedding in the templates. The spelling of a list word, such as a
    capitalized name, takes precedence over that of the sample.
    """
    sample_path = language.directory / "sample/vectors.npz"
    frequent_words = []
    if sample_path.exists():
        frequent_words = load_vectors(sample_path, max_vocab=word_count or DEFAULT_WORD_COUNT).words
    if bias is not None:
        definition = load_bias(bias, language)
        word_lists = [*definition.sets, *definition.equalize, *definition.names, *word_lists]
    all_words = chain(frequent_words, list_language_words(language), *word_lists)
    spellings = {language.lower(word): word for word in all_words}
    matrix = Templates.load(language).embed_words(encode, list(spellings.values())).mean(axis=1)
    return Vectors(spellings, matrix, lang=language)
