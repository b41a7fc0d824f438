"""Puts the parts of a model into words, for a reader who has not seen its file."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from simmodels.data.series import Series
from simmodels.errors import listing
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Triangular, Uniform
from simmodels.model.distributions.scipy_law import ScipyLaw
from simmodels.model.distributions.tabular import Listed
from simmodels.model.formulas.formula import Formula
from simmodels.model.keys import Key, Role
from simmodels.model.line.arrivals import Mix
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.line.groups import Batch, Split
from simmodels.model.line.orders import Orders
from simmodels.model.line.references import ONWARD
from simmodels.model.line.routes import Becomes, Route
from simmodels.model.line.rules import Rule
from simmodels.model.line.schedules import RateSchedule, Schedule, Shifts
from simmodels.model.line.services import ByFormula, ByRules
from simmodels.model.line.steps import Step
from simmodels.model.line.treatments import Operation
from simmodels.model.line.weeks import Week
from simmodels.model.sections import Section
from simmodels.text.days import DAILY, like_days, write_clock, write_days
from simmodels.text.quantities import SECONDS
from simmodels.text.units import unit_for_rate, unit_for_time
from simmodels.wording.figures import formula_text, number, percent, plural, time_in_unit

_MOST_CHANGES = 24  # of a timetable
_TOLD_FIRST = ("service", "steps", "interval", "rate", "times", "saturated", "population")
_KINDS = {
    "table": "from a table",
    "histogram": "from a histogram",
    "shifted": "a fixed least time plus a gamma time",
}
_CLOCKS = {"busy": "working time", "calendar": "time", "jobs": "jobs"}
_AT_A_STOP = {
    "resume": "",
    "pause": "; the job in hand waits",
    "restart": "; the job in hand starts again",
    "requeue": "; the job in hand goes back to the queue",
    "scrap": "; the job in hand is scrapped",
    "finish": "; the job in hand is finished first",
    "clear": "; at closing time they stay for the jobs then in the line",
}


@dataclass(frozen=True)
class Describer:
    """Words for the sections of a model that has this unit of time.

    A key's own words are declared with it, as `says`. This fills in its value.
    """

    time_unit: str | None

    def phrases(self, section: Section) -> list[str]:
        """A phrase for each key that is given, unless it only repeats the default."""
        keys = section.known_keys()
        found = []
        for name in dict.fromkeys((*(name for name in _TOLD_FIRST if name in keys), *keys)):
            key = keys[name]
            value = getattr(section, key.name)
            # An override with no amounts takes away those of the phase.
            if key.name in section.model_fields_set and (value != key.default or value == {}):
                found.append(self.phrase(key, value))
        return list(filter(None, found))

    def phrase(self, key: Key, value: Any) -> str:
        """What one key says. Several channels, types or causes get a line each."""
        says = key.name + ": {}" if key.says is None else key.says
        if isinstance(says, Mapping):
            return says[value] if isinstance(value, str) else self._value(value)
        if "{}" not in says:
            return says
        return "\n".join(map(says.format, filter(None, self._parts(key, value))))

    def _parts(self, key: Key, value: Any) -> Iterable[str]:
        time_unit = None if key.role is Role.COUNT else self.time_unit
        if key.role is Role.AMOUNT:
            return [amounts_in_words(value)]
        if key.role is Role.TIME:
            return [time_in_words(value, time_unit)]
        match value:
            case Distribution():
                return [law_in_words(value, time_unit)]
            case Mapping():
                return self._entries(value, time_unit)
            case (Operation(), *_):
                return [" → ".join(map(self._operation, value))]
            case (Step(), *_):
                return self._entries({s.name or f"step {k}": s for k, s in enumerate(value, 1)})
            case (Breakdowns(), *_):
                return map(self._stops, value)
            case (Section(), *_):
                return self._entries(dict(enumerate(value, 1)))
            case Fraction() | RateSchedule() if key.name == "rate":
                return [self._rate(value)]
        return [self._value(value)]

    def _entries(self, entries: Mapping[Any, Any], time_unit: str | None = None) -> Iterator[str]:
        for name, entry in entries.items():
            if isinstance(entry, Distribution):
                yield f"{name}: {law_in_words(entry, time_unit)}"
            elif isinstance(entry, Mapping):  # the setups between types
                for after, law in entry.items():
                    yield f"from {name} to {after} {law_in_words(law, time_unit)}"
            else:
                yield f"{name}: {self._value(entry) or 'as usual'}"

    def _value(self, value: Any) -> str:
        match value:
            case Formula():
                return formula_text(value)
            case Route() | Becomes():
                return describe_choice(value)
            case Shifts():
                return self._timetable(value, _number_on) + _AT_A_STOP[value.at_end]
            case Batch():
                return self._batch(value)
            case Split():
                return f"{_amount(value.into)} {'separate jobs' if value.separate else 'copies'}"
            case Mix():
                return _mix(value)
            case Series():
                source = f" from {value.file.name}" if value.file else ""
                if isinstance(value, Orders):
                    return f"the release of each of {plural(len(value), 'order')}{source}"
                return plural(len(value), "listed time") + source
            case Section():
                return ", ".join(self.phrases(value))
            case Fraction():
                return percent(float(value))
            case tuple():
                return listing(value)
        return f"{value:,}" if isinstance(value, int | float) else str(value)

    def _operation(self, operation: Operation) -> str:
        words = self._value(operation)
        return f"{operation.at} [{words}]" if words else operation.at

    def _stops(self, cause: Breakdowns) -> str:
        uptime = law_in_words(cause.uptime, None if cause.clock == "jobs" else self.time_unit)
        text = f"{_CLOCKS[cause.clock]} between stops: {uptime}; a stop lasts "
        text += law_in_words(cause.repair, self.time_unit)
        text += f" and needs {amounts_in_words(cause.needs)}" if cause.needs else ""
        text += f" at priority {cause.priority}" if cause.priority else ""
        return text + _AT_A_STOP[cause.job]

    def _rate(self, rate: Fraction | RateSchedule) -> str:
        def write(value: Fraction) -> str:
            # A rate that holds for part of a day is never given per day.
            unit = unit_for_rate(self.time_unit, float(value) if value is rate else 0)
            size = number(float(value) * unit.factor, 4)
            return size + (unit.name or " per unit of time") if value else "none"

        if isinstance(rate, RateSchedule):
            return f"at random: {self._timetable(rate, write)}"
        return f"{write(rate)} on average, at random"

    def _timetable(self, schedule: Schedule, write: Callable[[Any], str]) -> str:
        """Each value with the time from which it holds, and the period."""
        if schedule.week:
            return _week(schedule.week, write)
        changes = [
            f"{write(value)} from {self._time_of_day(time)}"
            for time, value in schedule.changes[:_MOST_CHANGES]
        ]
        if more := len(schedule.changes) - len(changes):
            changes.append(plural(more, "more change"))
        period = time_in_words(schedule.period, self.time_unit)
        return f"{', '.join(changes)}; the same every {period}"

    def _time_of_day(self, time: Fraction) -> str:
        minutes = time * SECONDS[self.time_unit] / 60 if self.time_unit else None
        if minutes is None or minutes % 1:
            return time_in_words(time, self.time_unit)
        return write_clock(int(minutes) * 60)

    def _batch(self, batch: Batch) -> str:
        text = f"{batch.fewest:,} to " if batch.fewest < batch.size else ""
        text += f"{batch.size:,}" + (" of one type" if batch.same_type else "")
        if batch.wait is not None:
            text += f", and waits up to {time_in_words(batch.wait, self.time_unit)} for a full one"
        return text + ("; a batch goes on as one job" if batch.combine else "")


def _week(week: Week, write: Callable[[Any], str]) -> str:
    """As `Mon-Fri 6:00-22:00; Sat 2 during 6:00-14:00; closed 10:00-10:30`."""
    parts = []
    for days in like_days(week.days):
        spells = week.days[days[0]]
        words = [
            str(span) if value == math.inf else f"{write(value)} during {span}"
            for span, value in spells[:_MOST_CHANGES]
        ]
        if more := len(spells) - len(words):
            words.append(plural(more, "more change"))
        if words:
            parts.append(f"{DAILY if len(days) == 7 else write_days(days)} {', '.join(words)}")
    if week.breaks:
        parts.append(f"closed {listing(list(map(str, week.breaks)))}")
    return "; ".join(parts) or "never"


def _number_on(count: float) -> str:
    return "all" if count == math.inf else f"{count:,}" if count else "none"


def _mix(mix: Mix) -> str:
    if len(mix.names) == 1:
        return ""  # its row is named after it
    if len(mix.names) > _MOST_CHANGES:
        return f"{len(mix.names):,} types"
    shares = listing([f"{percent(s)} {n}" for n, s in zip(mix.names, mix.shares, strict=True)])
    return f"{shares}, in a fixed order" if mix.order else shares


def describe_choice(choice: Route | Becomes) -> str:
    """Where a job goes, or what type it becomes."""
    if choice.rules:
        return _rules(choice.rules, describe_choice)
    if isinstance(choice, Route) and choice.function:
        return "as a Python function chooses"
    targets = choice.targets if isinstance(choice, Route) else choice.names
    names = ["continue" if name == ONWARD else name for name in targets]
    if isinstance(choice, Route) and choice.to_all:
        return f"a copy each to {listing(names)}"
    if len(choice.shares) > 1:
        return listing([f"{percent(s)} {n}" for n, s in zip(names, choice.shares, strict=True)])
    return f"the shortest of {listing(names)}" if len(names) > 1 else names[0]


def _rules(rules: Iterable[Rule[Any]], write: Callable[[Any], str]) -> str:
    conditions = (
        f"if {formula_text(rule.condition)}: " if rule.condition else "" for rule in rules
    )
    pairs = zip(conditions, rules, strict=True)
    return "; else ".join(condition + write(rule.then) for condition, rule in pairs)


def time_in_words(value: Fraction | float, time_unit: str | None) -> str:
    """A length of time, as `90 s`."""
    return time_in_unit(float(value), unit_for_time(time_unit, float(value)), 4)


def law_in_words(law: Distribution, time_unit: str | None) -> str:
    """A distribution, as `7 to 13 min (uniform)`. One of counts has no `time_unit`."""
    if isinstance(law, ByFormula):
        return formula_text(law.formula)
    if isinstance(law, ByRules):
        return _rules(law.rules, partial(law_in_words, time_unit=time_unit))
    unit = unit_for_time(time_unit, law.expected)

    def bare(value: Fraction | float) -> str:
        return number(float(value) * unit.factor, 4)

    def full(value: Fraction | float) -> str:
        return time_in_unit(float(value), unit, 4)

    if isinstance(law, Listed):
        source = f" from {law.values.file.name}" if law.values.file else ""
        order = "in order" if law.dist == "sequence" else "drawn at random"
        values = plural(len(law.values), "value")
        return f"{full(law.expected)} on average ({values}{source}, {order})"
    if not law.is_random:
        return full(law.expected)
    if isinstance(law, Uniform):
        return f"{bare(law.bounds[0])} to {full(law.bounds[1])} (uniform)"
    if isinstance(law, Triangular):
        return f"{bare(law.min)} to {full(law.max)}, most often {full(law.mode)} (triangular)"
    kind = "a law of SciPy" if isinstance(law, ScipyLaw) else _KINDS.get(law.dist, law.dist)
    sd = math.sqrt(law.moments()[1])
    spread = f", sd {full(sd)}" if math.isfinite(sd) and law.dist != "exponential" else ""
    return f"{full(law.expected)} on average{spread} ({kind})"


def amounts_in_words(amounts: Mapping[str, Any]) -> str:
    """Units of resources or stocks, as `1 × crane and 4 × bolts`."""
    return listing([f"{_amount(amount)} × {name}" for name, amount in amounts.items()] or ["none"])


def _amount(amount: int | Distribution | Formula) -> str:
    if isinstance(amount, Formula):
        return f"({formula_text(amount)})"
    return f"{amount:,}" if isinstance(amount, int) else law_in_words(amount, None)
