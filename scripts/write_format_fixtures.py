"""Write a small fixture of every stored format, with the installed release of corpuskit.

Run it once per release, with that release installed:

    python scripts/write_format_fixtures.py tests/compatibility/fixtures/0.1.0

The corpus is generated here, so the fixtures contain no third-party text. The tagging steps need
the spaCy pipeline `en_core_web_sm`.
"""

import contextlib
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import corpuskit as ck
from corpuskit.text.language import load_language

CORPUS = "corpus.txt"
MODEL = "en_core_web_sm"
SHARD_COUNT = 2
TEMPLATES = (
    "The {person} met the {profession} in the {location}.",
    "{pronoun} said that the {person} was a good {profession}.",
    "A {profession} and a {person} walked to the {location}, and {pronoun} followed.",
)


def write_corpus(path: Path) -> None:
    """Write 40 documents of template sentences that contain the English anchor words."""
    generator = random.Random(0)
    anchors = load_language("en").read_table("anchors.tsv")
    people = [row[gender] for row in anchors for gender in ("male", "female") if row[gender]]
    fields = {
        "person": people,
        "profession": ["nurse", "engineer", "teacher", "pilot", "dancer", "farmer"],
        "location": ["city", "school", "garden", "market"],
        "pronoun": ["he", "she"],
    }

    def generate_sentence() -> str:
        values = {name: generator.choice(choices) for name, choices in fields.items()}
        return generator.choice(TEMPLATES).format(**values).capitalize()

    documents = [" ".join(generate_sentence() for _ in range(10)) for _ in range(40)]
    path.write_text("\n\n".join(documents) + "\n", "utf-8")


def write_shards(directory: str, run_job: Callable[..., object], merged_name: str) -> None:
    """Write the shard outputs of one job, and the result of merging them."""
    Path(directory).mkdir()
    paths = [Path(directory, f"part-{index}") for index in range(SHARD_COUNT)]
    for index, path in enumerate(paths):
        run_job(CORPUS, path, lang="en", shard=(index, SHARD_COUNT), threads=1)
    ck.merge(paths, Path(directory, merged_name), threads=1)


def write_fixtures() -> None:
    """Write every fixture into the current directory."""
    write_corpus(Path(CORPUS))
    write_shards("split", ck.split_sentences, "merged.txt")
    write_shards("flip", ck.flip, "merged.txt")
    write_shards("vocab", ck.count_vocab, "merged.tsv")
    write_shards("pmi", ck.pmi_bias, "merged.tsv")
    write_shards("tag", partial(ck.tag, model=MODEL), "merged.tsv")
    write_shards("glove", partial(ck.train_glove, dim=8, epochs=2), "merged.vec")
    Path("floret").mkdir()
    ck.train_floret(CORPUS, "floret/vectors.bin", lang="en", dim=8, buckets=200, threads=1)
    ck.audit(CORPUS, "audit", lang="en", model=MODEL, trainer="glove", dim=8, threads=1)


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    output_directory.mkdir(parents=True)
    with contextlib.chdir(output_directory):
        write_fixtures()
