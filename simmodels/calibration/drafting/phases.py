"""The phases of a drafted model: their channels, places, times and ways on."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Floats
from simmodels.calibration.drafting.routes import GAVE_UP
from simmodels.calibration.drafting.times import FEW, choices_differ, law_of, times_differ
from simmodels.calibration.drafting.writing import (
    Names,
    as_item,
    comment,
    flow,
    rounded,
    setting,
    shares,
)
from simmodels.data.logs.reading import EventLog
from simmodels.errors import quote
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_OFTEN = 0.05

_RARE_PEAK = 0.001  # of the time in which anything is at work

_MOST_VISITS_TOLD_APART = 4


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
        at_phase = by_phase.get_group(name)
        spelled = f"{quote(names.changed[name])} in the log" if name in names.changed else ""
        keys = setting("name", name, 4, spelled)
        channels, remark = channels_of(log, at_phase)
        keys += setting("channels", channels, 4, remark)
        if channels != "unlimited":
            keys += _queue(at_phase, name in blocking)
        keys += _patience(at_phase)
        keys += work_lines(at_phase, is_alone=len(places) == 1)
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


def time_at_each_count(visits: "pd.DataFrame", since: str, until: "pd.Series[float]") -> Floats:
    """For how long 0, 1, 2 and more of these visits lay between the two times at once."""
    is_span = (until > visits[since]).to_numpy()
    replications = np.tile(visits.replication.to_numpy()[is_span], 2)
    times = np.append(visits[since].to_numpy()[is_span], until.to_numpy()[is_span])
    steps = np.repeat([1, -1], is_span.sum())
    order = np.lexsort((times, replications))
    lengths = np.maximum(np.diff(times[order]), 0)
    counts = steps[order].cumsum()[:-1]
    return np.bincount(counts[lengths > 0], lengths[lengths > 0], minlength=1).astype(float)


def channels_of(log: EventLog, visits: "pd.DataFrame") -> tuple[int | str, str]:
    """The channels of the phase that these visits are to, and how that is known."""
    started = visits[visits.start.notna()]
    at_work = time_at_each_count(started, "start", started.left)[1:]
    peak = max(len(at_work), 1)
    has_waits = bool((started.start > started.ready).any())
    named = started[started.channel != ""]
    if count := named.channel.nunique():
        is_reused = named.duplicated(["replication", "channel"]).any()
        if log.is_own and not is_reused and not has_waits and len(named) >= FEW:
            return "unlimited", "no channel is used twice"
        remark = "named in the log"
        if count != peak and not log.is_own:
            remark += f", though the most at work at once is {peak}"
            remark += f". If they take turns, write {peak}, or give shifts" if count > peak else ""
        return count, remark
    # The share of the busy time in which at least 1, 2 and more were at work.
    at_least = at_work[::-1].cumsum()[::-1] / (at_work.sum() or 1)
    count = max(int((at_least >= _RARE_PEAK).sum()), 1)
    if count < peak and not _waits_only_at(peak, started):
        share = f"{100 * at_least[count]:.1g}%"
        return count, f"up to {peak} were at work at once, but over {count} for {share} of the time"
    remark = "the most at work at once"
    if "arrived" in log.roles and not has_waits:
        remark += "; nobody waited, so there may be more"
    return peak, remark


def _waits_only_at(peak: int, started: "pd.DataFrame") -> bool:
    """Whether the peak is real, however rare: jobs wait for no longer than it lasts."""
    if started.arrived.isna().any():
        return False
    present = time_at_each_count(started, "arrived", started.left)
    at_work = time_at_each_count(started, "start", started.left)
    return bool(np.isclose(present[peak:].sum(), at_work[peak], rtol=0.01))


def most_waiting(visits: "pd.DataFrame") -> int:
    """The longest queue that these visits formed."""
    return len(time_at_each_count(visits, "ready", visits.start.fillna(visits.left))) - 1


def work_lines(visits: "pd.DataFrame", is_alone: bool) -> list[str]:
    """The keys `service`, `next` and `by_type`.

    `visit` numbers a job's visits to this phase. It is NaN if the log may lack the earlier ones.
    """
    done = visits.assign(time=visits.end - visits.start)[visits.end.notna()]
    moves = visits[visits.is_move]
    by_type: dict[str, list[str]] = {}
    if done.empty:
        lines = setting("service", 0, 4, "no visit here was finished; put in the real time")
    elif times_differ(done.time, done.type):
        lines = _pooled_service(done, 4)
        for kind, of_type in done.groupby("type", observed=True):
            by_type[str(kind)] = _service(of_type, 8)
    else:
        lines = _service(done, 4)
    way = shares(moves.to) if len(moves) else "exit"
    if len(moves) and choices_differ(moves.to, moves.type):
        lines += setting("next", way, 4)
        for kind, of_type in moves.groupby("type", observed=True):
            by_type.setdefault(str(kind), []).extend(_next(of_type, 8))
    elif not is_alone or way != "exit":
        lines += _next(moves, 4) if len(moves) else setting("next", way, 4)
    if by_type:
        lines.append("    by_type:")
    for kind, keys in by_type.items():
        lines += [f"      {flow(kind)}:", *keys]
    return lines


def _pooled_service(done: "pd.DataFrame", indent: int) -> list[str]:
    value, remark = law_of(done.time.to_numpy(), "visit")
    return setting("service", value, indent, remark)


def _service(done: "pd.DataFrame", indent: int) -> list[str]:
    rounds = _rounds(done)
    if not times_differ(done.time, rounds):
        return _pooled_service(done, indent)
    laws = [law_of(of_round.to_numpy(), "visit") for _, of_round in done.time.groupby(rounds)]
    return _rules("service", list(laws), indent)


def _next(moves: "pd.DataFrame", indent: int) -> list[str]:
    rounds = _rounds(moves)
    ways = [of_round for _, of_round in moves.to.groupby(rounds)]
    # The last rule holds for all later visits, so it must let jobs get away.
    if not choices_differ(moves.to, rounds) or moves.comes_back[rounds == rounds.max()].all():
        return setting("next", shares(moves.to), indent)
    return _rules("next", [(shares(way), "") for way in ways], indent)


def _rounds(visits: "pd.DataFrame") -> "pd.Series[float]":
    """The number of each visit, with the later ones as one where they are few."""
    last = 1
    while last < _MOST_VISITS_TOLD_APART:
        if min((visits.visit == last).sum(), (visits.visit > last).sum()) < FEW:
            break
        last += 1
    return visits.visit.clip(upper=last)


def _rules(key: str, choices: list[tuple[Any, str]], indent: int) -> list[str]:
    """A rule for a job's first visit, one for its second, and so on; each with its remark."""
    lines = [f"{' ' * indent}{key}:  # it depends on how often the job has been here"]
    for visit, (choice, remark) in enumerate(choices, 1):
        rule = f"if: job.visit == {visit}, then:" if visit < len(choices) else "else:"
        lines += comment(remark, indent + 2)
        lines.append(f"{' ' * indent}  - {{{rule} {flow(choice)}}}")
    return lines
