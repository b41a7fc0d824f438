"""The arrivals of a drafted model, and how their rate changes through the day."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.calibration.drafting.times import FEW, choices_differ, law_of
from simmodels.calibration.drafting.writing import as_item, comment, rounded, setting, shares
from simmodels.data.logs.reading import SURELY_SOME, EventLog
from simmodels.text.days import write_clock
from simmodels.text.quantities import SECONDS
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_UNEVEN = 2

SLOTS = 96  # the rate may change at each quarter of an hour
WEEK = 7
_COST_OF_A_CHANGE = 8  # in log-likelihood; a steady rate seldom gains so much from one


def arrival_lines(log: EventLog, entries: "pd.DataFrame") -> list[str]:
    """The section `arrivals`. `entries` holds the first visit of each job."""
    entries = entries.sort_values(["replication", "ready"])
    windows = entries.groupby("replication").ready.agg(["first", "last"])
    if log.is_own:
        windows["first"] = 0.0
    lines = ["arrivals:"]
    if "arrived" not in log.roles:
        text = "The log has no times of arrival (--arrived), so each job comes as its first work "
        lines += comment(f"{text}starts. The real wait before that is unknown.", 2)
    if log.unit is None:
        lines += comment("To look for a daily pattern, give the unit of the times (--unit).", 2)
    if not _types_come_differently(log, entries):
        return lines + _stream(log, entries, windows, 2)
    for _, of_type in entries.groupby("type", observed=True):
        lines += as_item(_stream(log, of_type, windows, 4))
    return lines


def _day(log: EventLog) -> float | None:
    return float(SECONDS["d"] / SECONDS[log.unit]) if log.unit else None


def _types_come_differently(log: EventLog, entries: "pd.DataFrame") -> bool:
    if entries.type.nunique() < 2:
        return False
    day = _day(log)
    if day and choices_differ((entries.ready + entries["shift"]) % day * 12 // day, entries.type):
        return True
    return choices_differ(entries.phase, entries.type)


def _stream(
    log: EventLog, entries: "pd.DataFrame", windows: "pd.DataFrame", indent: int
) -> list[str]:
    lines = setting("type", shares(entries.type), indent) if "type" in log.roles else []
    pattern = None
    if day := _day(log):
        times = entries[["replication"]].assign(time=(entries.ready + entries["shift"]) / day)
        by_the_clock = windows + entries.groupby("replication")["shift"].agg(["first", "last"])
        pattern = daily_pattern(times, by_the_clock.fillna(windows) / day)
    if pattern and (len(pattern.rates) > 1 or pattern.closed_days):
        lines += _by_time_of_day(pattern, len(entries), indent)
    else:
        if day and not pattern:
            lines += comment("Jobs come over a day or less, which shows no daily pattern.", indent)
        lines += _steady(entries, windows, indent)
    if log.visits.phase.nunique() > 1:
        lines += setting("at", shares(entries.phase), indent)
    return lines


def _steady(entries: "pd.DataFrame", windows: "pd.DataFrame", indent: int) -> list[str]:
    gaps = entries.groupby("replication").ready.diff().dropna().to_numpy()
    span = float((windows["last"] - windows["first"]).sum())
    if not span:
        count = max(round(len(entries) / len(windows)), 1)
        return [*setting("times", [0], indent, "all at once"), *setting("batch", count, indent)]
    if gaps.sum() < span / 2:  # its own gaps would bring a rare type far too often
        law = {"dist": "exponential", "mean": rounded(span / len(entries))}
        remark = f"{plural(len(entries), 'job')}, seen in only part of the log"
        return setting("interval", law, indent, remark)
    value, remark = law_of(gaps, "gap")
    if len(gaps) >= FEW and np.mean(gaps == 0) > 0.5:
        remark += "; jobs seem to come in batches"
    return setting("interval", value, indent, remark)


class Pattern(NamedTuple):
    """The arrivals of a usual day."""

    rates: dict[int, float]  # per hour, from each slot at which the rate changes
    closed_days: int  # whole days with no arrival, which are left out
    unevenness: float  # the variance of an hour's count from day to day over its mean
    weekdays: list[int]  # the open ones, counted from the log's first, if weeks are alike


def _by_time_of_day(pattern: Pattern, count: int, indent: int) -> list[str]:
    remarks = [f"{plural(count, 'job')}, taken to come at random at the rate of each time of day"]
    if pattern.weekdays:
        remarks.append("the week begins with the log's first day, and has its days with no arrival")
    elif pattern.closed_days:
        days = plural(pattern.closed_days, "day")
        remarks.append(f"the rates leave out {days} with no arrival, and the model has no such day")
    if pattern.unevenness > _UNEVEN:
        remarks.append("the real days differ more than these will")
    by_slot = pattern.rates
    if pattern.weekdays:
        by_slot = {
            day * SLOTS + slot: rate * (day in pattern.weekdays)
            for day in range(WEEK)
            for slot, rate in pattern.rates.items()
        }
    rates = {}
    before = None
    for slot, rate in by_slot.items():
        if rate != before:
            rates[write_clock(slot * 86_400 // SLOTS)] = f"{rounded(rate):g}/h" if rate else 0
        before = rate
    period = "7 d" if pattern.weekdays else "24 h"
    return setting("rate", {"period": period, "from": rates}, indent, "; ".join(remarks))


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
