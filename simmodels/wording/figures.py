"""Writes numbers, intervals and designs for people, with no more digits than are known."""

import math
import re
import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import Any

from rich.cells import cell_len, set_cell_size

from simmodels.errors import listing
from simmodels.goals.terms import price_unit
from simmodels.loading.designs import write_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Kind
from simmodels.model.formulas.formula import Formula
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, unit_for_rate, unit_for_time

UNDEFINED = "-"
_UNIT_WORDS = {
    "us": "microsecond",
    "ms": "millisecond",
    "s": "second",
    "min": "minute",
    "h": "hour",
    "d": "day",
    "week": "week",
    "y": "year",
}
_LARGEST_SUM_BY_HAND = 10_000  # a student checks such a total in the unit that was typed
_MOST_SETTINGS_IN_FULL = 5
_PLACES = re.compile(r"(\S+) waiting places?( at .*)")
_VERB_FORMS = {"takes": "taking", "needs": "needing", "gives": "giving"}


def places_for_digits(value: float, digits: int) -> int:
    """The decimals that so many digits of a value take."""
    return max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0


def places_for_reach(reach: float) -> int:
    """The decimals that are worth showing of a figure that may be off by so much."""
    return max(-math.floor(math.log10(reach / 2)), 0)


def number(value: float, digits: int = 5) -> str:
    """A number rounded to so many digits, but never past its whole part, as `1,234.5`."""
    if value and not 1e-5 <= abs(value) < 1e13:
        return f"{value:.{min(digits, 3)}g}"
    places = places_for_digits(value, digits)
    text = f"{value + 0:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def time_in_unit(time: float, unit: Unit, digits: int) -> str:
    """A time of the model in this unit, as `2.5 h`."""
    return f"{number(time * unit.factor, digits)} {unit.name}".rstrip()


def figure(interval: Interval, sign: str = "", most: float = math.inf) -> str:
    """An interval as `3.8 ± 0.6`; if lopsided, `0 (0 to 0.2)`; if open, `17 (12 or more)`.

    Its limits are also written out where ± would pass `most`, or pass 0 though they do not.
    """
    mean, low, high = interval
    if mean is None:
        return UNDEFINED
    plus = sign if mean > 0 else ""
    if low == high:
        return plus + number(mean)
    if low is None or high is None:
        limit = f"{number(high or 0, 2)} or less" if low is None else f"{number(low, 2)} or more"
        return f"{plus}{number(mean, 2)} ({limit})"
    reach = max(high - mean, mean - low)
    is_lopsided = min(high - mean, mean - low) < reach / 2
    places = places_for_reach(reach)
    middle, margin = round(mean, places), round(reach, places)
    if round(middle + margin, places) > most >= high:
        return f"{plus}{mean:.{places}f} ({low:.{places}f} to {high:.{places}f})"
    if (is_lopsided and reach / 2 > abs(mean) / 20) or (low >= 0 and middle < margin):
        return f"{plus}{number(mean, 2)} ({number(low, 2)} to {number(high, 2)})"
    if places > 7 or abs(mean) > 1e13:
        return f"{plus}{mean:.4g} ± {reach:.1g}"
    return f"{plus}{mean:z,.{places}f} ± {reach:,.{places}f}"


def shown_unit(model: Model, metric: str) -> Unit:
    """A metric's unit whatever its size: percent, that of the prices, or the model's own."""
    kind = catalog(model)[metric].kind
    time = model.time_unit
    if kind is Kind.SHARE:
        return Unit("%", 100)
    if kind is Kind.COST_RATE and time and (per := price_unit(model)):
        return Unit(f"/{per}", float(SECONDS[per] / SECONDS[time]))
    if kind is Kind.RATE:
        return Unit(f"/{time}" if time else "", 1)
    return Unit(time if time and kind is Kind.TIME else "", 1)


def fitting_unit(model: Model, metric: str, values: Iterable[Interval | None]) -> Unit:
    """The one unit in which a person would give all these values of a metric."""
    kind = catalog(model)[metric].kind
    time = model.time_unit
    if not time or kind not in (Kind.TIME, Kind.RATE):
        return shown_unit(model, metric)
    sizes = [abs(value.mean) for value in values if value and value.mean] or [0.0]
    most = max(sizes)
    if kind is Kind.RATE:
        hours = (model.run.duration or 0) * SECONDS[time] / SECONDS["h"]
        return unit_for_rate(time, most if hours >= 24 else 0)  # a shift says little of a day
    is_total = metric.endswith(("_total", "_time"))
    if is_total and model.run.replications == 1 and 1 <= most < _LARGEST_SUM_BY_HAND:
        return Unit(time, 1)
    # One overloaded design must not turn the waits of all the others into fractions of a day.
    unit = unit_for_time(time, most if most < 1 else max(median(sizes), most / 10, 1))
    if unit.name == "d" and unit.factor < 1 and is_total:
        return Unit.of_time(time, "h")  # as in machine hours
    return unit


def unit_words(unit: Unit) -> str:
    """A unit as it follows a number in a sentence: `%`, ` min` or ` per hour`."""
    if unit.name.startswith("/"):
        return f" per {_UNIT_WORDS[unit.name[1:]]}"
    return unit.name if unit.name in ("%", "") else f" {unit.name}"


