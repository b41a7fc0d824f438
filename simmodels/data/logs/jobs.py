"""Tells a log's jobs apart where their names are used again each day, as ticket numbers are."""

from typing import TYPE_CHECKING

from simmodels.data.stamps import DAY, SECOND

if TYPE_CHECKING:
    import pandas as pd

JOB_NAMES = ("daily", "unique")
_FEW = 10
_NEARLY_ALL = 0.9


def told_apart(visits: "pd.DataFrame", job_names: str | None, has_clock: bool) -> "pd.DataFrame":
    """The visits with a number for each job. It asks if the names may be daily ones."""
    if job_names == "unique" or not (has_clock or job_names):
        return visits
    if not has_clock:
        raise ValueError("--job-names daily needs stamps with days or clock times")
    day = visits.arrived.fillna(visits.start) // (DAY / SECOND)
    if job_names:
        return visits.assign(job=visits.groupby([visits.job, day]).ngroup())
    if _seem_daily(visits.assign(day=day)):
        raise ValueError(
            "the same jobs begin afresh on several days, as if their numbers were used again; "
            "give --job-names daily if so, or --job-names unique if they really come back"
        )
    return visits


def _seem_daily(visits: "pd.DataFrame") -> bool:
    """Whether one day has nearly all the names, and they start anew on other days."""
    if visits.day.value_counts().max() < _NEARLY_ALL * visits.job.nunique():
        return False  # the quick answer for most long logs
    days = visits.sort_values(["day", "start"]).drop_duplicates(["job", "day"])
    is_later = days.duplicated("job")
    names = int((~is_later).sum())
    if is_later.sum() < max(_FEW, names / 3) or days.day.value_counts().max() < _NEARLY_ALL * names:
        return False
    first_phase = days.phase.cat.codes.groupby(days.job).transform("first")
    return bool((days.phase.cat.codes == first_phase)[is_later].mean() > 2 / 3)
