"""The section `run` of a drafted model: a period like the log's."""

from datetime import timedelta
from itertools import groupby

from simmodels import limits
from simmodels.calibration.drafting.writing import rounded, setting
from simmodels.calibration.measuring.weeks import DAY, Diary
from simmodels.data.logs.reading import EventLog

_SLIGHT = 0.02  # of the log's length


def run_lines(log: EventLog, diary: Diary, has_timetables: bool) -> list[str]:
    """The keys of `run`. Where jobs stay long, a warm-up fills the line first."""
    visits = log.visits
    last = visits[["ready", "start", "left"]].max(axis=1).groupby(visits.replication).max().mean()
    span = last if log.is_own else last - visits.ready.min()
    day = DAY / diary.minutes
    if has_timetables or (log.unit and span > day):
        days = -(-last // day) if log.has_clock or has_timetables else rounded(span / day)
        lines = setting("duration", f"{days:g} d", 2, "the days of the log")
        if has_timetables and days > 7:
            lines = setting("duration", f"{-(-days // 7):g} week", 2, "the weeks of the log")
    else:
        lines = setting("duration", rounded(span), 2, "as long as the log")
    warmup = 0
    by_job = visits.groupby("job")
    stays = by_job.left.max() - by_job.ready.min()
    if not log.is_own and diary.shows_days and stays.mean() > _SLIGHT * span:
        warmup = int(-(-stays.mean() // day))
        lines += setting("warmup", f"{warmup} d", 2, "to fill the line")
    if log.first_day and has_timetables:
        lines += setting("start", str(log.first_day - timedelta(warmup)), 2)
        monday = log.first_day - timedelta(diary.first_weekday)
        holidays = []
        days_off = enumerate(diary.holidays[: limits.HOLIDAYS].tolist())
        for _, stretch in groupby(days_off, lambda numbered: numbered[1] - numbered[0]):
            first, *others = (str(monday + timedelta(day)) for _, day in stretch)
            holidays.append("..".join([first, *others[-1:]]))
        lines += setting("holidays", holidays, 2, "days with no work at all") if holidays else []
    return lines