def shown(
    model: Model, metric: str, interval: Interval | None, sign: str = "", unit: Unit | None = None
) -> str:
    """A metric's interval as text, in this unit or in its `shown_unit`."""
    if interval is None:
        return UNDEFINED
    is_percentile = catalog(model)[metric].percentile
    if interval == (0, 0, None) and not is_percentile:
        return "0 (not seen)"
    unit = unit or shown_unit(model, metric)
    most = unit.factor if catalog(model)[metric].kind is Kind.SHARE else math.inf
    text = figure(interval.scaled(unit.factor), sign, most)
    has_no_limits = interval.mean is not None and interval[1:] == (None, None)
    if is_percentile and has_no_limits and model.run.replications > 1:
        return f"{text} (no limits)"  # a bare number would look exact
    return sys.intern(text)  # a table of thousands of designs repeats most of its cells


def label(model: Model, metric: str, name: str | None = None) -> str:
    """A metric's name, or the given one, with its unit in brackets."""
    return with_unit(name or metric, shown_unit(model, metric).name)


def with_unit(words: str, unit: str | None) -> str:
    """The words with the unit in brackets, if there is one."""
    return f"{words} ({unit})" if unit else words


def plural(count: int, noun: str) -> str:
    """A count with its noun, as `1 job` or `2 jobs`."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def counted(jobs: float, one: str, many: str) -> str:
    """A mean count with the words that agree with it, as `1 job` or `2.5 jobs`."""
    count = number(jobs, 3)
    return f"{count} {one if count == '1' else many}"


def percent(share: float) -> str:
    """A share as `5%` or `99.5%`."""
    return f"{number(100 * share, 3)}%"


def formula_text(formula: Formula) -> str:
    """A formula as typed, without the brackets that a parameter's number was put in."""
    return re.sub(r"(?<![\w)])\(([\d.]+)\)", r"\1", formula.text)


def type_label(model: Model, name: str) -> str:
    """A type's name, with a mark if the whole line's metrics leave it out."""
    return name if model.job_type(name).counted else f"{name} (not counted)"


def describe_design(settings: Mapping[str, Any]) -> str:
    """Settings in words, as `3 auxiliary channels and 2 waiting places at main`."""
    parts = [
        (_describe_count if type(value) is int else _describe_setting)(path, value)
        for path, value in settings.items()
    ]
    if len(parts) > _MOST_SETTINGS_IN_FULL:  # as in 4 waiting places at a, 2 at b and 3 at c
        places = [_PLACES.fullmatch(part) for part in parts]
        for k, (before, place) in enumerate(pairwise(places), start=1):
            parts[k] = place[1] + place[2] if before and place else parts[k]
    return listing(parts)


@lru_cache(maxsize=4096)
def _describe_count(path: str, count: int) -> str:
    """Kept, since every design of a grid is described, and they share their values."""
    return _describe_setting(path, count)


def _describe_setting(path: str, value: Any) -> str:
    count = write_value(value)
    if isinstance(value, Mapping | list):
        return f"{path} = {count}"
    owner, _, key = _shortest_path(path).rpartition(".")
    ending = "" if value == 1 else "s"
    place, _, verb = owner.rpartition(".")
    if place and verb in _VERB_FORMS:
        return f"{place} {_VERB_FORMS[verb]} {count} of {key}"
    if owner == "arrivals.type":
        return f"a share of {count} for {key}"
    of_arrivals = owner == "arrivals"
    phrases = {
        "channels": f"{count} {owner} channel{ending}",
        "queue": f"{count} waiting place{ending} at {owner}",
        "population": f"a population of {count}" + ("" if of_arrivals else f" {owner}"),
        "units": f"{count} {owner} unit{ending}",
        "start": f"{count} in {owner} at the start",
        "capacity": f"a capacity of {count} for {owner}",
        "batch": f"batches of {count} for {owner}",
        "split": f"a split into {count} at {owner}",
        "demand": f"a demand of {count}",
    }
    is_part = place or owner in ("costs", "parameters")  # such as a price, or a share
    return phrases[key] if key in phrases and not is_part else f"{path} = {count}"


def _shortest_path(path: str) -> str:
    """The path as OWNER.KEY, where it can be written so."""
    steps = path.split(".")
    if steps[0] == "resources" and len(steps) == 2:
        steps.append("units")
    if steps[0] in ("phases", "arrivals", "resources", "stocks") and len(steps) > 2:
        is_named = steps[1] not in ("type", "batch") and not steps[1].isdecimal()
        steps = steps[1:] if is_named else steps
    if steps[1:] in (["batch", "size"], ["split", "into"]):
        steps.pop()
    return ".".join(steps)


def short(name: object, width: int = 20) -> str:
    """A name cut to this many columns. It keeps its end, where similar names often differ."""
    text = str(name)
    if cell_len(text) <= width:
        return text
    end = set_cell_size(text[::-1], width // 3).rstrip()[::-1]
    return f"{set_cell_size(text, width - 1 - cell_len(end)).rstrip()}…{end}"
