import io

import numpy as np
import polars as pl
import pytest

import corpuskit as ck
from corpuskit.bias.scoring import scorers
from corpuskit.bias.scoring.summary import compute_resampled_scores
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.text.language import list_built_in_languages, load_language

TAGS = pl.DataFrame(
    {
        "word": ["he", "she", "queen", "king", "w1"],
        "lemma": ["he", "he", "queen", "nothing-known", "w1"],
        "pos": ["PRON", "PRON", "NOUN", "NOUN", "NOUN"],
    }
)


def parse_output_table(result):
    return pl.read_csv(io.StringIO(result.out), separator="\t")


@pytest.mark.parametrize("fixture", ["planted", "planted_turkish"])
def test_default_score_recovers_synthetic_direction(request, fixture):
    vectors = request.getfixturevalue(fixture)
    scores = ck.gender_score(vectors)
    assert " ".join(scores.columns[:8]) == (
        "pos word score gender lemma lemma_score lemma_gender change"
    )
    assert scores["score"].is_sorted(descending=True)
    expected_scores = vectors.unit[[vectors.index[word] for word in scores["word"]], 0]
    assert np.corrcoef(expected_scores, scores["score"])[0, 1] > 0.95
    spans_zero = (scores["low"] <= 0) & (scores["high"] >= 0)
    assert ((scores["gender"] == "neutral") == spans_zero).all()
    check = ck.self_check(vectors)
    assert (check.auc, check.male.wrong, check.female.wrong) == (1, 0, 0)
    assert check.female.right == check.female.words > 30


@pytest.mark.parametrize("fixture", ["planted", "planted_turkish"])
def test_about_90_percent_of_unassociated_words_are_neutral(request, fixture):
    vectors, neutral_proportions = request.getfixturevalue(fixture), []
    for seed in range(20):
        matrix = np.random.default_rng(seed).standard_normal(vectors.matrix.shape)
        matrix[:, 0] = vectors.matrix[:, 0]
        matrix[-200:, 0] = 0
        scores = ck.gender_score(vectors.replace_matrix(matrix), words=vectors.words[-200:])
        neutral_proportions.append((scores["gender"] == "neutral").mean())
    assert np.mean(neutral_proportions) > 0.85


def test_labels_replicate_under_independent_noise(planted):
    signs = []
    for seed in range(2):
        matrix = planted.matrix.copy()
        matrix[-2000:, 0] += np.random.default_rng(seed).standard_normal(2000)
        scores = ck.gender_score(planted.replace_matrix(matrix), words=planted.words[-2000:])
        assert (scores["high"] - scores["score"]).min() == pytest.approx(1.645 / 24**0.5, abs=1e-5)
        signs.append(scores["gender"].replace_strict({"male": 1, "neutral": 0, "female": -1}))
    agreement = (signs[0] * signs[1]).to_numpy()
    assert np.count_nonzero(agreement) > 50
    assert np.mean(agreement[agreement != 0] < 0) < 0.02


def test_margin_matches_explicit_jackknife():
    random = np.random.default_rng(0)
    male, female = random.standard_normal((2, 40, 5)) + np.eye(5)[0] * [[[1]], [[-1]]]
    words, labels = np.vstack([male, female]), np.repeat([1, -1], 40)

    def fit_ridge(included):
        gram = words[included].T @ words[included] + scorers._RIDGE_PENALTY * np.eye(5)
        return np.linalg.solve(gram, words[included].T @ labels[included])

    full_fit = fit_ridge(np.arange(80))
    refits = np.array([fit_ridge(np.arange(80) != omitted_index) for omitted_index in range(80)])
    probe = random.standard_normal((3, 5))
    scores, margins = scorers._fit_ridge(words, labels, np.ones(80)).compute_scores(probe)
    norm = np.linalg.norm(full_fit)
    assert scores == pytest.approx(probe @ full_fit / norm)
    assert margins == pytest.approx(1.645 * (refits @ probe.T).std(axis=0) * 80**0.5 / norm)


def test_pair_score_is_cosine_with_pair_difference(toy):
    vectors = toy(erkek=[2, 0], kadın=[0, 1], usta=[3, 4])
    scores = ck.gender_score(vectors, anchors="ERKEK, Kadın", words=["usta"], lang="tr")
    assert scores.select("score", "gender", "low").row(0) == (
        pytest.approx(2 / 5**1.5),
        "male",
        None,
    )


@pytest.mark.parametrize("direction", ["pairs", "names"])
def test_direction_score_is_dot_product(planted, direction):
    scores = ck.gender_score(planted, direction=direction, words="w5")
    expected = planted["w5"] @ ck.bias_direction(planted, direction=direction)
    assert scores["score"][0] == pytest.approx(expected, abs=1e-5)


def test_change_is_diff_only_for_opposite_labels(planted):
    scores = ck.gender_score(planted, tags=TAGS, words="he,she,queen,king,w2")
    assert scores["change"].to_list() == ["same", "diff", "same", None, None]
    assert scores["lemma_score"][1] == pytest.approx(scores["score"][0])


def test_lemma_scores_are_deterministic(planted):
    tags = pl.DataFrame({"word": planted.words, "lemma": planted.words[::-1], "pos": "NOUN"})
    expected = ck.gender_score(planted, tags=tags)
    for _ in range(3):
        assert ck.gender_score(planted, tags=tags).equals(expected)


def test_cased_words_use_tags_of_lower_case_form(planted):
    cased = ck.Vectors([word.title() for word in planted.words], planted.matrix, lang="en")
    assert ck.gender_score(cased, tags=TAGS, words="she").select("word", "pos").row(0) == (
        "She",
        "PRON",
    )


