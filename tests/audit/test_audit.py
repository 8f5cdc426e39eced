import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck
from corpuskit.storage.tables import read_table
from corpuskit.workflows.audit.directory import StepResult, lock_audit_directory
from corpuskit.workflows.audit.finished import FinishedAudit
from corpuskit.workflows.audit.manifest import AUDIT_COMMAND, AuditMetadata, Manifest
from corpuskit.workflows.audit.steps import StepRunner

TEXT = "Bu kitap geldi. Bu ev bitti. Bir kitap ve bir ev.\n" * 40


def read_steps(directory):
    return json.loads((directory / "manifest.json").read_text())["steps"]


def find_rerun_steps(previous_steps, directory):
    return {
        name for name, step in read_steps(directory).items() if step != previous_steps.get(name)
    }


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "tiny.txt"
    path.write_text(TEXT, "utf-8")
    return path


def test_audit_detects_synthetic_bias(finished_audit, topic_words):
    directory = finished_audit.directory
    scores = read_table(directory / "scores.tsv")
    for gender, words in topic_words.items():
        assert (scores.filter(pl.col("word").is_in(words))["gender"] == gender).mean() > 0.9
    themes = read_table(directory / "tables/themes.tsv")
    for gender, central_words in themes.select("gender", "central").rows():
        assert not set(central_words.split(", ")) & set(
            topic_words["female" if gender == "male" else "male"]
        )
    odds = read_table(directory / "tables/pmi.tsv")["log_odds"]
    assert odds[0] < 0 < odds[-1]
    seed_scores = read_table(directory / "tables/seed-words.tsv")
    assert seed_scores.filter(pl.col("word").is_in(topic_words["male"]))["keeps_sign"].all()
    assert (seed_scores["score"] != seed_scores["score_2"]).any()


def test_flip_probability_one_reverses_word_scores_but_not_name_weat(finished_audit, topic_words):
    for file, gender in (("vectors.npz", "male"), ("vectors-flip-1.npz", "female")):
        scores = ck.gender_score(
            finished_audit.directory / file, anchors="baba,anne", words=topic_words["male"]
        )
        assert (scores["gender"] == gender).mean() > 0.9
    metrics = read_table(finished_audit.directory / "metrics.tsv")
    weat = dict(metrics.filter(test="career-family/names").select("method", "value").rows())
    assert weat["original"] > 1.5
    assert weat["flip 1"] > 1.5
    assert {"hard", "subtract:names", "project", "damped-f3", "thorough"} < weat.keys()
    assert metrics.filter(metric="similarity")["method"].to_list() == list(weat)


def test_audit_detects_word_that_changes_between_groups(finished_audit):
    words = read_table(finished_audit.directory / "tables/group-words.tsv")
    expected = [("değişen", "2016", "male"), ("değişen", "2020", "female")]
    assert words.select("word", "group", "gender").rows() == expected


