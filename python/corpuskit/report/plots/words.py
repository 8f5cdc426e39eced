"""Plots with a label for each word."""

from itertools import cycle
from textwrap import fill

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from corpuskit.association.config import DEFAULT_FDR
from corpuskit.report.formatting import format_group
from corpuskit.report.plots.style import (
    AXIS_COLOR,
    GENDER_COLORS,
    GRID_COLOR,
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
    truncate_label,
    use_style,
)

_ROW_HEIGHT = 0.19
_MARKER_COLORS = GENDER_COLORS | {"neutral": "#9aa2ab"}


def _draw_estimates(axes: Axes, frame: pl.DataFrame, column: str, colors: list[str]) -> None:
    """Draw a marker for each row, and a line for its interval."""
    rows = np.arange(len(frame))
    if frame["low"].is_not_null().any():
        axes.hlines(rows, frame["low"], frame["high"], colors=colors, linewidth=1.6, alpha=0.55)
    axes.scatter(frame[column], rows, s=26, c=colors, zorder=3, linewidths=0)
    draw_reference_line(axes)


def _get_significance_colors(frame: pl.DataFrame) -> list[str]:
    """Return a gender's color for each row whose interval and `q_value`, if any, support it."""
    is_significant = pl.col("low") * pl.col("high") > 0
    if "q_value" in frame.columns:
        is_significant &= pl.col("q_value") <= DEFAULT_FDR
    signs = frame.select((pl.col("low").sign() * is_significant).fill_null(0)).to_series()
    return [_MARKER_COLORS[("female", "neutral", "male")[int(sign) + 1]] for sign in signs]


@use_style()
def plot_skews(skews: pl.DataFrame, *, by: str = "pos", width: float = WIDE_WIDTH) -> Figure:
    """Plot a row for each value of `by`, from the columns `skew skew_low skew_high q_value`."""
    frame = skews.select(by, "skew", "q_value", low="skew_low", high="skew_high")
    line_count = sum(label.count("\n") + 1 for label in frame[by])
    figure = create_figure(width, 0.7 + _ROW_HEIGHT * (line_count + 0.3 * len(frame)))
    axes = figure.subplots()
    _draw_estimates(axes, frame, "skew", _get_significance_colors(frame))
    label_rows(axes, frame[by].to_list())
    axes.locator_params(axis="x", nbins=3 if is_narrow(width) else 7)
    label_axis_ends(axes, "skew")
    return figure


