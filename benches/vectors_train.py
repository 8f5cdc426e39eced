"""Compares `train floret` with the floret library, and `train glove` with Stanford's programs.

Each run reads the same pre-tokenized text and saves vectors. `GLOVE_BUILD` is the `build`
directory of https://github.com/stanfordnlp/GloVe, after running `make`.

    python benches/vectors_train.py --dim 100
    python benches/vectors_train.py cbow --dim 300 --megabytes 20 --epochs 2
"""

import argparse
import json
import os
import re
import shlex
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import corpuskit as ck
from corpuskit.text.language import load_language
from harness import (
    CORPORA,
    CORPUSKIT_COMMAND,
    DATA_DIRECTORY,
    WORK_DIRECTORY,
    Measurement,
    build_python_command,
    format_verdict,
    get_cached_file,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

EPOCHS = {"cbow": 5, "skipgram": 5, "glove": 15}
TARGET_SPEEDUP = {"cbow": 8, "skipgram": 4, "glove": 15}
TOLERANCES = np.array([0.02, 0.015])
SIMILARITY = {"en": "wordsim353.tsv", "tr": "anlamver-relatedness.tsv"}
ANALOGIES = {"en": "questions-words.txt", "tr": "analogies-morphological.txt"}
ANALOGY_WORD_COUNT = 30_000
BASELINE_THREADS = 2

SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?])\s+(?=[A-ZÇĞİÖŞÜ])")
WORD = {"en": re.compile(r"\w+"), "tr": re.compile(r"\w+(?:['’]\w+)*")}
CASE_MAPS = {"en": {}, "tr": str.maketrans("Iİ", "ıi")}

LIBRARY_SCRIPT = """
import floret, sys
text, model, dim, epochs, threads, output = sys.argv[1:]
floret.train_unsupervised(
    text, model=model, mode="floret", hashCount=2, bucket=200000, minn=3, maxn=6, dim=int(dim),
    epoch=int(epochs), ws=5, minCount=5, thread=int(threads), verbose=0,
).save_model(output)
"""
STANFORD_SCRIPT = """set -e; cd {directory}
{build}/vocab_count -min-count 5 -max-vocab 100000 < {text} > vocab
{build}/cooccur -memory 4 -vocab-file vocab -window-size 10 < {text} > pairs
{build}/shuffle -memory 4 < pairs > shuffled
{build}/glove -save-file {output} -threads {threads} -input-file shuffled -x-max 10 \
  -iter {epochs} -vector-size {dim} -binary 0 -vocab-file vocab
"""


def get_tokenized_corpus(lang: str, megabytes: int | None) -> Path:
    """Return a lowercase corpus with one sentence per line, tokenized without corpuskit."""

    def write_corpus(path: Path) -> None:
        with get_corpus(lang).open(encoding="utf-8") as lines, path.open("wb") as file:
            for sentence in (part for line in lines for part in SENTENCE_END.split(line)):
                if words := WORD[lang].findall(sentence.translate(CASE_MAPS[lang]).lower()):
                    line = f"{' '.join(words)}\n".encode()
                    if megabytes and file.tell() + len(line) > megabytes * 10**6:
                        break
                    file.write(line)

    return get_cached_file(f"{lang}-{megabytes or 'whole'}.tokens.txt", write_corpus)


def evaluate_vectors(vectors: ck.Vectors, lang: str) -> np.ndarray:
    """Return Spearman's correlation on word similarity, and the analogy accuracy."""
    directory, lower = DATA_DIRECTORY / lang / "eval", load_language(lang).lower

    def read_rows(name: str, comment_prefix: str) -> list[list[str]]:
        lines = (directory / name).read_text("utf-8").splitlines()
        return [
            lower(line).split() for line in lines if line and not line.startswith(comment_prefix)
        ]

    index, unit_matrix = vectors.index, vectors.unit
    pairs = [row for row in read_rows(SIMILARITY[lang], "#") if row[0] in index and row[1] in index]
    cosines = [unit_matrix[index[row[0]]] @ unit_matrix[index[row[1]]] for row in pairs]
    similarity = spearmanr(cosines, [float(row[-1]) for row in pairs]).statistic
    questions = [row for row in read_rows(ANALOGIES[lang], ":") if len(row) == 4]
    question_rows = np.array(
        [[index.get(word, ANALOGY_WORD_COUNT) for word in row] for row in questions]
    )
    question_rows = question_rows[question_rows.max(axis=1) < ANALOGY_WORD_COUNT]
    answers = vectors.solve_analogies(question_rows[:, :3], limit=ANALOGY_WORD_COUNT)[:, 0]
    return np.array([similarity, np.mean(answers == question_rows[:, 3])])


