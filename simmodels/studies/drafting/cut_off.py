"""Allows for the jobs of which a log shows only the first visits, or only the last."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.studies.drafting.times import FEW
from simmodels.studies.estimates.wording import plural

if TYPE_CHECKING:
    import pandas as pd

_NEARLY_ALL = 0.99
_MOST_LEFT_OUT = 0.75  # of a phase's visits
_STRAGGLERS = 0.1  # of the jobs that are cut off at a phase
_TOWARD_THE_END = -1  # a job's next visit is the next row
_TOWARD_THE_START = 1


def late_moves(visits: "pd.DataFrame") -> tuple["pd.Series[bool]", list[str]]:
    """The visits whose moves must not count, since the log's end may hide them, and a sentence."""
    is_last = visits.job != visits.job.shift(-1)
    is_late = _is_near(visits, is_last, _TOWARD_THE_END)
    is_cut = is_late & is_last
    # Dropping only the exits would favour the other ways, so all late moves there go.
    is_new_way = ~visits.duplicated(["type", "phase", "to"]) & ~is_last
    can_tell = _can_tell(visits, is_late)
    is_dropped = is_late & _at_its_phase(is_cut, visits, "any") & can_tell & ~is_new_way
    sentences = []
    if count := int((is_cut & can_tell).sum()):
        text = f"The log's end may have cut off {plural(count, 'job')}"
        sentences.append(f"{text}, so the last moves at their phases are not in the shares.")
    if count := int((is_cut & ~can_tell).sum()):
        text = f"The log's end may have cut off {plural(count, 'job')}"
        sentences.append(f"{text}. They count as exits, since the log is too short to tell.")
    return is_dropped, sentences


def early_entries(visits: "pd.DataFrame") -> tuple["pd.Series[bool]", int]:
    """The entries that must not count, and how many jobs may have been inside as the log began."""
    is_entry = visits.is_entry
    is_early = _is_near(visits, is_entry, _TOWARD_THE_START)
    # Where most jobs enter, those that come back cannot be told from new ones.
    is_cut = is_early & is_entry & (visits.phase != visits.phase[is_entry].mode()[0])
    is_dropped = is_early & is_entry & _can_tell(visits, is_early)
    # Where later jobs enter too, some of these are whole. Then the whole first period goes.
    is_mixed = _at_its_phase(is_entry & ~is_early, visits, "any")
    is_mixed &= _at_its_phase(is_dropped, visits, "any")
    is_dropped |= is_entry & (visits.start <= visits.start[is_mixed & is_early].max())
    return is_dropped, int(is_cut.sum())


def _is_near(visits: "pd.DataFrame", is_edge: "pd.Series[bool]", step: int) -> "pd.Series[bool]":
    """Whether the visit after, or before, could lie outside the log.

    `is_edge` marks the visits that have no such neighbour. An export may choose its rows by their
    starts or by their ends, so both are tried.
    """
    distances = []  # from the end of the log, in long steps from one visit to its neighbour
    for times in (visits.start, visits.end):
        steps = (times - times.shift(step)).abs().mask(is_edge)
        long = steps.groupby(visits.phase, observed=True).transform("quantile", _NEARLY_ALL)
        end = times.max() if step == _TOWARD_THE_END else times.min()
        distances.append((times - end).abs() / long)
    distance = distances[0].clip(upper=distances[1]).fillna(distances[1]).fillna(np.inf)
    is_near = distance < 1
    # A few steps are longer still.
    is_beyond = is_edge & ~is_near
    are_few = _at_its_phase(is_beyond, visits, "sum") <= _STRAGGLERS * _at_its_phase(
        is_edge & is_near, visits, "sum"
    )
    are_close = ~_at_its_phase(is_edge & (distance >= 2), visits, "any")
    return is_near | (is_beyond & are_few & are_close)


def _can_tell(visits: "pd.DataFrame", is_near: "pd.Series[bool]") -> "pd.Series[bool]":
    """Whether enough of the phase's visits lie away from the end of the log."""
    is_enough = _at_its_phase(is_near, visits, "mean") < _MOST_LEFT_OUT
    return is_enough & (visits.is_entry.sum() >= FEW)


def _at_its_phase(flags: "pd.Series[bool]", visits: "pd.DataFrame", how: Any) -> "pd.Series[Any]":
    return flags.groupby(visits.phase, observed=True).transform(how)
