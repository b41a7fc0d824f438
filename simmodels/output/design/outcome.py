"""Puts one design's result and its bottleneck into the plant's words."""

import math

from simmodels.cautions import jobs_pile_up
from simmodels.errors import listing
from simmodels.estimates.loads import CLEARLY_OVER
from simmodels.goals.costs import main_cost
from simmodels.model.model import Model
from simmodels.model.working_time import working_days
from simmodels.output.design.orders import describe_orders
from simmodels.statistics.estimate import Interval
from simmodels.studies.effects import some
from simmodels.studies.results import RunResult
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, unit_for_time
from simmodels.wording.figures import (
    counted,
    figure,
    fitting_unit,
    number,
    time_in_unit,
    unit_words,
)

_PER_TIME = " per unit of time"
_OFTEN = 0.05
_MUCH_OVERTIME = 0.03  # of the time on duty
_MUCH_CLOSED_WAITING = 0.2  # of all waiting
_ROUNDING = 1e-9


def describe_outcome(result: RunResult) -> str:
    """One design's result in a few sentences, with no further run."""
    told = *describe_orders(result), describe_output(result), describe_fates(result)
    return " ".join(told).strip()


def describe_overload(result: RunResult) -> str:
    """Says where to add capacity if jobs pile up, and some loads are over 100%."""
    places = [each.name for each in result.loads if each.load > CLEARLY_OVER]
    if not (places and jobs_pile_up(result.warnings)):
        return ""
    return f"The line cannot keep up: it needs more capacity at {some(places)}, or fewer jobs."


def describe_output(result: RunResult) -> str:
    """Says what the line turns out, how long a job takes, and how many are inside."""
    inside = f"{_jobs(result, 'in_system_mean')} in progress"
    if not result.mean("served"):
        return f"The line finishes no job in the run, with {inside} on average."
    if result.model.run.duration:
        output = _jobs(result, "throughput") + ("" if result.model.time_unit else _PER_TIME)
        if daily := daily_output(result):
            # With a timetable, the hours differ, and their mean has the closed ones in it.
            by_day = f"{daily_output(result, ' jobs')} ({output}, round the clock)"
            output = by_day if result.model.period else f"{output} ({daily})"
            if working_days(result.model):
                output = daily_output(result, " jobs")
    else:
        output = f"{_jobs(result, 'served')} in {_amount(result, 'duration')}"
        output += "" if result.model.time_unit else " units of time"
    lead_time = _amount(result, "time_in_system_mean")
    lead_time += "" if result.model.time_unit else ","  # or its number would run into the next
    return f"The line turns out {output}, with a mean lead time of {lead_time} and {inside}."


def daily_output(result: RunResult, noun: str = "") -> str:
    """The output of a working day, or else of a whole day if the output is told by the hour."""
    if days := working_days(result.model):
        return f"{bare(result.metrics['served'].scaled(1 / days))}{noun} per working day"
    time_unit = result.model.time_unit
    output = result.metrics["throughput"]
    if not time_unit or fitting_unit(result.model, "throughput", [output]).name != "/h":
        return ""
    day = float(SECONDS["d"] / SECONDS[time_unit])
    return f"{bare(output.scaled(day))}{noun} per 24-hour day" if _whole_days(result) else ""


def bare(interval: Interval) -> str:
    """A mean without its interval: at most three digits, and none that the interval would drop."""
    known = float(figure(interval).split()[0].replace(",", ""))
    return number(known, 3) if known else number(interval.mean or 0, 1)


def _amount(result: RunResult, metric: str, noun: str = "") -> str:
    value = result.metrics[metric]
    unit = fitting_unit(result.model, metric, [value])
    size = bare(value.scaled(unit.factor)) if value.mean else "0"
    return size + (noun.removesuffix("s") if size == "1" else noun) + unit_words(unit)


def _jobs(result: RunResult, metric: str) -> str:
    return _amount(result, metric, " jobs")


def describe_fates(result: RunResult) -> str:
    """Says which jobs do not get through and where, what it costs, and what the figures lack."""
    model = result.model
    could_lose = any(s.is_open for s in model.arrivals) and not jobs_pile_up(result.warnings)
    sentences = _losses(result) or (["No job was lost."] if could_lose else [])
    sentences += _empty_stocks(result) + _overtime(result) + _closed_hours(result)
    if joined := result.mean("joined"):
        sentences.append(f"In a run, {counted(joined, 'job is', 'jobs are')} joined to others.")
    if (
        not model.has_dues
        and "on_time_share" in result.metrics
        and result.metrics["on_time_share"].mean is not None
    ):
        sentences.append(f"The share on time is {_amount(result, 'on_time_share')}.")
    if cost := result.mean(main_cost(model)):
        size = _amount(result, main_cost(model)).removeprefix("-")
        if not (model.time_unit or model.is_fixed_lot):
            size += _PER_TIME
        sentences.append(f"The line costs {size}." if cost > 0 else f"The line earns {size} net.")
    if jobs_pile_up(result.warnings):
        sentences.append("The line does not keep up, so these figures hold only for this run.")
    if left_out := [job_type.name or "" for job_type in model.job_types if not job_type.counted]:
        sentences.append(f"These figures leave out the jobs of type {listing(left_out)}.")
    return " ".join(sentences)


