"""What a change does to a line, in the words of someone who runs it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from simmodels.errors import listing
from simmodels.estimates.differences import clear_sign
from simmodels.goals import costs
from simmodels.model.working_time import working_days
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.bottleneck import Limits
from simmodels.studies.diagnosis.experiment import output_metric
from simmodels.studies.results import RunResult
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit
from simmodels.wording.figures import (
    counted,
    figure,
    fitting_unit,
    number,
    percent,
    shown,
    unit_words,
)

CANNOT_COPE = {
    "overloaded": "is overloaded",
    "overloaded?": "is at or near overload",
    "deadlock": "deadlocks",
    "stranded": "strands jobs",
    "unbuildable": "cannot be built",
}
_MOST_NAMED = 3
_NOTABLE = 0.001  # as a share of a figure, or of the jobs
_EFFECTS = {"throughput": "raises output", "time_in_system_mean": "cuts the lead time"}
# Each share, whether more of it is better, and the words for so many jobs.
_FATES = (
    ("loss_share", False, "loses {} of arrivals"),
    ("abandon_share", False, "lets {} of arrivals give up"),
    ("yield_share", True, "has a yield of {} after scrap"),
    ("on_time_share", True, "has {} of jobs on time"),
)


def amount(result: RunResult, metric: str, unit: Unit | None = None) -> str:
    """A metric of a result in words, as `12 ± 1 per hour`, in this unit or in one that fits."""
    value = result.metrics[metric]
    unit = unit or fitting_unit(result.model, metric, [value])
    return shown(result.model, metric, value, unit=unit) + unit_words(unit)


def money(result: RunResult, value: Interval) -> str:
    """A running cost or a saving of this line, as `12 ± 1 per hour`."""
    cost = costs.main_cost(result.model)
    size = amount(replace(result, metrics={cost: value}), cost)
    if cost == "cost":
        return f"{size} on the lot"
    return size if result.model.time_unit else f"{size} per unit of time"


def gain_amount(result: RunResult, metric: str, gain: Interval) -> str:
    """A gain, which is a share of this result's throughput or time, as `about 3 min`."""
    size = abs((gain.mean or 0) * result.mean(metric))
    unit = fitting_unit(result.model, metric, [Interval(size)])
    if metric == "throughput":
        return f"about {_jobs_in_a_time(result, size)}"
    if metric == "late":
        return f"about {counted(size, 'job', 'jobs')}"
    return f"about {number(size * unit.factor, 2)}{unit_words(unit) or ' units of time'}"


def _jobs_in_a_time(result: RunResult, rate: float, more: str = "") -> str:
    """So many jobs per hour, or per day where a fraction of a job would be hard to picture."""
    model = result.model
    unit = fitting_unit(model, "throughput", [Interval(rate)])
    if model.time_unit and working_days(model):  # not per working day, which a change may add to
        is_daily = (model.period or 0) * SECONDS[model.time_unit] <= SECONDS["d"]
        per = "d" if is_daily else "week"
        unit = Unit(f"/{per}", float(SECONDS[per] / SECONDS[model.time_unit]))
    text = number(rate * unit.factor, 2)
    per = unit_words(unit) or " per unit of time"
    return f"{text} {more}job{'' if text == '1' else 's'}{per}"


def rough(interval: Interval, sign: str = "") -> str:
    """An interval as text. One with no error needs no more than a few digits."""
    mean, low, high = interval
    if mean is not None and (low == high or math.isclose(low or 0, high or 0, rel_tol=1e-6)):
        return (sign if mean > 0 else "") + number(mean, 3)
    return figure(interval, sign)


def some(names: list[str]) -> str:
    """The names in a list, or the first few of many."""
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} others"]
    return listing(names)


def certain(design: RunResult, difference: Mapping[str, Interval], metric: str) -> Interval:
    """One of a design's differences. With no chance, its limits are its value."""
    gap = difference.get(metric, Interval(None))
    return gap if gap.low is not None or design.model.is_random else Interval(*[gap.mean] * 3)


def describe_change(
    design: RunResult, base: RunResult, difference: Mapping[str, Interval], with_money: bool = True
) -> str:
    """What a design is shown to gain and to give up against a base, as `it saves …. But it …`."""
    effects = list(_effects(design, base, difference))
    if with_money and design.model.costs and base.status not in CANNOT_COPE:
        effects[:0] = _money(design, base, difference)
    gains, losses = ([words for words, is_good in effects if is_good == side] for side in (1, 0))
    if gains and losses:
        return f"it {listing(gains)}. But it {listing(losses)}."
    return f"it {listing(gains or losses or ['makes no clear difference to output or lead time'])}."