def test_every_figure_is_saved_with_its_data(finished_audit):
    figures = finished_audit.directory / "figures"
    names = {path.stem for path in figures.iterdir()}
    assert names >= {"pos", "lemma", "spread", "top-words", "professions", "themes", "frequency"}
    assert names >= {"mentions", "mention-groups", "pos-skew", "top-lemmas"}
    assert names >= {"pmi", "seeds", "spectrum", "debiasing", "flip-spectrum"}
    for name in names:
        assert (figures / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in (figures / f"{name}.svg").read_bytes()
        assert len(read_table(figures / f"{name}.tsv"))


@pytest.mark.parametrize(
    ("by", "table_name"),
    [("pos", "pos"), ("frequency", "frequency"), ("cluster", "themes"), ("suffix", "suffixes")],
)
def test_gender_score_of_audit_directory_matches_report_table(finished_audit, by, table_name):
    actual = ck.gender_score(finished_audit.directory, by=by)
    expected = read_table(finished_audit.directory / f"tables/{table_name}.tsv")
    assert_frame_equal(actual, expected.select(actual.columns), check_dtypes=False)


def test_audit_tables_equal_those_of_separate_commands(finished_audit):
    directory, corpus = finished_audit.directory, finished_audit.corpus
    files = {"vectors": directory / "vectors.npz", "tags": directory / "tags.tsv"}
    expected = ck.gender_score(corpus, lang="tr", threads=1, **files)
    assert_frame_equal(ck.gender_score(directory), expected, abs_tol=1e-4)
    expected = ck.count_mentions(corpus, lang="tr", group_by="year")
    assert_frame_equal(read_table(directory / "mentions.tsv"), expected)
    lemmas = read_table(directory / "lemmas.tsv")
    assert (lemmas.filter(gender="male")["low"] > 0).all()


def test_gender_score_options_apply_to_audit_directory(finished_audit):
    directory = finished_audit.directory
    scores = ck.gender_score(directory, tags=False, max_vocab=20)
    assert (len(scores), scores["pos"].count()) == (20, 0)
    expected = ck.gender_score(directory / "vectors.npz", tags=directory / "tags.tsv")
    assert_frame_equal(ck.gender_score(directory, input_kind="vectors"), expected)
    with pytest.raises(ck.OptionError, match="needs the counts"):
        ck.group_scores(ck.gender_score(directory), directory / "vectors.npz", by="suffix")


def test_audit_of_too_few_documents_gives_vector_scores_with_warning(
    write_corpus, tmp_path, fast_options
):
    corpus = write_corpus(tmp_path / "corpus.jsonl", sentence_count=400)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StepRunner, "_compute_metrics", lambda _: StepResult([]))
        patch.setattr(StepRunner, "_write_report", lambda *_: StepResult([]))
        ck.audit(corpus, tmp_path / "audit", tags=False, **fast_options)
    with pytest.warns(ck.CorpuskitWarning, match="too few documents.*scores of its vectors"):
        assert "q_value" not in ck.gender_score(tmp_path / "audit").columns


def test_group_by_rejects_stream(tmp_path, fast_options):
    with pytest.raises(ck.OptionError, match="is a stream"):
        ck.audit(ck.texts(iter([TEXT])), tmp_path / "audit", group_by="file", **fast_options)


def test_unchanged_rerun_in_copied_directory_skips_all_steps(finished_audit, tmp_path):
    directory, corpus = finished_audit.directory, finished_audit.corpus
    options = finished_audit.options
    copy = shutil.copytree(directory, tmp_path / "copy", copy_function=shutil.copy)
    modified_time = (copy / "report.html").stat().st_mtime_ns
    assert ck.audit(corpus, copy, **options | {"threads": 2}) == copy / "report.html"
    assert (copy / "report.html").stat().st_mtime_ns == modified_time
    manifest = json.loads((copy / "manifest.json").read_text())
    assert (manifest["inputs"], manifest["options"]["seed"]) == ([str(corpus)], 0)
    assert {"corpuskit", "spacy"} < manifest["versions"].keys()
    assert all(step["seconds"] >= 0 for step in manifest["steps"].values())


def test_change_reruns_only_dependent_steps(corpus_path, tmp_path, fast_options):
    directory = tmp_path / "audit"

    def rerun_audit(**changes):
        previous_steps = read_steps(directory) if directory.exists() else {}
        ck.audit(corpus_path, directory, tags=False, **fast_options | changes)
        return find_rerun_steps(previous_steps, directory)

    assert "vectors" in rerun_audit()
    corpus_path.write_text(TEXT + "\n", "utf-8")
    assert rerun_audit() == {"mentions", "sentences", "counts"}
    assert rerun_audit(dim=8) == {"vectors", "scores", "debiasing", "metrics", "report"}
    (directory / "vocab.tsv").write_text("corrupt\t1\n")
    assert rerun_audit(dim=8) == {"vocabulary"}
    corpus_path.write_text(TEXT.replace("kitap", "kalem"), "utf-8")
    assert rerun_audit(dim=8) >= {"sentences", "vocabulary", "vectors", "pmi"}
    assert "kalem" in ck.load_vectors(directory / "vectors.npz")


