import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import corpuskit as ck
from corpuskit.bias.debiasing.config import METHOD_NAMES
from corpuskit.bias.debiasing.methods.hard import build_double_hard_maps
from corpuskit.bias.debiasing.pipeline import HISTORY_KEY, METHODS
from corpuskit.bias.linalg import fit_svm, normalize_rows
from corpuskit.bias.scoring.directions import rank_words
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.text.language import load_language

ENGLISH = load_language("en")
GENDER = wordlists.load_built_in_bias("gender", ENGLISH)
AFFINE_METHODS = ["project", "subtract", "double-hard", "leace", "inlp", "thorough"]


def test_directions_match_definitions(planted):
    male, female = (planted.embed(group) for group in zip(*GENDER.sets, strict=True))
    singular_vector = np.linalg.svd(male - female)[2][0]
    assert ck.bias_direction(planted) == pytest.approx(
        singular_vector * np.sign(singular_vector[0]), abs=1e-5
    )
    male, female = (planted.embed(names).mean(axis=0) for names in GENDER.names)
    name_direction = ck.bias_direction(planted, direction="names")
    assert name_direction == pytest.approx(normalize_rows(male - female), abs=1e-5)
    subspace = ck.bias_subspace(planted, components=3)
    assert subspace @ subspace.T == pytest.approx(np.eye(3))


def test_outlier_pair_is_excluded_from_direction(planted):
    matrix = planted.matrix.copy()
    matrix[planted.index["gal"], 5] = 60
    with pytest.warns(ck.CorpuskitWarning, match="guy/gal"):
        assert ck.bias_direction(planted.replace_matrix(matrix))[0] > 0.8


def test_pair_spectrum_exceeds_random_baselines(planted):
    spectrum = ck.bias_spectrum(planted)
    assert spectrum.group_by("baseline").sum()["share"].to_list() == pytest.approx([1] * 6)
    first_components = dict(spectrum.filter(component=1).select("baseline", "share").rows())
    assert first_components["projected pairs"] > max(
        first_components["two random words"], first_components["random directions"]
    )


def test_most_biased_returns_both_extremes(planted):
    extremes = ck.most_biased(planted, among=["w1", "office", "home", "w2"], top=None)
    assert extremes["score"].is_sorted(descending=True)
    assert ck.most_biased(planted, among="professions", top=1)["group"].to_list() == [
        "male",
        "female",
    ]


def test_project_and_subtract_match_formulas(planted):
    v = ck.bias_direction(planted)
    expected = planted.matrix - np.outer(planted.matrix @ v, v)
    assert np.allclose(ck.debias(planted).matrix, expected, atol=1e-5)
    assert np.allclose(ck.debias(planted, method="subtract").matrix, planted.matrix - v, atol=1e-5)


@pytest.mark.parametrize(
    ("method", "damping"),
    [
        ("damped-f1", lambda eta: 25 / (eta + 1) ** 2),
        ("damped-f2", lambda eta: np.exp(-(eta**2) / 25)),
        ("damped-f3", lambda eta: 5 / (2 * eta)),
    ],
)
def test_damping_matches_formula(planted, method, damping):
    v = ck.bias_direction(planted)
    mean = planted.embed([word for pair in GENDER.sets for word in pair]).mean(axis=0)
    debiased = ck.debias(planted, method=method, sigma=5)
    for word in planted.words[::100]:
        w = planted[word]
        residual = w - (w @ v) * v
        retained_bias = (w - mean) @ v * min(1, damping(np.linalg.norm(residual)))
        assert debiased[word] == pytest.approx(residual + (mean @ v + retained_bias) * v, abs=1e-4)


def test_retained_bias_increases_with_sigma(planted):
    curve = ck.damping_gain(planted, rhos=[0]).filter(method="damped-f1")
    assert curve["kept"].is_sorted()
    assert curve["gain"].is_sorted(descending=True)
    assert curve["gain"][0] > 0 == curve["gain"][-1]


def test_hard_debiasing_leaves_neutral_words_equidistant(planted):
    debiased = ck.debias(planted, method="hard")
    assert np.allclose(np.linalg.norm(debiased.matrix, axis=1), 1, atol=1e-5)
    assert debiased["office"] @ debiased["he"] == pytest.approx(
        debiased["office"] @ debiased["she"], abs=1e-5
    )
    assert debiased["king"][0] > 0 > debiased["queen"][0]
    assert debiased["hers"] == pytest.approx(normalize_rows(planted["hers"]), abs=1e-6)


def test_hard_debiasing_equalizes_three_groups(planted):
    sets = [("w1", "w2", "w3"), ("w4", "w5", "w6")]
    debiased = ck.debias(planted, method="hard", bias=sets, specific=["w1"])
    for words in sets:
        assert np.ptp(debiased.embed(words) @ debiased["w9"]) < 1e-5
        assert np.ptp(debiased.embed(words), axis=0).max() > 0.1


