"""Times that are settled only when they are needed: by a formula, by rules, or by a size."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any

from simmodels.data.series import Series
from simmodels.errors import quote
from simmodels.model.clock import Clock
from simmodels.model.distributions import (
    AnyDistribution,
    names_a_distribution,
    read_distribution,
    read_scaled,
)
from simmodels.model.distributions.base import ConstantSampler, Distribution, Sampler
from simmodels.model.distributions.derived import AtSpeed, as_typed, at_speed
from simmodels.model.distributions.parametric import Constant
from simmodels.model.fields import read_by
from simmodels.model.formulas.formula import Formula, looks_like_a_formula, read_arithmetic
from simmodels.model.keys import Role
from simmodels.model.line.references import are_names
from simmodels.model.line.rules import Rule, are_rules, read_rules
from simmodels.model.sections import Scope

UNSETTLED = -1  # stands in a job's draws for a time that is yet to be worked out


_AS_TYPED = Fraction(1)


class Unsettled(Distribution):
    """It passes for a law, so that estimates have a mean to go by. That mean is only a guess."""

    def sampler(self, clock: Clock) -> Sampler:
        return ConstantSampler(UNSETTLED)

    @property
    def parts(self) -> tuple[Distribution, ...]:
        """The laws that it is settled from. A job has a draw from each."""
        return ()

    @cached_property
    def _by_speed(self) -> dict[Fraction, list[Distribution]]:
        return {}

    def parts_at(self, speed: Fraction) -> list[Distribution]:
        """Its parts at a speed. They are kept, since a plan keeps samplers by their law."""
        if speed not in self._by_speed:
            self._by_speed[speed] = [at_speed(part, speed) for part in self.parts]
        return self._by_speed[speed]

    @cached_property
    def is_random(self) -> bool:
        return any(part.is_random for part in self.parts)

    def constants(self) -> Iterable[Fraction]:
        return (constant for part in self.parts for constant in part.constants())

    def observed(self) -> Iterable[Series]:
        return (series for part in self.parts for series in part.observed())


class ByFormula(Unsettled):
    """A time that a formula gives."""

    formula: Formula

    def moments(self) -> tuple[float, float]:
        formula = self.formula
        guess = formula.guess if formula.guess > 0 else max(formula.constants, default=Fraction())
        return float(guess or 1), 0.0

    def constants(self) -> Iterable[Fraction]:
        return self.formula.constants


class ByRules(Unsettled):
    """A time from one of several laws or formulas."""

    rules: tuple[Rule[Distribution], ...]

    @property
    def parts(self) -> tuple[Distribution, ...]:
        return tuple(rule.then for rule in self.rules)

    def moments(self) -> tuple[float, float]:
        means, variances = zip(*(part.moments() for part in self.parts), strict=True)
        return sum(means) / len(means), max(variances)


class BySize(Unsettled):
    """A time for the whole job, and one for each of its pieces. Its moments are of one piece."""

    whole: Distribution
    each: Distribution

    @property
    def parts(self) -> tuple[Distribution, ...]:
        return self.whole, self.each

    def moments(self) -> tuple[float, float]:
        variance = self.whole.moments()[1] + self.each.moments()[1]
        return self.expected, variance

    @cached_property
    def expected(self) -> float:
        return self.whole.expected + self.each.expected


NO_TIME = Constant.model_construct(mean=Fraction(0))


def parts_of_law(law: Distribution | None) -> Sequence[Distribution]:
    """The parts of an unsettled law, at its speed. Any other law has none."""
    if isinstance(law, AtSpeed) and isinstance(law.law, Unsettled):
        return law.law.parts_at(law.speed)
    return law.parts if isinstance(law, Unsettled) else ()


def mean_for_size(law: Distribution, size: float) -> float:
    """The mean time for a job of so many pieces."""
    if not isinstance(as_typed(law), BySize):
        return law.expected
    whole, each = parts_of_law(law)
    return whole.expected + size * each.expected


def without_speed(law: Distribution) -> tuple[Distribution, Fraction]:
    """A law as it was typed, and the speed that divides its times."""
    return (law.law, law.speed) if isinstance(law, AtSpeed) else (law, _AS_TYPED)


def read_time_or_formula(raw: Any, scope: Scope) -> Distribution:
    """What reads as a distribution is one. So is a formula that names nothing that changes."""
    try:
        return read_distribution(raw, scope)
    except ValueError as error:
        if isinstance(raw, str) and "runs backward" in str(error):
            raise ValueError(f"{error}; to subtract, put it in brackets") from None
        if not looks_like_a_formula(raw, scope):
            raise
    formula = read_arithmetic(raw, scope)
    if formula.value is None:
        return ByFormula.model_construct(formula=formula)
    if formula.value < 0:
        raise ValueError(f"{quote(raw)} is negative; it must be 0 or more")
    return Constant.model_construct(mean=formula.value)


def read_service(raw: Any, scope: Scope) -> Distribution:
    """Reads a distribution, a formula, or rules that choose among those."""
    if law := read_scaled(raw, scope, read_service):
        return law
    if are_rules(raw):
        return ByRules.model_construct(rules=read_rules(raw, scope, read_time_or_formula))
    if isinstance(raw, dict) and are_names(raw, scope.types) and not names_a_distribution(raw):
        name = next(iter(raw))
        raise ValueError(
            f"for a time that depends on the type, write 'by_type: {{{name}: {{service: ...}}}}' "
            "on the phase"
        )
    return read_time_or_formula(raw, scope)


TimeOrFormula = Annotated[
    Distribution, read_by(read_time_or_formula, AnyDistribution | str), Role.RANDOM_TIME
]
AnyService = Annotated[Distribution, read_by(read_service, AnyDistribution | str), Role.WORK]
