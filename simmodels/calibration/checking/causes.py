"""Says in plain words why a model and a log disagree."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from simmodels.calibration.checking.result import Comparison
from simmodels.calibration.measuring.stations import Station
from simmodels.calibration.measuring.weeks import SLOT, SLOTS
from simmodels.model.line.phase import Phase
from simmodels.model.line.schedules import in_model_time
from simmodels.model.model import Model
from simmodels.text.days import DAY, WEEKDAYS, Span
from simmodels.text.units import unit_for_rate, unit_for_time
from simmodels.wording.figures import number, plural, time_in_unit

_CLEAR = 3  # a distance that chance seldom gives, even among many figures
_MOST_NAMED = 3
_AN_HOUR = 4  # slots


def name_cause(
    model: Model, comparisons: Sequence[Comparison], stations: Mapping[str, Station]
) -> str:
    """The likeliest cause. `stations` has what the log shows of each phase, by the model's name.

    Channels, times of work and places are seen directly, so they come first. Any other figure
    may be their effect.
    """
    figures = {comparison.metric: comparison for comparison in comparisons}
    outside = sorted((c for c in comparisons if c.outside), key=lambda each: -each.distance)
    clear = [comparison for comparison in outside if comparison.distance >= _CLEAR] or outside

    def of_phases(ending: str) -> Iterator[tuple[str, Comparison]]:
        for comparison in clear:
            name, _, metric = comparison.metric.rpartition(".")
            if metric == ending and name:
                yield name, comparison

    direct = [
        sentence
        for name, station in stations.items()
        if (sentence := _channels(model.phases_by_name[name], station, figures))
    ]
    direct += (f"Work at {n} takes {_times(model, c)}." for n, c in of_phases("service_mean"))
    direct = direct or list(_places(model, stations))
    hours = (_hours(model, name, stations[name], wait) for name, wait in of_phases("wait_mean"))
    direct = direct or list(filter(None, hours))
    if direct:
        return " ".join(direct[:_MOST_NAMED])
    if (jobs := figures["throughput"]) in clear:
        advice = "Look at the arrivals, and at jobs that are lost or give up."
        return f"Jobs are served at {_rates(model, jobs)}. {advice}"
    for name, visits in of_phases("throughput"):
        return f"Jobs pass {name} at {_rates(model, visits)}. Look at the routes that lead there."
    for name, wait in of_phases("wait_mean"):
        advice = _why_waits_differ(model, stations[name], wait)
        return f"The wait at {name} is {_times(model, wait)}. {advice}"
    for name, _ in (*of_phases("most_at_work"), *of_phases("busy_mean")):
        return f"The number at work at {name} differs. Look at its channels, and when jobs come."
    for stay in clear:
        which = {"wait_mean": "The wait per job", "time_in_system_mean": "The lead time"}
        words = which.get(stay.metric, "The lead time that one job in 20 exceeds")
        return f"{words} is {_times(model, stay)}. Look at the routes, and at time between phases."
    return ""


def _channels(phase: Phase, station: Station, figures: Mapping[str, Comparison]) -> str:
    """A sentence, if the log shows another number of channels than the phase has."""
    at_work = figures.get(f"{phase.name}.most_at_work")
    count = phase.most_on_shift
    if not (at_work and station.channels) or count == station.channels:
        return ""
    if count < station.channels:
        is_shown = at_work.observed > count
    else:  # channels that nobody needed do not show in a log
        is_shown = station.shows_its_ceiling and at_work.mean > station.channels
    if not is_shown:
        return ""
    has = (
        plural(int(count), f"{phase.name} channel")
        if math.isfinite(count)
        else f"unlimited {phase.name} channels"
    )
    return f"The model has {has}, and the log shows {station.channels}."


def _places(model: Model, stations: Mapping[str, Station]) -> Iterator[str]:
    """A sentence for each phase at which the log shows other waiting room than the model has."""
    for name, station in stations.items():
        places = model.phases_by_name[name].queue
        is_exceeded = station.most_waiting > places and not station.delay
        if is_exceeded or (station.was_full and station.most_waiting < places):
            has = plural(int(places), "place") if math.isfinite(places) else "no limit"
            seen = f"{station.most_waiting}{' or more' * (not station.was_full)}"
            yield f"The model has {has} in the queue of {name}, and the log shows {seen}."


def _hours(model: Model, name: str, station: Station, wait: Comparison) -> str:
    """A sentence on the longest stretch of the week whose staff would explain a wait."""
    phase = model.phases_by_name[name]
    shifts = phase.shifts
    if not (model.time_unit and station.channels) or (shifts and not shifts.week):
        return ""
    if not (shifts or np.ptp(station.on_duty)):
        return ""
    moments = [divmod(slot * SLOT * 60, DAY) for slot in range(SLOTS)]
    planned = [
        min(
            shifts.value_on(day, in_model_time(time, model.time_unit)) if shifts else math.inf,
            phase.channels,
        )
        for day, time in moments
    ]
    slots = zip(planned, station.on_duty[::SLOT].tolist(), moments, strict=True)
    stretches = [list(run) for _, run in groupby(slots, lambda slot: (*slot[:2], slot[2][0]))]
    sign = 1 if wait.observed > wait.mean else -1
    stretch = max(stretches, key=lambda run: len(run) * (sign * (run[0][0] - run[0][1]) > 0))
    has, seen, (day, time) = stretch[0]
    if sign * (has - seen) <= 0 or len(stretch) < _AN_HOUR:
        return ""
    when = f"{WEEKDAYS[day]} {Span(time, time + len(stretch) * SLOT * 60)}"
    staff = f"the model has {has:g} on duty, and the log shows {seen}"
    return f"The hours of {name} differ: on {when} {staff}."


def _why_waits_differ(model: Model, station: Station, wait: Comparison) -> str:
    if wait.observed < wait.mean:
        return "Look for help at busy times, or for jobs that give up or come by appointment."
    if station.delay > (wait.observed - wait.mean) / 2:
        unit = unit_for_time(model.time_unit, station.delay)
        return (
            f"Even with no queue ahead of them, jobs wait {time_in_unit(station.delay, unit, 3)} "
            "there. That is a delay, and not a lack of channels."
        )
    return "Look for breaks, time between jobs, shared staff, or jobs that come in bunches."


def _times(model: Model, comparison: Comparison) -> str:
    unit = unit_for_time(model.time_unit, max(comparison.mean, comparison.observed))
    mean, seen = (time_in_unit(time, unit, 3) for time in (comparison.mean, comparison.observed))
    return f"{mean} in the model, and {seen} in the log"


def _rates(model: Model, comparison: Comparison) -> str:
    unit = unit_for_rate(model.time_unit, max(comparison.mean, comparison.observed))
    mean, seen = (number(x * unit.factor, 3) for x in (comparison.mean, comparison.observed))
    return f"a rate of {mean}{unit.name} in the model, and {seen}{unit.name} in the log"
