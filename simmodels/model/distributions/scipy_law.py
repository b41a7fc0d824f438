"""Any law of scipy.stats that cannot be negative."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, model_validator

from simmodels.errors import quote, suggest
from simmodels.model import fields
from simmodels.model.clock import Clock, whole_ticks
from simmodels.model.distributions.base import Chance, Distribution, Sampler
from simmodels.model.sections import Mistake, Scope
from simmodels.reading.documents import keyword
from simmodels.reading.quantities import read_number, read_time
from simmodels.reading.series import Floats, Integers

_LOG_ODDS, _STEPS = 7, 2048  # of the table, which is then right to about five digits
_SMALLEST_CHANCE = 2.0**-54  # at 0, the inverse of a discrete law is below its support


class ScipyLaw(Distribution):
    """A law of scipy.stats by name, with its own parameters."""

    model_config = ConfigDict(json_schema_extra=lambda schema: _open_to_parameters(schema))
    dist = "scipy"
    law: Any

    @model_validator(mode="after")
    def _check(self) -> Self:
        lowest = self.law.support()[0]
        if np.ndim(lowest) or math.isnan(lowest):
            raise ValueError("these parameters are not valid for this law; see scipy.stats")
        if lowest < 0:
            raise ValueError("this law can be negative; choose another, or shift it with loc")
        if not math.isfinite(self.expected):
            raise ValueError("this law has no finite mean; choose other parameters")
        return self

    @cached_property
    def _moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            mean, variance = map(float, self.law.stats("mv"))
        return mean, math.inf if math.isnan(variance) else variance

    def moments(self) -> tuple[float, float]:
        return self._moments

    def sampler(self, clock: Clock) -> Sampler:
        scale = clock.scale(1)

        def sample(chance: Chance, count: int) -> Integers:
            chances = np.maximum(chance.uniform(count), _SMALLEST_CHANCE)
            return whole_ticks(self._inverse(chances) * scale)

        return sample

    @cached_property
    def _knots(self) -> Floats:
        return self.law.ppf(1 / (1 + np.exp(-np.linspace(-_LOG_ODDS, _LOG_ODDS, _STEPS + 1))))

    def _inverse(self, chances: Floats) -> Floats:
        """scipy takes up to a millisecond a value, so all but the tails are read from a table."""
        if hasattr(self.law, "pmf"):
            return self.law.ppf(chances)
        places = (np.log(chances / (1 - chances)) + _LOG_ODDS) * (_STEPS / 2 / _LOG_ODDS)
        below = places.clip(0, _STEPS - 1).astype(np.int64)
        times = self._knots[below] + (places - below) * np.diff(self._knots)[below]
        if (tails := (places < 0) | (places > _STEPS)).any():
            times[tails] = self.law.ppf(chances[tails])
        return times

    def constants(self) -> Iterable[Fraction]:
        return (Fraction(1),) if hasattr(self.law, "pmf") else ()


def _open_to_parameters(schema: dict[str, Any]) -> None:
    schema["properties"] = {"name": {"type": "string"}}
    schema["required"] = ["name"]
    schema["additionalProperties"] = {"type": ["number", "string"]}


def _shape_names(family: Any) -> list[str]:
    return (family.shapes or "").replace(",", " ").split()


def freeze_law(entries: dict[str, Any], scope: Scope) -> Any:
    from scipy import stats

    laws = {
        name: law
        for name, law in vars(stats).items()
        if isinstance(law, stats.rv_continuous | stats.rv_discrete)
    }
    given = {keyword(key): value for key, value in entries.items()}
    name = keyword(str(given.pop("name", "")))
    if name not in laws:
        raise Mistake(f"scipy.stats has no law {quote(name)}; {suggest(name, laws)}", "name")
    shapes = _shape_names(laws[name])
    times = ["loc"] if isinstance(laws[name], stats.rv_discrete) else ["loc", "scale"]
    spelling = {key.casefold(): key for key in shapes + times}
    parameters = {}
    for key, raw in given.items():
        try:
            if key not in spelling:
                raise ValueError(f"{name} has no such parameter; {suggest(key, spelling)}")
            text = fields.text(raw)
            value = read_time(text, scope.time_unit) if key in times else read_number(text)
        except ValueError as error:
            raise Mistake(str(error), key) from None
        parameters[spelling[key]] = float(value)
    if missing := [shape for shape in shapes if shape not in parameters]:
        raise ValueError(f"{name} also needs {' and '.join(missing)}")
    return laws[name](**parameters)


def is_frozen_law(value: Any) -> bool:
    return hasattr(value, "ppf") and hasattr(value, "dist")


def law_entries(law: Any) -> dict[str, Any]:
    """As a model file would give it."""
    names = [*_shape_names(law.dist), "loc", "scale"]
    given = dict(zip(names, law.args, strict=False)) | law.kwds
    return {"dist": "scipy", "name": law.dist.name, **given}
