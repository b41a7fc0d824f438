"""How many channels and waiting places a phase of a log has."""

from typing import TYPE_CHECKING

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.logs.reading import EventLog
from simmodels.studies.drafting.times import FEW

if TYPE_CHECKING:
    import pandas as pd

_RARE_PEAK = 0.001  # of the time in which anything is at work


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
