"""Frequency tables, as `--histogram` gives them: from what was typed to their rows."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from simmodels import limits
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.measure.frequencies import Classes
from simmodels.measure.tallies import Tallies
from simmodels.model import fields
from simmodels.model.model import Model
from simmodels.model.sections import Scope
from simmodels.text.quantities import last_unit

Histograms = Mapping[str, str] | Iterable[str] | str

_FORM = "write NAME=FROM..TO:STEP, as in main.wait=0..60:5"
_USUAL_CLASSES = 10


class FrequencyTable(NamedTuple):
    """The classes of one time or level, and a record for each."""

    classes: Classes
    rows: list[dict[str, Any]]


def read_histograms(model: Model, asked: Histograms) -> tuple[Classes, ...]:
    """Reads texts such as `main.wait=0..60:5`, or a dict from names to ranges."""
    if isinstance(asked, Mapping):
        asked = [f"{name}={span}" for name, span in asked.items()]
    found: dict[str, Classes] = {}
    for text in asked if isinstance(asked, Iterable) and not isinstance(asked, str) else [asked]:
        try:
            classes = _read(model, str(text))
            if classes.subject in found:
                raise ValueError(f"{classes.subject} has a histogram already; give each only one")
        except ValueError as error:
            raise ModelError(Problem(str(error), setting=f"the histogram {quote(text)}")) from None
        found[classes.subject] = classes
    return tuple(found.values())


def _read(model: Model, text: str) -> Classes:
    name, equals, span = text.rpartition("=")
    first, dots, rest = span.partition("..")
    last, colon, step = rest.partition(":")
    if not (equals and dots and first.strip() and last.strip()) or ":" in first + step:
        raise ValueError(_FORM)
    subject = _find_subject(model, name)
    is_level = subject.rpartition(".")[2] in ("queue", "in_system")

    def amount(typed: str) -> Fraction:
        if not is_level:
            return fields.time(typed.strip(), Scope(model.time_unit))
        if last_unit(typed):
            raise ValueError(f"{subject} is a number of jobs; remove the unit")
        return Fraction(fields.whole(0, limits.LEVEL)(typed.strip()))

    low = amount(first)
    high = amount(last)
    if high <= low:
        raise ValueError("the range must end above its start")
    usual = Fraction(1) if is_level else (high - low) / _USUAL_CLASSES
    width = amount(step) if colon else usual
    if not width:
        raise ValueError("the step must be more than 0")
    count = math.ceil((high - low) / width)
    if count > limits.CLASSES:
        raise ValueError(f"has more classes than the limit of {limits.CLASSES:,}; widen the step")
    edges = (*(low + width * index for index in range(count)), high)
    return Classes(subject, edges, is_level, text)


def _find_subject(model: Model, typed: str) -> str:
    types = ["", *(f"{name}." for name in model.types)]
    known = [prefix + name for prefix in types for name in ("time_in_system", "in_system")]
    for phase in model.phases:
        known += [f"{phase.name}.{prefix}{name}" for prefix in types for name in ("wait", "queue")]
    for name in known:
        if fields.name_key(name) == fields.name_key(typed):
            return name
    raise ValueError(f"there is no histogram of {quote(typed)}; {suggest(typed, known)}")


def frequency_table(classes: Classes, tallies: Tallies) -> FrequencyTable:
    """The rows of a table. As for all metrics, a count or a time is that of one replication."""
    totals = tallies.frequencies[classes.subject].tolist()
    whole = sum(totals)
    key, unit = ("time", tallies.tick) if classes.is_level else ("count", 1)
    edges = [None, *map(float, classes.edges), None]
    rows = [
        {
            "from": edges[index],
            "to": edges[index + 1],
            key: totals[index] * unit / len(tallies),
            "share": totals[index] / whole if whole else None,
            "cumulative": so_far / whole if whole else None,
        }
        for index, so_far in enumerate(accumulate(totals))
    ]
    return FrequencyTable(classes, rows)
