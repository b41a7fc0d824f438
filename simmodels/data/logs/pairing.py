"""Tells which rows of a log belong together: a start with its completion, and a job's visits."""

from typing import TYPE_CHECKING, Any

from simmodels.data.notes import Notes
from simmodels.data.selection import plain_label
from simmodels.data.stamps import DAY, SECOND
from simmodels.errors import listing, quote

if TYPE_CHECKING:
    import pandas as pd

_STARTS = ("start", "started", "begin")
_ENDS = ("complete", "completed", "end", "ended", "finish", "finished", "")  # as XES takes none
_ARRIVALS = ("schedule", "scheduled", "arrive", "arrived", "queue", "queued", "enqueue")
_KEYS = ["job", "phase"]

JOB_NAMES = ("daily", "unique")
_PAUSE = DAY / SECOND / 2  # a daily name that is not seen for so long goes to a new job
_MINUTE = 60
_FEW = 10
_NEARLY_ALL = 0.9
_ASK = (
    "the same jobs begin afresh on several days, as if their numbers were used again; give "
    "--job-names daily to count each as a new job, or --job-names unique if one job lasts so long"
)
_ASK_FOR_DAYS = (
    "with no dates, jobs of different days that have the same number cannot be told apart; add a "
    "column of dates, or give --job-names unique if each number is one job"
)


def pair_events(events: "pd.DataFrame", notes: Notes) -> "pd.DataFrame":
    """A row for each visit. A job's completions at a phase close its starts there in order.

    At a phase where most completions have no start, those are visits that take no time.
    """
    import pandas as pd

    words = events.event.cat.categories
    is_start = events.event.isin([word for word in words if plain_label(word) in _STARTS])
    is_end = events.event.isin([word for word in words if plain_label(word) in _ENDS])
    if not is_end.any():
        found = listing([quote(word) for word in words[:6]])
        raise ValueError(
            f"--event must hold 'complete', and may hold 'start', but it holds {found}"
        )
    is_arrival = events.event.isin([word for word in words if plain_label(word) in _ARRIVALS])
    arrivals = events[is_arrival]
    others = events[~is_start & ~is_end & ~is_arrival]
    notes.add("left out", others.line, "no arrival, start or completion", *others.event[:1])
    events = events.assign(step=is_start * 1 - is_end * 1)[is_start | is_end]
    events = events.sort_values(["time", "step"], ascending=[True, False])
    visit = events.groupby(_KEYS, observed=True).ngroup()
    # A completion has no start if it takes the count of open visits to a new low, below 0.
    lowest = events.step.groupby(visit).cumsum().groupby(visit).cummin().clip(upper=0)
    is_orphan = lowest < lowest.groupby(visit).shift(fill_value=0)
    orphan_share = (
        is_orphan.where(events.step < 0).astype(float).groupby(events.phase, observed=True)
    )
    is_instant = is_orphan & (orphan_share.transform("mean") > 0.5)
    instants = events.assign(start=events.time, end=events.time)[is_instant]
    is_cut = is_orphan & ~is_instant
    notes.add("left out", events.line[is_cut], "a completion with no start before it")
    events = events.assign(visit=visit)[~is_orphan]
    events["turn"] = events.groupby(["visit", "step"]).cumcount()
    starts = events[events.step > 0].rename(columns={"time": "start"})
    ends = events.loc[events.step < 0, ["visit", "turn", "time"]].rename(columns={"time": "end"})
    visits = pd.concat([starts.merge(ends, how="left", on=["visit", "turn"]), instants])
    visits = visits.drop(columns=["visit", "turn", "step", "event", "time"]).reset_index(drop=True)
    return _with_arrivals(visits, arrivals, notes) if len(arrivals) else visits


