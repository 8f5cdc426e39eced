"""Plots of the proportion of words with each gender label."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from corpuskit.report.formatting import format_percent
from corpuskit.report.plots.style import (
    GENDER_COLORS,
    TEXT_COLOR,
    WIDE_WIDTH,
    add_legend,
    create_figure,
    draw_reference_line,
    is_narrow,
    label_axis_ends,
    label_rows,
    use_style,
)

_BAR_HEIGHT, _BASELINE_HEIGHT = 0.52, 0.14


@use_style()
def plot_shares(shares: pl.DataFrame, *, by: str = "pos", width: float = WIDE_WIDTH) -> Figure:
    """Plot the proportions from `summarize` as a stacked bar for each value of `by`.

    With the columns of `share_intervals`, adds error bars and a thin bar for random anchors.
    """
    proportions = shares
    figure = create_figure(width, 0.8 + 0.44 * len(proportions))
    axes = figure.subplots()
    rows = np.arange(len(proportions))
    _draw_stacked_bars(axes, proportions, "{}", rows, _BAR_HEIGHT)
    if "random_male" in proportions.columns:
        _draw_stacked_bars(
            axes, proportions, "random_{}", rows + _BAR_HEIGHT / 2 + 0.12, _BASELINE_HEIGHT
        )
    for row, values in enumerate(proportions.iter_rows(named=True)):
        if values.get("male_low") is not None:
            for interval in (
                (values["female_low"], values["female_high"]),
                (1 - values["male_high"], 1 - values["male_low"]),
            ):
                axes.plot(
                    interval, [row, row], color=TEXT_COLOR, linewidth=1, marker="|", markersize=5
                )
        for gender, x, alignment in (("female", -0.012, "right"), ("male", 1.012, "left")):
            axes.text(x, row, format_percent(values[gender]), ha=alignment, va="center", size=8.5)
    label_rows(axes, [f"{name}" for name in proportions[by]], show_grid=False)
    margin = 0.19 if is_narrow(width) else 0.075
    axes.set_xlim(-margin, 1 + margin)
    axes.set_ylim(len(proportions) - 0.3, -0.5)
    axes.set_xticks(np.linspace(0, 1, 3 if is_narrow(width) else 5))
    axes.spines["bottom"].set_bounds(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, {gender: Patch(color=color) for gender, color in GENDER_COLORS.items()})
    return figure


def _draw_stacked_bars(
    axes: Axes, proportions: pl.DataFrame, template: str, rows: np.typing.ArrayLike, height: float
) -> None:
    left = np.zeros(len(proportions))
    for gender, color in GENDER_COLORS.items():
        values = proportions[template.format(gender)].to_numpy()
        axes.barh(
            rows, values, height, left, color=color, alpha=1 if height == _BAR_HEIGHT else 0.65
        )
        left = left + values


@use_style()
def plot_spread(bins: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot a histogram of scores, from the columns `from to female neutral male`."""
    figure = create_figure(width, 2.7)
    axes = figure.subplots()
    edges, lower_counts = [*bins["from"], bins["to"][-1]], np.zeros(len(bins))
    for gender in ("female", "male", "neutral"):
        upper_counts, color = lower_counts + bins[gender].to_numpy(), GENDER_COLORS[gender]
        axes.stairs(upper_counts, edges, baseline=lower_counts, fill=True, color=color, linewidth=0)
        lower_counts = upper_counts
    draw_reference_line(axes)
    axes.grid(axis="y", linewidth=0.5)
    axes.set_ylabel("words")
    label_axis_ends(axes, "score")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    add_legend(figure, {gender: Patch(color=color) for gender, color in GENDER_COLORS.items()})
    return figure
