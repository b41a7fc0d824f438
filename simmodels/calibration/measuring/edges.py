"""Finds where the start or the end of a log may have cut off jobs."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

UNLIKELY = 0.001  # a difference counts if chance gives one so large this seldom
TOWARD_THE_END = -1  # a job's next visit is the next row
TOWARD_THE_START = 1

_NEARLY_ALL = 0.99
_STRAGGLERS = 0.1  # of the jobs that are cut off at a phase


def near_a_cut(visits: "pd.DataFrame", step: int) -> "pd.Series[bool]":
    """The visits whose neighbour could lie beyond one end of the log; none if it cuts no jobs."""
    is_edge = visits.job != visits.job.shift(step)
    is_near = _is_near(visits, is_edge, step)
    return is_near & _shows_a_cut(visits, is_edge, is_near)


def _shows_a_cut(
    visits: "pd.DataFrame", is_edge: "pd.Series[bool]", is_near: "pd.Series[bool]"
) -> bool:
    """Whether more jobs begin, or end, near that end of the log than chance would have there.

    Many logs hold only whole jobs, and then nothing is to be left out.
    """
    from scipy import stats

    usual = at_its_phase(is_edge.where(~is_near).astype(float), visits, "mean")
    # Where no visit is far from the end, only the commonest place of such edges is beyond doubt.
    is_commonest = visits.phase == visits.phase[is_edge].mode()[0]
    by_phase = is_edge[is_near].to_frame("seen").assign(expected=usual.fillna(is_commonest * 1.0))
    seen, expected = by_phase.groupby(visits.phase, observed=True).sum().to_numpy(float).T
    return bool((stats.poisson.sf(seen - 1, expected) < UNLIKELY).any())


def _is_near(visits: "pd.DataFrame", is_edge: "pd.Series[bool]", step: int) -> "pd.Series[bool]":
    """Whether the visit after, or before, could lie outside the log.

    `is_edge` marks the visits that have no such neighbour. An export may choose its rows by their
    starts or by their ends, so both are tried.
    """
    distances = []  # from the end of the log, in long steps from one visit to its neighbour
    for times in (visits.start, visits.end):
        steps = (times - times.shift(step)).abs().mask(is_edge)
        long = steps.groupby(visits.phase, observed=True).transform("quantile", _NEARLY_ALL)
        end = times.max() if step == TOWARD_THE_END else times.min()
        distances.append((times - end).abs() / long)
    distance = distances[0].clip(upper=distances[1]).fillna(distances[1]).fillna(np.inf)
    is_near = distance < 1
    # A few steps are longer still.
    is_beyond = is_edge & ~is_near
    are_few = at_its_phase(is_beyond, visits, "sum") <= _STRAGGLERS * at_its_phase(
        is_edge & is_near, visits, "sum"
    )
    are_close = ~at_its_phase(is_edge & (distance >= 2), visits, "any")
    return is_near | (is_beyond & are_few & are_close)


def at_its_phase(flags: "pd.Series[Any]", visits: "pd.DataFrame", how: Any) -> "pd.Series[Any]":
    """For each visit, a summary of the flags of all the visits to its phase."""
    return flags.groupby(visits.phase, observed=True).transform(how)