def _losses(result: RunResult) -> list[str]:
    sentences = []
    for fate, share, words in (
        ("lost", "loss_share", "are lost"),
        ("abandoned", "abandon_share", "give up waiting"),
    ):
        if result.mean(fate):
            sentences.append(f"{_amount(result, share)} of arrivals {words}{_where(result, fate)}.")
    if result.mean("scrapped"):
        scrap = f"Jobs are scrapped{_where(result, 'scrapped')}"
        sentences.append(f"{scrap}, so the yield is {_yield(result)}.")
    return sentences


def _empty_stocks(result: RunResult) -> list[str]:
    """The stock that is empty the most, if that is often and some phase takes from it."""
    model = result.model
    taken = [name for name in model.stocks if any(name in p.pools("takes") for p in model.phases)]
    emptiest = max(taken, key=lambda name: result.mean(f"{name}.empty_share"), default=None)
    share = result.mean(f"{emptiest}.empty_share")
    return [f"The stock {emptiest} is empty {share:.0%} of the time."] if share >= _OFTEN else []


def _overtime(result: RunResult) -> list[str]:
    """Who works after their shift, where that is a real part of their time."""
    model = result.model
    paid = {phase.name: result.mean(f"{phase.name}.channel_time") for phase in model.phases}
    paid |= {name: result.mean(f"{name}.unit_time") for name in model.resources}
    times = {name: result.mean(f"{name}.overtime") for name in paid}
    names = [name for name in paid if times[name] > _MUCH_OVERTIME * paid[name] > 0]
    if not names:
        return []
    most, *others = sorted(names, key=lambda name: -times[name] / paid[name])
    text = f"The figures count on overtime: {most} works "
    share = f"{times[most] / paid[most]:.0%} of its time"
    if model.time_unit and (days := working_days(model) or _whole_days(result)):
        daily = times[most] / days
        unit = Unit.of_time(model.time_unit, "h")
        if daily * unit.factor < 1:
            unit = Unit.of_time(model.time_unit, "min")
        text += f"{time_in_unit(daily, unit, 2)} a day after its shift, in all ({share})"
    else:
        text += f"after its shift for {share}"
    return [text + (f". There is overtime at {some(others)} too." if others else ".")]


def _whole_days(result: RunResult) -> float:
    """The length of the run in days, or 0 if it is less than one."""
    unit = result.model.time_unit
    days = result.mean("duration") * float(SECONDS[unit] / SECONDS["d"]) if unit else 0
    return days if days >= 1 - _ROUNDING else 0


def _closed_hours(result: RunResult) -> list[str]:
    """Where jobs wait for the next opening, if that is a real part of all their waiting."""
    names = [phase.name for phase in result.model.phases]
    closed = {n: result.mean(f"{n}.closed_wait_mean") * result.mean(f"{n}.started") for n in names}
    waiting = sum(result.mean(f"{name}.wait_total") for name in names)
    if not sum(closed.values()) > _MUCH_CLOSED_WAITING * waiting:
        return []
    most = max(names, key=closed.__getitem__)
    share = sum(closed.values()) / waiting
    wait = result.mean(f"{most}.wait_mean")
    unit = unit_for_time(result.model.time_unit, wait)
    part = number(result.mean(f"{most}.closed_wait_mean") * unit.factor, 2)
    return [
        f"{share:.0%} of all waiting is through closed hours: at {most}, {part} of a mean wait "
        f"of {time_in_unit(wait, unit, 2)}."
    ]


def _yield(result: RunResult) -> str:
    """With digits enough that a little scrap does not read as 100%."""
    share = result.mean("yield_share")
    return f"{number(100 * share, 5)}%" if share > 0.99 else _amount(result, "yield_share")


def _where(result: RunResult, fate: str) -> str:
    """The phases where jobs meet a fate, if their counts make up the line's."""
    counts = {p.name: result.mean(f"{p.name}.{fate}") for p in result.model.phases}
    total = result.mean(fate)
    if len(counts) == 1 or abs(sum(counts.values()) - total) > _ROUNDING * total:
        return ""
    places = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    return f" at {some(places)}"


def describe_highest_load(result: RunResult) -> str:
    """Says what is asked for the most of what it has. That need not be the bottleneck."""
    model = result.model
    # A stock that is just used up, as cards are, is no sign.
    loads = (
        each for each in result.loads if each.name not in model.stocks or each.load > CLEARLY_OVER
    )
    highest = next(loads, None)
    if not (highest and 0 < highest.load < math.inf):
        return ""
    share = f"{highest.load:.0%}"
    if highest.name in model.stocks:
        return f"Jobs want {share} of the supply of {highest.name}."
    return f"The highest load is on {highest.name}: its work needs {share} of its time."


def rough_percent(share: Interval) -> str:
    """A share for a sentence. One with no error needs no more than a few digits."""
    mean, low, high = share.scaled(100)
    if mean is not None and low == high:
        return f"{number(mean, 3 if mean >= 1 else 2)}%"
    return f"{figure(share.scaled(100), most=100)}%"


def may_have_bottleneck(model: Model) -> bool:
    """Whether the line has more than one thing that could hold it up."""
    return len(model.phases) > 1 or bool(model.pools)
