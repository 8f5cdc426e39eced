import json
import pickle
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.flipping import report as flip_report
from corpuskit.flipping.pairs import Pair, PairList
from corpuskit.text.language import load_language

TEXT = "he said so; " * 40


@pytest.mark.parametrize("p", [0, 0.1, 0.5, 0.75, 1])
def test_flipped_proportion_equals_p(p):
    flipped = ck.Flipper("en", p=p, scope="word")("he said; " * 20_000)
    assert flipped.count("she") / 20_000 == pytest.approx(p, abs=0.01 if 0 < p < 1 else 0)


def test_calls_are_indexed_and_key_sets_index():
    first_flipper, second_flipper = ck.Flipper("en", scope="word"), ck.Flipper("en", scope="word")
    outputs = [first_flipper(TEXT) for _ in range(4)]
    assert len(set(outputs)) == 4
    assert second_flipper([TEXT] * 4) == outputs
    assert second_flipper(TEXT, key=2) == outputs[2]
    assert second_flipper([TEXT] * 2, key=[3, 0]) == [outputs[3], outputs[0]]
    assert second_flipper([TEXT] * 2, key=1) == outputs[1:3]
    assert ck.Flipper("en", seed=1, scope="word")(TEXT) != outputs[0]


def test_keys_make_dataset_map_reproducible():
    import datasets

    flipper, dataset = (
        ck.Flipper("en", scope="word"),
        datasets.Dataset.from_dict({"text": [TEXT] * 9}),
    )
    flipped = dataset.map(
        lambda batch, rows: {"text": flipper(batch["text"], key=rows)},
        batched=True,
        batch_size=2,
        with_indices=True,
        num_proc=2,
    )
    assert list(flipped["text"]) == ck.Flipper("en", scope="word")([TEXT] * 9)


def test_flipper_accepts_series_and_iterators():
    flipper = ck.Flipper("en", p=1)
    assert flipper(pl.Series(["he", None, ""])).to_list() == ["she", None, ""]
    assert flipper(text for text in ["he"]) == ["she"]
    for invalid_input in (3, [3], {"text": "he"}):
        with pytest.raises(TypeError, match="expects a text or a list of texts"):
            flipper(invalid_input)


def test_table_or_mapping_raises_instead_of_flipping_column_names():
    import pandas as pd
    import pyarrow as pa

    row = {"father": ["he"], "text": ["she"]}
    for table in (row, pd.DataFrame(row), pl.DataFrame(row), pa.table(row)):
        with pytest.raises(TypeError, match="pass one field or column"):
            ck.Flipper("en", p=1)(table)
    with pytest.raises(ck.OptionError, match="lang must be a language code or directory, got dict"):
        ck.Flipper({"he": "she"})


def test_pickled_copy_continues_without_pair_file(tmp_path):
    (tmp_path / "pairs.tsv").write_text("he\tshe\n")
    flipper = ck.Flipper("en", seed=5, scope="word", pairs=tmp_path / "pairs.tsv")
    flipper(TEXT)
    (tmp_path / "pairs.tsv").unlink()
    assert pickle.loads(pickle.dumps(flipper))(TEXT) == flipper(TEXT)


def test_settings_change_with_the_pairs():
    pair_lists = [None, "paper", [("he", "she")], [("he", "she", "male")], None]
    assert len({json.dumps(ck.Flipper("en", pairs=pairs).settings) for pairs in pair_lists}) == 4


def test_hashed_pair_list_format_is_unchanged():
    pairs = [Pair("kral", "kraliçe"), Pair("o'b", "x", "female", "plural", False, True)]
    assert PairList(pairs, True).serialize() == (
        "PairList(pairs=[Pair(male='kral', female='kraliçe', to=None, kind='word', built_in=True, "
        "needs_plural=False), Pair(male=\"o'b\", female='x', to='female', kind='plural', "
        "built_in=False, needs_plural=True)], plain=True)"
    )


@pytest.mark.parametrize(
    "options", [{"p": 0.9}, {"seed": 1}, {"names": True}, {"scope": "word"}, {"to": "male"}]
)
def test_each_option_changes_output_and_settings(options):
    texts = ["Yesterday James said he saw her dog."] * 40
    flipper, default_flipper = ck.Flipper("en", **options), ck.Flipper("en")
    assert flipper(texts) != default_flipper(texts)
    assert flipper.settings != default_flipper.settings


