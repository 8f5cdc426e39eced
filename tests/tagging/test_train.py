import numpy as np
import pytest
import spacy

import corpuskit as ck
from corpuskit.tagging.conllu import create_examples, read_treebank


def format_line(*fields):
    word_id, form, lemma, pos, head, relation = map(str, fields)
    return "\t".join([word_id, form, lemma, pos, "_", "_", head, relation, "_", "_"]) + "\n"


def test_spacy_loads_trained_pipeline(turkish_model):
    doc = spacy.load(turkish_model)("Bu evler bitti .")
    assert [(token.lemma_, token.pos_) for token in doc[1:3]] == [("ev", "NOUN"), ("bit", "VERB")]
    assert str(doc[1].morph) == "Number=Plur"


def test_accuracy_is_reported_with_and_without_vectors_and_lemma_table(treebank, tmp_path):
    words = ["Bu", "ev", "evler", "geldi"]
    vectors = ck.Vectors(words, np.random.default_rng(0).normal(size=(4, 8)))
    (tmp_path / "lemmas.csv").write_text(
        "Lemma;Word\nevcik;Evler\nmilletvekili;milletvekilleri\n", "utf-8"
    )
    scores = ck.train_tagger(
        treebank,
        tmp_path / "tagger",
        dev=treebank,
        lang="tr",
        vectors=vectors,
        parser=True,
        lemmas=tmp_path / "lemmas.csv",
        epochs=6,
    )
    assert scores.columns == [
        "vectors",
        "pos",
        "morphology",
        "lemma",
        "uas",
        "las",
        "lemma_with_table",
    ]
    assert scores["vectors"].to_list() == ["without", "with"]
    assert scores["pos"].min() > 0.9
    assert scores["las"].min() > 0.9
    assert (scores["lemma_with_table"] < scores["lemma"]).all()  # `evcik` is incorrect.
    assert spacy.load(tmp_path / "tagger").vocab.vectors.shape == (4, 8)
    tags = ck.tag_words(["Milletvekilleri"], lang="tr", model=tmp_path / "tagger")
    assert tags["lemma"][0] == "milletvekili"


@pytest.mark.parametrize(
    ("lang", "token", "components", "expected"),
    [
        ("tr", "geliyormuş", ["geliyor", "muş"], [("geliyormuş", "first", "VERB")]),
        ("en", "don't", ["do", "n't"], [("do", "first", "VERB"), ("n't", "second", "AUX")]),
    ],
)
def test_multiword_tokens_are_split_like_tokenizer(tmp_path, lang, token, components, expected):
    text = "# text\n" + format_line("1-2", token, "_", "_", "_", "_")
    text += format_line(1, components[0], "first", "VERB", 0, "root")
    text += format_line(2, components[1], "second", "AUX", 1, "aux")
    (tmp_path / "a").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    (example,) = create_examples(read_treebank(tmp_path / "a"), spacy.blank(lang), str.lower)
    assert [(token.text, token.lemma_, token.pos_) for token in example.reference] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sentences"),
        ("Just some text.\n", "line 1: expected 10 tab-separated fields"),
        (format_line(1, "a", "a", "Noun", 0, "root"), "line 1: 'Noun' is not a Universal"),
        (format_line(1, "a", "a", "NOUN", 7, "root"), "out of range"),
        (format_line("x", "a", "a", "NOUN", 0, "root"), "line 1: .*'x' is not a valid ID"),
        (format_line("2-1", "a", "a", "NOUN", 0, "root"), "line 1: .*not a valid ID"),
        (format_line(1, "a", "a", "NOUN", -1, "root"), "line 1: .*nonnegative"),
        (format_line(1, "a", "a", "NOUN", 1, "dep"), "form a cycle"),
        (format_line(2, "a", "a", "NOUN", 0, "root"), "not numbered"),
        (format_line(1, "a", "_", "NOUN", 0, "root"), "lacks UPOS tags or lemmas"),
    ],
)
def test_invalid_treebank_is_rejected(treebank, tmp_path, text, message):
    (tmp_path / "bad.conllu").write_text(text)
    with pytest.raises(ck.InputError, match=message):
        ck.train_tagger(tmp_path / "bad.conllu", tmp_path / "out", dev=treebank, lang="tr")
    assert not (tmp_path / "out").exists()


def test_merging_multiword_token_creates_no_cycle(tmp_path):
    text = format_line("1-2", "evdeki", "_", "_", "_", "_") + format_line(
        1, "evde", "ev", "NOUN", 3, "nmod"
    )
    text += format_line(2, "ki", "ki", "ADP", 0, "root") + format_line(
        3, "kitap", "kitap", "NOUN", 2, "nsubj"
    )
    (tmp_path / "a").write_text(text)
    (example,) = create_examples(read_treebank(tmp_path / "a"), spacy.blank("tr"), str.lower)
    assert [token.head.i for token in example.reference] == [0, 0]


def test_output_cannot_replace_directory_of_other_files(run_cli, treebank, tmp_path):
    (tmp_path / "other.txt").write_text("user data")
    result = run_cli("train", "tagger", treebank, "--dev", treebank, "-o", tmp_path, status=1)
    assert "is not a tagger" in result.err
    assert (tmp_path / "other.txt").read_text() == "user data"
