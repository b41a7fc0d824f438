"""Looks up the numbers and names of a formula."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from simmodels.errors import quote, suggest
from simmodels.model.fields import find_name, name_key, split_path
from simmodels.model.formulas.leaves import (
    IN_SYSTEM,
    JOB_SIZE,
    NOW,
    OF_A_JOB,
    OF_A_PHASE,
    OF_AN_ORDER,
    UNREAD,
    Constant,
    Reading,
    TypeOfJob,
)
from simmodels.model.sections import Scope
from simmodels.text.quantities import UNITS, is_rate, read_rate, read_time, without_currency

_UNLIMITED = Fraction(10**30)
_FINEST = 10**7  # the largest denominator that is looked for in a float


def read_literal(text: str, scope: Scope) -> Constant:
    """A number, a time or a rate, in the model's unit."""
    text = without_currency(text)
    if re.search(r"/ ?[\d.]", text):
        top, _, bottom = text.partition("/")
        raise ValueError(
            f"{quote(text)} is ambiguous in a formula; write a decimal, as in 0.5 h, or divide "
            f"with brackets: {top.strip()} / ({bottom.strip()})"
        )
    return Constant((read_rate if is_rate(text) else read_time)(text, scope.time_unit))


def known_names(scope: Scope) -> tuple[str, ...]:
    """The names that a formula must keep whole."""
    return (*scope.owners, *scope.attributes)


def look_up(text: str, scope: Scope) -> Reading | Constant | TypeOfJob:
    """What a name stands for, or a ValueError with a suggestion."""
    steps = [name_key(step) for step in split_path(text, scope.owners)]
    if found := _reading(steps, text, scope):
        scope.settings.are_needed |= found.subject == "attribute" or found == JOB_SIZE
        return found
    if len(steps) == 1 and (name := find_name(steps[0], scope.types)):
        return TypeOfJob(name)
    if steps == ["unlimited"]:
        return Constant(_UNLIMITED)
    scope.settings.are_needed = True
    if scope.settings.value is None:
        return UNREAD
    value = scope.settings.value(text)
    if value is None:
        raise ValueError(
            f"the formula names {quote(text)}, which is not known; {_advice(text, scope)}"
        )
    return Constant(exactly(value))


def exactly(setting: float) -> Fraction:
    """The fraction that was typed for a setting. What is unlimited passes every other number."""
    if setting == math.inf:
        return _UNLIMITED
    simple = Fraction(setting).limit_denominator(_FINEST)
    return simple if float(simple) == setting else Fraction(str(setting))


def fault_with(readings: Iterable[Reading], phases: Mapping[str, Any]) -> str | None:
    """Says why a part of the state has no value in this model, if that is so."""
    for reading in readings:
        is_count_of_free = reading.subject == "phase" and reading.quantity == "free"
        if is_count_of_free and phases[reading.owner].is_delay:
            return f"names {quote(reading.text)}, but the channels there are unlimited"
    return None


def _reading(steps: list[str], text: str, scope: Scope) -> Reading | None:
    first = steps[0]
    last = steps[-1]
    if len(steps) == 1:
        return {"now": NOW, "in_system": IN_SYSTEM}.get(first)
    phase = find_name(first, scope.phases)
    if (
        len(steps) == 3
        and phase
        and last == "present"
        and (name := find_name(steps[1], scope.types))
    ):
        return Reading("phase", last, phase, name, text)
    if len(steps) > 2:
        return None
    if first == "job" and last not in OF_A_JOB and find_name(last, scope.attributes):
        return Reading("attribute", last, text=text)
    if first == "job" and last in (*OF_A_JOB, *OF_AN_ORDER):
        return Reading("job", last, text=text)
    if phase and last in OF_A_PHASE:
        return Reading("phase", last, phase, text=text)
    if last == "free" and (resource := find_name(first, scope.resources)):
        return Reading("resource", last, resource, text=text)
    if last == "level" and (stock := find_name(first, scope.stocks)):
        return Reading("stock", last, stock, text=text)
    return None


def _all_names(scope: Scope) -> Iterator[str]:
    yield from ("now", "in_system")
    yield from (f"job.{name}" for name in (*OF_A_JOB, *OF_AN_ORDER, *scope.attributes))
    for phase in scope.phases:
        yield from (f"{phase}.{quantity}" for quantity in (*OF_A_PHASE, "channels", "queue"))
        yield from (f"{phase}.{name}.present" for name in scope.types)
    for resource in scope.resources:
        yield from (f"{resource}.free", f"{resource}.units")
    for stock in scope.stocks:
        yield from (f"{stock}.level", f"{stock}.capacity")
    yield from scope.types


def _advice(text: str, scope: Scope) -> str:
    key = name_key(text)
    if parameter := find_name(key, scope.parameters):
        return f"write ${parameter} for the parameter"
    if text.startswith("$"):
        return "add it under 'parameters:'"
    if key in UNITS:
        return f"a unit needs a number, as in 1 {text}"
    if key.startswith("if "):
        return "to choose, write rules: [{if: CONDITION, then: ...}, ...]"
    if " " in key and all("." in word for word in key.split()):
        return "put a sign between two values"
    names = list(_all_names(scope))
    owner = split_path(key, scope.owners)[0]
    of_owner = [name for name in names if name_key(name).startswith(f"{owner}.")]
    if f"job.{key}" in map(name_key, names):
        return f"did you mean 'job.{text}'?"
    if not of_owner:
        return suggest(text, names)
    spelled = split_path(of_owner[0], scope.owners)[0]
    near = suggest(text[len(owner) + 1 :], [name[len(spelled) + 1 :] for name in of_owner])
    if near.startswith("did you mean"):
        return near.replace("'", f"'{spelled}.", 1)
    return "use one of " + ", ".join(of_owner[:12])
