"""Finds how the rate of arrivals changes through the day."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.logs.closed_days import SURELY_SOME

if TYPE_CHECKING:
    import pandas as pd

SLOTS = 96  # the rate may change at each quarter of an hour
WEEK = 7
_COST_OF_A_CHANGE = 8  # in log-likelihood; a steady rate seldom gains so much from one


class Pattern(NamedTuple):
    """The arrivals of a usual day."""

    rates: dict[int, float]  # per hour, from each slot at which the rate changes
    closed_days: int  # whole days with no arrival, which are left out
    unevenness: float  # the variance of an hour's count from day to day over its mean
    weekdays: list[int]  # the open ones, counted from the log's first, if weeks are alike


def daily_pattern(arrivals: "pd.DataFrame", windows: "pd.DataFrame") -> Pattern | None:
    """The pattern, or None if the log is too short to show one. Times are in days.

    `arrivals` has a `replication` and a `time`; `windows` has the `first` and `last` time of each.
    """
    if (windows["last"] - windows["first"]).max() <= 1:
        return None
    edges = np.linspace(0, 1, SLOTS + 1)

    def covered(until: "pd.Series[float]") -> Floats:
        days, rest = np.divmod(until.to_numpy(), 1)
        parts = [np.clip(rest - edge, 0, 1 / SLOTS).sum() for edge in edges[:-1]]
        whole: Floats = days.sum() / SLOTS + np.array(parts)
        return whole

    watched = covered(windows["last"]) - covered(windows["first"])
    open_days = len(arrivals.assign(time=arrivals.time // 1).drop_duplicates())
    closed_days = int((windows["last"] // 1 - windows["first"] // 1 + 1).sum()) - open_days
    if len(arrivals) < SURELY_SOME * open_days:
        closed_days = 0
    watched = np.maximum(watched - closed_days / SLOTS, 1e-9)
    counts = np.bincount(_part_of(arrivals.time, SLOTS) % SLOTS, minlength=SLOTS).astype(float)
    unevenness = _unevenness(arrivals, windows, counts, watched)
    starts = _changes(counts, watched, _COST_OF_A_CHANGE * max(unevenness, 1))
    rates = np.add.reduceat(counts, starts) / np.add.reduceat(watched, starts) / 24
    weekdays = _open_weekdays(arrivals, windows) if closed_days else []
    return Pattern(
        dict(zip(starts, rates.tolist(), strict=True)), closed_days, unevenness, weekdays
    )


def _open_weekdays(arrivals: "pd.DataFrame", windows: "pd.DataFrame") -> list[int]:
    days = set((arrivals.time // 1).astype(int))
    closed = set(range(int(windows["first"].min()), max(days))) - days
    weekdays = {day % WEEK for day in days}
    is_weekly = max(days) >= WEEK and closed and weekdays.isdisjoint(day % WEEK for day in closed)
    return sorted(weekdays) if is_weekly else []


def _part_of(days: "pd.Series[float]", parts: int) -> "pd.Series[int]":
    return (days * parts + 1e-7).astype(np.int64)  # 8:00 sharp must not round down to 7:59


def _unevenness(
    arrivals: "pd.DataFrame", windows: "pd.DataFrame", counts: Floats, watched: Floats
) -> float:
    """Pearson's statistic for the counts of each hour of the log, per degree of freedom."""
    seen = arrivals.groupby([arrivals.replication, _part_of(arrivals.time, 24)]).size()
    replication, hour = (seen.index.get_level_values(level).to_numpy() for level in (0, 1))
    first, last = windows.loc[replication, ["first", "last"]].to_numpy().T
    length = np.minimum(last, (hour + 1) / 24) - np.maximum(first, hour / 24)
    hourly, lengths = (each.reshape(24, -1).sum(axis=1) for each in (counts, watched))
    expected = (hourly / lengths)[hour % 24] * np.maximum(length, 1 / SLOTS)
    freedom = (lengths[hourly > 0] * 24 - 1).sum()
    return float(((seen**2 / expected).sum() - len(arrivals)) / max(freedom, 1))


def _changes(counts: Floats, watched: Floats, cost: float) -> list[int]:
    """The first slot of each stretch, in the likeliest division of the day into steady rates."""
    best: list[tuple[float, list[int]]] = [(0, [])]  # the score and starts of each part of a day
    for end in range(1, SLOTS + 1):
        arrived = counts[:end][::-1].cumsum()[::-1]
        time = watched[:end][::-1].cumsum()[::-1]
        scores = [score for score, _ in best] + arrived * np.log(np.maximum(arrived, 1) / time)
        start = int(scores.argmax())
        best.append((scores[start] - cost, [*best[start][1], start]))
    return best[-1][1]
