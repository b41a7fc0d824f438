"""What a log shows of one phase: its channels and hours, its times of work, and its delays."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.calibration.measuring import duty, weeks
from simmodels.calibration.measuring.waiting import split_waiting
from simmodels.calibration.measuring.weeks import SLOT, SLOTS, WEEK, Diary, Hours
from simmodels.data.logs.reading import EventLog
from simmodels.errors import ModelError, quote
from simmodels.text.days import days_named, read_span

if TYPE_CHECKING:
    import pandas as pd

FEW = 30

_HARDLY_ANY = (0.001, 0.01)  # of the visits; between these, it is one in ten days
_OFTEN = 0.05
_A_NIGHT = 180  # closed minutes
_DAYS_AND_SPANS = re.compile(r"([^\W\d][^\d:]*?)[\s:]*(\d.*?)[\s,;]*(?=\b[^\W\d]{3}|$)")


@dataclass(frozen=True, eq=False)
class Station:
    """One phase as a log shows it. Times are in the log's unit."""

    on_duty: Integers  # the channels in each minute of the week; none at all if they are no limit
    work: "pd.Series[float]"  # of each finished visit, less any pause in closed hours
    waits: Floats  # those that are known
    delays: Floats  # the waits of the visits that met no queue
    has_hidden_queue: bool = False  # jobs wait their turn even while channels seem to be free
    shows_its_ceiling: bool = False  # jobs start as others end, so there can be no more channels
    at_end: str = "finish"  # of a shift; or clear, or pause
    peak: int = 0  # the most at work at once
    named: int = 0  # the channels that have a name
    most_waiting: int = 0  # those who were lost or gave up included
    has_blocked: bool = False  # a job at the phase before; only our own log tells
    was_full: bool = False  # it blocked a job, or lost one
    load: float = 0  # the work, as a share of the time on duty

    @property
    def channels(self) -> int:
        """The most on duty at once."""
        return int(self.on_duty.max())

    @property
    def wait(self) -> float:
        """The mean wait, or 0 if none is known."""
        return float(self.waits.mean()) if len(self.waits) else 0

    @property
    def delay(self) -> float:
        """The part of the mean wait that is no queue."""
        return float(self.delays.mean()) if len(self.delays) else 0


def station_of(
    log: EventLog,
    visits: "pd.DataFrame",
    diary: Diary,
    periods: Floats,
    is_open: Flags | None = None,
) -> Station:
    """Measures the phase that these visits are to.

    `periods` are those of the whole log. `is_open` has the open minutes of the week, if known.
    """
    named = visits.channel[visits.channel != ""].nunique()
    most_waiting = _most_waiting(visits, diary)
    earlier = log.visits.iloc[visits.index[visits.free.notna()] - 1]
    has_blocked = bool((earlier.left > earlier.end).any())
    was_full = has_blocked or bool((visits.outcome == "lost").any())
    visits = visits[visits.start.notna() & visits.left.notna()]
    is_known = (visits.arrived.notna() | visits.free.notna()).to_numpy()
    ready, start, end = (diary.times(visits, name) for name in ("ready", "start", "left"))
    work = duty.Work(np.where(is_known, ready, np.nan), start, end)
    lengths = (visits.end - visits.start).dropna()
    waits = (visits.start - visits.ready).to_numpy()
    # Our own log gives each job at an unlimited phase a channel of its own.
    is_unlimited = (
        log.is_own and named >= FEW and not visits.duplicated(["replication", "channel"]).any()
    )
    if is_unlimited or not (end > start).any():
        known = waits[is_known]
        return Station(np.zeros(WEEK, int), lengths, known, known)

    watched = diary.watched(periods) if diary.shows_days else np.empty(0)
    span = watched.sum() or np.diff(periods).sum()
    rates = np.full(SLOTS, len(start) / span)
    shows_hours = diary.shows_days and len(start) >= FEW
    if shows_hours:
        rates, _ = weeks.weekly_rates(start, watched, is_brief=False)
    if is_open is None:
        slots = duty.open_slots(work, rates, watched) if shows_hours else np.ones(SLOTS, bool)
        is_open = slots.repeat(SLOT)

    def on_duty(is_usual: bool) -> Integers:
        channels = duty.channels_by_slot(work, rates, len(watched) * shows_hours, is_usual)
        return channels.repeat(SLOT) * is_open

    channels = on_duty(is_usual=False)
    waiting = split_waiting(work, channels, log.resolution * diary.minutes)
    levels = work.levels()
    if waiting.has_hidden_queue and np.mean(levels >= weeks.at(channels, start)) < _OFTEN:
        channels = on_duty(is_usual=True)
    if log.is_own and named and not np.ptp(channels):  # its names are those of all the channels
        channels = np.full(WEEK, named)
    at_end, paused = _at_closing(work, Hours(is_open))
    lengths = (visits.end - visits.start - paused / diary.minutes).dropna()
    return Station(
        on_duty=channels,
        at_end=at_end,
        peak=int(levels.max()),
        named=named,
        most_waiting=most_waiting,
        has_blocked=has_blocked,
        was_full=was_full,
        work=lengths,
        waits=waits[is_known],
        delays=waits[waiting.is_unhindered],
        has_hidden_queue=waiting.has_hidden_queue,
        load=lengths.sum() * diary.minutes / (span * channels.mean()),
        shows_its_ceiling=log.is_own or np.isin(start, end[end > start]).mean() > _OFTEN,
    )


