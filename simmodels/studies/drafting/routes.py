"""Where each job of a log went next, allowing for the jobs that the log's ends cut off."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from simmodels.data.logs.reading import EventLog
from simmodels.studies.drafting.cut_off import early_entries, late_moves
from simmodels.studies.estimates.wording import plural

if TYPE_CHECKING:
    import pandas as pd

ENDS = ("exit", "scrap", "lost")
GAVE_UP = ("abandoned", "moved")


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
    for _, own in visits.groupby("type", observed=True):
        # Jobs need a way out, even from a phase that none was seen to get out of.
        free = _reached(ENDS, _pairs(own[own.is_move], "to", "phase"))
        is_stuck = is_last[own.index] & ~own.phase.isin(free)
        visits.loc[own.index[is_stuck], "is_move"] = True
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
        sentences.append(f"{text}. They enter where they were first seen.")
    return sentences


def _can_spare(visits: "pd.DataFrame", is_early: "pd.Series[bool]") -> bool:
    """Whether each type still reaches all its phases without these entries."""
    for _, own in visits.assign(is_early=is_early).groupby("type", observed=True):
        entries = own.phase[own.is_entry & ~own.is_early].unique()
        if not _reached(entries, _pairs(own[own.is_move], "phase", "to")) >= set(
            own.phase.unique()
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
