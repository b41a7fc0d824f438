"""Each figure of a log against the range that the model gives it."""

from matplotlib.figure import Figure

from simmodels.output.charts.style import ACCENT, FULL, INK, MUTED, SERIES, canvas, legend, short
from simmodels.studies.checking.comparison import Comparison
from simmodels.studies.checking.result import CheckResult
from simmodels.studies.estimates.wording import number

_MOST_ROWS = 30
_WIDEST = 300  # percent. A figure beyond it is drawn at the edge


def agreement(result: CheckResult) -> Figure:
    """A row for each figure, as a percentage of the model's mean."""
    furthest = sorted(result.comparisons, key=lambda each: -each.distance)[:_MOST_ROWS]
    rows = [each for each in result.comparisons if each in furthest]
    figure, axes = canvas(FULL, 1.1 + 0.27 * len(rows))
    axes.use_sticky_edges = False
    span = "within 1% of the model" if result.p_value is None else "95% of replications"
    entries: dict[str, object] = {}
    for row, each in enumerate(rows):
        low, high, seen = (_percent(value, each) for value in (each.low, each.high, each.observed))
        entries[span] = axes.barh(row, high - low, 0.55, low, color="#b9d3ea")
        words, colour = ("log, outside", ACCENT) if each.outside else ("log", SERIES[0])
        (entries[words],) = axes.plot(seen, row, "D" if each.outside else "o", color=colour)
        values = f"{number(each.observed, 3)} against {number(each.mean, 3)}"
        place = ("axes fraction", "data")
        axes.annotate(values, (1.01, row), xycoords=place, va="center", color=colour)
    axes.axvline(100, color=MUTED, lw=0.8)
    axes.set_yticks(range(len(rows)), [short(each.metric, 40) for each in rows], color=INK)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    more = f"; the {len(rows)} furthest figures" if len(rows) < len(result.comparisons) else ""
    axes.set_xlabel(f"% of the model's mean, cut off at {_WIDEST}{more}")
    axes.grid(True, axis="x")
    legend(figure, entries)
    return figure


def _percent(value: float, comparison: Comparison) -> float:
    if not comparison.mean:
        return _WIDEST if value else 100
    return min(100 * value / comparison.mean, _WIDEST)
