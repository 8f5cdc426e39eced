import pytest
import spacy

import corpuskit as ck
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.tagging.array_tagger import count_lexicon_tags
from corpuskit.tagging.models import find_model
from corpuskit.tagging.tag_counts import PipelineConfig
from corpuskit.tagging.workers import count_tags
from corpuskit.text.language import list_built_in_languages, load_language

TEXTS = {
    "en": [
        "The nurses didn't know that her co-workers went to London with the children.",
        'Dr. Smith, e.g., cannot say "well-known women" etc. at 3.5 p.m. (see http://a.org/b).',
        "They book flights, and she reads a book.",
        "—",
    ],
    "tr": [
        "Hemşireler dün Ankara'da yaşlı kadının kitabını okudular.",
        'Prof. Dr. Ayşe, 3. katta "e-posta" vb. yazdı (1990\'da %3,5).',
        "Öğretmenlerimizden bazıları gelemeyeceklerini söyledi.",
        "—",
    ],
}
EXPECTED_ANALYSES = {
    "en": {
        "nurses": ("nurse", "NOUN"),
        "went": ("go", "VERB"),
        "children": ("child", "NOUN"),
        "London": ("London", "PROPN"),
    },
    "tr": {
        "Hemşireler": ("hemşire", "NOUN"),
        "Ankara'da": ("Ankara", "PROPN"),
        "kadının": ("kadın", "NOUN"),
        "kitabını": ("kitap", "NOUN"),
        "okudular": ("oku", "VERB"),
    },
}


def get_analyses(table):
    return {word: (lemma, pos) for word, lemma, pos, _ in table.rows()}


@pytest.mark.parametrize("code", list_built_in_languages())
def test_default_pipeline_meets_size_limit_and_has_notice(code):
    language = load_language(code)
    model = find_model(None, language)
    assert model.directory == language.directory / "tagger"
    assert sum(path.stat().st_size for path in model.list_files()) <= 15_000_000
    assert "CC BY-SA 4.0" in (model.directory / "NOTICE").read_text("utf-8")
    nlp = spacy.load(model.directory)
    assert all(type(component).__module__.startswith("spacy.") for _, component in nlp.pipeline)
    analyses = {token.text: (token.lemma_, token.pos_) for token in nlp(TEXTS[code][0])}
    assert EXPECTED_ANALYSES[code].items() <= analyses.items()


@pytest.mark.parametrize("is_single_word", [False, True])
@pytest.mark.parametrize("code", list_built_in_languages())
def test_array_tagger_matches_spacy(code, is_single_word):
    language = load_language(code)
    model = find_model(None, language)
    texts = TEXTS[code] * 40  # More tokens than one block contains.
    if is_single_word:
        texts = [*" ".join(TEXTS[code]).split(), "new york", " leading space"]
    config = PipelineConfig(model=model, language=language, is_single_word=is_single_word)
    expected = count_tags(texts, config, ResourceConfig.from_options(threads=1))
    words = {word for word, _, _ in expected}
    actual = count_lexicon_tags(texts, words, config, ResourceConfig.from_options(threads=2))
    assert actual == expected


def test_result_does_not_depend_on_memory_budget(monkeypatch):
    expected = ck.tag(ck.texts(TEXTS["en"]), lang="en")
    monkeypatch.setattr("corpuskit.tagging.array_tagger._BYTES_PER_CHARACTER", 1 << 40)
    assert ck.tag(ck.texts(TEXTS["en"]), lang="en").equals(expected)


def test_turkish_uppercase_and_curly_apostrophes_are_normalized():
    text = "KADINLARIN hakları İstanbul’da ve Iğdırspor’un sahasında konuşuldu."
    analyses = get_analyses(ck.tag(ck.texts([text]), lang="tr"))
    assert analyses["kadınların"][0] == "kadın"
    assert analyses["istanbul'da"] == ("istanbul", "PROPN")
    cased_analyses = get_analyses(ck.tag(ck.texts([text]), lang="tr", keep_case=True))
    assert cased_analyses["Iğdırspor'un"] == ("Iğdırspor", "PROPN")


def test_turkish_profession_is_its_own_lemma():
    expected = {"futbolcular": "futbolcu", "yöneticilerin": "yönetici", "işçiye": "işçi"}
    tags = ck.tag_words(expected, lang="tr")
    assert dict(tags.select("word", "lemma").rows()) == expected


def test_empty_and_blank_words_get_no_tag():
    assert ck.tag_words([], lang="en").is_empty()
    assert ck.tag_words(["", " "], lang="en")["pos"].to_list() == ["X", "X"]
