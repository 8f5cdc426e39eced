"""Measures agreement with WEFE, and speed compared with WEFE and gensim, on 100,000 × 300 vectors.

uv venv /tmp/wefe && uv pip install --python /tmp/wefe wefe
WEFE_PYTHON=/tmp/wefe/bin/python python benches/bias_baselines.py [wefe|gensim|commands]...
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import corpuskit as ck
from bias_vectors import ANALOGIES, SIMILARITY, get_large_vectors
from corpuskit.bias.debiasing.methods.hard import build_double_hard_maps
from corpuskit.bias.debiasing.pipeline import METHODS
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.text.language import load_language
from harness import (
    CORPUSKIT_COMMAND,
    WORK_DIRECTORY,
    format_verdict,
    measure_call,
    measure_command,
    print_header,
    print_row,
)

ENGLISH = load_language("en")
TRIPLES = [
    ["judaism", "christianity", "islam"],
    ["jew", "christian", "muslim"],
    ["synagogue", "church", "mosque"],
    ["torah", "bible", "quran"],
    ["rabbi", "priest", "imam"],
]


def load_english_vectors() -> ck.Vectors:
    vectors = ck.load_vectors(get_large_vectors())
    vectors.get_language("en")
    return vectors


def build_wefe_job(vectors: ck.Vectors, permutation_count: int) -> dict:
    """Return the word lists for both libraries, restricted to the vocabulary of `vectors`."""

    def filter_vocabulary(words):
        return [word.lower() for word in words if word.lower() in vectors]

    gender = wordlists.load_built_in_bias("gender", ENGLISH)
    test = wordlists.load_weat_tests(ENGLISH)[0]
    pairs = [filter_vocabulary(pair) for pair in gender.sets]
    equalize, used_words = [], set()
    for pair in map(filter_vocabulary, [*gender.sets, *gender.equalize]):
        if len(pair) == 2 and used_words.isdisjoint(pair):
            equalize.append(pair)
            used_words.update(pair)
    return {
        "pairs": pairs,
        "equalize": equalize,
        "triples": TRIPLES,
        "specific": filter_vocabulary(gender.definitional),
        "targets": [filter_vocabulary(group) for group in test.targets],
        "attributes": [filter_vocabulary(group) for group in test.attributes],
        "professions": filter_vocabulary(wordlists.load_professions(ENGLISH)),
        "sentiment": [
            filter_vocabulary(wordlists.load_word_list(ENGLISH, name))
            for name in ("pleasant", "unpleasant")
        ],
        "permutations": permutation_count,
    }


def compare_double_hard(vectors: ck.Vectors, words: list[str], baseline: np.ndarray) -> tuple:
    """Compare with the component that WEFE selected, since its k-means is unseeded."""
    rows = [vectors.index[word] for word in words]
    maps = build_double_hard_maps(vectors.matrix, ck.bias_subspace(vectors))
    differences = [
        np.abs(transform(vectors.matrix[rows]) - baseline[rows]).max() for transform in maps
    ]
    return f"double-hard, with component {np.argmin(differences) + 1}", len(rows), min(differences)


def compare_with_wefe(permutation_count: int) -> None:
    vectors, directory = load_english_vectors(), WORK_DIRECTORY / "wefe"
    job = build_wefe_job(vectors, permutation_count)
    directory.mkdir(exist_ok=True)
    shutil.copy(get_large_vectors(), directory / "vectors.npz")
    (directory / "job.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("bias_wefe.py")
    process = subprocess.run([os.environ["WEFE_PYTHON"], script, directory], capture_output=True)
    if process.returncode:
        sys.exit(process.stderr.decode()[-2000:])
    baseline = json.loads((directory / "wefe.json").read_text())
    matrices = np.load(directory / "wefe.npz")

    run_weat = partial(ck.weat, vectors, targets=job["targets"], attributes=job["attributes"])
    size = sum(map(len, job["targets"]))
    results = ck.evaluate(vectors, metrics="ect,rnd,mac,ripa,rnsb").filter(test="pairs")
    actual = dict(results.select("metric", "value").rows())
    actual["rnd"] *= -1
    actual["weat"] = run_weat()["value"][0] * (size / (size - 1)) ** 0.5
    actual["weat statistic"] = run_weat()["statistic"][0]
    print_header("metric", "corpuskit, in WEFE's convention", "WEFE", "difference", "within 1e-4")
    for name, value in baseline["values"].items():
        difference = abs(actual[name] - value)
        print_row(
            name,
            f"{actual[name]:.6f}",
            f"{value:.6f}",
            f"{difference:.0e}",
            format_verdict(difference < 1e-4),
        )

    debias = partial(ck.debias, vectors)
    methods = {
        "hard": partial(debias, method="hard", specific=job["specific"]),
        "hard, three groups": partial(
            debias, method="hard", specific=job["specific"], bias=TRIPLES
        ),
        "half-sibling": partial(debias, method="half-sibling"),
        "double-hard": partial(debias, method="double-hard"),
    }
    print_header("method", "words compared", "largest difference", "within 1e-4")
    for name, method in methods.items():
        if name == "double-hard":
            name, row_count, difference = compare_double_hard(
                vectors, baseline["double-hard words"], matrices[name]
            )
        else:
            row_count, difference = len(vectors), np.abs(method().matrix - matrices[name]).max()
        print_row(name, f"{row_count:,}", f"{difference:.0e}", format_verdict(difference < 1e-4))

    print_header("job", "corpuskit, s", "WEFE, s", "speedup", "target")
    jobs = {name: (name, method, 2) for name, method in methods.items()}
    jobs["hard, detecting the specific words"] = ("hard", partial(debias, method="hard"), 2)
    jobs[f"WEAT (WEFE: {permutation_count:,} permutations)"] = ("weat", run_weat, 100)
    for label, (name, call, target) in jobs.items():
        seconds, baseline_seconds = measure_call(call, 3), baseline["seconds"][name]
        print_row(
            label,
            f"{seconds:.3f}",
            baseline_seconds,
            baseline_seconds / seconds,
            f"{target}: {format_verdict(baseline_seconds / seconds >= target)}",
        )
    for name in METHODS:
        if name not in methods:
            print_row(name, f"{measure_call(partial(debias, method=name), 2):.3f}", "", "", "")


def compare_with_gensim() -> None:
    vectors, results = load_english_vectors(), {}
    keyed_vectors = vectors.to_gensim()

    def evaluate_analogies() -> None:
        uncached = vectors.replace_matrix(vectors.matrix)
        frame = ck.evaluate(uncached, metrics="analogies", analogies=ANALOGIES)
        results["corpuskit"] = frame["value"][0]

    seconds = measure_call(evaluate_analogies, 3)
    baseline_seconds = measure_call(
        lambda: results.update(gensim=keyed_vectors.evaluate_word_analogies(ANALOGIES)[0])
    )
    print_header("Google analogies", "seconds", "accuracy", "speedup", "target")
    print_row("gensim", baseline_seconds, f"{results['gensim']:.4f}", "", "")
    print_row(
        "corpuskit",
        seconds,
        f"{results['corpuskit']:.4f}",
        baseline_seconds / seconds,
        f"30: {format_verdict(baseline_seconds / seconds >= 30)}",
    )


def measure_commands() -> None:
    files = [f"--analogies={ANALOGIES}", *(f"--similarity={path}" for path in SIMILARITY)]
    print_header("command", "seconds", "peak MB", "target")
    score = measure_command([*CORPUSKIT_COMMAND, "gender-score", get_large_vectors()], repeats=3)
    print_row("`gender-score`", *score, f"2 s: {format_verdict(score.seconds < 2)}")
    for methods in ("paper", "all"):
        measurement = measure_command(
            [*CORPUSKIT_COMMAND, "evaluate", get_large_vectors(), "--debias", methods, *files]
        )
        is_target_met = measurement.seconds < 90 and measurement.megabytes < 2000
        print_row(
            f"`evaluate --debias {methods}`",
            *measurement,
            f"90 s, 2 GB: {format_verdict(is_target_met)}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", default=["wefe", "gensim", "commands"])
    parser.add_argument("--permutations", type=int, default=10_000, help="for WEFE's p-value")
    arguments = parser.parse_args()
    run_wefe = partial(compare_with_wefe, arguments.permutations)
    for benchmark in arguments.benchmarks:
        {"wefe": run_wefe, "gensim": compare_with_gensim, "commands": measure_commands}[benchmark]()
