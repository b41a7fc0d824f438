"""Distributions taken from scipy.stats. Any of its laws that cannot be negative will do.

scipy applies its formulas outside the range where they hold, so a moment that does not exist can
come back as any number: the variance of invweibull(1.5) as -11.2.
"""

import math
import warnings
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, model_validator

from simmodels.arrays import Floats, Integers
from simmodels.errors import quote, suggest
from simmodels.model import fields
from simmodels.model.clock import Clock, whole_ticks
from simmodels.model.distributions.base import Chance, Distribution, Sampler
from simmodels.model.sections import Mistake, Scope
from simmodels.model.spellings import one_of_words
from simmodels.text.documents import keyword
from simmodels.text.quantities import is_unlimited, read_number, read_time

_LOG_ODDS = 7  # the table of quantiles spans the log-odds from -7 to 7
_STEPS = 2048  # of that table, which is then right to about five digits
_SMALLEST_CHANCE = 2.0**-54  # at 0, the inverse of a discrete law is below its support
_ROUNDING = 1e-9  # as a share of the median: a lowest time this little below 0 is meant to be 0

_CHANCES = 1 / (1 + np.exp(-np.linspace(-7, 7, 15)))  # from 0.1% to 99.9%
_SLACK = 1e-6  # for rounding in a moment
_BLUR = 1e-4  # of the measured power of a tail


def _open_to_parameters(schema: dict[str, Any]) -> None:
    schema["properties"] = {"name": one_of_words(named_laws())}
    schema["required"] = ["name"]
    schema["additionalProperties"] = {"type": ["number", "string"], "pattern": r"\S"}


class ScipyLaw(Distribution):
    """A law of scipy.stats by name, with its own parameters."""

    model_config = ConfigDict(json_schema_extra=lambda schema: _open_to_parameters(schema))
    dist = "scipy"
    law: Any

    @model_validator(mode="before")
    @classmethod
    def _freeze(cls, entries: dict[str, Any]) -> dict[str, Any]:
        return {"law": _frozen(entries["law"])}

    @model_validator(mode="after")
    def _check(self) -> Self:
        lowest = self.law.support()[0]
        if np.ndim(lowest) or math.isnan(lowest):
            raise ValueError("these parameters are not valid for this law; see scipy.stats")
        if lowest < 0 and not -lowest <= _ROUNDING * self.law.median():
            raise ValueError("this law can be negative; choose another, or shift it with loc")
        if not math.isfinite(self.expected):
            raise ValueError("this law has no finite mean; choose other parameters")
        return self

    @cached_property
    def _moments(self) -> tuple[float, float]:
        try:
            return checked_moments(self.law)
        except (ArithmeticError, RuntimeError, TypeError) as error:
            raise ValueError(f"scipy cannot compute this law: {quote(error)}") from None

    def moments(self) -> tuple[float, float]:
        return self._moments

    def sampler(self, clock: Clock) -> Sampler:
        scale = clock.unrounded_ticks(1)

        def sample(chance: Chance, count: int) -> Integers:
            chances = np.maximum(chance.uniform(count), _SMALLEST_CHANCE)
            return whole_ticks(np.maximum(self._inverse(chances), 0) * scale)

        return sample

    @cached_property
    def _quantiles(self) -> Floats:
        return self.law.ppf(1 / (1 + np.exp(-np.linspace(-_LOG_ODDS, _LOG_ODDS, _STEPS + 1))))

    def _inverse(self, chances: Floats) -> Floats:
        """The quantiles. scipy takes up to 1 ms for each, so all but the tails use a table."""
        if hasattr(self.law, "pmf") or _is_histogram(self.law):  # a table would blur their steps
            return self.law.ppf(chances)
        positions = (np.log(chances / (1 - chances)) + _LOG_ODDS) * (_STEPS / 2 / _LOG_ODDS)
        below = positions.clip(0, _STEPS - 1).astype(np.int64)
        times = self._quantiles[below] + (positions - below) * np.diff(self._quantiles)[below]
        if (tails := (positions < 0) | (positions > _STEPS)).any():
            times[tails] = self.law.ppf(chances[tails])
        return times

    def constants(self) -> Iterable[Fraction]:
        return (Fraction(1),) if hasattr(self.law, "pmf") else ()


def _shape_names(family: Any) -> list[str]:
    return (family.shapes or "").replace(",", " ").split()


def _read_shape(text: str) -> float:
    if is_unlimited(text.removeprefix("-")):
        return -math.inf if text.startswith("-") else math.inf
    return float(read_number(text))


def named_laws() -> dict[str, Any]:
    """The laws of scipy.stats that a model file can name."""
    from scipy import stats

    return {
        name: law
        for name, law in vars(stats).items()
        if isinstance(law, stats.rv_continuous | stats.rv_discrete)
    }