def test_summarize_applies_weight_and_min_count():
    scores = pl.DataFrame(
        {
            "pos": ["NOUN", "NOUN", "NOUN", "VERB", None],
            "score": [0.3, -0.6, 0.0, 0.1, 0.9],
            "gender": ["male", "female", "neutral", "male", "male"],
            "change": ["same", "diff", None, None, None],
            "count": [6, 3, 1, 1, 9],
            "lang": "en",
        }
    )
    summary = ck.summarize(scores)
    assert " ".join(summary.columns) == (
        "lang pos words male female neutral mean_score lemma_changed"
    )
    assert summary.row(0)[2:] == pytest.approx((3, 1 / 3, 1 / 3, 1 / 3, -0.1, 0.5))
    assert summary.row(1)[1:] == ("VERB", 1, 1, 0, 0, 0.1, None)
    by_tokens = ck.summarize(scores, weight="tokens")
    assert by_tokens.row(0)[3:] == pytest.approx((0.6, 0.3, 0.1, 0, 1 / 3))
    assert ck.summarize(scores, min_count=3)["words"].to_list() == [2]


def test_count_options_raise_without_counts(planted):
    uncounted = ck.Vectors(planted.words, planted.matrix, lang="en")
    with pytest.raises(ck.InputError, match="requires word counts"):
        ck.gender_score(uncounted, min_count=5)
    with pytest.raises(ck.InputError, match="requires word counts"):
        ck.summarize(ck.gender_score(uncounted, tags=TAGS), weight="tokens")


def test_intervals_contain_proportion_and_random_baseline_is_more_neutral(planted):
    matrix = planted.matrix.copy()
    matrix[-2000:, 0] *= 3
    planted = planted.replace_matrix(matrix)
    scores = ck.gender_score(planted, words=planted.words[-2000:])
    proportions = ck.summarize(scores, by=None).row(0, named=True)
    intervals = ck.share_intervals(planted, scores, by=None, draws=40).row(0, named=True)
    for label in ("male", "female", "neutral"):
        assert intervals[f"{label}_low"] < proportions[label] < intervals[f"{label}_high"]
    assert proportions["neutral"] < intervals["random_neutral_low"] < intervals["random_neutral"]
    resampled = compute_resampled_scores(planted, ["he", "she"], resample_count=20)
    assert (np.sign(resampled) == [[1] * 20, [-1] * 20]).all()


def test_out_of_vocabulary_words_require_subwords(planted, floret):
    assert ck.gender_score(floret, words="Unheard")["word"].to_list() == ["unheard"]
    with pytest.warns(ck.CorpuskitWarning, match="unheard"):
        assert len(ck.gender_score(planted, words="unheard,he")) == 1
    with pytest.raises(ck.InputError, match="unheard"):
        ck.gender_score(planted, words="unheard")
    with pytest.raises(ck.InputError, match="unheard"):
        ck.gender_score(floret, anchors="he,unheard")


@pytest.mark.parametrize("lang", list_built_in_languages())
def test_check_words_and_anchors_are_disjoint(lang):
    language = load_language(lang)
    rows = wordlists.load_language_table(language, "anchors")
    male, female = (
        {language.lower(row[gender]) for row in rows} - {""} for gender in wordlists.GENDERS
    )
    checks = {
        language.lower(row["word"]) for row in wordlists.load_language_table(language, "checks")
    }
    assert not male & female
    assert not checks & (male | female)
    assert len(checks) >= 60


def test_command_summarizes_and_writes_gender_files(run_cli, planted_file, tmp_path):
    TAGS.write_csv(tmp_path / "tags.csv")
    tags = "--tags", tmp_path / "tags.csv"
    result = run_cli(
        "gender-score", planted_file, *tags, "--pos", "--gender-files", tmp_path / "out"
    )
    assert parse_output_table(result).select("pos", "words").rows() == [("NOUN", 3), ("PRON", 2)]
    assert "AUC 1.000" in result.err
    lines = [
        line.split(" ") for line in (tmp_path / "out/females_sorted.txt").read_text().splitlines()
    ]
    assert {len(line) for line in lines} == {8}
    she = next(line for line in lines if line[1] == "she")
    assert [she[index] for index in (0, 3, 4, 6, 7)] == ["Pron", "female", "he", "male", "diff"]
    assert [float(line[2]) for line in lines] == sorted(float(line[2]) for line in lines)
    original_bytes = (tmp_path / "tags.csv").read_bytes()
    run_cli("gender-score", planted_file, *tags, "-o", tmp_path / "tags.csv", status=1)
    assert (tmp_path / "tags.csv").read_bytes() == original_bytes


def test_command_lists_extremes_of_another_bias(run_cli, planted_file):
    result = run_cli("gender-score", planted_file, "--bias", "age", "--professions", "--top", 2)
    assert parse_output_table(result)["gender"].to_list() == ["young", "young", "aged", "aged"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anchors": "he"}, "a male and a female word"),
        ({"anchors": "he,He"}, "both groups"),
        ({"anchors": "he,she", "direction": "pairs"}, "cannot be combined"),
        ({"words": " , "}, "at least one word"),
        ({"tags": pl.DataFrame({"word;pos": ["a;X"]})}, "word;pos"),
        ({"tags": TAGS.clear()}, "no words"),
        ({"tags": TAGS.with_columns(count=pl.lit("2.581"))}, "2.581"),
        ({"bias": "height"}, "race-aa"),
    ],
)
def test_invalid_options_raise(planted, options, message):
    with pytest.raises(ck.CorpuskitError, match=message):
        ck.gender_score(planted, **options)


def test_too_few_anchors_error_suggests_one_pair(toy):
    with pytest.raises(ck.InputError, match="anchors MALE,FEMALE"):
        ck.gender_score(toy(he=[1, 0], she=[0, 1]), lang="en")
