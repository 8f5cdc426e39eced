"""Time every command and public function, on three input sizes and on atypical inputs.

    python benches/everything.py [commands] [functions] [shapes] [python] [--only WORD]

`CORPUSKIT_EN_MODEL` and `CORPUSKIT_TR_MODEL` select taggers other than the built-in ones.
"""

import argparse
import os
import re
import shutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import corpuskit as ck
import everything_inputs as inputs
import harness
from corpus_speed import BASELINE_COMMAND
from corpuskit.tagging.models import find_model
from corpuskit.text.language import load_language
from flip_speed import build_polars_command
from harness import (
    CORPORA,
    CORPUSKIT_COMMAND,
    build_python_command,
    measure_call,
    measure_command,
    print_header,
    print_row,
)

SIZES = (0, 1, 10)
OUTPUT_DIRECTORY = harness.WORK_DIRECTORY / "everything-out"
METRICS = [
    "weat",
    "held_out_weat",
    "ect",
    "eqt",
    "rnd",
    "rnsb",
    "ripa",
    "mac",
    "direct_bias",
    "residual",
]
QUERY_WORDS = {"en": "doctor", "tr": "doktor"}
GENSIM_SCRIPT = """import sys, gensim
gensim.models.KeyedVectors.load_word2vec_format(sys.argv[1])"""
SPACY_SCRIPT = """import sys, spacy
list(spacy.load(sys.argv[2], exclude=["parser", "ner"]).pipe(open(sys.argv[1])))"""
FLORET_SCRIPT = """import sys, floret
floret.train_unsupervised(sys.argv[1], model="cbow", mode="floret", hashCount=2, bucket=200_000,
                          thread=2)"""


def get_model(lang: str) -> str:
    name = os.environ.get(f"CORPUSKIT_{lang.upper()}_MODEL")
    return name or str(find_model(None, load_language(lang)).directory)


Baseline = tuple[str, Callable[[Path, str], list[object]]]
VOCAB_BASELINE: Baseline = (
    "lower bound: `vocab`",
    lambda path, lang: [*CORPUSKIT_COMMAND, "vocab", path, "--lang", lang],
)
LOAD_BASELINE: Baseline = (
    "gensim, loading only",
    lambda path, _: build_python_command(GENSIM_SCRIPT, path),
)


def create_import_baseline(module: str) -> Baseline:
    return f"lower bound: `import {module}`", lambda *_: build_python_command(f"import {module}")


class Command(NamedTuple):
    """Templates of a command and of the equivalent Python call, with their input and baseline."""

    arguments: str
    call: str
    get_input: Callable[[str, int], Path]
    baseline: Baseline


