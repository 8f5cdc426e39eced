"""The report's plots. Each takes a table and returns a Matplotlib figure, `width` inches wide.

An audit saves each figure's table, so `plot_shares(read_table("figures/pos.tsv"))` reproduces that
figure. No plot uses pyplot or modifies Matplotlib's global settings.
"""

from corpuskit.report.plots.checks import (
    plot_flip_spectrum,
    plot_metrics,
    plot_pmi,
    plot_seeds,
    plot_spectrum,
)
from corpuskit.report.plots.mentions import plot_mentions
from corpuskit.report.plots.proportions import plot_shares, plot_spread
from corpuskit.report.plots.words import (
    plot_age,
    plot_differences,
    plot_plane,
    plot_skews,
    plot_suffixes,
    plot_themes,
    plot_words,
)

__all__ = [
    "plot_age",
    "plot_differences",
    "plot_flip_spectrum",
    "plot_mentions",
    "plot_metrics",
    "plot_plane",
    "plot_pmi",
    "plot_seeds",
    "plot_shares",
    "plot_skews",
    "plot_spectrum",
    "plot_spread",
    "plot_suffixes",
    "plot_themes",
    "plot_words",
]
