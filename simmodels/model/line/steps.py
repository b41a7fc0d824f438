"""The steps of a job's work on a channel, and the setups and cleanups around it."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import model_validator

from simmodels.model.distributions import AnyDistribution, names_a_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.derived import at_speed
from simmodels.model.fields import Word, number, read_by
from simmodels.model.keys import declare
from simmodels.model.line.amounts import Amount, AnyAmount, AnyPriority
from simmodels.model.line.references import PoolName, ResourceName, TypeName
from simmodels.model.line.rules import are_rules
from simmodels.model.line.services import NO_TIME, AnyService, BySize, read_service
from simmodels.model.sections import Mistake, Scope, Section

VERBS = ("takes", "needs", "gives")
_FASTEST_BARE_SPEED = 10


def _read_factor(raw: Any, scope: Scope) -> Fraction:
    factor = number(raw)
    if factor > _FASTEST_BARE_SPEED and "%" not in raw:
        raise ValueError(f"is ambiguous; write {raw}%, or {factor * 100}% for {raw} times as fast")
    return factor


def _read_speed(raw: Any, scope: Scope) -> Fraction:
    if speed := _read_factor(raw, scope):
        return speed
    raise ValueError("must be more than 0, such as 110%")


Speed = Annotated[Fraction, read_by(_read_speed)]
Demand = Annotated[Fraction, read_by(_read_factor)]


SERVICE = declare(None, "the time that a job takes", says="{}")


class Task(Section):
    """What is done with a job in one step."""

    service: AnyService | None = SERVICE
    each: AnyService | None = declare(
        None, "a further time for each piece of the job", says="{} for each piece"
    )
    takes: dict[PoolName, Amount] = declare(
        {}, "units that the job gets and keeps", says="takes {}"
    )
    needs: dict[ResourceName, Amount] = declare({}, "resources held while working", says="needs {}")
    gives: dict[PoolName, Amount] = declare(
        {}, "units given back, or added to a stock", says="gives {}"
    )


class Work(Task):
    """The keys that a step has, and that a phase has for its one step."""

    speed: Speed = declare(
        Fraction(1),
        "divides the service times, such as 110%",
        says="speed {}, which divides the times",
    )
    priority: AnyPriority | None = declare(
        None,
        "of the requests for units, lower first; default the job's",
        says="priority {} (lower goes first)",
    )

    def amounts(self) -> Iterator[tuple[str, str, AnyAmount]]:
        """Each entry of takes, needs and gives: which of them, the pool's name and the amount."""
        for verb in VERBS:
            for pool, amount in getattr(self, verb).items():
                yield verb, pool, amount


class Step(Work):
    """One stretch of work. The job gets what it takes and needs, is worked on, and gives."""

    name: Word | None = declare(None, "gives it the metric PHASE.STEP.busy_time", says="")

    @cached_property
    def law(self) -> Distribution | None:
        """The law of its `service` and its `each` together, if it has either."""
        if not self.each:
            return self.service
        return BySize.model_construct(whole=self.service or NO_TIME, each=self.each)

    @cached_property
    def time(self) -> Distribution:
        """The law of its time, at its own speed. If none is given, it takes no time."""
        return at_speed(self.law or NO_TIME.changed(), self.speed)


class Chore(Step):
    """A step that is the channel's, and not the job's."""

    refused_keys = ("name",)
    short_form = "service"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name:
            raise Mistake("has no use here, since the time counts as setup_time; remove it", "name")
        return self


class Setup(Chore):
    """What a channel does first when a job's type differs from the last."""

    between: dict[TypeName, dict[TypeName, AnyDistribution]] = declare(
        {}, "times for some changes, as {FROM: {TO: time}}", says="{}", is_scaled=True
    )

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        for before, times in self.between.items():
            if before in times:
                message = "is never used, since a setup comes only between different types"
                raise Mistake(f"{message}; for work after every job, write 'cleanup:'", "between")
        return self

    @cached_property
    def changes(self) -> dict[tuple[str | None, str | None], Distribution]:
        """The laws of `between` at this speed, by the types before and after."""
        return {
            (before, after): at_speed(law, self.speed)
            for before, times in self.between.items()
            for after, law in times.items()
        }


def _time_or(kind: type[Step]) -> Any:
    """Reads a step, for which its time alone may stand."""

    def read(raw: Any, scope: Scope) -> Step:
        if isinstance(raw, dict) and not (names_a_distribution(raw) or are_rules(raw)):
            return kind.model_validate(raw, context=scope)
        return kind.model_construct(service=read_service(raw, scope))

    return read_by(read, AnyDistribution | kind)


AnySetup = Annotated[Setup, _time_or(Setup)]
AnyCleanup = Annotated[Chore, _time_or(Chore)]