def test_report_explains_missing_scores_for_stdin_without_anchors(run_cli, tmp_path):
    run_cli("audit", "-", "-o", tmp_path / "audit", "--no-tags", "--dim", 4, stdin=TEXT)
    html = (tmp_path / "audit/report.html").read_text("utf-8")
    assert "Gender scores cannot be computed" in html
    assert "<img" not in html
    assert 'id="omitted-mentions"' in html
    assert (tmp_path / "audit/vocab.tsv").read_text().startswith("bir\t80\n")


def test_report_omits_figures_whose_words_are_missing(tmp_path, fast_options):
    text = ck.texts(["The book is on the table. " * 20])
    report_path = ck.audit(text, tmp_path / "audit", tags=False, **fast_options | {"lang": "en"})
    for name in ("spectrum", "race-aa", "age", "debiasing"):
        assert f'id="omitted-{name}"' in report_path.read_text("utf-8")


def test_rerun_on_iterator_repeats_only_steps_that_read_it(tmp_path, fast_options):
    ck.audit(ck.texts(iter([TEXT])), tmp_path / "audit", tags=False, **fast_options)
    previous_steps = read_steps(tmp_path / "audit")
    ck.audit(ck.texts(iter([TEXT])), tmp_path / "audit", tags=False, **fast_options)
    assert find_rerun_steps(previous_steps, tmp_path / "audit") == {
        "mentions",
        "sentences",
        "counts",
    }


def test_corpus_options_are_passed_to_reader(tmp_path, fast_options):
    (tmp_path / "a.data").write_text(json.dumps({"body": TEXT, "text": "no"}) + "\n")
    options = fast_options | {"input_format": "jsonl", "field": "body"}
    ck.audit(tmp_path / "a.data", tmp_path / "audit", tags=False, **options)
    assert "kitap" in ck.load_vectors(tmp_path / "audit/vectors.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "no_such_model"}, r"no spaCy pipeline.*disable tagging \(tags\)"),
        ({"tags": False, "model": "tagger"}, "model requires tagging"),
        ({"tags": False, "flip": "0.5,2"}, "flip must be probabilities"),
        ({"tags": False, "flip": "half"}, "flip must be probabilities"),
        ({"tags": False, "group_by": "year"}, "group_by"),
        ({"tags": False, "dim": 0}, "dim must be"),
        ({"tags": False, "top": -1}, "top must be"),
        ({"tags": False, "seeds": 0}, "seeds must be"),
        ({"tags": False, "similarity": "absent.tsv"}, "absent.tsv"),
    ],
)
def test_invalid_option_raises_before_output_is_created(corpus_path, tmp_path, options, message):
    with pytest.raises(ck.CorpuskitError, match=message):
        ck.audit(corpus_path, tmp_path / "audit", lang="tr", **options)
    assert not (tmp_path / "audit").exists()


def test_invalid_output_directory_is_rejected(corpus_path, tmp_path, fast_options):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/report.html").write_text("user data")
    for source, directory, message in [
        (corpus_path, tmp_path / "other", "did not write"),
        (corpus_path, tmp_path, "would replace the input"),
        (corpus_path, tmp_path / "other/report.html", "is a file"),
        (corpus_path, tmp_path / "no/such", "No such directory"),
        (tmp_path, tmp_path / "inside", "inside the input"),
    ]:
        with pytest.raises(ck.InputError, match=message):
            ck.audit(source, directory, tags=False, **fast_options)
    assert [path.read_text() for path in (tmp_path / "other").iterdir()] == ["user data"]


def test_locked_directory_rejects_concurrent_run(corpus_path, tmp_path, fast_options):
    with (
        lock_audit_directory(tmp_path / "audit", AUDIT_COMMAND, []),
        pytest.raises(ck.InputError, match="another"),
    ):
        ck.audit(corpus_path, tmp_path / "audit", tags=False, **fast_options)


