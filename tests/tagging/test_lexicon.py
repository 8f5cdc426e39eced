import json
import shutil

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc

import corpuskit as ck
from corpuskit.tagging.lemma_rules import build_lookups, induce_rules
from corpuskit.tagging.models import find_model
from corpuskit.text.language import load_language

LEXICON = """word\tlemma\tpos\tcount
bu\tbu\tDET\t9
ev\tev\tNOUN\t5
evler\tev\tNOUN\t4
işçiler\tişçi\tNOUN\t3
öğretmenler\töğretmen\tNOUN\t1
kitap\tkitap\tNOUN\t5
kitaplar\tkitap\tNOUN\t2
çocuklar\tçocuk\tNOUN\t2
geldi\tgel\tVERB\t5
bitti\tbit\tVERB\t5
bana\tben\tPRON\t1
koş\tkoş\tVERB\t1
"""


@pytest.fixture(scope="module")
def lexicon_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.tsv"
    path.write_text(LEXICON, "utf-8")
    return path


@pytest.fixture(scope="module")
def trained_pipeline(treebank, lexicon_path):
    directory = lexicon_path.parent / "tagger"
    scores = ck.train_tagger(treebank, directory, dev=treebank, lang="tr", lexicon=lexicon_path)
    return directory, scores


def test_lexicon_pipeline_tags_and_generalizes_lemma_rules(trained_pipeline):
    directory, scores = trained_pipeline
    assert scores.columns == ["vectors", "pos", "lemma"]
    assert scores["pos"][0] > 0.95
    doc = spacy.load(directory)("Bu kadınlar geldi .")
    assert [(token.lemma_, token.pos_) for token in doc[1:3]] == [
        ("kadın", "NOUN"),
        ("gel", "VERB"),
    ]
    tags = ck.tag(ck.texts(["Bu öğretmenler geldi."]), lang="tr", model=directory)
    assert ("öğretmenler", "öğretmen", "NOUN", 1) in tags.rows()


def test_saved_pipeline_finds_vectors_of_capitalized_words(trained_pipeline):
    lowercase, capitalized, unknown = spacy.load(trained_pipeline[0])("işçiler İşçiler masalar")
    vectors = lowercase.vocab.vectors
    keys = Doc(lowercase.vocab, words=[token.text for token in (lowercase, capitalized, unknown)])
    rows = vectors.find(keys=keys.to_array(vectors.attr)).tolist()
    assert rows[0] == rows[1] >= 0
    assert rows[2] == -1


def test_pipeline_of_unknown_format_version_runs_through_spacy(trained_pipeline, tmp_path):
    directory = shutil.copytree(trained_pipeline[0], tmp_path / "tagger")
    assert find_model(directory, load_language("tr")).has_lexicon()
    metadata = json.loads((directory / "meta.json").read_text()) | {"corpuskit_lexicon_format": 2}
    (directory / "meta.json").write_text(json.dumps(metadata))
    assert not find_model(directory, load_language("tr")).has_lexicon()
    tags = ck.tag(ck.texts(["Bu evler geldi."]), lang="tr", model=directory)
    assert ("evler", "ev", "NOUN", 1) in tags.rows()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word\tpos\nev\tNOUN\n", "columns word, lemma and pos"),
        ("word\tlemma\tpos\n", "must have rows"),
        ("word\tlemma\tpos\nev\tev\tNOUN\nevler\t\tNOUN\n", "row 2: word and lemma must not"),
        ("word\tlemma\tpos\nev\tev\tNoun\n", "row 1: pos must be a Universal"),
        ("word\tlemma\tpos\tcount\nev\tev\tNOUN\t0\n", "row 1: count must be a positive"),
        ("word\tlemma\tpos\tcount\nev\tev\tNOUN\tmany\n", "row 1: count must be a positive"),
    ],
)
def test_invalid_lexicon_error_names_the_row(treebank, tmp_path, content, message):
    (tmp_path / "lexicon.tsv").write_text(content)
    with pytest.raises(ck.InputError, match=message):
        ck.train_tagger(
            treebank, tmp_path / "out", dev=treebank, lang="tr", lexicon=tmp_path / "lexicon.tsv"
        )


@pytest.mark.parametrize("option", [{"parser": True}, {"lemmas": "a.tsv"}, {"vectors": "a.vec"}])
def test_lexicon_rejects_options_of_the_other_architecture(treebank, lexicon_path, option):
    with pytest.raises(ck.OptionError, match=f"lexicon cannot be combined with {min(option)}"):
        ck.train_tagger(treebank, "out", dev=treebank, lexicon=lexicon_path, **option)


STEMS = st.text("ab", min_size=2, max_size=4)
SUFFIXES = st.text("ab", max_size=2)


@pytest.fixture(scope="module")
def blank_pipeline():
    return spacy.blank("xx")


@given(
    analyses=st.lists(st.tuples(STEMS, SUFFIXES, SUFFIXES), max_size=40),
    unseen_forms=st.lists(st.text("abA-", min_size=1, max_size=6), max_size=10),
    keep_case=st.booleans(),
)
def test_induced_rules_reproduce_entries_and_match_spacy(
    blank_pipeline, analyses, unseen_forms, keep_case
):
    expected = {stem + suffix: stem + replacement for stem, suffix, replacement in analyses}
    rules = induce_rules(list(expected.items()), keep_case=keep_case)
    assert {form: rules.lemmatize(form) for form in expected} == expected

    pos = "PROPN" if keep_case else "NOUN"
    reference = Lemmatizer(blank_pipeline.vocab, None, mode="rule")
    reference.initialize(lookups=build_lookups({pos: rules}))
    forms = [*expected, *unseen_forms]
    doc = reference(Doc(blank_pipeline.vocab, words=forms, pos=[pos] * len(forms)))
    assert [rules.lemmatize(form) for form in forms] == [token.lemma_ for token in doc]


def test_abbreviations_add_no_rule_that_appends_a_period():
    entries = [("mr", "mr."), ("dr", "dr."), ("etc", "etc."), ("cats", "cat"), ("dogs", "dog")]
    rules = induce_rules(entries, keep_case=False)
    assert [rules.lemmatize(form) for form in ("mr", "hotdogs", "yak")] == ["mr.", "hotdog", "yak"]