def freeze_law(entries: dict[str, Any], scope: Scope) -> Any:
    """Builds the scipy.stats law that a model file names, with its parameters filled in."""
    laws = named_laws()
    given = {keyword(key): value for key, value in entries.items()}
    name = keyword(str(given.pop("name", "")))
    if name not in laws:
        raise Mistake(f"scipy.stats has no law {quote(name)}; {suggest(name, laws)}", "name")
    shapes = _shape_names(laws[name])
    times = ["loc"] if hasattr(laws[name], "pmf") else ["loc", "scale"]
    spelling = {key.casefold(): key for key in shapes + times}
    parameters = {}
    for key, raw in given.items():
        try:
            if key not in spelling:
                raise ValueError(f"{name} has no such parameter; {suggest(key, spelling)}")
            text = fields.text(raw)
            value = read_time(text, scope.time_unit) if key in times else _read_shape(text)
        except ValueError as error:
            raise Mistake(str(error), key) from None
        parameters[spelling[key]] = float(value)
    if missing := [shape for shape in shapes if shape not in parameters]:
        raise ValueError(f"{name} also needs {' and '.join(missing)}")
    return laws[name](**parameters)


def is_frozen_law(value: Any) -> bool:
    """Whether this is a law of scipy.stats: a frozen one, or one that will be frozen as it is."""
    has_parameters = hasattr(value, "dist") or hasattr(value, "freeze")
    return hasattr(value, "ppf") and has_parameters and not isinstance(value, type)


def _frozen(law: Any) -> Any:
    if hasattr(law, "dist"):
        return law
    if shapes := _shape_names(law):
        raise ValueError(f"{law.name} also needs {' and '.join(shapes)}; call it with values")
    return law.freeze()


def _is_histogram(law: Any) -> bool:
    from scipy import stats

    return isinstance(law.dist, stats.rv_histogram)


def law_entries(law: Any) -> dict[str, Any]:
    """The keys with which a model file would give this scipy.stats law."""
    law = _frozen(law)
    names = [*_shape_names(law.dist), "loc", "scale"]
    given = dict(zip(names, law.args, strict=False)) | law.kwds
    if _is_histogram(law):
        bins = law.dist._hbins  # noqa: SLF001 (scipy has no public name for them)
        edges = np.maximum(bins * given.get("scale", 1) + given.get("loc", 0), 0)
        weights = np.diff(law.dist.cdf(bins)).clip(0).round(15)
        return {"dist": "histogram", "edges": edges.tolist(), "weights": weights.tolist()}
    if hasattr(law.dist, "xk"):  # rv_discrete(values=...)
        values = law.dist.xk + given.get("loc", 0)
        return {"dist": "table", "values": values.tolist(), "weights": law.dist.pk.tolist()}
    return {"dist": "scipy", "name": law.dist.name, **given}


def checked_moments(law: Any) -> tuple[float, float]:
    """The mean and the variance of a law that cannot be negative; inf where one does not exist."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        power = _tail_power(law)
        if power <= 1 + _BLUR:
            return math.inf, math.inf
        quantiles = law.ppf(_CHANCES)
        mean = _checked(law, law.mean(), quantiles, lambda time: time)
        if power <= 2 + _BLUR or math.isinf(mean):
            return mean, math.inf
        return mean, _checked(law, law.var(), quantiles, lambda time: (time - mean) ** 2)


def _tail_power(law: Any) -> float:
    """The p for which the chance of a time over x falls as x ** -p. Only lower moments exist."""
    lowest, highest = law.support()
    if math.isfinite(highest):
        return math.inf
    if hasattr(law, "pmf"):
        distances = 10.0 ** np.arange(4, 11)  # further out, scipy's formulas lose their digits
        heights = law.logpmf(lowest + distances)
    else:
        distances = 10.0 ** np.arange(100) * (law.median() - lowest)
        heights = law.logpdf(lowest + distances)
    powers = -np.diff(heights) / np.diff(np.log(distances)) - 1
    powers = powers[np.isfinite(powers) & (powers > 0)]  # the rest are not yet in the tail
    # The median of the far half, since the last values before an underflow are imprecise.
    return float(np.median(powers[len(powers) // 2 :])) if len(powers) > 2 else math.inf


def _checked(law: Any, claimed: float, quantiles: Floats, term: Callable[[Any], Any]) -> float:
    """scipy's value for the mean of the term if the quantiles allow it; otherwise the integral."""
    lowest, highest = law.support()
    edges = np.maximum([lowest, *quantiles, highest], lowest)
    shares = np.diff([0, *_CHANCES, 1])
    ends = np.array([term(edges[:-1]), term(edges[1:])])
    least_terms = ends.min(axis=0)
    least_terms[least_terms.argmin() : least_terms.argmin() + 2] = 0  # it may dip between edges
    least = shares @ least_terms
    most = shares @ ends.max(axis=0)
    if math.isfinite(claimed) and least * (1 - _SLACK) <= claimed <= most * (1 + _SLACK):
        return float(claimed)
    if hasattr(law, "pmf"):
        integral = law.expect(term, maxcount=10**6)
    else:
        from scipy.integrate import quad

        integral, error = quad(lambda chance: term(law.isf(chance)), 0, 1, epsabs=0, limit=200)
        if not error <= integral * _SLACK:  # it does not converge
            return math.inf
    return float(integral) if integral >= least * (1 - _SLACK) else math.inf
