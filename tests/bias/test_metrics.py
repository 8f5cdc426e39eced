import io
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import corpuskit as ck
from corpuskit.bias.evaluation.metrics import association, quality
from corpuskit.bias.evaluation.metrics.base import EvaluationContext, MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import add_rank_correlation
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.text.language import load_language

CAREER = wordlists.load_word_list(load_language("en"), "career")
FAMILY = wordlists.load_word_list(load_language("en"), "family")


def test_weat_uses_the_sample_deviation_and_counts_the_observed_split(toy):
    def create_vector(association):
        return [association / 4, 0, (1 - association**2 / 16) ** 0.5]

    vectors = toy(
        a=[1, 0, 0],
        b=[0, 1, 0],
        w=create_vector(3),
        x=create_vector(1),
        y=create_vector(-1),
        z=create_vector(-3),
    )
    row = ck.weat(vectors, targets=[["w", "x"], ["y", "z"]], attributes=[["a"], ["b"]])
    assert row.select("value", "p_value", "p_two_sided", "statistic").row(0) == pytest.approx(
        (1.5492, 1 / 6, 1 / 3, 2), abs=1e-4
    )


@pytest.mark.parametrize(("size", "x_count"), [(2, 1), (9, 3), (11, 8), (12, 6)])
def test_exact_p_values_match_brute_force(size, x_count):
    rng = np.random.default_rng(size)
    scores = rng.integers(-3, 4, size).astype(float)
    differences = np.array(
        [sum(subset) * size - scores.sum() * x_count for subset in combinations(scores, x_count)]
    )
    expected = (
        np.mean(differences >= differences[0]),
        np.mean(abs(differences) >= abs(differences[0])),
    )
    assert association.compute_p_values(scores, x_count, rng) == pytest.approx(expected)


def test_sampled_p_values_approximate_exact_values(monkeypatch):
    rng = np.random.default_rng(0)
    scores = rng.standard_normal(20)
    exact = association.compute_p_values(scores, 8, rng)
    monkeypatch.setattr(association, "_MAX_EXACT_TARGETS", 0)
    assert association.compute_p_values(scores, 8, rng) == pytest.approx(exact, abs=0.01)


def test_missing_words_are_reported_and_raise_above_20_percent(planted):
    attributes = [["he"], ["she"]]
    row = ck.weat(planted, targets=[[*CAREER, "qq", "zz"], FAMILY], attributes=attributes)
    assert row["missing"][0] == "qq, zz"
    assert row["low"][0] < row["value"][0] < row["high"][0]
    with pytest.raises(ck.InputError, match="qq, zz"):
        ck.weat(planted, targets=[[*CAREER[:7], "qq", "zz"], FAMILY], attributes=attributes)


def test_built_in_test_with_low_coverage_has_null_value(planted):
    words = ["missing" + word if word in CAREER else word for word in planted.words]
    results = ck.weat(ck.Vectors(words, planted.matrix, lang="en"))
    row = results.filter(test="career-family/words").row(0, named=True)
    assert (row["value"], row["missing"]) == (None, ", ".join(CAREER))
    assert "7 are needed" in row["note"]
    assert results.filter(test="flowers-insects")["value"][0] is not None


def test_ripa_accepts_single_pair(toy):
    vectors = toy(king=[1, 0], queen=[-1, 0], pilot=[0.5, 2])
    assert ck.ripa(vectors, bias=[("king", "queen")], neutral=["pilot"])["value"][0] == 0.5


def test_distance_metrics_match_manual_calculation(toy):
    vectors = toy(king=[2, 0], queen=[0, 2], pilot=[3, 0], nurse=[3, 4])
    options = {"bias": [("king", "queen")], "neutral": ["pilot", "nurse"]}
    assert ck.rnd(vectors, **options)["value"][0] == pytest.approx(
        (2**0.5 + 0.4**0.5 - 0.8**0.5) / 2
    )
    assert ck.mac(vectors, **options)["value"][0] == pytest.approx(1 - (1 + 0.6 + 0.8) / 4)
    assert ck.direct_bias(vectors, **options)["value"][0] == pytest.approx(0.6 / 2**0.5)
    assert ck.ect(vectors, **options).select("value", "better").row(0) == (-1, "1 is unbiased")


def test_rnsb_is_zero_for_identical_groups(planted):
    assert ck.rnsb(planted)["value"][0] > 0.01
    matrix = planted.matrix.copy()
    matrix[planted.index["she"]] = planted["he"]
    result = ck.rnsb(planted.replace_matrix(matrix), bias=[("he", "she")])
    assert result["value"][0] == pytest.approx(0)


def test_eqt_counts_plurals_and_synonyms(planted):
    matrix = planted.matrix * 10
    for male, female in wordlists.load_built_in_bias("gender", load_language("en")).sets:
        matrix[planted.find_row(female)] = matrix[planted.find_row(male)]
    professions = wordlists.load_professions(load_language("en"))
    plurals = [word for word in professions if professions[word][0] not in planted][:100]
    duplicate_vectors = matrix[[planted.index[word] for word in plurals]]
    vectors = ck.Vectors(
        [*planted.words, *(professions[word][0] for word in plurals)],
        [*matrix, *duplicate_vectors],
        lang="en",
    )
    assert ck.eqt(vectors)["value"][0] == pytest.approx(100 / len(professions), abs=0.02)


def test_rank_correlation_with_ties_matches_scipy(planted):
    x, noise = np.random.default_rng(0).integers(6, size=(2, 50)).astype(float)
    context = EvaluationContext(WordIndex(planted))
    result = add_rank_correlation(context, MetricResult(""), x, x + noise)
    assert result.value == pytest.approx(spearmanr(x, x + noise).statistic)
    assert result.lower_bound < result.value < result.upper_bound