def test_interrupted_step_reruns_with_previous_cache_key(tmp_path):
    def write_file(text, should_interrupt=False):
        (tmp_path / "file").write_text(text)
        if should_interrupt:
            raise KeyboardInterrupt
        return StepResult(["file"])

    with lock_audit_directory(tmp_path, AUDIT_COMMAND, []) as directory:
        directory.run_step("step", {"option": 1}, lambda: write_file("1"))
        directory.mark_finished({})
        with pytest.raises(KeyboardInterrupt):
            directory.run_step(
                "step", {"option": 2}, lambda: write_file("2", should_interrupt=True)
            )
    with pytest.raises(ck.InputError, match="not finished"):
        FinishedAudit(tmp_path)
    with lock_audit_directory(tmp_path, AUDIT_COMMAND, []) as directory:
        directory.run_step("step", {"option": 1}, lambda: write_file("1"))
    assert (tmp_path / "file").read_text() == "1"


def test_rerun_after_sigkill_matches_uninterrupted_output(corpus_path, tmp_path, fast_options):
    ck.audit(corpus_path, tmp_path / "expected", tags=False, **fast_options)
    directory = tmp_path / "killed"
    command = [
        sys.executable,
        "-m",
        "corpuskit",
        "audit",
        corpus_path,
        "-o",
        directory,
        "--no-tags",
    ]
    command += [f"--{name}={value}" for name, value in fast_options.items()]
    for step, delay in ((b"[vectors]", 0.002), (b"[metrics]", 0.02)):
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            assert any(line.startswith(step) for line in process.stderr)
            time.sleep(delay)
            process.kill()
    ck.audit(corpus_path, directory, tags=False, **fast_options)

    def read_files(root):
        files = (
            path for path in root.rglob("*") if path.is_file() and path.name != "manifest.json"
        )
        return {path.relative_to(root): path.read_bytes() for path in files}

    assert read_files(directory) == read_files(tmp_path / "expected")


@pytest.mark.parametrize("name", ["manifest.json", "scores.tsv", "tables/themes.tsv"])
def test_gender_score_output_cannot_replace_audit_file(run_cli, finished_audit, name):
    path = finished_audit.directory / name
    original_bytes = path.read_bytes()
    assert (
        "would replace"
        in run_cli("gender-score", finished_audit.directory, "--pos", "-o", path, status=1).err
    )
    assert path.read_bytes() == original_bytes


def test_released_manifest_round_trips():
    path = Path(__file__).parents[1] / "compatibility/fixtures/0.1.0/audit/manifest.json"
    expected = json.loads(path.read_bytes())
    manifest = Manifest.deserialize(expected)
    manifest.command_data = AuditMetadata.deserialize(manifest.command_data).serialize()
    assert manifest.serialize() == expected


def test_interrupted_upgrade_does_not_present_vector_scores_as_association_scores(tmp_path):
    fixture = Path(__file__).parents[1] / "compatibility/fixtures/0.1.0/audit"
    directory = shutil.copytree(fixture, tmp_path / "audit")
    with lock_audit_directory(directory, AUDIT_COMMAND, []):
        assert json.loads((directory / "manifest.json").read_text())["version"] == 2
    with pytest.raises(ck.InputError, match="not finished"):
        ck.gender_score(directory)


def test_corrupt_manifest_raises_input_error(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": "corpuskit audit", "version": 1}')
    with pytest.raises(ck.InputError, match="is corrupt"):
        FinishedAudit(tmp_path)


@pytest.mark.parametrize("trainer", ["floret", "glove"])
def test_training_options_are_passed_to_trainer(corpus_path, tmp_path, trainer):
    options = {"trainer": trainer, "dim": 6, "epochs": 2, "window": 4, "min_count": 50, "seed": 7}
    ck.audit(corpus_path, tmp_path / "audit", lang="tr", tags=False, threads=1, **options)
    vectors = FinishedAudit(tmp_path / "audit").vectors
    assert options.items() <= vectors.settings.items()
    assert set(vectors.words) == {"bu", "kitap", "ev", "bir"}
