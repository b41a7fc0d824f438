"""Terms: the metrics and numeric settings that costs, objectives and requirements name."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from simmodels.errors import ModelError, quote
from simmodels.measure.metrics.catalog import catalog, find_metric
from simmodels.measure.metrics.choosing import matching, metric_or_symbol
from simmodels.measure.metrics.metric import Kind, Metric
from simmodels.model.line.steps import VERBS
from simmodels.model.model import Model
from simmodels.model.paths import is_share, locate, parameter_at
from simmodels.model.setting_values import setting_value
from simmodels.model.typed_tree import entry
from simmodels.model.wildcards import has_wildcard, matching_names, paths_of
from simmodels.text.documents import Location
from simmodels.text.formulas import Total, parse
from simmodels.text.quantities import (
    is_rate,
    is_unlimited,
    last_unit,
    read_number,
    read_rate,
    read_time,
    without_currency,
)

COUNTED_KEYS = ("channels", "queue", "population", "units", "start", "capacity", "size", "into")
_OTHER_PLAIN_NUMBERS = ("speed", "demand", "priority", "count", "batch")


@dataclass(frozen=True)
class Term:
    """A metric, the numeric setting at a location in the model, or a sum of such settings."""

    name: str
    metric: Metric | None = None
    location: Location = ()  # of a sum, that of its first part, whose units it has
    parts: tuple["Term", ...] = ()

    def setting_in(self, model: Model) -> float:
        """The value of this setting in a model. Raises ModelError if it is not a number there."""
        if self.parts:
            return sum(part.setting_in(model) for part in self.parts)
        value = setting_value(model, self.location)
        if value is None:
            raise ModelError(f"{quote(self.name)} is not a number in this model")
        return value

    def read_value(self, model: Model, value: object) -> float:
        """The number for a value that this setting is given, or a ValueError."""
        if isinstance(value, int | float):
            return value
        return math.inf if is_unlimited(str(value)) else self.read_amount(model, str(value))

    def read_amount(self, model: Model, text: str) -> float:
        """Reads a value that this term could have, and gives it in the model's units."""
        text = without_currency(text)
        kind = self.metric.kind if self.metric else None
        if kind is Kind.COST_RATE and not is_rate(text) and price_unit(model) != model.time_unit:
            units = (price_unit(model), model.time_unit)
            if read_number(text):
                raise ValueError("is ambiguous; write " + " or ".join(f"{text}/{u}" for u in units))
        if kind in (Kind.RATE, Kind.COST_RATE) or (kind is None and is_rate(text)):
            return float(read_rate(text, model.time_unit))
        if kind is Kind.TIME or (kind is None and not _is_plain_number(self.location)):
            return float(read_time(text, model.time_unit))
        if last_unit(text):
            raise ValueError(f"{self.name} is not a time or a rate; remove the unit")
        amount = read_number(text)
        if kind is Kind.SHARE and amount > 1 and "%" not in text:
            raise ValueError(f"{self.name} is a share; write {text}% or a number up to 1")
        return float(amount)


def _is_plain_number(location: Location) -> bool:
    """Whether the setting at a location has no unit of time."""
    if location[0] == "parameters":
        return False  # whatever it is called, it may be a time
    section, key = ("", *location)[-2:]
    if key in (*COUNTED_KEYS, *_OTHER_PLAIN_NUMBERS) or (section, key) == ("batch", "min"):
        return True
    return section in VERBS or is_share(location)


def price_unit(model: Model) -> str | None:
    """The unit of time that the prices were typed for, in which people will read cost rates."""
    units = Counter(last_unit(price) for price in model.prices.values() if is_rate(price))
    return units.most_common(1)[0][0] if units else model.time_unit


