"""The time and memory of `mentions`, compared with `flip --names` and with GenBit.

python benches/mention_speed.py [flip] [genbit]

`GENBIT_PYTHON` is the interpreter of a separate environment that has GenBit 2.2.
"""

import json
import os
import sys
from pathlib import Path

from harness import (
    CORPUSKIT_COMMAND,
    format_verdict,
    get_cached_file,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

MEGABYTES, GENBIT_MEGABYTES, GROUP_COUNT = 1000, 5, 1000
# GenBit downloads a neural lemmatizer. The identity function replaces it, which favours GenBit.
GENBIT_CODE = """
import sys, types
lemmatizer = sys.modules["genbit.lemmatizer"] = types.ModuleType("lemmatizer")
lemmatizer.Lemmatizer = lambda _: types.SimpleNamespace(lemmatize_token=str)
from genbit.genbit_metrics import GenBitMetrics
metrics = GenBitMetrics("en")
metrics.add_data(open(sys.argv[1], encoding="utf-8").readlines())
print(metrics.get_metrics(output_word_list=False))
"""


def get_records(lang: str) -> Path:
    """Return JSON Lines with a record per line of the corpus, whose groups alternate."""

    def create_file(path: Path) -> None:
        encode_json = json.JSONEncoder(ensure_ascii=False).encode
        with get_corpus(lang).open(encoding="utf-8") as lines:
            content = "".join(
                encode_json({"id": index, "meta": {"source": index % GROUP_COUNT}, "text": line})
                + "\n"
                for index, line in enumerate(lines)
            ).encode()
        copies, remainder = divmod(MEGABYTES * 10**6, len(content))
        with path.open("wb") as file:
            file.writelines([content] * copies)
            file.write(content[: content.index(b"\n", remainder) + 1])

    return get_cached_file(f"{lang}-{MEGABYTES}-groups.jsonl", create_file)


def measure_against_flip() -> None:
    print_header("1 GB", "options", "flip --names, s", "mentions, s", "ratio", "peak MB", "target")
    record_options = ["", "--group-by meta.source", "--per-document --id-field id"]
    for lang in ("en", "tr"):
        for path, option_lists in (
            (get_corpus(lang, MEGABYTES), [""]),
            (get_records(lang), record_options),
        ):
            baseline = measure_command([*CORPUSKIT_COMMAND, "flip", "--names", path], repeats=2)
            for options in option_lists:
                command = [*CORPUSKIT_COMMAND, "mentions", path, *options.split()]
                actual = measure_command(command, repeats=2)
                ratio = actual.seconds / baseline.seconds
                verdict = "none" if "--per-document" in options else format_verdict(ratio <= 1.5)
                print_row(
                    lang + path.suffix,
                    options,
                    baseline.seconds,
                    actual.seconds,
                    ratio,
                    actual.megabytes,
                    verdict,
                )


def measure_against_genbit() -> None:
    if "GENBIT_PYTHON" not in os.environ:
        print("\nGenBit is skipped, because GENBIT_PYTHON is not set.")
        return
    print_header(f"{GENBIT_MEGABYTES} MB of English", "s", "MB/s", "peak MB")
    path = get_corpus("en", GENBIT_MEGABYTES)
    for name, command in (
        ("corpuskit mentions", [*CORPUSKIT_COMMAND, "mentions"]),
        ("GenBit", ["env", "-u", "PYTHONPATH", os.environ["GENBIT_PYTHON"], "-c", GENBIT_CODE]),
    ):
        seconds, megabytes = measure_command([*command, path])
        print_row(name, seconds, GENBIT_MEGABYTES / seconds, megabytes)


if __name__ == "__main__":
    sections = {"flip": measure_against_flip, "genbit": measure_against_genbit}
    for name in sys.argv[1:] or sections:
        sections[name]()
