"""Pairs the rows of a log that has one for each start and one for each completion."""

from typing import TYPE_CHECKING

from simmodels.data.notes import Notes
from simmodels.data.selection import plain_label
from simmodels.errors import listing, quote

if TYPE_CHECKING:
    import pandas as pd

_STARTS = ("start", "started", "begin")
_ENDS = ("complete", "completed", "end", "ended", "finish", "finished")
_ARRIVALS = ("schedule", "scheduled", "arrive", "arrived", "queue", "queued", "enqueue")
_KEYS = ["job", "phase"]


def pair_events(events: "pd.DataFrame", notes: Notes) -> "pd.DataFrame":
    """A row for each visit. A job's completions at a phase close its starts there in order."""
    words = events.event.cat.categories
    is_start = events.event.isin([word for word in words if plain_label(word) in _STARTS])
    is_end = events.event.isin([word for word in words if plain_label(word) in _ENDS])
    if not is_start.any() or not is_end.any():
        found = listing([quote(word) for word in words[:6]])
        raise ValueError(f"--event must hold both 'start' and 'complete', but it holds {found}")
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
    notes.add("left out", events.line[is_orphan], "a completion with no start before it")
    events = events.assign(visit=visit)[~is_orphan]
    events["turn"] = events.groupby(["visit", "step"]).cumcount()
    starts = events[events.step > 0].rename(columns={"time": "start"})
    ends = events.loc[events.step < 0, ["visit", "turn", "time"]].rename(columns={"time": "end"})
    visits = starts.merge(ends, how="left", on=["visit", "turn"])
    visits = visits.drop(columns=["visit", "turn", "step", "event"])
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