COMMANDS = [
    Command(
        "flip {i} --lang {l}",
        "ck.flip(i, '-', lang=l)",
        inputs.get_large_text,
        ("Polars", build_polars_command),
    ),
    Command(
        "split {i} --lang {l}",
        "ck.split_sentences(i, '-', lang=l)",
        inputs.get_large_text,
        ("sentencex", lambda path, lang: [*BASELINE_COMMAND, "split_with_sentencex", path, lang]),
    ),
    Command(
        "vocab {i} --lang {l}",
        "ck.count_vocab(i, '-', lang=l)",
        inputs.get_large_text,
        ("DuckDB", lambda path, _: [*BASELINE_COMMAND, "count_with_duckdb", path]),
    ),
    Command(
        "mentions {i} --lang {l}",
        "ck.count_mentions(i, '-', lang=l)",
        inputs.get_large_text,
        VOCAB_BASELINE,
    ),
    Command(
        "pmi {i} --lang {l} -o {o}.tsv",
        "ck.pmi_bias(i, o + '.tsv', lang=l)",
        inputs.get_large_text,
        VOCAB_BASELINE,
    ),
    Command(
        "merge {i}/part-0 {i}/part-1 -o {o}.txt",
        "ck.merge([i + '/part-0', i + '/part-1'], o + '.txt')",
        inputs.get_shard_directory,
        create_import_baseline("corpuskit._core"),
    ),
    Command(
        "train floret {i} --lang {l} -o {o}.bin",
        "ck.train_floret(i, o + '.bin', lang=l)",
        inputs.get_medium_text,
        ("floret", lambda path, _: build_python_command(FLORET_SCRIPT, path)),
    ),
    Command(
        "train glove {i} --lang {l} -o {o}.npz",
        "ck.train_glove(i, o + '.npz', lang=l)",
        inputs.get_medium_text,
        VOCAB_BASELINE,
    ),
    Command(
        "train tagger {i} --dev {i} --lang {l} --epochs 1 -o {o}",
        "ck.train_tagger(i, o, dev=i, lang=l, epochs=1)",
        inputs.get_treebank,
        create_import_baseline("spacy"),
    ),
    Command(
        "tag {i} --lang {l} --model {m} -o {o}.tsv",
        "ck.tag(i, o + '.tsv', lang=l, model=m)",
        inputs.get_small_text,
        ("spaCy", lambda path, lang: build_python_command(SPACY_SCRIPT, path, get_model(lang))),
    ),
    Command(
        "audit {i} --lang {l} --no-tags -o {o}",
        "ck.audit(i, o, lang=l, tags=False)",
        inputs.get_medium_text,
        create_import_baseline("matplotlib.figure, polars, scipy.stats"),
    ),
    Command(
        "compare {i}/a {i}/b -o {o}",
        "ck.compare([i + '/a', i + '/b'], o)",
        inputs.get_audit_directories,
        create_import_baseline("matplotlib.figure, polars, scipy.stats"),
    ),
    Command(
        "convert {i} -o {o}.w2v",
        "ck.load_vectors(i).save(o + '.w2v')",
        inputs.get_vector_file,
        LOAD_BASELINE,
    ),
    Command(
        "nearest {i} {w}",
        "print(ck.load_vectors(i).nearest(w))",
        inputs.get_vector_file,
        LOAD_BASELINE,
    ),
    Command(
        "gender-score {i}", "ck.gender_score(i).write_csv(o)", inputs.get_vector_file, LOAD_BASELINE
    ),
    Command(
        "debias {i} -o {o}.npz",
        "ck.debias(i).save(o + '.npz')",
        inputs.get_vector_file,
        LOAD_BASELINE,
    ),
    Command("evaluate {i}", "print(ck.evaluate(i))", inputs.get_vector_file, LOAD_BASELINE),
]

# Variables: the vectors `v`, their `scores`, `tags`, metric `results` and `words`; output path `o`.
VECTOR_CALLS = [
    "ck.Vectors(v.words, v.matrix).unit",
    "v.nearest(words[:100])",
    "v.analogy(words[:100], words[100:200], words[200:300])",
    "v.embed(words)",
    "ck.gender_score(v, tags=tags)",
    "ck.summarize(scores)",
    "ck.share_intervals(v, scores)",
    "ck.group_scores(scores, v, by='lemma')",
    "ck.group_scores(scores, v, by='suffix')",
    "ck.group_scores(scores, v, by='cluster')",
    "ck.write_gender_files(scores, o)",
    "ck.self_check(v)",
    "ck.most_biased(v)",
    "ck.bias_direction(v)",
    "ck.bias_subspace(v)",
    "ck.bias_spectrum(v)",
    "ck.damping_gain(v)",
    "ck.debias(v)",
    "ck.debias(v, method='hard')",
    "ck.side_by_side(results)",
    *(f"ck.{name}(v)" for name in METRICS),
]
# Variables: a million short `texts`, also as the Polars `column` and the `datasets` table `data`.
TEXT_CALLS = [
    "flipper(texts)",
    "flipper(column)",
    "[flipper(text) for text in texts]",
    "list(ck.flip(ck.texts(texts), lang='en'))",
    "list(ck.flip(column, lang='en'))",
    "inputs.map_rows(data, flipper)",
    "inputs.map_rows(data, None)",
    "ck.Splitter('en')(texts)",
    "ck.Splitter('en')(column)",
    "ck.Tokenizer('en')(column)",
    "list(ck.split_sentences(ck.texts(texts), lang='en'))",
    "ck.count_vocab(ck.texts(texts), lang='en')",
    "ck.count_vocab(column, lang='en')",
    "ck.count_vocab(data, lang='en')",
    "list(map(ck.Tokenizer('en').spans, texts))",
]
# `tag --word-list` is `tag_words`, and `hub` needs the network.
OTHER_CALLS = {"tag_words": "ck.tag_words(words, lang=l, model=m)", "hub": None}
# `encoder_erasure.py` times these with real models.
OTHER_CALLS |= {"fit_eraser": None, "load_eraser": None}


