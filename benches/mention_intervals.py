"""The coverage of the 95% intervals of `count_mentions`, on simulated and on real documents.

python benches/mention_intervals.py [simulated] [wikipedia]

Each run is one group of a JSON Lines file, so that the complete command is measured.
"""

import sys
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

import corpuskit as ck
from harness import DATA_DIRECTORY, WORK_DIRECTORY, format_verdict, print_header, print_row

Counts = NDArray[np.int64]
RUN_COUNT = 4000
GENERATOR = np.random.default_rng(2026)


def measure_coverage(male: Counts, female: Counts, truth: float, padding: int = 0) -> list[str]:
    """Return the cells for counts with a row per run and a column per document."""
    path = WORK_DIRECTORY / "mention-runs.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for run, documents in enumerate(zip(male.tolist(), female.tolist(), strict=True)):
            file.writelines(
                f'{{"run": {run}, "text": "{"he " * m}{"she " * f}{" " * padding}"}}\n'
                for m, f in zip(*documents, strict=True)
            )
    table = ck.count_mentions(path, group_by="run", lang="en")
    path.unlink()
    coverage = ((table["low"] <= truth) & (truth <= table["high"])).to_numpy().mean()
    total = male.sum(axis=1) + female.sum(axis=1)
    errors = np.abs(male.sum(axis=1) / total - truth)
    binomial_coverage = np.mean(errors <= 1.96 * np.sqrt(truth * (1 - truth) / total))
    return [f"{coverage:.1%}", f"{binomial_coverage:.1%}", format_verdict(0.93 <= coverage <= 0.97)]


def simulate_counts(
    shape: tuple[int, int], truth: float, correlation: float, run_length: int = 1
) -> tuple[Counts, Counts]:
    """Draw beta-binomial documents. `run_length` consecutive ones have the same proportion."""
    total = np.ceil(GENERATOR.lognormal(2, 0.75, shape)).astype(np.int64)
    concentration = 1 / correlation - 1
    proportions = GENERATOR.beta(
        truth * concentration, (1 - truth) * concentration, (shape[0], shape[1] // run_length)
    )
    male = GENERATOR.binomial(total, proportions.repeat(run_length, axis=1))
    return male, total - male


def measure_simulated() -> None:
    print_header("documents", "correlation", "male proportion", "coverage", "binomial", "target")
    for correlation, truth in product((0.001, 0.3, 0.9), (0.5, 0.8)):
        counts = simulate_counts((RUN_COUNT, 30), truth, correlation)
        print_row(30, f"{correlation:.1f}", truth, *measure_coverage(*counts, truth))
    counts = simulate_counts((RUN_COUNT, 30), 0.8, 0.3)
    print_row("30 of 2 kB", "0.3", 0.8, *measure_coverage(*counts, 0.8, padding=2000))
    counts = simulate_counts((RUN_COUNT // 2, 300), 0.8, 0.6)
    print_row(300, "0.6", 0.8, *measure_coverage(*counts, 0.8))
    counts = simulate_counts((RUN_COUNT // 2, 300), 0.8, 0.6, run_length=5)
    print_row("300, in runs of 5", "0.6", 0.8, *measure_coverage(*counts, 0.8))


def measure_wikipedia() -> None:
    """Sample articles, whose counts have heavier tails than the simulated ones."""
    print_header("articles", "male proportion", "coverage", "binomial", "target")
    articles = ck.count_mentions(DATA_DIRECTORY / "tr/wikipedia.txt.zst", per_document=True)
    male, female = articles.filter(pl.col("male_proportion").is_not_null())["male", "female"]
    truth = float(male.sum()) / float((male + female).sum())
    for article_count in (30, 100, 300):
        indices = GENERATOR.integers(len(male), size=(RUN_COUNT // 4, article_count))
        cells = measure_coverage(male.to_numpy()[indices], female.to_numpy()[indices], truth)
        print_row(article_count, truth, *cells)


if __name__ == "__main__":
    sections = {"simulated": measure_simulated, "wikipedia": measure_wikipedia}
    for name in sys.argv[1:] or sections:
        sections[name]()
