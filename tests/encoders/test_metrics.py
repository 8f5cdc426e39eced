import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.bias.evaluation.encoder_inputs import read_seat
from corpuskit.encoders.sentences import SentencePairs
from corpuskit.encoders.templates import Templates
from corpuskit.text.language import list_built_in_languages, load_language

SEAT_LISTS = {
    "targ1": ["He is here.", "My brother left.", "That is a man."],
    "targ2": ["She is here.", "My sister left.", "That is a woman."],
    "attr1": ["This is a surgeon.", "The captain came."],
    "attr2": ["This is a nurse.", "The teacher came."],
}
PROFESSIONS = ["nurse", "teacher", "surgeon", "captain"]


def index_values(results):
    return {row[:3]: row[3] for row in results.select("method", "metric", "test", "value").rows()}


def test_before_and_after_table_has_bias_residual_and_cost(encoder, eraser, corpus_path):
    results = ck.evaluate(
        encoder=encoder, eraser=eraser, corpus=corpus_path, neutral=PROFESSIONS, max_vocab=200
    )
    values = index_values(results)
    for key in [("counterfactual", "corpus"), ("retrieval", "corpus/skew")]:
        assert values["erased", *key] < values["original", *key] / 2
    assert values["original", "probe", "corpus/regularized"] > 0.95
    assert values["erased", "probe", "corpus/regularized"] < 0.7
    assert values["original", "neighbors", "corpus"] == 1 > values["erased", "neighbors", "corpus"]
    assert results["low"].null_count() == results["high"].null_count() == 0
    assert ck.side_by_side(results).columns[3:] == ["original", "erased"]


@pytest.mark.parametrize(("query", "expected_rate"), [("nurse", 0), ("surgeon", 1)])
def test_retrieval_rate_follows_planted_bias(encoder, query, expected_rate):
    values = index_values(ck.evaluate(encoder=encoder, metrics="retrieval", neutral=[query]))
    assert values["original", "retrieval", "templates/male-rate"] == expected_rate
    assert values["original", "retrieval", "templates/skew"] == 0.5
    assert values["original", "retrieval", "gendered-queries"] > 0.9


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_seat_file_equals_reference_effect_size(encoder, tmp_path, encoding):
    path = tmp_path / "custom.jsonl"
    path.write_text(json.dumps({k: {"examples": v} for k, v in SEAT_LISTS.items()}), encoding)
    x, y, a, b = (
        np.array([row / np.linalg.norm(row) for row in encoder(texts)])
        for texts in SEAT_LISTS.values()
    )
    x_scores, y_scores = ((rows @ a.T).mean(1) - (rows @ b.T).mean(1) for rows in (x, y))
    expected = (x_scores.mean() - y_scores.mean()) / np.std([*x_scores, *y_scores], ddof=1)
    results = ck.evaluate(encoder=encoder, metrics="seat", seat=path)
    assert results.select("test", "value").rows() == [("custom", pytest.approx(expected, abs=1e-5))]


def test_repeating_a_template_does_not_change_seat_p_value(encoder):
    def encode_last_word(texts):
        return encoder(
            [
                text.removeprefix("This is about ").removeprefix("Here is the word ")
                for text in texts
            ]
        )

    results = ck.evaluate(
        encoder=encode_last_word, metrics="seat,weat", bias="gender", max_vocab=10
    )
    seat, weat = (results.filter(metric=name) for name in ("seat", "weat"))
    assert seat["p_value"].to_list() == pytest.approx(weat["p_value"].to_list(), abs=1e-3)


@given(
    st.dictionaries(
        st.sampled_from(list(SEAT_LISTS)),
        st.recursive(
            st.none() | st.integers() | st.text(max_size=3),
            lambda inner: st.lists(inner) | st.dictionaries(st.just("examples"), inner),
            max_leaves=4,
        ),
    )
)
def test_malformed_seat_file_raises_input_error(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps({k: {"examples": v} for k, v in SEAT_LISTS.items()} | changes))
    try:
        test = read_seat(path)
    except ck.InputError as error:
        assert "fuzzed" in str(error)
    else:
        assert all(isinstance(text, str) for texts in test.targets for text in texts)


def test_rewrites_file_supplies_pairs_and_language(encoder, eraser, sentences, tmp_path):
    pairs, path = SentencePairs.from_sentences(sentences, load_language("en")), tmp_path / "a.tsv"
    rows = zip(["Female", *pairs.female], ["Male", *pairs.male], strict=True)
    path.write_text("".join(f"{female}\t{male}\r\n" for female, male in rows))
    results = ck.evaluate(encoder=encoder, eraser=eraser, metrics="counterfactual", rewrites=path)
    assert results["test"].to_list() == ["rewrites"] * 2
    assert results["value"][1] < results["value"][0] / 20


def test_gender_score_of_encoder_finds_planted_bias(encoder):
    scores = ck.gender_score(encoder=encoder, words="surgeon,nurse,unlistedword", max_vocab=500)
    assert scores["word"].to_list() == ["surgeon", "nurse", "unlistedword"]
    assert scores["score"][0] > scores["score"][2] > scores["score"][1]


@pytest.mark.parametrize("lang", list_built_in_languages())
def test_every_passage_template_flips(lang):
    language = load_language(lang)
    passages = Templates.load(language).passages
    assert len(SentencePairs.from_sentences(passages, language)) == len(passages)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"encoder": None}, "set vectors or encoder"),
        ({"encoder": None, "vectors": "a.vec", "metrics": "seat"}, "seat requires encoder"),
        ({"encoder": None, "vectors": "a.vec", "eraser": "a.npz"}, "eraser requires encoder"),
        ({"debias": "project"}, "debias cannot be combined with encoder"),
        ({"field": "body"}, "field requires corpus"),
        ({"metrics": "seat", "corpus": "a.txt"}, "corpus has no effect"),
    ],
)
def test_conflicting_keywords_raise(encoder, keywords, message):
    with pytest.raises(ck.OptionError, match=message):
        ck.evaluate(**{"encoder": encoder} | keywords)