def _with_arrivals(
    visits: "pd.DataFrame", arrivals: "pd.DataFrame", notes: Notes
) -> "pd.DataFrame":
    """Each start takes the job's latest arrival at that phase. One with no start is a visit too."""
    import pandas as pd

    times = arrivals[_KEYS].assign(arrived=arrivals.time, arrival_line=arrivals.line)
    visits = pd.merge_asof(
        visits.drop(columns="arrived", errors="ignore").sort_values("start"),
        times.sort_values("arrived"),
        left_on="start",
        right_on="arrived",
        by=_KEYS,
    )
    unused = arrivals[~arrivals.line.isin(visits.pop("arrival_line"))]
    last_starts = visits.groupby(_KEYS, observed=True).start.max().rename("last_start")
    is_repeat = unused.join(last_starts, on=_KEYS).last_start >= unused.time
    notes.add("left out", unused.line[is_repeat], "the job arrives again before it starts")
    never_started = unused[~is_repeat].assign(arrived=unused.time[~is_repeat])
    return pd.concat([visits, never_started.drop(columns=["time", "event"])], ignore_index=True)


def with_handovers(visits: "pd.DataFrame", guessed: str) -> "pd.DataFrame":
    """Moves each start or end that came from a length in whole minutes to a stamp that it may be.

    Or else a job would often seem to begin before the last had left, and so to have a channel more.
    """
    import pandas as pd

    if ((visits.end - visits.start).round(3) % _MINUTE > 0).any():
        return visits
    stamps = visits[["phase"]].assign(stamp=visits["end" if guessed == "start" else "start"])
    stamps = stamps.dropna().sort_values("stamp").reset_index(names="giver")
    rough = visits.loc[visits.end > visits.start, ["phase", guessed]].sort_values(guessed)
    rough = rough.reset_index(names="taker")
    moved = visits[guessed].copy()
    for _ in range(2):  # two may be nearest to the same stamp, and only one can have it
        how: Any = {"by": "phase", "direction": "nearest", "tolerance": _MINUTE / 2}
        pairs = pd.merge_asof(rough, stamps, left_on=guessed, right_on="stamp", **how)
        pairs = pairs.dropna().drop_duplicates("giver")
        moved[pairs.taker] = pairs.stamp.to_numpy()
        rough = rough[~rough.taker.isin(pairs.taker)]
        stamps = stamps[~stamps.giver.isin(pairs.giver)]
    return visits.assign(**{guessed: moved})


def told_apart(
    visits: "pd.DataFrame", job_names: str | None, has_clock: bool, has_days: bool
) -> "pd.DataFrame":
    """The visits with a number for each job. It asks if the names may be daily ones."""
    if job_names == "unique" or not (has_clock or job_names):
        return visits
    if not has_clock:
        raise ValueError("--job-names daily needs stamps with days or clock times")
    if not has_days:
        if job_names or _are_met_again(visits):
            raise ValueError(_ASK_FOR_DAYS)
        return visits
    rows = visits[["job", "phase"]].assign(time=visits.start.fillna(visits.arrived))
    rows = rows.sort_values(["job", "time"])
    begins = (rows.job != rows.job.shift()) | (rows.time.diff() > _PAUSE)
    if job_names:
        return visits.assign(job=begins.cumsum())
    if _seem_daily(rows[begins]):
        raise ValueError(_ASK)
    return visits


def _are_met_again(visits: "pd.DataFrame") -> bool:
    """Whether most names come back to their first phase, long after in the order of the rows."""
    rows = visits[["job", "phase"]].assign(row=range(len(visits)))
    codes = rows.phase.cat.codes
    firsts = rows[codes == codes.groupby(rows.job).transform("first")]
    names = firsts.job.nunique()
    are_far = firsts.groupby("job").row.diff() > names / 2
    return bool(names >= _FEW and firsts.job[are_far].nunique() > names / 2)


def _seem_daily(beginnings: "pd.DataFrame") -> bool:
    """Whether one day has nearly all the names, and they start anew on other days."""
    is_later = beginnings.duplicated("job")
    names = int((~is_later).sum())
    if is_later.sum() < max(_FEW, names / 3):
        return False
    times = beginnings.time.sort_values().to_numpy()
    within_a_day = times.searchsorted(times + 2 * _PAUSE) - times.searchsorted(times)
    codes = beginnings.phase.cat.codes
    starts_anew = (codes == codes.groupby(beginnings.job).transform("first"))[is_later]
    return bool(within_a_day.max() >= _NEARLY_ALL * names and starts_anew.mean() > 2 / 3)
