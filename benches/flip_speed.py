"""Time `flip` against Polars, on atypical inputs, and on one sentence.

    python benches/flip_speed.py [MEGABYTES]

Command times include startup. The output is discarded.
"""

import json
import random
import re
import sys
from pathlib import Path

import corpuskit as ck
import harness
from corpuskit.flipping.pairs import load_pairs
from corpuskit.text.language import load_language

POLARS_SCRIPT = """
import json, os, sys
import polars as pl
swaps = json.loads(sys.argv[2])
lines = pl.scan_csv(sys.argv[1], has_header=False, separator="\\x01", quote_char=None,
                    schema={"text": pl.String})
flipped = lines.select(pl.col("text").str.replace_many(list(swaps), list(swaps.values())))
flipped.sink_csv(os.devnull, include_header=False, quote_style="never")
"""
# Maps a name to its language and to the fragments that are sampled to generate it.
SYNTHETIC_INPUTS = {
    "dense with pronouns (37% of words)": (
        "en",
        [
            "She told him that her brother had lost his keys. ",
            "He said he saw her, and she thanked him. ",
            "His mother gave her a book; she read it herself.\n",
        ],
    ),
    "pronouns only": ("en", ["he ", "she ", "him ", "her ", "his ", "He ", "himself\n"]),
    "dense with Turkish kinship terms (64% of words)": (
        "tr",
        [
            "Annem de babasının kızına geldi. ",
            "Kadınlar ve erkekler oradaydı. ",
            "Dayım kralı gördü.\n",
        ],
    ),
    "Cyrillic": ("en", ["Съешь же ", "ещё этих мягких ", "французских булок, ", "да выпей чаю.\n"]),
    "Chinese and emoji": ("en", ["今天天气很好，", "我们去公园😀", "散步吧。\n"]),
}
SENTENCES = {"en": "She said that her brother was late.", "tr": "Annesi doktordu, babası da."}


def measure_flip(path: Path, lang: str, *options: object) -> harness.Measurement:
    return harness.measure_command(
        [*harness.CORPUSKIT_COMMAND, "flip", path, "--lang", lang, *options], repeats=2
    )


def create_replacements(lang: str) -> dict[str, str]:
    """Map the base form of each listed word to its first replacement."""
    replacements = {}
    for pair in reversed(load_pairs(load_language(lang), None).pairs):
        directions = [(pair.male, pair.female, "male"), (pair.female, pair.male, "female")]
        replacements |= {
            word: replacement
            for word, replacement, gender in directions
            if gender != pair.target_gender
        }
    return replacements


def build_polars_command(path: Path, lang: str) -> list[object]:
    """Return the command that replaces every occurrence of the base form of each listed word."""
    return harness.build_python_command(POLARS_SCRIPT, path, json.dumps(create_replacements(lang)))


def benchmark_against_polars(megabytes: int) -> dict[str, float]:
    """Print the main table, and return the time on the real corpus of each language."""
    harness.print_header(
        "corpus", "options", "MB/s", "peak MB", "Polars MB/s", "speedup", "target: 2.5"
    )
    reference_seconds = {}
    for lang in harness.CORPORA:
        path = harness.get_corpus(lang, megabytes)
        baseline_seconds = harness.measure_command(
            build_polars_command(path, lang), repeats=2
        ).seconds
        for options in ([], ["--p", "1"], ["--names"]):
            measurement = measure_flip(path, lang, *options)
            reference_seconds.setdefault(lang, measurement.seconds)
            speedup = baseline_seconds / measurement.seconds
            cells = (
                megabytes / measurement.seconds,
                measurement.megabytes,
                megabytes / baseline_seconds,
                speedup,
            )
            harness.print_row(
                lang, " ".join(options) or "default", *cells, harness.format_verdict(speedup >= 2.5)
            )
    return reference_seconds


def get_synthetic_input(name: str, fragments: list[str], megabytes: int) -> Path:
    def create_input(path: Path) -> None:
        text = "".join(random.Random(0).choices(fragments, k=10**6)).encode()
        text = text[: text.rindex(b"\n", 0, 10**6) + 1].ljust(10**6)
        with path.open("wb") as file:
            file.writelines([text] * megabytes)

    return harness.get_cached_file(
        f"flip-{re.sub(r'[^a-z]+', '-', name.lower())}{megabytes}.txt", create_input
    )


def get_custom_pairs(lang: str) -> Path:
    """Return a file of 5,000 pairs of corpus words, with frequency ranks above 5,000."""

    def create_input(path: Path) -> None:
        words = ck.count_vocab(harness.get_corpus(lang), lang=lang, top=30_000)["word"]
        words = [word for word in words[5000:] if word.isalpha()][:10_000]
        pairs = zip(words[::2], words[1::2], strict=True)
        path.write_text("".join(f"{male}\t{female}\n" for male, female in pairs), "utf-8")

    return harness.get_cached_file(f"flip-pairs-{lang}.tsv", create_input)


def benchmark_atypical_inputs(megabytes: int, reference_seconds: dict[str, float]) -> None:
    harness.print_header("input", "MB/s", "ratio to the real corpus", "target: 1/3")

    def benchmark_input(name: str, lang: str, path: Path, *options: object) -> None:
        seconds = measure_flip(path, lang, *options).seconds
        speed_ratio = reference_seconds[lang] / seconds
        harness.print_row(
            name, megabytes / seconds, speed_ratio, harness.format_verdict(speed_ratio >= 1 / 3)
        )

    for name, (lang, fragments) in SYNTHETIC_INPUTS.items():
        path = get_synthetic_input(name, fragments, megabytes)
        benchmark_input(name, lang, path)
        path.unlink()
    for lang in harness.CORPORA:
        path = harness.get_corpus(lang, megabytes)
        benchmark_input(
            f"{lang}, 5,000 custom pairs", lang, path, "--pairs", get_custom_pairs(lang)
        )


def benchmark_short_texts() -> None:
    harness.print_header(
        "language", "µs per call", "target: 2 µs", "µs per text in a list", "command, ms"
    )
    for lang, sentence in SENTENCES.items():
        flipper, texts = ck.Flipper(lang, p=1), [sentence] * 10**6
        call_microseconds = harness.measure_call(
            lambda f=flipper, t=texts: [f(text) for text in t], repeats=2
        )
        batch_microseconds = harness.measure_call(lambda f=flipper, t=texts: f(t), repeats=2)
        path = harness.get_cached_file(
            f"flip-{lang}.txt", lambda target, s=sentence: target.write_text(s, "utf-8")
        )
        command = harness.measure_command(
            [*harness.CORPUSKIT_COMMAND, "flip", path, "--lang", lang], repeats=10
        )
        harness.print_row(
            lang,
            call_microseconds,
            harness.format_verdict(call_microseconds < 2),
            batch_microseconds,
            command.seconds * 1e3,
        )


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    benchmark_atypical_inputs(size, benchmark_against_polars(size))
    benchmark_short_texts()