def create_output_path() -> Path:
    """Return a path in an empty directory."""
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    OUTPUT_DIRECTORY.mkdir(parents=True)
    return OUTPUT_DIRECTORY / "result"


def measure_warm_command(command: list[object]) -> harness.Measurement:
    """Measure a command; repeat a short one, because the first run may have a cold page cache."""
    create_output_path()
    first_run = measure_command(command)
    return (
        min(first_run, (create_output_path(), measure_command(command))[1])
        if first_run.seconds < 5
        else first_run
    )


def benchmark_commands(name_filter: str) -> None:
    print_header(
        "command",
        "lang",
        "small s",
        "medium s",
        "large s",
        "peak MB",
        "Python, medium s",
        "baseline",
        "baseline s",
        "corpuskit / baseline",
    )
    for command in (command for command in COMMANDS if name_filter in command.arguments):
        for lang in CORPORA:
            variables = {
                "l": lang,
                "m": get_model(lang),
                "o": str(create_output_path()),
                "w": QUERY_WORDS[lang],
            }
            runs = []
            for size in SIZES:
                path = command.get_input(lang, size)
                arguments = [word.format(i=path, **variables) for word in command.arguments.split()]
                runs.append(measure_warm_command([*CORPUSKIT_COMMAND, *arguments]))
            default_input = command.get_input(lang, 1)
            setup = "".join(
                f"{k} = {v!r}; " for k, v in (variables | {"i": str(default_input)}).items()
            )
            python_run = measure_warm_command(
                build_python_command(f"import corpuskit as ck; {setup}{command.call}")
            )
            name, baseline = (
                command.baseline[0],
                measure_warm_command(command.baseline[1](default_input, lang)).seconds,
            )
            title = f"`{command.arguments.split(' {')[0]}`"
            seconds = [run.seconds for run in runs]
            print_row(
                title,
                lang,
                *seconds,
                runs[-1].megabytes,
                python_run.seconds,
                name,
                baseline,
                seconds[1] / baseline,
            )


def measure_expression(code: str, variables: dict[str, object]) -> tuple[float, float]:
    """Return the wall time of `code` in this process and its increase in peak memory, in MB."""

    def read_memory_status(field: str) -> float:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3

    Path("/proc/self/clear_refs").write_text("5")
    initial_megabytes = read_memory_status("VmRSS")
    return measure_call(lambda: eval(code, variables)), read_memory_status(
        "VmHWM"
    ) - initial_megabytes


def benchmark_functions(name_filter: str) -> None:
    print_header(
        "function",
        "lang",
        "small ms",
        "medium ms",
        "large ms",
        "added MB",
        "medium / matrix product",
    )
    for lang in CORPORA:
        cases = []
        for size in SIZES:
            v, tags = (
                ck.load_vectors(inputs.get_vector_file(lang, size)),
                inputs.get_sample_tags(lang),
            )
            results = ck.evaluate(v, metrics="weat", debias=["project"])
            words = v.words[: 1000 * size or 300]
            variables = {"ck": ck, "tags": tags, "words": words, "l": lang, "m": get_model(lang)}
            cases.append(
                (v, variables | {"scores": ck.gender_score(v, tags=tags), "results": results})
            )
        reference_seconds = measure_call(
            lambda matrix=cases[1][0].matrix: matrix.T @ matrix, repeats=5
        )
        for code in (
            code for code in [*VECTOR_CALLS, OTHER_CALLS["tag_words"]] if name_filter in code
        ):
            try:
                # The first call includes imports. Each call gets new vectors, with empty caches.
                _, *runs = [
                    measure_expression(
                        code,
                        variables | {"v": v.replace_matrix(v.matrix), "o": create_output_path()},
                    )
                    for v, variables in [cases[0], *cases]
                ]
            except ck.InputError as error:
                print_row(f"`{code}`", lang, error, "", "", "", "")
            else:
                times = [seconds * 1e3 for seconds, _ in runs]
                print_row(f"`{code}`", lang, *times, runs[-1][1], runs[1][0] / reference_seconds)


