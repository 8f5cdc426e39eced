"""The defaults of `flip`: coherence, wrapped text, source code, and speed against a release.

    python benches/flip_defaults.py [--baseline PYTHON] [--megabytes N] [--errors] [MEASURE...]

The measures are `coherence`, `wrapping`, `code` and `speed`; the default is all of them. `speed`
needs `--baseline`, an interpreter in which the release to compare with is installed.
"""

import argparse
import ast
import compileall
import json
import os
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path

import corpuskit as ck
import harness

WORD = re.compile(r"\w+")
PRONOUNS = {
    "male": re.compile(r"\b(?:he|him|his|himself)\b", re.IGNORECASE),
    "female": re.compile(r"\b(?:she|her|hers|herself)\b", re.IGNORECASE),
}
SPEED_REPEAT_COUNT = 9


def flip_file(path: Path, lang: str, p: float) -> tuple[str, int, int]:
    """Return the flipped text, and the numbers of mentions and of flipped mentions."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, f"flipped{path.suffix}")
        counts = ck.flip(path, output_path, lang=lang, p=p)
        text = output_path.read_text("utf-8")
    return text, sum(row.seen for row in counts), sum(row.flipped for row in counts)


def count_pronouns(sentence: str) -> list[int]:
    return sorted(len(pattern.findall(sentence)) for pattern in PRONOUNS.values())


def measure_coherence(megabytes: int | None, errors: list[str]) -> None:
    path = harness.get_corpus("en", megabytes)
    flipped, mention_count, flipped_count = flip_file(path, "en", 0.5)
    split, sentence_count, mixed_count = ck.Splitter("en"), 0, 0
    for before, after in zip(path.read_text("utf-8").split("\n"), flipped.split("\n"), strict=True):
        if count_pronouns(before)[1] < 2:
            continue
        # Flipping keeps the number of spaces, so it locates each sentence in the output.
        words, start = after.split(), 0
        for sentence in split(before):
            end = start + len(sentence.split())
            minority_count, majority_count = count_pronouns(sentence)
            if minority_count == 0 and majority_count > 1:
                sentence_count += 1
                if count_pronouns(result := " ".join(words[start:end]))[0]:
                    mixed_count += 1
                    errors.append(f"mixed: {result}")
            start = end
    harness.print_header("measure", "count", "proportion", "target", "verdict")
    mixed, rate = mixed_count / sentence_count, flipped_count / mention_count
    cells = f"{mixed_count:,} of {sentence_count:,}", f"{mixed:.2%}", "under 1%"
    harness.print_row("mixed sentences", *cells, harness.format_verdict(mixed < 0.01))
    cells = f"{flipped_count:,} of {mention_count:,}", f"{rate:.2%}", "48 to 52%"
    harness.print_row("flipped mentions", *cells, harness.format_verdict(0.48 <= rate <= 0.52))


def find_different_words(expected: str, actual: str) -> Iterator[str]:
    """Yield each word of the paragraph `actual` that differs from `expected`, with its context."""
    expected_words, actual_words = WORD.findall(expected), WORD.findall(actual)
    for index, words in enumerate(zip(expected_words, actual_words, strict=False)):
        if words[0] != words[1]:
            yield f"{words[0]} -> {' '.join(actual_words[max(0, index - 4) : index + 5])}"
            if len(expected_words) != len(actual_words):
                return


def measure_wrapping(megabytes: int | None, errors: list[str]) -> None:
    harness.print_header(
        "corpus", "columns", "between paragraphs", "different words", "1 in 10,000"
    )
    for lang in harness.CORPORA:
        path = harness.get_corpus(lang, megabytes)
        expected, mention_count, _ = flip_file(path, lang, 1)
        for width in (60, 72):
            wrapper = textwrap.TextWrapper(width, break_long_words=False)
            paragraphs = list(map(wrapper.fill, path.read_text("utf-8").split("\n")))
            for name, separator in (("blank line", "\n\n"), ("line break", "\n")):
                with tempfile.TemporaryDirectory() as directory:
                    wrapped_path = Path(directory, "wrapped.txt")
                    wrapped_path.write_text(separator.join(paragraphs), "utf-8")
                    lines = flip_file(wrapped_path, lang, 1)[0].split("\n")
                differences, start = [], 0
                for paragraph, unwrapped in zip(paragraphs, expected.split("\n"), strict=True):
                    end = start + paragraph.count("\n") + 1
                    if (actual := " ".join(lines[start:end])) != unwrapped:
                        differences += find_different_words(unwrapped, actual)
                    start = end + len(separator) - 1
                errors += (f"{lang}, {width}, {name}: {it}" for it in differences)
                verdict = harness.format_verdict(len(differences) * 10_000 <= mention_count)
                harness.print_row(
                    lang, width, name, f"{len(differences)} of {mention_count:,}", verdict
                )


def dump_syntax_tree(source: str) -> str | None:
    """Return the syntax tree without the contents of strings, or `None` for invalid source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            node.value = ""
    return ast.dump(tree)


