import numpy as np
import polars as pl
import pytest

import corpuskit as ck
from corpuskit.storage.tables import read_table
from corpuskit.text.language import list_built_in_languages, load_language


def load_sample(lang):
    directory = load_language(lang).directory / "sample"
    return ck.load_vectors(directory / "vectors.npz"), read_table(directory / "tags.tsv")


@pytest.fixture(scope="module")
def turkish_scores():
    vectors, tags = load_sample("tr")
    return ck.gender_score(vectors, tags=tags), vectors


@pytest.mark.parametrize("lang", list_built_in_languages())
def test_sample_vectors_are_small_credited_and_pass_self_check(lang):
    directory = load_language(lang).directory / "sample"
    vectors, tags = load_sample(lang)
    sizes = {path.name: path.stat().st_size for path in directory.iterdir()}
    assert sizes.pop("scores.parquet") < 5_000_000
    assert sum(sizes.values()) < 3_000_000
    assert "CC BY-SA" in (directory / "NOTICE").read_text("utf-8")
    assert len(vectors) >= 10_000
    assert tags["word"].to_list() == vectors.words
    assert ck.self_check(vectors).auc > 0.9


@pytest.mark.parametrize(
    ("lang", "suffixes"),
    [
        ("tr", {"-lAr": "ler", "-(y)A": "e", "-CI": "ci"}),
        ("en", {"-s": "s", "-ed": "ed", "-ing": "ing"}),
    ],
)
def test_only_synthetic_suffix_effects_are_detected(lang, suffixes):
    vectors, _ = load_sample(lang)
    scores = ck.gender_score(vectors).sort("score")
    gender_direction = vectors.embed(scores["word"][-200:].to_list()).mean(axis=0)
    gender_direction -= vectors.embed(scores["word"][:200].to_list()).mean(axis=0)
    stems = [f"zz{first}{second}et" for first in "bdgm" for second in "lnrv"]
    bases = vectors.matrix[5000 : 5000 + len(stems)]
    pos = "NOUN" if lang == "tr" else "VERB"
    forms = [
        load_language(lang).inflect_stem(stem, ending)[0]
        for ending in {"tr": ["lAr", "(y)A", "CI"], "en": suffixes.values()}[lang]
        for stem in stems
    ]
    matrix = np.vstack(
        [vectors.matrix, bases, bases + gender_direction, bases - gender_direction, bases]
    )
    synthetic_vectors = ck.Vectors(vectors.words + stems + forms, matrix, lang=lang)
    tags = pl.DataFrame({"word": stems + forms, "lemma": stems * 4, "pos": pos})
    scores = ck.gender_score(synthetic_vectors, tags=tags)
    effects = ck.group_scores(scores, synthetic_vectors, by="suffix").drop_nulls("change")
    rows = {row["suffix"]: row for row in effects.to_dicts()}
    assert rows.keys() == suffixes.keys()
    male_effect, female_effect, zero_effect = map(rows.get, suffixes)
    word_scores = dict(scores.select("word", "score").rows())
    expected = np.mean(
        [word_scores[form] - word_scores[stem] for stem, form in zip(stems, forms, strict=False)]
    )
    assert (male_effect["pairs"], male_effect["change"]) == (16, pytest.approx(expected))
    assert 0 < male_effect["low"] < male_effect["change"] < male_effect["high"]
    assert female_effect["high"] < 0
    assert zero_effect["change"] == pytest.approx(0, abs=1e-6)


def test_turkish_suffix_pairs_follow_vowel_harmony(turkish_scores):
    effects = ck.group_scores(*turkish_scores, by="suffix")
    assert set(effects.drop_nulls("change")["group"]) >= {
        "case",
        "possessive",
        "tense",
        "derivation",
    }
    base, form = effects.filter(suffix="-lAr")["example"][0].split(" → ")
    assert form in (base + "lar", base + "ler")


def test_each_lemma_is_counted_once(turkish_scores):
    scores, vectors = turkish_scores
    verbs = scores.filter(pos="VERB").drop_nulls("lemma_score").unique("lemma")
    row = ck.group_scores(scores, vectors, by="lemma").filter(pos="VERB").row(0, named=True)
    assert row["lemmas"] == len(verbs) < len(scores.filter(pos="VERB"))
    assert row["male"] == pytest.approx((verbs["lemma_gender"] == "male").mean())


def test_frequency_bins_cover_every_word_in_order(turkish_scores):
    scores, vectors = turkish_scores
    bins = ck.group_scores(scores, vectors, by="frequency")
    assert bins["ranks"][:2].to_list() == ["1–1,000", "1,001–3,000"]
    assert bins["words"].to_list() == [1000, 2000, 7000, len(vectors) - 10_000]
    assert bins["min_count"][0] == vectors.counts[999]
    top_scores = scores.filter(pl.col("word").is_in(vectors.words[:1000]))
    assert bins["mean_score"][0] == pytest.approx(top_scores["score"].mean(), abs=1e-6)


def test_themes_recover_synthetic_clusters():
    vectors, _ = load_sample("en")
    generator = np.random.default_rng(0)
    names = [f"{letter * 2}{index}" for letter in "wxyzq" for index in range(20)]
    points = np.repeat(generator.normal(size=(5, vectors.dim)), 20, axis=0)
    points += generator.normal(scale=0.1, size=points.shape)
    synthetic_vectors = ck.Vectors(names, points, lang="en")
    scores = pl.DataFrame({"word": names, "lemma": names, "score": 0.5, "gender": "male"})
    themes = ck.group_scores(scores, synthetic_vectors, by="cluster")
    assert themes["words"].to_list() == [20] * 5
    assert all(
        len({word[0] for word in central_words.split(", ")}) == 1
        for central_words in themes["central"]
    )


def test_suffix_grouping_without_tags_raises(turkish_scores):
    with pytest.raises(ck.InputError, match="needs lemmas"):
        ck.group_scores(ck.gender_score(turkish_scores[1]), turkish_scores[1], by="suffix")
