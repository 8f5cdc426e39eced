"""Plots of singular values, bias metrics and robustness checks."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from corpuskit.report.plots.style import (
    AXIS_COLOR,
    MARKERS,
    SERIES_COLORS,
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

#: The tests that `plot_metrics` draws: metric, test, title and unbiased value.
_PANELS = (
    ("weat", "career-family/words", "Career WEAT,\nby words", 0.0),
    ("weat", "career-family/names", "Career WEAT,\nby names", 0.0),
    ("ect", "names", "ECT,\nby names", 1.0),
    ("residual", "k-means", "Biased words\nstill cluster", 0.5),
)
_BASELINES = ("projected pairs", "one random word", "two random words", "random directions")


@use_style()
def plot_spectrum(spectrum: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot the result of `bias_spectrum`: the singular values of the lists and the vocabulary."""
    figure = create_figure(width, 5 if is_narrow(width) else 3)
    shape = (2, 1) if is_narrow(width) else (1, 2)
    list_axes, vocabulary_axes = figure.subplots(*shape, sharey=True)
    _draw_spectra(list_axes, spectrum, ("pairs", "names"), "Differences within the lists")
    _draw_spectra(vocabulary_axes, spectrum, _BASELINES, "The vocabulary along them")
    list_axes.set_ylabel("proportion of singular values")
    list_axes.set_ylim(0, 1.25 * spectrum["share"].to_numpy().max())
    return figure


def _draw_spectra(axes: Axes, spectrum: pl.DataFrame, names: Sequence[str], title: str) -> None:
    """Draw a line for each of `names`, the first in black."""
    for baseline, color, marker in zip(names, (TEXT_COLOR, *SERIES_COLORS), MARKERS, strict=False):
        frame = spectrum.filter(pl.col("baseline") == baseline)
        is_primary = baseline == names[0]
        axes.plot(
            frame["component"],
            frame["share"],
            color=color,
            marker=marker,
            markersize=4,
            linewidth=2 if is_primary else 1,
            zorder=3 if is_primary else 2,
            label="gendered pairs" if is_primary else baseline,
        )
    axes.set(title=title, xlabel="component", xticks=spectrum["component"].unique())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y", linewidth=0.5)
    axes.legend(loc="upper right", fontsize=8)


@use_style()
def plot_flip_spectrum(spectra: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot the pairs' singular values at each flip probability, from `flip component share`."""
    frames = spectra.partition_by("flip", maintain_order=True)
    column_count = min(len(frames), 2 if is_narrow(width) else 4)
    row_count = math.ceil(len(frames) / column_count)
    figure = create_figure(width, 0.4 + 1.7 * row_count)
    grid = figure.subplots(row_count, column_count, sharey=True, squeeze=False).ravel()
    for axes, frame in zip(grid, frames, strict=False):
        axes.bar(frame["component"], frame["share"], color=SERIES_COLORS[0])
        axes.set(title=f"p = {frame['flip'][0]}", xticks=[1, len(frame)])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", linewidth=0.5)
    for axes in grid[len(frames) :]:
        axes.remove()
    figure.supxlabel("component", size=9)
    return figure


def select_plotted_metrics(metrics: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `evaluate` that `plot_metrics` draws."""
    tests = [f"{metric} {test}" for metric, test, _, _ in _PANELS]
    return metrics.filter(pl.format("{} {}", "metric", "test").is_in(tests)).drop_nulls("value")


@use_style()
def plot_metrics(metrics: pl.DataFrame, *, by: str = "method", width: float = WIDE_WIDTH) -> Figure:
    """Plot the main tests of `evaluate`, one per panel, with a row for each value of `by`.

    An unfilled marker indicates a test whose words also defined the removed direction.
    """
    names = metrics[by].unique(maintain_order=True).to_list()
    panels = [
        (title, unbiased_value, frame)
        for metric, test, title, unbiased_value in _PANELS
        if len(frame := metrics.filter(metric=metric, test=test).drop_nulls("value"))
    ]
    column_count = max(1, min(len(panels), 2 if is_narrow(width) else 4))
    row_count = max(1, math.ceil(len(panels) / column_count))
    figure = create_figure(width, row_count * (0.8 + 0.22 * len(names)))
    spacing = {"wspace": 0.1}
    grid = figure.subplots(
        row_count, column_count, sharey=True, squeeze=False, gridspec_kw=spacing
    ).ravel()
    for axes, (title, unbiased_value, frame) in zip(grid, panels, strict=False):
        positions = np.array([names.index(name) for name in frame[by]])
        colors = [
            TEXT_COLOR if method == "original" else SERIES_COLORS[0] for method in frame["method"]
        ]
        is_circular = frame["overlap"].fill_null(0) >= 0.5
        fill_colors = np.where(is_circular, "white", colors).tolist()
        axes.hlines(positions, frame["low"], frame["high"], colors=colors, linewidth=1.4, alpha=0.5)
        axes.scatter(frame["value"], positions, 24, fill_colors, edgecolors=colors, zorder=3)
        draw_reference_line(axes, unbiased_value)
        label_rows(axes, names)
        axes.locator_params(axis="x", nbins=3)
        axes.margins(x=0.1)
        axes.set_title(title, size=8.5)
    for axes in grid[len(panels) :]:
        axes.remove()
    return figure


@use_style()
def plot_pmi(tenths: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot count-based log odds against the score, from the columns `score log_odds low high`."""
    deciles = tenths
    figure = create_figure(width, 2.9)
    axes = figure.subplots()
    scores, color = deciles["score"], SERIES_COLORS[0]
    axes.fill_between(scores, deciles["low"], deciles["high"], color=color, alpha=0.2, linewidth=0)
    axes.plot(scores, deciles["log_odds"], color=color, marker="o", markersize=4)
    draw_reference_line(axes)
    axes.axhline(0, color=AXIS_COLOR, linewidth=0.8, zorder=1)
    axes.locator_params(axis="x", nbins=5)
    axes.set_ylabel("← female   log odds   male →")
    label_axis_ends(axes, "score")
    return figure


@use_style()
def plot_seeds(bands: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot the proportion of words with a stable sign, from `ranks gendered neutral`."""
    bins = bands
    figure = create_figure(width, 0.9 + 0.42 * len(bins))
    axes = figure.subplots()
    entries: dict[str, Artist] = {}
    series = (
        ("gendered", "male or female", SERIES_COLORS[0], -0.18),
        ("neutral", "neutral", "#b4bbc3", 0.18),
    )
    for column, name, color, offset in series:
        rates = bins[column].cast(pl.Float64)
        bars = axes.barh(np.arange(len(bins)) + offset, rates.fill_null(0), 0.34, color=color)
        texts = ["" if rate is None else f"{rate:.0%}" for rate in rates]
        axes.bar_label(bars, texts, padding=3, size=8)
        entries[name] = bars[0]
    label_rows(axes, bins["ranks"].to_list(), show_grid=False)
    axes.set(xlim=(0, 1.18), xticks=[0, 0.5, 1], xlabel="words with a stable sign")
    axes.spines["bottom"].set_bounds(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, entries)
    return figure
