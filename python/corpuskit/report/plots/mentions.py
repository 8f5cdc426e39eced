"""The plot of the male proportion of the mentions in each group."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from corpuskit.report.formatting import format_group
from corpuskit.report.plots.style import (
    AXIS_COLOR,
    GENDER_COLORS,
    WIDE_WIDTH,
    create_figure,
    draw_reference_line,
    is_narrow,
    label_rows,
    use_style,
)

MAX_ROW_COUNT = 40
_ROW_HEIGHT = 0.24


@use_style()
def plot_mentions(table: pl.DataFrame, *, by: str = "group", width: float = WIDE_WIDTH) -> Figure:
    """Plot each row of `count_mentions` with its interval, labelled with the column `by`.

    Of more than `MAX_ROW_COUNT` rows, those with the most mentions are shown, in table order.
    """
    rows = table.with_columns(
        pl.col("male_proportion", "low", "high").cast(pl.Float64),
        mentions=pl.col("male") + pl.col("female"),
    ).filter(pl.col("mentions").rank("ordinal", descending=True) <= MAX_ROW_COUNT)
    figure = create_figure(width, 0.9 + _ROW_HEIGHT * len(rows))
    axes, indices = figure.subplots(), np.arange(len(rows))
    proportion, low, high = (rows[name].to_numpy() for name in ("male_proportion", "low", "high"))
    colors = np.select(
        [low > 0.5, high < 0.5], [GENDER_COLORS["male"], GENDER_COLORS["female"]], AXIS_COLOR
    ).tolist()
    axes.hlines(indices, low, high, colors=colors, linewidth=2, alpha=0.55, clip_on=False)
    axes.scatter(proportion, indices, s=26, c=colors, zorder=3, linewidths=0, clip_on=False)
    draw_reference_line(axes, 0.5)
    label_rows(axes, list(map(format_group, rows[by])))
    for index, (value, count) in enumerate(rows.select("male_proportion", "mentions").rows()):
        axes.annotate(
            f"{value:.1%} of {count:,}" if count else "no mentions",
            (1, index),
            (8, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            size=8,
        )
    axes.set_xlim(
        max(np.nanmin(low, initial=0.5) - 0.05, 0), min(np.nanmax(high, initial=0.5) + 0.05, 1)
    )
    axes.xaxis.set_major_locator(MaxNLocator(3 if is_narrow(width) else 8, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("male proportion of mentions,\nwith 95% interval")
    if len(rows) < len(table):
        figure.suptitle(f"The {len(rows)} of {len(table):,} groups with the most mentions", size=9)
    return figure