def _money(
    design: RunResult, base: RunResult, difference: Mapping[str, Interval]
) -> Iterator[tuple[str, bool]]:
    rise = certain(design, difference, costs.main_cost(design.model))
    if sign := clear_sign(rise):
        size = money(design, rise.scaled(sign))
        yield f"saves {size}" if sign < 0 else f"costs a further {size}", sign < 0
    if bought := costs.investment(design.model) - costs.investment(base.model):
        words = "needs an investment of" if bought > 0 else "spares an investment of"
        yield f"{words} {number(abs(bought))}", bought < 0


def _effects(
    design: RunResult, base: RunResult, difference: Mapping[str, Interval]
) -> Iterator[tuple[str, bool]]:
    """Each clear and notable difference in words, with whether it is for the better."""

    def sign_of(metric: str, scale: float) -> int:
        gap = certain(design, difference, metric)
        return clear_sign(gap) if abs(gap.mean or 0) > _NOTABLE * scale else 0

    if sign := sign_of("late", base.mean("late")):
        before, after = (number(each.mean("late"), 2) for each in (base, design))
        yield f"{'raises' if sign > 0 else 'cuts'} the late jobs from {before} to {after}", sign < 0
    output = output_metric(base.model)
    if sign_of(output, base.mean(output)) and (sign := sign_of("throughput", 0)):
        rate = abs(difference["throughput"].mean or 0)
        yield (
            f"turns out {_jobs_in_a_time(base, rate, 'more ' if sign > 0 else 'fewer ')}",
            sign > 0,
        )
    lead_time = "time_in_system_mean"
    if base.status not in CANNOT_COPE and (sign := sign_of(lead_time, base.mean(lead_time))):
        unit = fitting_unit(base.model, lead_time, [base.metrics[lead_time]])
        before, after = (number(each.mean(lead_time) * unit.factor, 3) for each in (base, design))
        verb = "lengthens" if sign > 0 else "cuts"
        yield f"{verb} the lead time from {before} to {after}{unit_words(unit)}", sign < 0
    for metric, more_is_better, words in _FATES:
        sign = sign_of(metric, 1)
        is_better = (sign > 0) == more_is_better
        # Fewer jobs dropped is told as more output.
        if (
            sign
            and (not is_better or metric == "on_time_share")
            and not _is_told_as_late(base, metric)
        ):
            before, after = (percent(each.mean(metric)) for each in (base, design))
            yield f"{words.format(after)}, against {before} now", is_better


def _is_told_as_late(result: RunResult, metric: str) -> bool:
    return metric == "on_time_share" and result.model.has_dues


def describe_limits(result: RunResult, limits: Limits) -> str:
    """Says what the bottleneck is and what relieving it gains, or that nothing was shown to."""
    found, short = limits
    if found is None:
        text = "No bottleneck was found: no more speed, units or supply was shown to gain anything."
    elif not found.names:
        text = "The run is too long to repeat for each phase, so the bottleneck was not sought."
    else:
        first, *others = found.names
        is_held = short and short.name == first
        kind = "the supply of " if first in result.model.stocks and not is_held else ""
        effect = _gain_in_words(result, found.metric, found.gain)
        text = f"The bottleneck is {kind}{first}: {found.relief} {effect}."
        if others:
            rivals = some(others).replace(" and ", " or ")
            text = f"The bottleneck is {kind}{first} or {rivals}, which cannot be told apart. "
            text += f"At {first}, {found.relief} {effect}."
        if found.untried:
            text += f" The {found.untried:,} least likely were not tried."
    if short and not (found and found.names[:1] == (short.name,)):
        units = "one more unit" if short.added == 1 else f"{short.added:,} more units"
        effect = _gain_in_words(result, short.metric, short.gain)
        text += f" Jobs also wait to take {short.name}: adding {units} {effect}."
    return f"{text} {_longest_delay(result)}".strip()


def _gain_in_words(result: RunResult, metric: str, gain: Interval) -> str:
    return f"{_EFFECTS[metric]} by {rough(gain.scaled(100))}% ({gain_amount(result, metric, gain)})"


def _longest_delay(result: RunResult) -> str:
    """Names a pure delay that is most of the lead time, since no capacity shortens that."""
    for phase in result.model.phases:
        share = result.mean(f"{phase.name}.busy_mean") / (result.mean("in_system_mean") or 1)
        if phase.is_delay and not phase.pools("needs") and 0.5 < share <= 1:
            return f"Most of the lead time is the delay at {phase.name}, which has no queue."
    return ""
