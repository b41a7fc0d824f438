"""Where the time of each phase and each resource goes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from simmodels.measure.states import BUSY, DOWN, OFF, STARVED, STATES, State
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import HALF, MOST_ROWS, SMALL, legend, look_of, percents
from simmodels.studies.results import RunResult
from simmodels.text.units import unit_for_time
from simmodels.wording.figures import short, time_in_unit

_LEAST_LABELLED = 0.14  # a smaller share has no room for its number
_OF_A_RESOURCE = {BUSY: "in use", STARVED: "idle", DOWN: DOWN.words, OFF: "off"}


def time_split(result: RunResult) -> Figure | None:
    """Draws a bar for each phase, divided by the share of time in each channel state."""
    every = [phase.name for phase in result.model.phases if not phase.is_delay]
    if not (names := _busiest(result, every)):
        return None
    rows = Rows(HALF, [short(name) for name in names])
    words = {state: state.words for state in STATES if state.is_channel_time}
    shares = [[result.mean(f"{n}.{state.name}_share") for state in words] for n in names]
    return _divided(rows, words, shares, "share of channel time" + _which(names, every))


def resources(result: RunResult) -> Figure | None:
    """Draws a bar for each resource, divided by what its units do, beside the wait for one."""
    every = list(result.model.resources)
    if not (names := _busiest(result, every)):
        return None
    labels = [f"{short(name, 14)} ×{result.model.resources[name].units:,}" for name in names]
    rows = Rows(HALF, labels, [_mean_wait(result, name) for name in names], "mean wait")
    shares = [_resource_shares(result, name) for name in names]
    return _divided(rows, _OF_A_RESOURCE, shares, "share of all time" + _which(names, every))


def _busiest(result: RunResult, names: list[str]) -> list[str]:
    counted = (name for name in names if f"{name}.busy_share" in result.metrics)
    ranked = sorted(counted, key=lambda name: -result.mean(f"{name}.busy_share"))
    kept = set(ranked[:MOST_ROWS])
    return [name for name in names if name in kept]


def _which(drawn: list[str], every: list[str]) -> str:
    return f"; the {len(drawn)} busiest" if len(drawn) < len(every) else ""


def _mean_wait(result: RunResult, resource: str) -> str:
    wait = result.metrics.get(f"{resource}.wait_mean")
    if wait is None or wait.mean is None:
        return "-"
    unit = unit_for_time(result.model.time_unit, wait.mean)
    return time_in_unit(wait.mean, unit, 2) if wait.mean else "none"


def _resource_shares(result: RunResult, name: str) -> list[float]:
    """In use, idle, under repair and off. The metrics' shares leave out the time off."""
    all_time = result.model.resources[name].units * result.mean("duration")
    if not all_time:
        return [0.0] * len(_OF_A_RESOURCE)
    on = result.mean(f"{name}.unit_time") / all_time
    in_use = on * result.mean(f"{name}.busy_share")
    down = on * result.mean(f"{name}.down_share")
    return [in_use, on - in_use - down, down, 1 - on]


def _divided(
    rows: Rows, words: Mapping[State, str], shares: Sequence[Sequence[float]], title: str
) -> Figure:
    """Fills the rows from `shares`, which has a column for each state."""
    entries = {}
    begins = np.zeros(len(shares))
    for (state, name), of_state in zip(words.items(), np.transpose(shares), strict=True):
        if len(seen := np.flatnonzero(of_state > 1e-9)):
            entries[name] = rows.bars(
                seen, begins[seen], (begins + of_state)[seen], **look_of(state)
            )
        for row in np.flatnonzero(of_state >= _LEAST_LABELLED).tolist():
            middle = begins[row] + of_state[row] / 2
            label = rows.axes.text(middle, row, f"{of_state[row]:.0%}", ha="center", va="center")
            label.set(color=state.ink, size=SMALL, in_layout=False)
            if look_of(state)["hatch"]:
                label.set_bbox({"facecolor": state.colour, "linewidth": 0, "pad": 0.5})
        begins = begins + of_state
    rows.axes.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5), xlabel=title)
    rows.axes.xaxis.set_major_formatter(percents())
    legend(rows.figure, entries)
    return rows.figure