def find_term(model: Model, typed: str) -> Term:
    """Finds the metric or the numeric setting with this name, or raises ModelError."""
    typed = typed.strip()
    if typed.startswith("$") and typed not in catalog(model):
        location = parameter_at(model.document.tree, typed[1:].split("."))
        if setting_value(model, location) is not None:
            return Term(typed, location=location)
        raise ModelError(f"the parameter {quote(typed)} is not a number")
    if typed not in catalog(model):
        try:
            location = locate(model.document, typed)
        except ModelError:
            if model.parameters and typed.casefold().startswith("parameters."):
                raise
            location = ()
        if setting_value(model, location) is not None:
            return Term(typed, location=location)
    try:
        metric = catalog(model)[metric_or_symbol(model, typed)]
    except ModelError as error:
        if entry(model.parameters, typed) is None:
            raise
        raise ModelError(f"write parameters.{typed} for the parameter") from error
    return Term(metric.name, metric)


@dataclass(frozen=True)
class Allowance:
    """How close is close enough: a share of a term's value, or an amount."""

    term: Term
    size: float
    relative: bool

    def at(self, value: float) -> float:
        """The allowance as an amount, when the term has this value."""
        return self.size * abs(value) if self.relative else self.size


def read_allowance(model: Model, term: Term, text: str) -> Allowance:
    """Reads an allowance for a term: a percentage, or an amount in the term's units."""
    relative = text.strip().endswith("%")
    size = float(read_number(text)) if relative else term.read_amount(model, text)
    if size <= 0:
        raise ValueError("must be more than 0, such as 2% or an amount")
    return Allowance(term, size, relative)


def read_precision(model: Model, name: str, text: str) -> Allowance:
    """Reads an entry of `run.precision`: the half-width that a metric should reach."""
    metric = find_metric(model, name)
    return read_allowance(model, Term(metric.name, metric), text)


def terms_of_total(model: Model, total: Total) -> tuple[Term, ...]:
    """The metrics and settings that a sum names, each once."""
    names = (name for pattern in total.names for name in _names_for(model, pattern))
    terms = (_term(model, name) for name in names)
    return tuple({term.metric or term.location: term for term in terms}.values())


def _term(model: Model, name: str) -> Term:
    try:
        return find_term(model, name)
    except ModelError:
        pattern = f"*.{name}"
        matches = []
        with suppress(ModelError):
            matches = [find_term(model, name) for name in _names_for(model, pattern)]
        if matches:
            raise ModelError(f"to add up every {quote(name)}, write sum({pattern})") from None
        raise


def _names_for(model: Model, pattern: str) -> list[str]:
    if not has_wildcard(model.document, pattern):
        return [pattern]
    length = len(model.steps_of(pattern))  # a wildcard stays within its step
    fitting = matching_names(pattern, dict.fromkeys((*catalog(model), *_of_types(model, pattern))))
    metrics = [name for name in fitting if len(model.steps_of(name)) == length]
    # A type's metrics count the same jobs again, so the phases come first.
    of_phases = [name for name in metrics if model.steps_of(name)[0] in model.phases_by_name]
    return of_phases or metrics or paths_of(model.document, pattern, model)


def _of_types(model: Model, pattern: str) -> Iterator[str]:
    """The metrics of types that fit a pattern, listed or not."""
    owners = ((name, catalog(model).owner_of(name)) for name in matching(model, pattern))
    return (name for name, owner in owners if owner and owner.job_type)


def find_objective(model: Model, typed: str) -> Term:
    """Finds a metric, a setting or a sum of settings, or raises a ValueError."""
    if not re.search(r"\bsum\s*\(", typed, re.IGNORECASE):
        if has_wildcard(model.document, typed):
            raise ModelError(f"a wildcard stands only in a sum; write sum({typed.strip()})")
        return find_term(model, typed)
    total = parse(typed)
    if not isinstance(total, Total):
        raise ModelError(f"{quote(typed)} is more than one sum; to weigh things, price them")
    parts = terms_of_total(model, total)
    if metric := next((part.name for part in parts if part.metric), None):
        raise ModelError(
            f"only settings can be summed here, and {metric} is a metric; give each metric a "
            "price under costs:, or use one of the whole line"
        )
    return Term(total.text, location=parts[0].location, parts=parts)