def _most_waiting(visits: "pd.DataFrame", diary: Diary) -> int:
    gone = np.fmin(diary.times(visits, "start"), diary.times(visits, "left"))
    ready = diary.times(visits, "ready")[~np.isnan(gone)]
    return int(duty.spanning(ready, gone[~np.isnan(gone)], ready).max(initial=0))


def _at_closing(work: duty.Work, hours: Hours) -> tuple[str, Floats]:
    """What becomes of the work when the phase closes, and the minutes that each visit lay still."""
    closed = Hours(~hours.is_open)
    still = closed.between(work.start, work.end)
    ends_closed = ~weeks.at(hours.is_open, work.end) & ~weeks.at(hours.is_open, work.end - 1)
    is_paused = (still >= 1) & ~ends_closed & weeks.at(hours.is_open, work.start)
    if is_paused.sum() > ends_closed.sum():
        return "pause", still * is_paused
    ready = np.where(np.isnan(work.ready), work.start, work.ready)
    is_left_over = weeks.at(hours.is_open, ready) & (closed.between(ready, work.start) > _A_NIGHT)
    hardly_any = np.clip(
        len(np.unique(work.start // weeks.DAY)) / 10, *np.multiply(_HARDLY_ANY, len(still))
    )
    is_cleared = is_left_over.sum() <= hardly_any and not np.isnan(work.ready).all()
    return "clear" if is_cleared and closed.is_open.any() else "finish", np.zeros(len(still))


def read_hours(text: str) -> Flags:
    """The open minutes of the week, from a text such as `Mon-Fri 9:00-17:00, Sat 9:00-12:00`."""
    is_open = np.zeros(WEEK, dtype=bool)
    parts = _DAYS_AND_SPANS.findall(text[:1000])
    try:
        if not text.strip()[:1].isalpha() or not all(
            days_named(days) for days, _ in parts or [("", "")]
        ):
            raise ValueError(f"write {quote(text)} as days and hours: Mon-Fri 9:00-17:00")
        for days, spans in parts:
            for begin, end in map(read_span, re.split("[,;]", spans)):
                minutes = np.arange(begin // 60, end // 60)
                is_open[np.add.outer(np.array(days_named(days)) * weeks.DAY, minutes) % WEEK] = True
    except ValueError as error:
        raise ModelError(f"--open: {error}") from None
    return is_open