def test_svm_matches_scikit_learn():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((500, 8)).astype(np.float32)
    positive = points[:, 0] + rng.standard_normal(500) / 2 > 1
    reference = LinearSVC(tol=1e-8).fit(points, positive)
    weights, intercept = fit_svm(points, positive)
    assert [*weights, intercept] == pytest.approx(
        [*reference.coef_[0], *reference.intercept_], abs=1e-3
    )


def test_half_sibling_is_ridge_regression(planted):
    specific = ["he", "she", "king", "queen"]
    debiased = ck.debias(planted, method="half-sibling", specific=specific)
    basis = planted.embed(specific).T
    prediction = Ridge(alpha=60, fit_intercept=False).fit(basis, planted["w1"]).predict(basis)
    assert debiased["w1"] == pytest.approx(planted["w1"] - prediction, abs=1e-5)
    assert (debiased["he"] == planted["he"]).all()


def test_double_hard_drops_an_exact_principal_component(planted):
    matrix, v = planted.matrix.astype(float), ck.bias_direction(planted)
    components = PCA(4, svd_solver="full").fit(matrix).components_
    for u, transform in zip(components, build_double_hard_maps(matrix, v[None]), strict=True):
        dropped = matrix - matrix.mean(axis=0) - np.outer(matrix @ u, u)
        assert np.allclose(transform(matrix), dropped - np.outer(dropped @ v, v), atol=1e-8)


def test_leace_equalizes_means_of_extremes(planted):
    rows = rank_words(WordIndex(planted), GENDER).select_extremes(2500)
    first_mean, second_mean = ck.debias(planted, method="leace").matrix[rows].mean(axis=1)
    assert first_mean == pytest.approx(second_mean, abs=1e-4)


@pytest.mark.parametrize("method", ["double-hard", "leace", "inlp", "thorough"])
@pytest.mark.parametrize("fixture", ["planted", "planted_turkish"])
def test_learned_methods_remove_synthetic_bias(request, fixture, method):
    vectors = request.getfixturevalue(fixture)
    debiased = ck.debias(vectors, method=method)
    before, after = (ck.weat(v).filter(test="career-family/names") for v in (vectors, debiased))
    assert abs(after["statistic"][0]) < before["statistic"][0] / 3


def test_thorough_is_not_fitted_on_the_gender_tests(planted):
    fitted_words = set(ck.debias(planted, method="thorough").settings[HISTORY_KEY][0]["fitted"])
    tests = [test for test in wordlists.load_weat_tests(ENGLISH) if test.bias == "gender"]
    targets = {word.lower() for test in tests for group in test.targets for word in group}
    assert {"john", "amy", "office", "algebra"} <= targets
    assert len(fitted_words) > 1000
    assert not fitted_words & targets


@pytest.mark.parametrize("method", METHODS)
def test_only_affine_methods_preserve_subwords(floret, method):
    original_matrix = floret.matrix.copy()
    debiased = ck.debias(floret, method=method)
    assert debiased.words == floret.words
    assert np.isfinite(debiased.matrix).all()
    assert (floret.matrix == original_matrix).all()
    assert (debiased.subwords is not None) == (method in AFFINE_METHODS)
    if debiased.subwords is not None:
        assert np.allclose(debiased.subwords.embed([b"office"])[0], debiased["office"], atol=1e-5)


def test_cli_keep_preserves_words_and_logs_word_table(run_cli, floret, tmp_path):
    floret.save(tmp_path / "in.bin")
    (tmp_path / "keep.txt").write_text("\ufeffKing\r\nqueen\r\nunheard\r\n", "utf-8")
    arguments = "debias", tmp_path / "in.bin", "--keep", tmp_path / "keep.txt", "-o"
    result = run_cli(*arguments, tmp_path / "out.npz")
    assert "word table" in result.err
    assert "unheard" in result.err
    debiased = ck.load_vectors(tmp_path / "out.npz")
    assert np.allclose(
        debiased.embed(["king", "queen"]), floret.embed(["king", "queen"]), atol=1e-6
    )
    assert debiased["office"] @ ck.bias_direction(floret) == pytest.approx(0, abs=1e-5)
    assert "word table" in run_cli(*arguments, tmp_path / "out.bin", status=2).err
    run_cli(*arguments, tmp_path / "in.bin", status=1)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "soft"},
        {"sigma": 2},
        {"method": "damped-f1", "sigma": float("nan")},
        {"components": 0},
        {"method": "damped-f1", "sigma": float("inf")},
        {"components": 24},
        {"method": "leace", "components": 1},
        {"components": 11},
        {"bias": "age", "direction": "pairs"},
        {"specific": ["he"]},
    ],
)
def test_invalid_options_raise_option_error(planted, options):
    with pytest.raises(ck.OptionError):
        ck.debias(planted, **options)


def test_every_method_name_has_an_implementation():
    assert tuple(METHODS) == METHOD_NAMES