def measure_code(errors: list[str]) -> None:
    root = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in sorted(root.rglob("*.py")) if "site-packages" not in path.parts]
    sources = [path.read_text("utf-8", errors="replace") for path in paths]
    with tempfile.TemporaryDirectory() as directory:
        records_path = Path(directory, "library.jsonl")
        records_path.write_text("".join(json.dumps({"text": it}) + "\n" for it in sources), "utf-8")
        lines = flip_file(records_path, "en", 1)[0].splitlines()
    changed_count = 0
    for path, source, line in zip(paths, sources, lines, strict=True):
        flipped = json.loads(line)["text"]
        if flipped != source and dump_syntax_tree(flipped) != dump_syntax_tree(source):
            changed_count += 1
            errors.append(f"syntax tree changed: {path}")
    harness.print_header("library", "files", "changed syntax trees", "none")
    name = f"Python {sysconfig.get_python_version()}"
    harness.print_row(
        name, f"{len(paths):,}", changed_count, harness.format_verdict(changed_count == 0)
    )


def measure_cpu_seconds(command: list[object], environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    arguments = list(map(str, command))
    subprocess.run(
        arguments, env=environment, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_speed(megabytes: int | None, baseline_python: str) -> None:
    harness.print_header("corpus", "baseline CPU ms", "CPU ms", "ratio", "1.10")
    # An installed release has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(ck.__file__).parent, quiet=1)
    environment = dict(os.environ)
    baseline_environment = {k: v for k, v in environment.items() if k != "PYTHONPATH"}
    for lang in harness.CORPORA:
        arguments = ["-m", "corpuskit", "flip", harness.get_corpus(lang, megabytes), "--lang", lang]
        arguments += ["--threads", 1]
        runs = [
            (
                measure_cpu_seconds([baseline_python, *arguments], baseline_environment),
                measure_cpu_seconds([sys.executable, *arguments], environment),
            )
            for _ in range(SPEED_REPEAT_COUNT)
        ]
        baseline, actual = map(min, zip(*runs, strict=True))
        ratio = actual / baseline
        harness.print_row(
            lang, baseline * 1e3, actual * 1e3, ratio, harness.format_verdict(ratio <= 1.1)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=["coherence", "wrapping", "code", "speed"])
    parser.add_argument("--baseline", metavar="PYTHON")
    parser.add_argument("--megabytes", type=int, help="cut or repeat each corpus to this size")
    parser.add_argument("--errors", action="store_true", help="list the differences")
    options = parser.parse_args()
    errors: list[str] = []
    if "coherence" in options.measures:
        measure_coherence(options.megabytes, errors)
    if "wrapping" in options.measures:
        measure_wrapping(options.megabytes, errors)
    if "code" in options.measures:
        measure_code(errors)
    if "speed" in options.measures and options.baseline:
        measure_speed(options.megabytes, options.baseline)
    if options.errors:
        print("", *errors, sep="\n")


if __name__ == "__main__":
    main()
