"""The phases of a drafted model: their channels, hours, places, and the delays before them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.calibration.drafting.routes import GAVE_UP
from simmodels.calibration.drafting.times import Law, law_of, scaled
from simmodels.calibration.drafting.work import work_lines
from simmodels.calibration.drafting.writing import (
    Lines,
    Route,
    as_item,
    block,
    by_weekdays,
    comment,
    flow,
    rounded,
    setting,
    shares,
    written,
)
from simmodels.calibration.measuring.names import BEFORE, ON_THE_WAY, Names
from simmodels.calibration.measuring.stations import Station, station_of
from simmodels.calibration.measuring.weeks import Diary
from simmodels.data.logs.reading import EventLog
from simmodels.errors import quote
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_OFTEN = 0.05
_MUCH_MORE = 1.5
_SLIGHT = 0.03  # of a visit's wait and work together

_CLEANUP = (
    "fitted, not measured: time lost between jobs, which makes the queue as long as the log's"
)
_SPEED = "fitted, not measured: a little quicker, since the log's queue is shorter than expected"
_MAY_BE_A_QUEUE = ". But it grows with the jobs ahead, so part may be a queue for shared staff"


@dataclass(eq=False)
class DraftPhase:
    """A phase of a draft. `tuning.py` adjusts its `on_duty`, `lost_time` and `delay`.

    Attributes:
        keys: The lines for its queue, work and routes, which never change.
        travel: The time from the phase before until the job arrives here, if the log shows any.
        on_duty: Its channels in each minute of the week; all 0 if they are unlimited.
        lost_time: By a channel after each job. If it is negative, the work is so much quicker.
        delay: The mean of the delay before its queue.
    """

    name: str
    spelled: str | None  # its name in the log, if that is another
    delay_names: tuple[str, str]  # of the travel, and of the delay
    station: Station
    keys: Lines
    travel: Law | None
    has_arrivals: bool
    on_duty: Integers
    lost_time: float = 0
    delay: float = 0

    @cached_property
    def _shape(self) -> tuple[Law, float]:
        """The law that the delay is a multiple of, and its mean."""
        station = self.station
        waits = station.delays if len(station.delays) and station.delays.any() else station.waits
        return law_of(waits, "wait"), float(waits.mean())

    def door(self, is_entry: bool) -> str:
        """Where to send a job for this phase, from the arrivals or from another phase."""
        if self.travel and not is_entry:
            return self.delay_names[0]
        if self.delay and (self.has_arrivals or not is_entry):
            return self.delay_names[1]
        return self.name

    def lines(self, doors: Mapping[str, str]) -> list[str]:
        """Its item in the list of phases, after those of its delays."""
        lines = []
        if self.travel:
            lines += _delay_lines(self.delay_names[0], self.travel)
        if self.delay:
            (law, _), mean = self._shape
            remark = f"a delay, mean {rounded(self.delay):g}; more channels will not shorten it"
            if self.station.has_hidden_queue and self.delay > _MUCH_MORE * self.station.delay:
                remark += _MAY_BE_A_QUEUE
            lines += _delay_lines(self.delay_names[1], Law(scaled(law, self.delay / mean), remark))
        spelled = f"{quote(self.spelled)} in the log" if self.spelled is not None else ""
        keys: Lines = [*setting("name", self.name, 4, spelled), *self._channels()]
        if self.lost_time > 0:
            keys += setting("cleanup", float(f"{self.lost_time:.3g}"), 4, _CLEANUP)
        elif self.lost_time:
            speed = 1 / (1 + self.lost_time / self.station.work.mean())
            keys += setting("speed", f"{speed:.1%}", 4, _SPEED)
        return lines + written(as_item(keys + self.keys), doors)

    def _channels(self) -> list[str]:
        station = self.station
        count = int(self.on_duty.max())
        if not count:
            return setting("channels", "unlimited", 4)
        remarks = ["on duty at once"]
        if station.peak > count:
            remarks.append(f"up to {station.peak} were at work")
        elif len(station.waits) and not station.waits.any():
            remarks = ["the most at work at once; nobody waited, so there may be more"]
        if station.named == count:
            remarks = ["named in the log"]
        elif station.named:
            remarks.append(f"the log names {station.named}")
        lines = setting("channels", count, 4, "; ".join(remarks))
        if np.ptp(self.on_duty):
            varies = len(np.unique(self.on_duty[self.on_duty > 0])) > 1
            week = by_weekdays(self.on_duty, int if varies else None)
            ending = {"at_end": station.at_end} if station.at_end != "finish" else {}
            advice = (
                "to add staff, raise these numbers and 'channels', as 'compare' does"
                if varies
                else ""
            )
            lines += block("shifts", week | ending, 4, advice)
        return lines


def _delay_lines(name: str, law: Law) -> list[str]:
    """A phase on one line. Jobs go on from it to the one below."""
    keys = {"name": name, "channels": "unlimited", "service": law.value}
    return [*comment(law.remark, 2), f"  - {flow(keys)}"]


def draft_phases(
    log: EventLog, visits: "pd.DataFrame", names: Names, diary: Diary, is_open: Flags | None
) -> list[DraftPhase]:
    """The phases, in the order in which jobs tend to reach them."""
    places = visits.groupby("job").cumcount().groupby(visits.phase, observed=True).mean()
    returns = visits.groupby(["job", "phase"], observed=True)
    is_whole = visits.is_whole.groupby(visits.job).transform("first")
    visits = visits.assign(
        visit=(returns.cumcount() + 1).where(is_whole),
        comes_back=returns.cumcount(ascending=False) > 0,
    )
    by_phase = visits.groupby("phase", observed=True)
    periods = diary.periods(visits)
    phases = []
    for name in places.sort_values(kind="stable").index:
        at_phase = by_phase.get_group(name)
        station = station_of(log, at_phase, diary, periods, is_open)
        has_limit = station.was_full  # a delay would then be waiting room that the line lacks
        keys: Lines = [*_queue(at_phase, station)] if station.channels else []
        keys += _patience(at_phase)
        keys += work_lines(at_phase, station.work, is_alone=len(places) == 1)
        way, before = (names.give(form.format(name), "phase") for form in (ON_THE_WAY, BEFORE))
        phase = DraftPhase(
            name=name,
            spelled=names.changed.get(name),
            delay_names=(way, before),
            station=station,
            keys=keys,
            travel=None if has_limit else _travel(at_phase, station),
            has_arrivals=bool(at_phase.arrived[at_phase.is_entry].notna().any()),
            on_duty=station.on_duty,
        )
        if not has_limit and _matters(station.delay, station):
            phase.delay = station.delay
        phases.append(phase)
    return phases


def _matters(time: float, station: Station) -> bool:
    return time > _SLIGHT * (station.wait + station.work.mean() if len(station.work) else 0)


def _travel(visits: "pd.DataFrame", station: Station) -> Law | None:
    times = (visits.arrived - visits.free).dropna().clip(lower=0).to_numpy()
    if not (len(times) and _matters(times.mean(), station)):
        return None
    value, remark = law_of(times, "move")
    return Law(value, f"a delay between one phase and the next queue: {remark}")


def _queue(visits: "pd.DataFrame", station: Station) -> list[str]:
    """A limit, if the log shows that the phase was ever full; and a remark on the order."""
    lines = []
    is_lost = visits.outcome == "lost"
    if station.was_full:
        sign = f"{plural(int(is_lost.sum()), 'job')} lost" if is_lost.any() else "jobs held back"
        lines += setting("queue", station.most_waiting, 4, f"the longest seen, with {sign}")
    if not station.has_blocked and (is_lost & ~visits.is_entry).any():
        lines += setting("when_full", "lose", 4)
    served = visits.loc[visits.start.notna(), ["replication", "arrived", "start"]].dropna()
    served = served.sort_values(["replication", "arrived", "start"])
    share = (served.start < served.groupby("replication").start.cummax()).mean()
    if share > _OFTEN:
        text = f"{share:.0%} of the jobs start before one that came earlier; here none does."
        lines += comment(f"{text} See 'priority' and 'discipline'.", 4)
    return lines


def _patience(visits: "pd.DataFrame") -> Lines:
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
    lines: Lines = [*setting("patience", law, 4, f"{len(gave_up):,} gave up; the shape is assumed")]
    if len(onward := gave_up.to[gave_up.to != "exit"]):
        lines.append(Route("when_impatient", [shares(onward)], 4))
    return lines
