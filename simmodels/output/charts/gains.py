"""What each change gains and saves, as bars with their intervals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.estimates.differences import clear_sign
from simmodels.goals.costs import main_cost
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import legend, numbers, tick_count
from simmodels.palette import ACCENT, INK, MUTED, SERIES
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.comparing.sentences import GAINS
from simmodels.studies.effects import CANNOT_COPE, rough
from simmodels.studies.results import Guess, RunResult
from simmodels.wording.figures import fitting_unit, shown_unit, with_unit
from simmodels.wording.glossary import plain_words

_MOST_BARS = 20
_KINDS = {1: ("better", SERIES[0]), -1: ("worse", ACCENT), 0: ("unclear", "#b9c1c9")}
_DIRECTIONS = {1: ("higher", SERIES[3]), -1: ("lower", SERIES[0]), 0: _KINDS[0]}

Kinds = dict[int, tuple[str, str]]  # by the sign of a bar, its words and its colour
Bar = tuple[str, Interval | None, str]  # a name, a difference, and what rules the line out


def gains(result: CompareResult, width: float) -> Figure | None:
    """The gain of each change over the line as it is."""
    shares = [outcome.gain and outcome.gain.scaled(100) for outcome in result.outcomes]
    return _of_changes(result, width, shares, f"{GAINS[result.metric]} (%)", "%")


def savings(result: CompareResult, width: float) -> Figure | None:
    """What each change saves in running costs."""
    if not result.model.costs:
        return None
    cost = main_cost(result.model)
    unit, factor = shown_unit(result.model, cost)
    amounts = [outcome.saving and outcome.saving.scaled(factor) for outcome in result.outcomes]
    return _of_changes(result, width, amounts, with_unit("saving in running costs", unit), unit)


def changes_in(result: CompareResult, metric: str, width: float) -> Figure | None:
    """What each change does to one metric."""
    if metric not in result.designs[0].metrics:
        return None
    gaps = [(design.difference or {}).get(metric) for design in result.designs]
    scaled, title, unit = _in_a_unit(result.designs[0], metric, gaps)
    return _of_changes(result, width, scaled, title, unit, _DIRECTIONS)


def guesses(tried: Sequence[Guess], gain: Interval | None, width: float) -> Figure | None:
    """What each guess does to its metric, under what the recommended change does to it."""
    metric = tried[0].metric
    names = [guess.words for guess in tried]
    faults = [g.line.status or "" if g.line.status in CANNOT_COPE else "" for g in tried]
    # The figures of a line that cannot cope depend on the length of the run.
    gaps = [
        None if fault and metric != "throughput" else (guess.line.difference or {}).get(metric)
        for guess, fault in zip(tried, faults, strict=True)
    ]
    faults = [
        "advice changes" if g.instead else each for g, each in zip(tried, faults, strict=True)
    ]
    if gain:
        names, faults, gaps = ["the recommended change", *names], ["", *faults], [gain, *gaps]
    scaled, title, unit = _in_a_unit(tried[0].before, metric, gaps)
    return _bars(width, list(zip(names, scaled, faults, strict=True)), title, unit, _DIRECTIONS)


def _in_a_unit(
    line: RunResult, metric: str, gaps: Sequence[Interval | None]
) -> tuple[list[Interval | None], str, str]:
    """Differences in the unit that suits a line's figure, with a title and that unit."""
    unit = fitting_unit(line.model, metric, [line.metrics.get(metric)])
    title = with_unit(f"change in {plain_words(line.model, metric) or metric}", unit.name)
    suffix = unit.name if unit.name[:1] in "%/" else f" {unit.name}"
    return [gap and gap.scaled(unit.factor) for gap in gaps], title, suffix


def _of_changes(
    result: CompareResult,
    width: float,
    intervals: list[Interval | None],
    title: str,
    unit: str,
    kinds: Kinds = _KINDS,
) -> Figure | None:
    faults = (design.status or "" if design.is_ruled_out else "" for design in result.designs)
    _, *bars = zip(result.names, intervals, faults, strict=True)
    return _bars(width, bars, title, unit, kinds)


def _bars(width: float, bars: Sequence[Bar], title: str, unit: str, kinds: Kinds) -> Figure | None:
    shown = bars[:_MOST_BARS]
    known = {row: gap for row, (_, gap, _) in enumerate(shown) if gap and gap.mean is not None}
    if not known:
        return None
    notes = []
    for row, (_, _, fault) in enumerate(shown):
        size = rough(known[row], "+") + unit if row in known else ""
        notes.append(", ".join(filter(None, (size, fault))))
    rows = Rows(width, [name for name, _, _ in shown], notes)
    order = np.array(list(known))
    mean, low, high = np.array(list(known.values()), dtype=float).T
    signs = np.array([clear_sign(interval) for interval in known.values()])
    entries = {}
    for sign, (kind, colour) in kinds.items():
        if (chosen := signs == sign).any():
            entries[kind] = rows.bars(order[chosen], 0, mean[chosen], 0.85, color=colour)
    axes = rows.axes
    axes.hlines(order, low, high, color=INK, lw=1.3)
    axes.axvline(0, color=MUTED, lw=0.8)
    left, right = np.nanquantile([0, *mean, *low, *high], (0, 1))
    margin = 0.03 * (right - left) or 1
    more = f"; the first {len(shown)}" if len(bars) > len(shown) else ""
    axes.set(xlim=(left - margin, right + margin), xlabel=title + more)
    axes.xaxis.set_major_locator(MaxNLocator(tick_count(axes) * 2 // 3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(numbers())
    axes.grid(True, axis="x")
    if list(entries) != ["better"]:
        legend(rows.figure, entries)
    return rows.figure
