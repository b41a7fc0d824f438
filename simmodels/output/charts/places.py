"""The waiting places that each phase has, beside those that it uses."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.arrays import Floats
from simmodels.output.charts.queues import MOST_QUEUES
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import HALF, MOST_ROWS, legend, numbers
from simmodels.palette import FAINT, INK, SERIES
from simmodels.studies.results import RunResult
from simmodels.wording.figures import number, short

_FAR_BEYOND = 3
_LEAST_CUT = 20  # jobs


def places(result: RunResult) -> Figure | None:
    """Draws a row for each queue, if several are limited or the other charts leave some out."""
    model = result.model
    limits = {p.name: model.places(k) for k, p in enumerate(model.phases) if p.has_queue}
    names = [p.name for k, p in enumerate(model.phases) if not model.is_saturated(k)]
    names = [name for name in names if name in limits and f"{name}.queue_max" in result.metrics]
    limited = [limits[name] for name in names if 0 < limits[name] < np.inf]
    means = {name: result.mean(f"{name}.queue_mean") for name in names}
    if len(limited) < 2 and np.count_nonzero(list(means.values())) <= MOST_QUEUES:
        return None
    kept = set(sorted(names, key=lambda name: -means[name])[:MOST_ROWS])
    title = "jobs" if len(kept) == len(names) else f"jobs; the {len(kept)} longest queues"
    names = [name for name in names if name in kept]
    has = np.array([limits[name] for name in names], dtype=float)
    mean = np.array([means[name] for name in names])
    longest = np.array([result.mean(f"{name}.queue_max") for name in names])
    notes = [_used(*pair) for pair in zip(mean, has, strict=True)]
    rows = Rows(HALF, [short(name, 16) for name in names], notes, "mean")
    is_limited = np.isfinite(has)
    widest = _widest(has[is_limited], longest[is_limited], longest.max())
    order = np.arange(len(names))
    entries: dict[str, object] = {}
    if limited:
        entries["places"] = rows.bars(order[is_limited], 0, has[is_limited], color=FAINT)
    entries["mean queue"] = rows.bars(order, 0, mean, 0.55, color=SERIES[0])
    marks = {"longest": (longest <= widest, "D"), "longer": (longest > widest, ">")}
    for words, (chosen, marker) in marks.items():
        if longest[chosen].any():
            x = np.minimum(longest[chosen], widest)
            (line,) = rows.axes.plot(x, order[chosen], marker, ms=4, color=INK, clip_on=False)
            entries[words] = line
    rows.axes.set(xlim=(0, 1.04 * widest), xlabel=title)
    rows.axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    rows.axes.xaxis.set_major_formatter(numbers())
    legend(rows.figure, entries)
    return rows.figure


def _widest(places: Floats, used: Floats, longest: float) -> float:
    """Where the axis ends. Neither a vast buffer nor an unlimited queue may flatten the others."""
    if not places.any():
        return max(longest, 1)
    shown = min(places.max(), max(_FAR_BEYOND * used.max(), _LEAST_CUT))
    return float(max(shown, min(longest, _FAR_BEYOND * shown)))


def _used(mean: float, places: float) -> str:
    used = number(round(mean, 2), 2)
    return f"{used} of {int(places):,}" if places < np.inf else f"{used}, no limit"
