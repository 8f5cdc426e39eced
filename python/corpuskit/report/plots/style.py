"""The style and helper functions of all plots."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

#: Widths in inches at which the text is legible: in a page's column, and on a phone.
WIDE_WIDTH, NARROW_WIDTH = 7.4, 3.7

# The hues are Okabe and Ito's, and are distinguishable under common color vision deficiencies.
GENDER_COLORS = {"female": "#e69f00", "neutral": "#d3d7dc", "male": "#0072b2"}
SERIES_COLORS = ("#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#222222", "#e69f00", "#0072b2")
MARKERS = "osD^vPX"
TEXT_COLOR, AXIS_COLOR, GRID_COLOR = "#1f2328", "#6a737d", "#e4e7eb"

_MAX_LABEL_LENGTH = 24
_STYLE = {
    "font.size": 9,
    "text.color": TEXT_COLOR,
    "text.parse_math": False,  # A corpus may contain the word `$x$`.
    "axes.labelcolor": TEXT_COLOR,
    "axes.edgecolor": AXIS_COLOR,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "xtick.color": AXIS_COLOR,
    "ytick.color": AXIS_COLOR,
    "xtick.labelcolor": TEXT_COLOR,
    "ytick.labelcolor": TEXT_COLOR,
    "grid.color": GRID_COLOR,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.hashsalt": "corpuskit",
    "pdf.fonttype": 42,
}


@contextmanager
def use_style() -> Iterator[None]:
    """Temporarily replace the user's Matplotlib style with the report's. Also a decorator."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


def is_narrow(width: float) -> bool:
    """Return whether a figure of this width needs vertically stacked panels."""
    return width < (WIDE_WIDTH + NARROW_WIDTH) / 2


def create_figure(width: float, height: float) -> Figure:
    """Return an empty figure with constrained layout."""
    return Figure((width, height), layout="constrained")


def render_figure(figure: Figure, suffix: str) -> bytes:
    """Return the content of a `png`, `svg` or `pdf` file, with no timestamp."""
    metadata = {"Date": None} if suffix == "svg" else {"CreationDate": None}
    with use_style(), io.BytesIO() as file:
        figure.savefig(file, format=suffix, metadata=metadata, dpi=200 if suffix == "png" else None)
        return file.getvalue()


def truncate_label(text: str) -> str:
    """Replace unprintable characters, and truncate each line to the maximum label length."""
    text = "".join(char if char.isprintable() or char == "\n" else "�" for char in text)
    lines = text.split("\n")
    limit = _MAX_LABEL_LENGTH
    return "\n".join(line if len(line) <= limit else line[: limit - 1] + "…" for line in lines)


def label_rows(axes: Axes, labels: Sequence[str], *, show_grid: bool = True) -> None:
    """Label the rows 0, 1, 2, ... from the top."""
    axes.set_yticks(range(len(labels)), list(map(truncate_label, labels)))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if show_grid:
        axes.grid(axis="y", linewidth=0.5)


def label_axis_ends(axes: Axes, name: str, left: str = "female", right: str = "male") -> None:
    """Label the horizontal axis and its two ends."""
    axes.set_xlabel(name or " ")
    for x, text, alignment in ((0, f"← {left}", "left"), (1, f"{right} →", "right")):
        coordinates = (axes.transAxes, axes.xaxis.label)
        axes.annotate(
            text, (x, 0.5), xycoords=coordinates, ha=alignment, va="center", in_layout=False
        )


def draw_reference_line(axes: Axes, x: float = 0) -> None:
    """Draw a vertical line at the unbiased value `x`."""
    axes.axvline(x, color=AXIS_COLOR, linewidth=0.8, zorder=1)


def add_legend(figure: Figure, entries: dict[str, Artist], column_count: int | None = None) -> None:
    """Add a legend above the plot."""
    figure.legend(
        list(entries.values()),
        list(map(truncate_label, entries)),
        loc="outside upper center",
        ncols=column_count or len(entries),
    )
