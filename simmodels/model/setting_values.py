"""The numbers that a model holds at the locations that paths point to."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from simmodels.errors import ModelError
from simmodels.model.distributions import read_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED
from simmodels.model.formulas.formula import read_formula
from simmodels.model.line.arrivals import Mix
from simmodels.model.line.routes import Becomes, Route
from simmodels.model.line.rules import Rule
from simmodels.model.line.schedules import Schedule, in_model_time, time_in_path
from simmodels.model.line.services import Unsettled
from simmodels.model.model import Model
from simmodels.model.parameters import is_a_spread
from simmodels.model.paths import is_time_of_change, locate
from simmodels.model.sections import Scope, Section, Settings
from simmodels.model.typed_tree import entry, list_index
from simmodels.text.days import days_named, is_span, read_clock, read_span
from simmodels.text.documents import Location
from simmodels.text.quantities import is_unlimited


def settings_of(model: Model) -> Settings:
    """What a formula may know of this model."""
    laws = (pair for stream in model.streams for pair in stream.attributes.items())
    size = max(stream.mean_size for stream in model.streams)
    means = {"size": size} | {name: law.expected for name, law in laws}
    return Settings(partial(_value_at_path, model), means)


def _value_at_path(model: Model, path: str) -> float | None:
    """The number that a path points to, or None if it points to none."""
    try:
        return setting_value(model, locate(model.document, path))
    except ModelError:
        return None


def setting_value(model: Model, location: Location) -> float | None:
    """The number at a location, in the model's units, or None if there is none."""
    value: Any = model
    for step in location[:-2] if is_time_of_change(location) else location:
        value = _part(value, step)
    if isinstance(value, Schedule) and is_time_of_change(location):
        value = _in_a_timetable(value, str(location[-2]), str(location[-1]), model.time_unit)
    if isinstance(value, str) and location[0] == "parameters":
        value = _parameter(value, Scope(model.time_unit))
    if isinstance(value, Distribution):
        return None if isinstance(value, Unsettled) else value.expected
    is_number = isinstance(value, int | float | Fraction) and not isinstance(value, bool)
    return float(value) if is_number else None


def _in_a_timetable(timetable: Schedule, days: str, time: str, time_unit: str | None) -> Any:
    if days == "from":
        return dict(timetable.changes).get(time_in_path(time, time_unit))
    if not timetable.week:
        return None
    begin = read_span(time).begin if is_span(time) else read_clock(time)
    return timetable.value_on(days_named(days)[0], in_model_time(begin, time_unit))


def _parameter(typed: str, scope: Scope) -> Any:
    """What a parameter's text stands for, if that is a number or a distribution."""
    with suppress(ValueError):
        if is_unlimited(typed):
            return UNLIMITED
    if is_a_spread(typed):
        with suppress(ValueError):
            return read_distribution(typed, scope)
    with suppress(ValueError):
        formula = read_formula(typed, scope)
        return None if formula.is_condition else formula.value
    return None


def _part(whole: Any, step: str | int) -> Any:
    if rules := getattr(whole, "rules", None):
        chosen = _part(rules, step)
        return chosen.then if chosen is rules[-1] else chosen
    if isinstance(whole, Rule):
        return whole.then if step == "then" else None
    if isinstance(whole, Mix | Becomes):
        unused = dict.fromkeys(getattr(whole, "unused", ()), 0)
        return entry(dict(zip(whole.names, whole.shares, strict=True)) | unused, str(step))
    if isinstance(whole, tuple | list):
        index = list_index(step)
        if index is None:
            return _part(whole[0], step) if len(whole) == 1 else None
        return whole[index] if 0 <= index < len(whole) else None
    if isinstance(whole, dict):
        return entry(whole, str(step))
    if isinstance(whole, Route):
        shares = dict(zip(whole.targets, whole.shares, strict=False))
        shares |= dict.fromkeys(whole.unused, 0)
        return entry({name.rstrip("."): share for name, share in shares.items()}, str(step))
    if isinstance(whole, Unsettled):
        return None
    if isinstance(whole, Distribution) and step == "mean" and not getattr(whole, "mean", None):
        return whole.expected
    return _field(whole, str(step)) if isinstance(whole, Section) else None


def _field(section: Section, key: str) -> Any:
    names = (
        name for name, about in type(section).model_fields.items() if key in (name, about.alias)
    )
    return next((getattr(section, name) for name in names), None)
