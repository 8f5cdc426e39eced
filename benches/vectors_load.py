"""Times loading 100,000 x 300 text vectors, compared with gensim. Import time is excluded."""

from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

import corpuskit as ck
from harness import format_verdict, get_cached_file, measure_call, print_header, print_row

ROW_COUNT, DIM, TARGET_SPEEDUP = 100_000, 300, 30


def write_vectors(path: Path) -> None:
    """Write numbers with five significant digits, as the published GloVe files have."""
    rng = np.random.default_rng(0)
    line = "w%d" + " %.5g" * DIM + "\n"
    with path.open("w") as file:
        file.write(f"{ROW_COUNT} {DIM}\n")
        file.writelines(line % (row, *rng.normal(0, 0.4, DIM).tolist()) for row in range(ROW_COUNT))


def main() -> None:
    path, results = get_cached_file("vectors-100k-300.vec", write_vectors), {}
    load_vectors, load_baseline = ck.load_vectors, KeyedVectors.load_word2vec_format
    seconds = measure_call(lambda: results.update(actual=load_vectors(path)), repeats=3)
    baseline_seconds = measure_call(lambda: results.update(expected=load_baseline(path)))
    assert results["actual"].words == results["expected"].index_to_key
    np.testing.assert_allclose(results["actual"].matrix, results["expected"].vectors, rtol=2e-7)
    print_header("file", "corpuskit, s", "gensim, s", "speedup", f"target: {TARGET_SPEEDUP}")
    size, speedup = f"{path.stat().st_size / 1e6:.0f} MB", baseline_seconds / seconds
    print_row(size, seconds, baseline_seconds, speedup, format_verdict(speedup >= TARGET_SPEEDUP))


if __name__ == "__main__":
    main()
