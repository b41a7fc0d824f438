"""A model's times, rates, amounts and schedules in words."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from simmodels.errors import listing
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Triangular, Uniform
from simmodels.model.distributions.scipy_law import ScipyLaw
from simmodels.model.distributions.tabular import Listed
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.schedules import Schedule
from simmodels.model.line.services import ByFormula, ByRules
from simmodels.text.quantities import SECONDS
from simmodels.text.units import clock_time, unit_for_rate, unit_for_time
from simmodels.wording.figures import formula_text, number, plural, time_in_unit

_MOST_CHANGES = 24
_KINDS = {
    "table": "from a table",
    "histogram": "from a histogram",
    "shifted": "a fixed least time plus a gamma time",
}


def time_in_words(value: Fraction | float, time_unit: str | None) -> str:
    """A length of time, as `90 s`."""
    return time_in_unit(float(value), unit_for_time(time_unit, float(value)), 4)


def rate_in_words(value: Fraction | float, time_unit: str | None, all_day: bool = True) -> str:
    """A rate, as `5/h`. One that holds for part of a day is never given per day."""
    unit = unit_for_rate(time_unit, float(value) if all_day else 0)
    return number(float(value) * unit.factor, 4) + (unit.name or " per unit of time")


def law_in_words(law: Distribution, time_unit: str | None) -> str:
    """A distribution, as `7 to 13 min (uniform)`. One of counts has no `time_unit`."""
    if isinstance(law, ByFormula):
        return formula_text(law.formula)
    if isinstance(law, ByRules):
        *rules, last = law.rules
        cases = [
            f"if {formula_text(rule.condition)}: {law_in_words(rule.then, time_unit)}"
            for rule in rules
            if rule.condition
        ]
        return "; else ".join([*cases, law_in_words(last.then, time_unit)])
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


def schedule_in_words(
    schedule: Schedule, time_unit: str | None, write: Callable[[Any], str]
) -> str:
    """Each value with the time from which it holds, and the period."""
    changes = [
        f"{write(value)} from {_time_of_day(time, time_unit)}"
        for time, value in schedule.changes[:_MOST_CHANGES]
    ]
    if more := len(schedule.changes) - len(changes):
        changes.append(plural(more, "more change"))
    return f"{', '.join(changes)}; the same every {time_in_words(schedule.period, time_unit)}"


def _time_of_day(time: Fraction, time_unit: str | None) -> str:
    minutes = time * SECONDS[time_unit] / 60 if time_unit else None
    if minutes is None or minutes % 1:
        return time_in_words(time, time_unit)
    return clock_time(int(minutes))