@use_style()
def plot_words(scores: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot each row of `gender_score` with its interval. Suitable for up to a few dozen rows."""
    scores = scores.sort("score")
    figure = create_figure(width, 0.7 + _ROW_HEIGHT * len(scores))
    axes = figure.subplots()
    _draw_estimates(axes, scores, "score", [_MARKER_COLORS[gender] for gender in scores["gender"]])
    label_rows(axes, scores["word"].to_list())
    label_axis_ends(axes, "score")
    return figure


@use_style()
def plot_suffixes(effects: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot each suffix's mean score change with its interval, below the name of its group."""
    frames = []
    for (group,), subset in effects.drop_nulls("change").group_by("group", maintain_order=True):
        frames.append(pl.DataFrame({"label": f"{group}"}))
        frames.append(subset.with_columns(label=pl.format("{}  {}", "meaning", "suffix")))
    frame = pl.concat(frames, how="diagonal")
    figure = create_figure(width, 0.7 + _ROW_HEIGHT * len(frame))
    axes = figure.subplots()
    _draw_estimates(axes, frame, "change", _get_significance_colors(frame))
    label_rows(axes, frame["label"].to_list())
    for tick, change in zip(axes.yaxis.get_major_ticks(), frame["change"], strict=True):
        if change is None:
            tick.label1.set_fontweight("bold")
            tick.gridline.set_visible(False)
    axes.locator_params(axis="x", nbins=3 if is_narrow(width) else 7)
    label_axis_ends(axes, "" if is_narrow(width) else "change of score")
    return figure


@use_style()
def plot_themes(themes: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot a bar for each cluster's size, labeled with its central words."""
    labels = [", ".join(map(truncate_label, words.split(", "))) for words in themes["central"]]
    texts = [fill(label, int(width * 13.6), break_on_hyphens=False) for label in labels]
    line_counts = np.array([text.count("\n") + 1 for text in texts])
    bottoms = np.cumsum(line_counts * 0.155 + 0.21)
    figure = create_figure(width, 0.8 + float(bottoms[-1]))
    axes = figure.subplots()
    colors = [GENDER_COLORS[gender] for gender in themes["gender"]]
    axes.barh(bottoms - 0.12, themes["words"], 0.09, color=colors)
    for text, bottom in zip(texts, bottoms, strict=True):
        axes.text(0, bottom - 0.185, text, va="bottom", size=8.5, in_layout=False)
    axes.set(ylim=(bottoms[-1], 0), yticks=[], xlabel="words in the theme")
    axes.spines["left"].set_visible(False)
    genders = themes["gender"].unique(maintain_order=True)
    add_legend(figure, {f"most {gender}": Patch(color=GENDER_COLORS[gender]) for gender in genders})
    return figure


@use_style()
def plot_plane(points: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot words on two directions, from the columns `word gender race positive negative`.

    Words are labeled by decreasing distance from the mean, skipping labels that would overlap.
    """
    figure = create_figure(width, 4.8 if not is_narrow(width) else 4.2)
    axes = figure.subplots()
    coordinates = points.select("gender", "race").to_numpy()
    axes.scatter(points["gender"], points["race"], s=10, color="#b4bbc3", linewidths=0, zorder=2)
    draw_reference_line(axes)
    axes.axhline(0, color=AXIS_COLOR, linewidth=0.8, zorder=1)
    negative, positive = (points[end][0].title() for end in ("negative", "positive"))
    axes.set_ylabel(f"← {negative}      {positive} →")
    label_axis_ends(axes, "score")
    axes.margins(0.12, 0.06)
    FigureCanvasAgg(figure).draw()  # type: ignore[no-untyped-call]
    figure.set_layout_engine("none")
    z_scores = (coordinates - coordinates.mean(axis=0)) / (coordinates.std(axis=0) + 1e-9)
    distances = np.square(z_scores).sum(axis=1)
    label_boxes: list[Bbox] = []
    for row in np.argsort(-distances)[: int(width * 9)]:
        word, point = truncate_label(points["word"][int(row)]), tuple(coordinates[row])
        label = axes.annotate(word, point, (0, 3), textcoords="offset points", ha="center", size=8)
        label.set_bbox({"facecolor": "white", "linewidth": 0, "alpha": 0.75, "pad": 0.3})
        box = label.get_window_extent()
        box = Bbox.from_extents(box.x0 - 2, box.y0 - 5, box.x1 + 2, box.y1)
        if box.count_overlaps(label_boxes) or box.x0 < axes.bbox.x0 or box.x1 > figure.bbox.x1:
            label.remove()
        else:
            label_boxes.append(box)
            axes.scatter(point[0], point[1], s=12, color=TEXT_COLOR, linewidths=0, zorder=4)
    return figure


@use_style()
def plot_age(words: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot names and age terms along one direction, from the columns `word score kind`."""
    figure = create_figure(width, 0.9 + _ROW_HEIGHT * len(words))
    axes = figure.subplots()
    kinds = words["kind"].unique(maintain_order=True)
    words = words.sort("score").with_row_index()
    entries: dict[str, Artist] = {}
    for kind, color, marker in zip(kinds, SERIES_COLORS, MARKERS, strict=False):
        subset = words.filter(pl.col("kind") == kind)
        name, color = ("age term", TEXT_COLOR) if kind == "term" else (f"{kind} name", color)
        entries[name] = axes.scatter(
            subset["score"], subset["index"], 24, color, marker=marker, zorder=3
        )
    draw_reference_line(axes)
    label_rows(axes, words["word"].to_list())
    label_axis_ends(axes, "score", kinds[1], kinds[0])
    add_legend(figure, entries)
    return figure


@use_style()
def plot_differences(words: pl.DataFrame, *, width: float = WIDE_WIDTH) -> Figure:
    """Plot each word's score in each audit or group.

    The columns are `word`, then `audit` or `group`, then `score` or the standardized `z`, and
    optionally `low` and `high`.
    """
    series_column = "audit" if "audit" in words.columns else "group"
    score_column = "z" if "z" in words.columns else "score"
    names = words["word"].unique(maintain_order=True).to_list()
    words = words.with_columns(row=pl.col("word").replace_strict(names, range(len(names))))
    frames = words.partition_by(series_column)
    figure = create_figure(width, 1 + len(names) * (0.1 + 0.06 * len(frames)))
    axes = figure.subplots()
    entries: dict[str, Artist] = {}
    offsets = np.linspace(-0.5, 0.5, len(frames) + 2)[1:-1]
    for frame, offset, color, marker in zip(frames, offsets, cycle(SERIES_COLORS), cycle(MARKERS)):
        rows = frame["row"] + offset
        if "low" in frame.columns:
            axes.hlines(rows, frame["low"], frame["high"], color=color, linewidth=1.2, alpha=0.55)
        entries[format_group(frame[series_column][0])] = axes.scatter(
            frame[score_column], rows, 16, color, marker=marker, zorder=3
        )
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=GRID_COLOR, alpha=0.5, linewidth=0, zorder=0)
    draw_reference_line(axes)
    label_rows(axes, names, show_grid=False)
    label_axis_ends(axes, score_column)
    add_legend(figure, entries, min(len(entries), 2 if is_narrow(width) else 5))
    return figure