def test_repr_omits_default_options():
    assert repr(ck.Flipper("tr", p=1, to="male")) == "Flipper('tr', p=1, to='male')"
    assert repr(ck.Flipper("en", pairs="paper")) == "Flipper('en', p=0.5, pairs='paper')"


@pytest.mark.parametrize(
    "options", [{"p": 1.5}, {"p": float("nan")}, {"scope": "page"}, {"to": "f"}, {"seed": 0.5}]
)
def test_invalid_option_error_names_parameter(options):
    with pytest.raises(ck.OptionError, match=f"^{next(iter(options))} must"):
        ck.Flipper("en", **options)


def test_target_gender_restricts_flips():
    assert ck.Flipper("en", p=1, to="female")("He saw her dog.") == "She saw her dog."
    assert ck.Flipper("tr", p=1, to="male")("annem ve babam") == "babam ve babam"


def test_line_and_document_scopes_use_one_decision():
    line, flipped = "She hurt herself on her way.", "He hurt himself on his way."
    text = "\n".join([line] * 40)
    assert set(ck.Flipper("en", scope="line")(text).split("\n")) == {line, flipped}
    documents = set(ck.Flipper("en", scope="document")([text] * 20))
    assert documents == {text, text.replace(line, flipped)}


PAPER_REPLACEMENTS = {
    row["male"]: row["female"] for row in load_language("en").read_table("pairs-paper.tsv")
}
PAPER_REPLACEMENTS |= {female: male for male, female in reversed(PAPER_REPLACEMENTS.items())}
PAPER_FLIPPER = ck.Flipper("en", p=1, pairs="paper")
FILLERS = ["the", "x" * 70, "é", "ж", "中", "7", " ", " ", "\n", ", ", "“", "\xa0", "😀"]


@given(
    st.lists(
        st.sampled_from([word for word in PAPER_REPLACEMENTS if "-" not in word] + FILLERS * 10)
    )
)
def test_paper_list_equals_regex_substitution(fragments):
    text = "".join(fragments)
    assert PAPER_FLIPPER(text) == re.sub(
        r"\w+", lambda word: PAPER_REPLACEMENTS.get(word[0], word[0]), text
    )


STEMS = "erke|kadın|baba|anne|oğ|kız|adam|d[ae]$|m[ıiuü]$"
MORPHEMES = [
    "erkek",
    "kadın",
    "baba",
    "anne",
    "kız",
    "oğl",
    "adam",
    "lar",
    "ı",
    "u",
    "m",
    "dan",
    "si",
]
TURKISH_FLIPPER = ck.Flipper("tr", p=1)


@given(st.lists(st.sampled_from([*MORPHEMES, "de", "mi", *FILLERS, *[" "] * 8]), max_size=60))
def test_only_listed_words_change(fragments):
    before, after = (
        re.split(r"(\w+)", text)
        for text in ("".join(fragments), TURKISH_FLIPPER("".join(fragments)))
    )
    for original_token, flipped_token in zip(before, after, strict=True):
        assert original_token == flipped_token or (
            re.match(STEMS, original_token) and re.match(STEMS, flipped_token)
        )


def test_stats_report_pair_counts_and_balance():
    counts = [
        ("he", "she", True, 10, 4),
        ("she", "he", False, 2, 1),
        ("queen", "king", False, 1, 0),
    ]
    assert flip_report.create_table(counts).rows() == [
        ("he", "she", 12, 5, 10, 2, 7, 5),
        ("king", "queen", 1, 0, 0, 1, 0, 1),
    ]
    assert "Flipped 5 of 13" in flip_report.format_summary(counts)
    assert "10 : 3 before (76.9% male), 7 : 6 after" in flip_report.format_summary(counts)
    assert flip_report.create_table([]).columns == list(flip_report.PairCount._fields)


def test_preview_highlights_changes_and_escapes_markup(capsys):
    texts = [("a\n[red]he\x1b ran", "a\n[red]she\x1b ran"), ("b", "b"), ("best man", "maid")] * 2
    assert flip_report.show_preview(texts, limit=2) == 2
    assert capsys.readouterr().out == "[red][-he-]{+she+}  ran\n[-best man-]{+maid+}\n"
