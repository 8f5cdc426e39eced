"""Writes a self-contained HTML page, and its figures and tables as separate files."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import jinja2
import polars as pl
from matplotlib.figure import Figure

from corpuskit import _core
from corpuskit.report import formatting
from corpuskit.report.content import REPORT_FILE, ReportContent
from corpuskit.report.plots.style import NARROW_WIDTH, WIDE_WIDTH, render_figure
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.tables import save_table

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class FigureUrls:
    """A figure as `data:` URLs, rendered for a wide screen and for a phone."""

    wide: str
    narrow: str


@dataclass(frozen=True)
class TemplateTable:
    """The interface of a table in a template."""

    frame: pl.DataFrame

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.frame)

    def get_rows(self, max_count: int | None = None, **filters: str) -> list[dict[str, object]]:
        """Return the first `max_count` rows whose columns have the values in `filters`."""
        return (self.frame.filter(**filters) if filters else self.frame)[:max_count].to_dicts()


class Page:
    """Saves the tables and figures of a report in `directory`, and then writes its HTML."""

    def __init__(self, content: ReportContent, directory: Path) -> None:
        self.content, self.directory = content, directory
        self.omission_reasons = dict(content.omission_reasons)
        self.figures: dict[str, FigureUrls] = {}
        self.files: list[str] = []
        for name, table in content.tables.items():
            save_table(table, self._register_file(f"tables/{name}.tsv"))

    def _register_file(self, name: str) -> Path:
        self.files.append(name)
        (self.directory / name).parent.mkdir(exist_ok=True)
        return self.directory / name

    def add_figure(
        self,
        name: str,
        plot_table: Callable[..., Figure],
        table: pl.DataFrame | None,
        empty_reason: str = "",
    ) -> None:
        """Plot `table` and save it with the figure. If it is empty, display `empty_reason`."""
        if table is None or name in self.omission_reasons:
            return
        if table.is_empty():
            self.omission_reasons[name] = empty_reason
            return
        figure = plot_table(table, width=WIDE_WIDTH)
        svg = render_figure(figure, "svg")
        figure.set_layout_engine("none")  # Reuse the layout, which is half of the rendering time.
        for suffix, data in (("svg", svg), ("pdf", render_figure(figure, "pdf"))):
            with write_atomically(self._register_file(f"figures/{name}.{suffix}")) as path:
                path.write_bytes(data)
        save_table(table, self._register_file(f"figures/{name}.tsv"))
        narrow_svg = render_figure(plot_table(table, width=NARROW_WIDTH), "svg")
        self.figures[name] = FigureUrls(_encode_data_url(svg), _encode_data_url(narrow_svg))

    def write_html(self, template_name: str, **variables: object) -> list[str]:
        """Render the template, and return the names of all files written."""
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(TEMPLATE_DIRECTORY),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {
            "format_percent": formatting.format_percent,
            "format_number": formatting.format_number,
            "format_group": formatting.format_group,
            "format_q_value": formatting.format_q_value,
            "format_count": "{:,}".format,
            "format_pos": formatting.format_pos,
        }
        environment.globals |= {
            "tables": {name: TemplateTable(table) for name, table in self.content.tables.items()},
            "figures": self.figures,
            "omission_reasons": self.omission_reasons,
            "version": _core.__version__,
            "min_group_size": formatting.MIN_GROUP_SIZE,
        }
        with write_atomically(self._register_file(REPORT_FILE)) as path:
            path.write_text(environment.get_template(template_name).render(variables), "utf-8")
        return self.files


def _encode_data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
