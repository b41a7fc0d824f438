"""What a phase does with one job, once overrides by type, channel and operation are applied."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Any, Literal

from simmodels import limits
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import Count, Flag, Name, Time, list_reader, read_by
from simmodels.model.formulas.formula import Formula
from simmodels.model.keys import Role, declare
from simmodels.model.line.amounts import AnyPriority
from simmodels.model.line.breakdowns import Causes
from simmodels.model.line.gates import Gated
from simmodels.model.line.groups import AnySplit
from simmodels.model.line.references import PhaseName, resolve
from simmodels.model.line.routes import AnyBecomes, AnyRoute, Route
from simmodels.model.line.services import AnyService, TimeOrFormula
from simmodels.model.line.steps import SERVICE, Speed, Step, Task
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.text.documents import Location

_NEXT = declare(None, "where jobs go; default the following phase", says="next: {}")


LOT = declare(None, "the most pieces that go through together", says="in lots of up to {}")


class VisitKeys(Section):
    """The keys of a phase that bear on a whole visit, and that a type or an operation can override.

    The engine finds the value of each in `Treatment.visit`. If it is a distribution, each visit
    also gets a draw from it, at `job.draws[layout.slot(KEY, phase)]`.
    """

    patience: TimeOrFormula | None = declare(
        None, "a job not started by then leaves", says="a job gives up after {}"
    )
    becomes: AnyBecomes | None = declare(
        None, "the type that a finished job turns into", says="new type: {}"
    )
    split: AnySplit | None = declare(
        None, "a finished job goes on as so many copies", says="a job goes on as {}"
    )


TIMES_OF_A_VISIT = tuple(
    key.name for key in VisitKeys.known_keys().values() if key.role is Role.RANDOM_TIME
)


def _read_types(raw: Any, scope: Scope) -> tuple[str, ...]:
    if not raw:
        raise ValueError("list the types that this channel takes, or remove the key")
    return tuple(resolve(n, scope.types, "type") for n in (raw if isinstance(raw, list) else [raw]))


class ForChannel(Gated):
    """What one channel does differently from the rest of its phase."""

    service: AnyService | None = SERVICE
    speed: Speed = declare(
        Fraction(1), "divides this channel's times, such as 110%", says="speed {}"
    )
    next: AnyRoute | None = _NEXT
    breakdowns: Causes = declare((), "failures and maintenance", says="{}")
    types: Annotated[tuple[str, ...], read_by(_read_types, str | list[str])] = declare(
        (), "the only types of job that it takes", says="only for {}"
    )


class ForType(VisitKeys, Task):
    """What a phase does differently for one type of job. A phase has all these keys itself."""

    steps: tuple[Step, ...] = declare((), "a job's work in parts, instead of service", says="{}")
    next: AnyRoute | None = _NEXT


class Operation(ForType):
    """One visit on a type's route, with what the phase does differently for it."""

    short_form = "at"

    at: PhaseName = declare(about="the phase that does it", says="")
    setup: AnyService | None = declare(
        None, "the time to set a channel up for this operation", says="setup {}"
    )


def _read_operations(raw: Any, scope: Scope) -> tuple[Operation, ...]:
    if not isinstance(raw, list) or not 1 <= len(raw) <= limits.OPERATIONS:
        most = limits.OPERATIONS
        raise ValueError(f"write a list of 1 to {most} phases, as in [saw, lathe, mill]")
    entries = [{"at": entry} if isinstance(entry, str) else entry for entry in raw]
    return list_reader(Operation).validate_python(entries, context=scope)


class TypeSettings(Section):
    """What holds for one type of job."""

    priority: AnyPriority | None = declare(
        None, "lower goes first", says="priority {} (lower goes first)"
    )
    route: Annotated[tuple[Operation, ...], read_by(_read_operations, list[Name | Operation])] = (
        declare((), "the phases that its jobs visit, in order", says="{}")
    )
    lot: Count | None = LOT
    counted: Flag = declare(
        True,
        "false leaves it out of the whole line's metrics",
        says="left out of the whole line's figures",
    )
    time_target: Time | None = declare(
        None,
        "the longest time in system that is on time",
        says="a lead time of up to {} is on time",
    )


USUAL_TYPE = TypeSettings.model_construct()


def _read_type(raw: Any, scope: Scope) -> TypeSettings:
    if isinstance(raw, TypeSettings):  # read already
        return raw
    return TypeSettings.model_validate({} if raw in ("", "null", "~") else raw, context=scope)


AnyType = Annotated[TypeSettings, read_by(_read_type, TypeSettings | Literal[""])]


@dataclass(frozen=True, eq=False)
class JobType:
    """All that holds for a type, from its arrivals, from `types:` and from the top of the model.

    A type that several streams bring has one for each. Jobs and records have the first's index.
    """

    index: int
    name: str | None  # None for the jobs of arrivals that name no type
    priority: int | Formula
    route: tuple[Operation, ...]
    counted: bool
    time_target: Fraction | None
    lot: int | None
    mean_size: float  # of its orders, in pieces

    @property
    def lots(self) -> int:
        """About how many lots an order has."""
        return math.ceil(self.mean_size / self.lot) if self.lot else 1


@dataclass(frozen=True, eq=False)
class Treatment:
    """What a phase does with the jobs of one type, or at one operation of a type's route.

    `where` is within the phase, but that of an operation begins with "types", at the top.
    """

    where: Location
    work: tuple[Step, ...]  # a job's steps; without `steps`, the one step that the keys describe
    has_steps: bool
    steps_at: Location  # the `where` of the treatment that last changed its steps or amounts
    visit: VisitKeys
    next: Route | None = None  # only if an override gives it
    has_own_service: bool = False  # which then comes before a channel's
    setup: Distribution | None = None  # only if an operation gives it
    repeat: int = 0  # how many earlier operations of the route are at this phase

    def step_locations(self) -> list[Location]:
        """Where each of its steps stands."""
        if not self.has_steps:
            return [self.steps_at]
        return [(*self.steps_at, "steps", index) for index in range(len(self.work))]

    def overridden(self, for_type: ForType, where: Location, repeat: int = 0) -> "Treatment":
        """The treatment with the keys of a type or an operation in place of these."""
        given = {key: getattr(for_type, key) for key in for_type.model_fields_set}
        of_visit = {key: given[key] for key in VisitKeys.model_fields if key in given}
        changes: dict[str, Any] = {"visit": self.visit.changed(**of_visit)} if of_visit else {}
        changes["setup"] = given.get("setup")
        changes["next"] = given.get("next", self.next)
        one_step = {key: given[key] for key in Task.model_fields if key in given}
        if one_step and (for_type.steps or self.has_steps):
            message = "does not say of which step; write the whole list under 'steps:'"
            raise Mistake(message, *where, next(iter(one_step)))
        if "steps" in given:
            changes |= {"work": for_type.steps, "has_steps": True, "steps_at": where}
        elif one_step:
            keys = {key: getattr(self.work[0], key) for key in (*Task.model_fields, "priority")}
            changes["work"] = (Step.model_construct(**keys | one_step),)
            changes["steps_at"] = where if one_step.keys() - {"service", "each"} else self.steps_at
        changes["has_own_service"] = self.has_own_service or bool(for_type.service or for_type.each)
        return replace(self, where=where, repeat=repeat, **changes)


def in_model(k: int, where: Location) -> Location:
    """The location in the whole model of something at the phase with this index."""
    return where if where[:1] == ("types",) else ("phases", k, *where)
