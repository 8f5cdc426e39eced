"""Reproduces Dev and Phillips' Tables 2 and 5 to 8 and gain curve on two pretrained embeddings.

python benches/bias_paper.py
"""

import polars as pl

import corpuskit as ck
from bias_vectors import ANALOGIES, GLOVE, SIMILARITY, get_large_vectors
from harness import print_header, print_row


def print_frame(frame: pl.DataFrame) -> None:
    print_header(*frame.columns)
    for cells in frame.rows():
        print_row(*("" if cell is None else str(cell).replace("*", r"\*") for cell in cells))


if __name__ == "__main__":
    for path in (GLOVE, get_large_vectors()):
        vectors = ck.load_vectors(path)
        agreement = ck.bias_direction(vectors) @ ck.bias_direction(vectors, direction="names")
        print(f"\n## {path.name}\n\nThe two directions have a dot product of {agreement:.3f}.")
        results = ck.evaluate(vectors, debias="all", similarity=SIMILARITY, analogies=ANALOGIES)
        print_frame(ck.side_by_side(results).drop("better"))
        held_out = ck.held_out_weat(vectors).select("test", "value", "low", "high", "missing")
        print_frame(held_out.with_columns(pl.col(pl.Float64).round(3)))
        best_sigmas = ck.damping_gain(vectors).sort("gain").group_by("method", "rho").last()
        retained_bias = ck.damping_gain(vectors, sigmas=[1], rhos=[1]).select(
            "method", kept_at_1="kept"
        )
        best_sigmas = best_sigmas.select("method", "rho", best_sigma="sigma").join(
            retained_bias, on="method"
        )
        print_frame(best_sigmas.sort("method", "rho").with_columns(pl.col("kept_at_1").round(3)))