def run_baseline(trainer: str, text_path: Path, dim: int, epochs: int, output: Path) -> Measurement:
    if trainer != "glove":
        return measure_command(
            build_python_command(
                LIBRARY_SCRIPT, text_path, trainer, dim, epochs, BASELINE_THREADS, output
            )
        )
    with tempfile.TemporaryDirectory(dir=WORK_DIRECTORY) as directory:
        build, stem = Path(os.environ["GLOVE_BUILD"]).resolve(), output.with_suffix("")
        values = {"directory": directory, "build": build, "text": text_path, "output": stem}
        quoted = {key: shlex.quote(str(value)) for key, value in values.items()}
        return measure_command(
            STANFORD_SCRIPT.format(**quoted, threads=BASELINE_THREADS, epochs=epochs, dim=dim)
        )


def compare_trainer(trainer: str, lang: str, options: argparse.Namespace) -> None:
    text_path, dim = get_tokenized_corpus(lang, options.megabytes), options.dim
    epochs, suffix = options.epochs or EPOCHS[trainer], ".txt" if trainer == "glove" else ".bin"
    name = f"{trainer}-{lang}-{options.megabytes or 'whole'}-{dim}-{epochs}{suffix}"
    baseline_path, output = WORK_DIRECTORY / name, WORK_DIRECTORY / f"corpuskit{suffix}"
    measurement_path = baseline_path.with_suffix(".json")
    is_reused = options.reuse and measurement_path.exists()
    if not is_reused:
        measurement_path.write_text(
            json.dumps(run_baseline(trainer, text_path, dim, epochs, baseline_path))
        )
    baseline = Measurement(*json.loads(measurement_path.read_text()))
    baseline_scores = evaluate_vectors(ck.load_vectors(baseline_path), lang)

    subcommand = ["glove"] if trainer == "glove" else ["floret", "--model", trainer]
    command = [*CORPUSKIT_COMMAND, "train", *subcommand, text_path, "-o", output, "--pretokenized"]
    command += ["--lang", lang, "--dim", dim, "--epochs", epochs, "--threads", options.threads]
    runs, scores = [], []
    for seed in range(options.seeds):
        runs.append(measure_command([*command, "--seed", seed]))
        scores.append(evaluate_vectors(ck.load_vectors(output), lang))
    seconds, memory = np.median([run.seconds for run in runs]), max(run.megabytes for run in runs)
    mean = np.mean(scores, axis=0)
    is_target_met = baseline.seconds >= TARGET_SPEEDUP[trainer] * seconds
    print_row(
        f"{trainer}, {lang}",
        epochs,
        f"{seconds:.1f} / {baseline.seconds:.1f}" + " (reused)" * is_reused,
        f"{baseline.seconds / seconds:.1f}, {format_verdict(is_target_met)}",
        f"{memory:.0f} / {baseline.megabytes:.0f}, {format_verdict(memory <= baseline.megabytes)}",
        *(
            f"{actual:.3f} / {expected:.3f}, {format_verdict(actual >= expected - tolerance)}"
            for actual, expected, tolerance in zip(mean, baseline_scores, TOLERANCES, strict=True)
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trainers", nargs="*", default=list(EPOCHS), help=", ".join(EPOCHS))
    parser.add_argument("--lang", nargs="+", default=list(CORPORA))
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, help="by default, the trainer's default")
    parser.add_argument("--megabytes", type=int, help="use a prefix of each corpus")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=BASELINE_THREADS, help="for corpuskit only")
    parser.add_argument("--reuse", action="store_true", help="reuse the cached baseline run")
    options = parser.parse_args()
    columns = ("seconds", "speedup", "peak MB", "similarity", "analogies")
    print_header("corpuskit / baseline", "epochs", *columns)
    for trainer in options.trainers:
        for lang in options.lang:
            compare_trainer(trainer, lang, options)


if __name__ == "__main__":
    main()
