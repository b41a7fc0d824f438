"""How a channel, or a unit of a resource, fails and is repaired."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from simmodels import limits
from simmodels.model.distributions import AnyDistribution, read_distribution
from simmodels.model.fields import Priority, choice, list_reader, read_by
from simmodels.model.keys import Key, Role, declare
from simmodels.model.line.amounts import Units
from simmodels.model.line.references import ResourceName
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.text.documents import keyword

JOB_RULES = ("resume", "restart", "requeue", "scrap", "finish")


class Breakdowns(Section):
    """One cause of stops: a kind of failure, or planned maintenance."""

    uptime: AnyDistribution = declare(about="the time from a repair to the next failure")
    repair: AnyDistribution = declare(about="the time that a repair takes")
    clock: Annotated[str, read_by(choice("busy", "calendar", "jobs"))] = declare(
        "busy", "whether uptime counts busy time, calendar time or finished jobs"
    )
    job: Annotated[str, read_by(choice(*JOB_RULES))] = declare(
        "resume", "what becomes of the job under way"
    )
    needs: dict[ResourceName, Units] = declare({}, "the crew: resources held during the repair")
    priority: Priority = declare(0, "among the repairs that wait for a crew; lower first")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.uptime.expected:
            raise Mistake("must be more than 0, or the channel would never work", "uptime")
        return self

    def role_of(self, key: Key) -> Role | None:
        return Role.COUNT if key.name == "uptime" and self.clock == "jobs" else key.role

    @property
    def is_simple(self) -> bool:
        """Whether it only holds up the work for the time of a repair."""
        return self.clock != "jobs" and self.job == "resume" and not self.needs

    @property
    def only_lengthens_work(self) -> bool:
        """Whether it is simple, and comes only while the channel works."""
        return self.is_simple and self.clock == "busy"

    @property
    def availability(self) -> float:
        """The mean uptime, as a share of the mean uptime and repair time together."""
        return self.uptime.expected / (self.uptime.expected + self.repair.expected)


class UnitBreakdowns(Breakdowns):
    """One cause of stops for the units of a resource."""

    clock: Annotated[str, read_by(choice("calendar"))] = declare(
        "calendar", "a resource's uptime counts calendar time"
    )
    job: Annotated[str, read_by(choice("finish", "resume"))] = declare(
        "finish", "whether the work in hand is finished first, or resumed afterwards"
    )


def _check_counts(raw: Any, *location: int) -> None:
    """Refuses a unit of time on an uptime that counts jobs."""
    entries = {keyword(key): value for key, value in raw.items()}
    if keyword(str(entries.get("clock"))) == "jobs":
        try:
            if not (isinstance(entries["uptime"], dict) and "file" in entries["uptime"]):
                read_distribution(entries["uptime"], Scope())
        except ValueError:
            message = "counts jobs here, so write a number with no unit of time"
            raise Mistake(message, *location, "uptime") from None


def _one_or_more(kind: type[Breakdowns]) -> Any:
    def read(raw: Any, scope: Scope) -> tuple[Breakdowns, ...]:
        if not isinstance(raw, list):
            one = kind.model_validate(raw, context=scope)
            _check_counts(raw)
            return (one,)
        if not 1 <= len(raw) <= limits.STEPS_IN_PHASE:
            raise ValueError(f"list from 1 to the limit of {limits.STEPS_IN_PHASE} causes")
        causes = list_reader(kind).validate_python(raw, context=scope)
        for index, typed in enumerate(raw):
            _check_counts(typed, index)
        return causes

    return read_by(read, kind | list[kind])  # type: ignore[valid-type]


Causes = Annotated[tuple[Breakdowns, ...], _one_or_more(Breakdowns)]
UnitCauses = Annotated[tuple[Breakdowns, ...], _one_or_more(UnitBreakdowns)]
