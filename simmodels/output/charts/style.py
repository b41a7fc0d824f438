"""The look that all charts share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from rich.cells import cell_len, set_cell_size

from simmodels.output.charts.isolation import private_settings

INK = "#1c2733"
MUTED = "#5b6876"
FAINT = "#dfe4e9"
ACCENT = "#c2410c"
SERIES = ("#1d6fb8", "#c2410c", "#0f8a6b", "#8456b5", "#a87b00", "#5b6876")
HALF = 4.4  # of the page's width, in inches
FULL = 9.0

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # names stay text
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser draws the text, so every script shows
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b9c1c9",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@contextmanager
def chart_style(name: str = "chart") -> Iterator[None]:
    """Applies the charts' look. The name keeps the ids in one SVG apart from those in another."""
    with private_settings(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        # Matplotlib's font only measures the text, so a glyph that it lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class Chart(Figure):
    """A figure that a notebook shows whether or not pyplot has been imported."""

    def _repr_svg_(self) -> str:
        return to_svg(self, "chart")


def percents() -> FuncFormatter:
    """Writes an axis's shares as percentages."""
    return FuncFormatter(lambda share, place: f"{share * 100:g}%")


def canvas(width: float = HALF, height: float = 2.9) -> tuple[Figure, Axes]:
    """A new chart of this size in inches, with its one set of axes."""
    figure = Chart((width, height), layout="constrained")
    return figure, figure.add_subplot()


def legend(figure: Figure, entries: dict[str, Any], columns: int = 3) -> None:
    """Puts a legend above the chart. Left alone, Matplotlib would hide a name like `_a`."""
    labels = [f" {name}" for name in entries]
    figure.legend(
        entries.values(),
        labels,
        loc="outside upper center",
        ncols=columns,
        handlelength=1.2,
        handletextpad=0.3,
        columnspacing=1.2,
    )


def short(name: object, width: int = 20) -> str:
    """A name cut to this many columns, with an ellipsis if it was longer."""
    text = str(name)
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def to_svg(figure: Figure, name: str) -> str:
    """The chart as an SVG element for a page, with the same bytes on every run."""
    text = io.StringIO()
    with chart_style(name):
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=no_metadata)
    svg = text.getvalue()
    return svg[svg.index("<svg") :]