def test_analogies_match_reference_search(planted, monkeypatch):
    monkeypatch.setattr(quality, "_CANDIDATE_BLOCK_SIZE", 500)
    monkeypatch.setattr(quality, "_MAX_BATCH_WORDS", 40)
    rng = np.random.default_rng(0)
    questions = rng.choice(rng.choice(len(planted), 50), (400, 3))
    answers = quality.answer_analogies(EvaluationContext(WordIndex(planted)), questions)
    assert (answers == planted.solve_analogies(questions)[:, 0]).all()


def test_analogies_ignore_case(toy, tmp_path):
    vectors = toy(
        a=[1, 0, 0], b=[0, 1, 0], c=[1, 0, 1], d=[0, 1, 0.5], C=[0, 1, 0.7], e=[1, 0, 0.1]
    )
    (tmp_path / "q.txt").write_text(": section\nA B C D\na b c e\na b c zz\n")
    row = ck.evaluate(vectors, metrics="analogies", analogies=tmp_path / "q.txt").row(0, named=True)
    assert (row["value"], row["missing"], row["note"]) == (0.5, "zz", "2 of 3 questions")


def test_projection_reduces_residual_and_overlap_is_reported(planted):
    results = ck.evaluate(planted, metrics="residual,ect", debias="project,leace")
    values = {
        (row["method"], row["test"]): (row["value"], row["overlap"])
        for row in results.iter_rows(named=True)
    }
    for test in ("k-means", "linear", "rbf-svm", "neighbours"):
        assert values["original", test][0] > values["project", test][0] + 0.15
        assert [values[m, test][1] for m in ("original", "project", "leace")] == [None, 0, 1]
    assert values["project", "pairs"][1] == 1


@pytest.mark.parametrize("bias", ["age", [("w1", "w2", "w3"), ("w4", "w5", "w6")]])
def test_every_method_returns_value_or_reason_for_other_biases(planted, bias):
    results = ck.evaluate(planted, bias=bias, metrics="mac,ect", debias="all")
    assert (results["value"].is_finite() | results["note"].is_not_null()).fill_null(False).all()
    assert results.filter(method="hard", metric="mac")["value"].null_count() == 0


def test_residual_requires_original_vectors(planted):
    debiased = ck.debias(planted)
    with pytest.raises(ck.InputError, match="set original to"):
        ck.residual(debiased)
    implicit_results = ck.evaluate({"old": planted, "new": debiased}, metrics="residual")
    explicit_results = ck.residual(debiased, original=planted)
    assert implicit_results.filter(vectors="new")["value"].equals(explicit_results["value"])


def test_the_command_prints_long_and_wide_tables(run_cli, planted_file):
    long_table = pl.read_csv(io.StringIO(run_cli("evaluate", planted_file).out), separator="\t")
    assert " ".join(long_table.columns[:8]) == "vectors metric test value p_value low high missing"
    assert long_table.filter(metric="weat")["value"].count() == 14
    assert "--similarity FILE" in long_table.filter(metric="similarity")["note"][0]
    result = run_cli("evaluate", planted_file, "--debias", "all", "--metrics", "ect,examples")
    wide_table = pl.read_csv(io.StringIO(result.out), separator="\t", infer_schema=False)
    assert wide_table.columns[3:8] == ["original", "hard", "subtract", "subtract:names", "project"]
    assert wide_table.shape == (7, 17)
    assert wide_table["project"][0].endswith("*")
    assert "unknown metric" in run_cli("evaluate", planted_file, "--metrics", "x", status=2).err


@pytest.mark.parametrize(
    ("method", "direction", "expected"),
    [
        (None, None, "0.842 0.803 1.526 0.0004 1.665 0.0003"),
        ("subtract", "pairs", "0.847 0.752 1.451 0.0010 1.658 0.0003"),
        ("project", "pairs", "0.999 0.967 -0.490 0.8289 1.484 0.0005"),
        ("project", "names", "0.972 1.000 1.219 0.0053 1.575 0.0006"),
        ("damped-f3", "pairs", "0.999 0.967 -0.435 0.8003 1.491 0.0005"),
    ],
)
def test_values_match_independent_implementation(glove, method, direction, expected):
    vectors = ck.debias(glove, method=method, direction=direction) if method else glove
    weats = ck.weat(vectors, bias="gender").head(2).select("value", "p_value").rows()
    actual = [f"{value:.3f}" for value in ck.ect(vectors)["value"]]
    assert " ".join(actual + [f"{value:.3f} {p:.4f}" for value, p in weats]) == expected


def test_thorough_reduces_weat_and_preserves_similarity_on_glove(glove, data_directory):
    results = ck.evaluate(
        {"old": glove, "new": ck.debias(glove, method="thorough")},
        metrics="weat",
        bias="gender",
        similarity=data_directory / "en/eval/wordsim353.tsv",
    )
    original_score, debiased_score = results.filter(metric="similarity")["value"]
    assert debiased_score > original_score - 0.02
    tests = results.filter(pl.col("test").str.contains("/"), vectors="new")
    insignificant_tests = tests.filter(pl.col("p_two_sided") > 0.05)["test"]
    assert len(insignificant_tests) >= 5
    assert "career-family/names" in insignificant_tests


def test_the_two_directions_agree_on_glove(glove):
    agreement = ck.bias_direction(glove) @ ck.bias_direction(glove, direction="names")
    assert round(agreement, 3) == 0.841


def test_projection_lowers_racial_association_of_held_out_names(glove):
    values = dict(ck.held_out_weat(glove).select("test", "value").rows())
    assert values["race-aa/before"] > 1.2 > abs(values["race-aa/after"])
