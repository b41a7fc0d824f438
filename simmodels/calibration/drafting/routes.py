"""Where each job of a log went next, allowing for jobs that the log's start or end cut off."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from simmodels.calibration.measuring.edges import (
    TOWARD_THE_END,
    TOWARD_THE_START,
    at_its_phase,
    near_a_cut,
)
from simmodels.calibration.measuring.stations import FEW
from simmodels.data.logs.reading import EventLog
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

ENDS = ("exit", "scrap", "lost")
GAVE_UP = ("abandoned", "moved")

_MOST_LEFT_OUT = 0.75  # of a phase's visits


def with_moves(log: EventLog) -> tuple["pd.DataFrame", list[str]]:
    """The visits with four more columns, and sentences on the jobs that are cut off.

    `to` is the next phase or an end, and `is_move` says whether that counts toward the shares.
    `is_entry` marks a job's first visit, and `is_whole` one that counts as an arrival.
    """
    visits = log.visits
    is_last = visits.job != visits.job.shift(-1)
    to = visits.phase.cat.add_categories(ENDS).shift(-1).mask(is_last, "exit")
    to = to.mask(is_last & visits.ends_lost, "lost")
    visits = visits.assign(
        to=to.mask(is_last & (visits.outcome == "scrapped"), "scrap"),
        is_move=~visits.outcome.isin([*GAVE_UP, "lost"]) & (visits.left.notna() | ~is_last),
        is_entry=visits.job != visits.job.shift(),
        is_whole=True,
    )
    sentences = []
    if not log.is_own and visits.phase.nunique() > 1:
        sentences = _allow_for_the_ends(visits)
    for _, of_type in visits.groupby("type", observed=True):
        # Jobs need a way out, even from a phase that none was seen to get out of.
        free = _reached(ENDS, _pairs(of_type[of_type.is_move], "to", "phase"))
        is_stuck = is_last[of_type.index] & ~of_type.phase.isin(free)
        visits.loc[of_type.index[is_stuck], "is_move"] = True
    return visits, sentences


def _allow_for_the_ends(visits: "pd.DataFrame") -> list[str]:
    """Clears `is_move` and `is_whole` near the ends of a log that is long enough."""
    is_late, sentences = late_moves(visits)
    visits["is_move"] &= ~is_late
    is_early, count = early_entries(visits)
    if is_early.any() and _can_spare(visits, is_early):
        visits["is_whole"] = ~is_early
        dropped = plural(int(is_early.sum()), "early job")
        sentences.append(
            f"The arrivals leave out {dropped}, which the log's start may have cut off."
        )
    elif count:
        text = f"The log's start may have cut off {plural(count, 'job')}"
        sentences.append(f"{text}. They enter where they were first seen, so too many may come.")
    return sentences


def _can_spare(visits: "pd.DataFrame", is_early: "pd.Series[bool]") -> bool:
    """Whether each type still reaches all its phases without these entries."""
    for _, of_type in visits.assign(is_early=is_early).groupby("type", observed=True):
        entries = of_type.phase[of_type.is_entry & ~of_type.is_early].unique()
        if not _reached(entries, _pairs(of_type[of_type.is_move], "phase", "to")) >= set(
            of_type.phase.unique()
        ):
            return False
    return True


def _pairs(visits: "pd.DataFrame", first: str, second: str) -> list[tuple[str, str]]:
    return list(visits[[first, second]].drop_duplicates().itertuples(index=False, name=None))


def _reached(starts: Iterable[str], ways: list[tuple[str, str]]) -> set[str]:
    reached = set(starts)
    while more := {end for start, end in ways if start in reached} - reached:
        reached |= more
    return reached


def late_moves(visits: "pd.DataFrame") -> tuple["pd.Series[bool]", list[str]]:
    """The visits whose moves must not count, since the log's end may hide them, and a sentence."""
    is_last = visits.job != visits.job.shift(-1)
    is_late = near_a_cut(visits, TOWARD_THE_END)
    is_cut = is_late & is_last
    # Dropping only the exits would favour the other ways, so all late moves there go.
    is_new_way = ~visits.duplicated(["type", "phase", "to"]) & ~is_last
    can_tell = _can_tell(visits, is_late)
    is_dropped = is_late & at_its_phase(is_cut, visits, "any") & can_tell & ~is_new_way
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
    is_early = near_a_cut(visits, TOWARD_THE_START)
    # Where most jobs enter, those that come back cannot be told from new ones.
    is_cut = is_early & is_entry & (visits.phase != visits.phase[is_entry].mode()[0])
    is_dropped = is_early & is_entry & _can_tell(visits, is_early)
    # Where later jobs enter too, some of these are whole. Then the whole first period goes.
    is_mixed = at_its_phase(is_entry & ~is_early, visits, "any")
    is_mixed &= at_its_phase(is_dropped, visits, "any")
    is_dropped |= is_entry & (visits.start <= visits.start[is_mixed & is_early].max())
    return is_dropped, int(is_cut.sum())


def _can_tell(visits: "pd.DataFrame", is_near: "pd.Series[bool]") -> "pd.Series[bool]":
    """Whether enough of the phase's visits lie away from the end of the log."""
    is_enough = at_its_phase(is_near, visits, "mean") < _MOST_LEFT_OUT
    return is_enough & (visits.is_entry.sum() >= FEW)
