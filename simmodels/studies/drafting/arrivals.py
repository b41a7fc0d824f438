"""The arrivals of a drafted model."""

from typing import TYPE_CHECKING

import numpy as np

from simmodels.data.logs.reading import EventLog
from simmodels.studies.drafting.daily import SLOTS, WEEK, Pattern, daily_pattern
from simmodels.studies.drafting.times import FEW, choices_differ, law_of
from simmodels.studies.drafting.writing import as_item, comment, rounded, setting, shares
from simmodels.studies.estimates.wording import plural
from simmodels.text.quantities import SECONDS
from simmodels.text.units import clock_time

if TYPE_CHECKING:
    import pandas as pd

_UNEVEN = 2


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
    for _, own in entries.groupby("type", observed=True):
        lines += as_item(_stream(log, own, windows, 4))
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
            rates[clock_time(slot * 24 * 60 // SLOTS)] = f"{rounded(rate):g}/h" if rate else 0
        before = rate
    period = "7 d" if pattern.weekdays else "24 h"
    return setting("rate", {"period": period, "from": rates}, indent, "; ".join(remarks))
