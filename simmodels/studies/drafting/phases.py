"""The phases of a drafted model."""

from typing import TYPE_CHECKING

from simmodels.data.logs.reading import EventLog
from simmodels.errors import quote
from simmodels.studies.drafting.capacity import channels_of, most_waiting
from simmodels.studies.drafting.routes import GAVE_UP
from simmodels.studies.drafting.work import work_lines
from simmodels.studies.drafting.writing import (
    Names,
    as_item,
    comment,
    rounded,
    setting,
    shares,
)
from simmodels.studies.estimates.wording import plural

if TYPE_CHECKING:
    import pandas as pd

_OFTEN = 0.05


def phase_lines(log: EventLog, visits: "pd.DataFrame", names: Names) -> list[str]:
    """The section `phases`, in the order in which jobs tend to reach them."""
    places = visits.groupby("job").cumcount().groupby(visits.phase, observed=True).mean()
    returns = visits.groupby(["job", "phase"], observed=True)
    is_whole = visits.is_whole.groupby(visits.job).transform("first")
    visits = visits.assign(
        visit=(returns.cumcount() + 1).where(is_whole),
        comes_back=returns.cumcount(ascending=False) > 0,
    )
    by_phase = visits.groupby("phase", observed=True)
    blocking = set(visits.to[visits.left > visits.end].unique())
    lines = ["phases:"]
    for name in places.sort_values(kind="stable").index:
        own = by_phase.get_group(name)
        spelled = f"{quote(names.changed[name])} in the log" if name in names.changed else ""
        keys = setting("name", name, 4, spelled)
        channels, remark = channels_of(log, own)
        keys += setting("channels", channels, 4, remark)
        if channels != "unlimited":
            keys += _queue(own, name in blocking)
        keys += _patience(own)
        keys += work_lines(own, is_alone=len(places) == 1)
        lines += as_item(keys)
    return lines


def _queue(visits: "pd.DataFrame", has_blocked: bool) -> list[str]:
    """A limit, if the log shows that the phase was ever full; and a remark on the order."""
    lines = []
    is_lost = visits.outcome == "lost"
    if has_blocked or is_lost.any():
        sign = f"{plural(int(is_lost.sum()), 'job')} lost" if is_lost.any() else "jobs held back"
        lines += setting("queue", most_waiting(visits), 4, f"the longest seen, with {sign}")
    if not has_blocked and (is_lost & ~visits.is_entry).any():
        lines += setting("when_full", "lose", 4)
    served = visits.loc[visits.start.notna(), ["replication", "arrived", "start"]].dropna()
    served = served.sort_values(["replication", "arrived", "start"])
    share = (served.start < served.groupby("replication").start.cummax()).mean()
    if share > _OFTEN:
        text = f"{share:.0%} of the jobs start before one that came earlier; here none does."
        lines += comment(f"{text} See 'priority' and 'discipline'.", 4)
    return lines


def _patience(visits: "pd.DataFrame") -> list[str]:
    gave_up = visits[visits.outcome.isin(GAVE_UP)]
    if gave_up.empty:
        return []
    # Those who were served had more patience than their wait, so their waits count too.
    visits = visits.sort_values(["replication", "ready"])
    next_start = visits.start.groupby(visits.replication).bfill()
    # A job that left at an unknown time did so before its turn, on average halfway.
    halfway = ((visits.ready + next_start) / 2).where(visits.outcome.isin(GAVE_UP))
    waited = (visits.start.fillna(visits.left).fillna(halfway) - visits.ready).sum()
    mean = rounded(waited / len(gave_up))
    law = {"dist": "exponential", "mean": mean} if mean else 0
    lines = setting("patience", law, 4, f"{len(gave_up):,} gave up; the shape is assumed")
    if len(onward := gave_up.to[gave_up.to != "exit"]):
        lines += setting("when_impatient", shares(onward), 4)
    return lines