def benchmark_shapes(name_filter: str) -> None:
    jobs = ("flip", "split", "vocab")
    print_header(
        "input", *(f"`{job}` {unit}" for job in jobs for unit in ("MB/s", "ratio")), "peak MB"
    )

    def measure_speeds(path: Path, lang: str) -> list[tuple[float, float]]:
        size = sum(file.stat().st_size for file in ([*path.glob("*")] or [path])) / 1e6
        runs = [
            measure_warm_command([*CORPUSKIT_COMMAND, job, path, "--lang", lang]) for job in jobs
        ]
        return [(size / run.seconds, run.megabytes) for run in runs]

    def print_speeds(
        name: str, speeds: list[tuple[float, float]], reference: list[tuple[float, float]]
    ) -> None:
        cells = [
            cell for (a, _), (b, _) in zip(speeds, reference, strict=True) for cell in (a, a / b)
        ]
        print_row(name, *cells, max(peak for _, peak in speeds))

    reference_speeds = {
        lang: measure_speeds(harness.get_corpus(lang, inputs.TRANSFORMED_MEGABYTES), lang)
        for lang in CORPORA
    }
    for lang, speeds in reference_speeds.items():
        print_speeds(f"real corpus, {lang}", speeds, speeds)
    for name, (lang, *_) in inputs.TRANSFORMS.items():
        if name_filter in name:
            print_speeds(
                name,
                measure_speeds(inputs.get_transformed_text(name), lang),
                reference_speeds[lang],
            )
    one_file = measure_speeds(harness.get_corpus("en", inputs.SMALL_FILES_MEGABYTES), "en")
    print_speeds("10,000 files of 2 kB", measure_speeds(inputs.get_small_files(), "en"), one_file)

    print_header("a million words × 100, as text", "s", "peak MB", "time / time on 200,000 words")
    for arguments in (["nearest", "doctor"], ["gender-score"]):
        small, large = (
            measure_warm_command(
                [
                    *CORPUSKIT_COMMAND,
                    arguments[0],
                    inputs.get_vector_file("en", size),
                    *arguments[1:],
                ]
            )
            for size in (10, 50)
        )
        print_row(f"`{arguments[0]}`", *large, large.seconds / small.seconds)


def benchmark_text_calls(name_filter: str) -> None:
    import datasets
    import polars as pl

    datasets.disable_progress_bars()
    words = harness.get_corpus("en", 100).read_text("utf-8").split()
    texts = [" ".join(words[start : start + 8]) for start in range(0, 8 * 10**6, 8)]
    variables = {"ck": ck, "texts": texts, "column": pl.Series(texts), "flipper": ck.Flipper("en")}
    variables["data"] = datasets.Dataset.from_dict({"text": texts})
    variables["inputs"] = inputs
    del words
    reference_seconds = measure_call(lambda: [text.split() for text in texts])
    print_header("on a million texts of 8 words", "s", "added MB", "time / `str.split` time")
    for code in (code for code in TEXT_CALLS if name_filter in code):
        seconds, megabytes = measure_expression(code, variables)
        print_row(f"`{code}`", seconds, megabytes, seconds / reference_seconds)


def find_untimed_functions() -> set[str]:
    """Return the public functions that no benchmark in this module calls."""
    code = " ".join([*VECTOR_CALLS, *TEXT_CALLS, *(command.call for command in COMMANDS)])
    return {name for name in ck.__all__ if name.islower() and f"ck.{name}(" not in code} - {
        *OTHER_CALLS
    }


if __name__ == "__main__":
    benchmarks = {
        "commands": benchmark_commands,
        "functions": benchmark_functions,
        "shapes": benchmark_shapes,
        "python": benchmark_text_calls,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", default=list(benchmarks))
    parser.add_argument("--only", default="", help="time only the rows that contain this word")
    options = parser.parse_args()
    if missing := find_untimed_functions():
        sys.exit(f"add {', '.join(sorted(missing))} to the tables of this benchmark")
    warnings.simplefilter("ignore", ck.CorpuskitWarning)
    for benchmark_name in options.benchmarks:
        benchmarks[benchmark_name](options.only)
