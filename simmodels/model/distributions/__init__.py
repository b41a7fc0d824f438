"""Distributions of times, and the reader that picks one from what was typed.

Start with `base.py`. A `Distribution` gives its moments and a sampler, and both engines and theory
use only those. A new one is a subclass in `parametric.py` or `tabular.py` that is listed in `KINDS`
here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Union

from simmodels.errors import quote, suggest
from simmodels.model import fields
from simmodels.model.data_file import observed_times
from simmodels.model.distributions import parametric, tabular
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.derived import at_speed
from simmodels.model.distributions.scipy_law import ScipyLaw, freeze_law, is_frozen_law
from simmodels.model.keys import Role
from simmodels.model.sections import Mistake, Scope
from simmodels.text.documents import keyword
from simmodels.text.quantities import last_unit, read_time

KINDS: dict[str, type[Distribution]] = {
    kind.dist: kind
    for kind in (
        parametric.Constant,
        parametric.Uniform,
        parametric.Triangular,
        parametric.Exponential,
        parametric.Erlang,
        parametric.Gamma,
        parametric.Lognormal,
        parametric.Weibull,
        parametric.Hyperexponential,
        parametric.Normal,
        parametric.Shifted,
        tabular.Table,
        tabular.Histogram,
        tabular.Sequence,
        tabular.Empirical,
        ScipyLaw,
    )
}
_PLUS_MINUS = re.compile(r"±|\+/?-")
_END_OF_RANGE = r"[.,]?\d(?:[\w\s.,:/']|(?<=[\d.][eE])[-+−])*"
_RANGE = re.compile(rf"({_END_OF_RANGE})(?<![\d.][eE])[-–—−]\s*({_END_OF_RANGE})")
_EXAMPLES = "5, 5 ± 2, 3-7 or {dist: exponential, mean: 5}"


def spell_out(text: str, time_unit: str | None = None) -> dict[str, str]:
    """Turns a short form, such as `5`, `5 ± 2 min`, `5 ± 20%` or `3-7`, into a law's keys."""
    if ends := _RANGE.fullmatch(text.strip()):
        return _spell_out_range(text, ends[1].strip(), ends[2], time_unit)
    mean, *rest = (part.strip() for part in _PLUS_MINUS.split(text, maxsplit=1))
    if not rest:
        return {"dist": "constant", "mean": text}
    spread = rest[0]
    if spread.endswith("%"):
        return {"dist": "uniform", "mean": mean, "spread": spread}
    if last_unit(spread) and not last_unit(mean) and ":" not in mean:
        mean = f"{mean} {last_unit(spread)}"
    elif time_unit and last_unit(mean) not in (None, time_unit) and spread[-1:].isdigit():
        raise ValueError(f"give the spread of {quote(text)} its unit, or put one unit last")
    return {"dist": "uniform", "mean": mean, "spread": spread}


def _spell_out_range(text: str, low: str, high: str, time_unit: str | None) -> dict[str, str]:
    if last_unit(high) and not last_unit(low) and ":" not in low:
        low = f"{low} {last_unit(high)}"
    elif time_unit and last_unit(low) not in (None, time_unit) and high[-1].isdigit():
        raise ValueError(f"give both ends of {quote(text)} a unit, or put one unit last")
    unit = time_unit or last_unit(low) or "s"  # any will do to compare the ends
    if read_time(low, unit) > read_time(high, unit):
        raise ValueError(
            f"the range {quote(text)} runs backward; write the shorter time first: {high}-{low}"
        )
    return {"dist": "uniform", "min": low, "max": high}


def names_a_distribution(section: dict[str, Any]) -> bool:
    """Whether a section as typed is a distribution, where it might be something else."""
    return not {"dist", "rate"}.isdisjoint(map(keyword, section))


@dataclass(frozen=True)
class Factor:
    """`{dist: Factor(2), of: TIME}` is twice that time. No file can hold it: see `scaling.py`."""

    value: Fraction


def read_scaled(
    raw: Any, scope: Scope, read: Callable[[Any, Scope], Distribution]
) -> Distribution | None:
    """Reads a time that has a `Factor`; None if it has none."""
    if isinstance(raw, dict) and isinstance(factor := raw.get("dist"), Factor):
        return at_speed(read(raw["of"], scope), 1 / factor.value)
    return None


@lru_cache(maxsize=4096)  # a routing table has the same times again and again
def _read_short_form(text: str, time_unit: str | None) -> Distribution:
    if re.match(r"[^\W\d]", fields.text(text)):
        raise ValueError(f"{quote(text)} is not a distribution; write {_EXAMPLES}")
    law = read_distribution(spell_out(text, time_unit), Scope(time_unit))
    _ = law.expected, law.is_random  # so that its copies need not work them out
    return law


def read_distribution(raw: Any, scope: Scope) -> Distribution:
    """Reads a distribution from a short form, a section with `dist:`, or a scipy.stats law."""
    if law := read_scaled(raw, scope, read_distribution):
        return law
    if isinstance(raw, str):
        # A copy, since the jobs of a batch share a time if their law is one object.
        return _read_short_form(raw, scope.time_unit).model_copy()
    if is_frozen_law(raw):
        return ScipyLaw.model_validate({"law": raw}, context=scope)
    if isinstance(raw, list):
        raise ValueError("for values in order, write {dist: sequence, values: [...]}")
    if not isinstance(raw, dict):
        raise ValueError(f"this is not a distribution; write {_EXAMPLES}")
    entries = {key: value for key, value in raw.items() if keyword(key) != "dist"}
    names = [str(value) for key, value in raw.items() if keyword(key) == "dist"]
    if not names and list(map(keyword, entries)) == ["rate"]:
        names = ["exponential"]
    if not names:
        raise ValueError("name the distribution with 'dist:', as in {dist: exponential, mean: 5}")
    name = keyword(names[0]).replace("_", "")
    if name not in KINDS:
        advice = suggest("exponential" if name in ("exp", "poisson") else name, KINDS)
        raise Mistake(f"{quote(names[0])} is not a distribution; {advice}", "dist")
    if KINDS[name] is ScipyLaw:
        entries = {"law": freeze_law(entries, scope)}
    if issubclass(KINDS[name], tabular.Listed) and "values" not in map(keyword, entries):
        entries = {"values": observed_times(entries, scope)}
    return KINDS[name].model_validate(entries, context=scope)


AnyDistribution = Annotated[
    Distribution,
    fields.read_by(read_distribution, Union[fields.Scalar, *KINDS.values()]),
    Role.RANDOM_TIME,
]
