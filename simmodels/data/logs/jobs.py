"""Tells a log's jobs apart where their names are used again each day, as ticket numbers are."""

from typing import TYPE_CHECKING

from simmodels.data.stamps import DAY, SECOND

if TYPE_CHECKING:
    import pandas as pd

JOB_NAMES = ("daily", "unique")
_PAUSE = DAY / SECOND / 2  # a daily name that is not seen for so long goes to a new job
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
