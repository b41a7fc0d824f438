"""A phase: channels, and a queue of waiting places in front of them."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simmodels import limits
from simmodels.model.distributions import AnyDistribution
from simmodels.model.distributions.at_speed import at_speed
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED, Count, Name, Time, choice, number, read_by, whole
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.references import ResourceName, TypeName
from simmodels.model.line.routes import AnyRoute, Route
from simmodels.model.line.schedules import Shifts
from simmodels.model.sections import Mistake, Scope, Section

Channels = Annotated[float, read_by(whole(1, limits.CHANNELS, or_unlimited=True))]
Places = Annotated[float, read_by(whole(0, 10**18, or_unlimited=True))]

_BEYOND_THE_PLAIN_LINE = (
    "next",
    "when_full",
    "discipline",
    "preempt",
    "patience",
    "by_type",
    "by_channel",
    "pick",
    "breakdowns",
    "shifts",
    "needs",
)
_FASTEST_BARE_SPEED = 10


def _read_speed(raw: Any, scope: Scope) -> Fraction:
    speed = number(raw)
    if not speed:
        raise ValueError("must be more than 0, such as 110%")
    if speed > _FASTEST_BARE_SPEED and "%" not in raw:
        raise ValueError(f"is ambiguous; write {raw}%, or {speed * 100}% for {raw} times as fast")
    return speed


class ForChannel(Section):
    """What one channel does differently from the rest of its phase."""

    service: AnyDistribution | None = None
    next: AnyRoute | None = None


class ForType(ForChannel):
    """What a phase does differently for one type of job."""

    patience: AnyDistribution | None = None


class Breakdowns(Section):
    """How the channels of a phase fail and are repaired."""

    uptime: AnyDistribution = Field(description="the time from a repair to the next failure")
    repair: AnyDistribution = Field(description="the time that a repair takes")
    clock: Annotated[str, read_by(choice("busy", "calendar"))] = Field(
        "busy", description="whether uptime counts busy time or calendar time"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.uptime.expected:
            raise Mistake("must be more than 0, or the channel would never work", "uptime")
        return self

    @property
    def availability(self) -> float:
        """The mean uptime, as a share of the mean uptime and repair time together."""
        return self.uptime.expected / (self.uptime.expected + self.repair.expected)


class Phase(Section):
    """A stage of the line: channels that serve jobs, and a queue in front of them."""

    name: Name = Field(description="a name for the phase, such as main")
    channels: Channels = Field(1, description="how many jobs it works on at once, or unlimited")
    queue: Places = Field(UNLIMITED, description="waiting places, channels not counted")
    service: AnyDistribution | None = Field(None, description="the time that a job takes")
    speed: Annotated[Fraction, read_by(_read_speed)] = Field(
        Fraction(1), description="divides the service times, such as 110%"
    )
    wait_target: Time | None = Field(None, description="the longest wait that is on time")
    next: AnyRoute | None = Field(None, description="where jobs go; default the following phase")
    when_full: Annotated[str, read_by(choice("block", "lose"))] = Field(
        "block", description="what becomes of a job sent here when there is no room: block or lose"
    )
    discipline: Annotated[str, read_by(choice(*DISCIPLINES))] = Field(
        "fifo", description="the order in which jobs of one priority are served"
    )
    preempt: Annotated[str, read_by(choice("resume", "restart"))] | None = Field(
        None, description="urgent jobs take channels from others, which resume or restart"
    )
    patience: AnyDistribution | None = Field(None, description="a job not started by then leaves")
    by_type: dict[TypeName, ForType] = Field({}, description="overrides for some types of job")
    by_channel: tuple[ForChannel, ...] = Field((), description="overrides for each channel")
    pick: Annotated[str, read_by(choice("longest_free", "first"))] = Field(
        "longest_free", description="which free channel a job takes: longest_free or first"
    )
    breakdowns: Breakdowns | None = None
    shifts: Shifts | None = None
    needs: dict[ResourceName, Count] = Field({}, description="resources held while working")

    @model_validator(mode="after")
    def _count_channels(self) -> Self:
        named = len(self.by_channel) or (self.shifts.most_named if self.shifts else 0)
        if named > limits.CHANNELS:
            raise ValueError(f"has more channels than the limit of {limits.CHANNELS:,}")
        if named and "channels" not in self.model_fields_set:
            self.__dict__["channels"] = named
        if self.is_delay:
            for key in ("by_channel", "breakdowns", "shifts", "preempt"):
                if getattr(self, key):
                    raise Mistake("has no meaning with unlimited channels; give a number", key)
        if self.by_channel and self.channels != len(self.by_channel):
            message = (
                f"by_channel lists {len(self.by_channel)}; make them agree, or remove this key"
            )
            raise Mistake(message, "channels")
        if self.shifts and self.shifts.most_named > self.channels:
            message = (
                f"asks for more than the {self.channels} channels; write 'all' for all of them"
            )
            raise Mistake(message, "shifts", "from")
        return self

    @model_validator(mode="after")
    def _check_overrides(self) -> Self:
        for key in ("service", "next"):
            by_type = any(getattr(own, key) for own in self.by_type.values())
            if by_type and any(getattr(own, key) for own in self.by_channel):
                raise Mistake(f"{key} is given both by type and by channel; keep one", "by_channel")
        sorts_by_service = DISCIPLINES[self.discipline].uses_service
        if self.has_unequal_channels and (self.preempt == "resume" or sorts_by_service):
            key = "discipline" if sorts_by_service else "preempt"
            raise Mistake("needs a job's service time, which unequal channels leave open", key)
        return self

    @property
    def is_delay(self) -> bool:
        """Whether the channels are unlimited, so that no job waits for one."""
        return self.channels == UNLIMITED

    @cached_property
    def most_on_shift(self) -> float:
        """The most channels that are ever on at once."""
        return max(self.shifts.counts(self.channels)) if self.shifts else self.channels

    @property
    def has_unequal_channels(self) -> bool:
        """Whether any channel has a service time of its own."""
        return any(own.service for own in self.by_channel)

    @property
    def distinct_channels(self) -> range:
        """The indexes of the channels that may differ. If all are alike, it is only the first."""
        return range(len(self.by_channel) or 1)

    @property
    def has_patience(self) -> bool:
        return bool(self.patience) or any(own.patience for own in self.by_type.values())

    @cached_property
    def features(self) -> list[str]:
        """The keys in use that the plain line does not have."""
        given = self.model_fields_set.intersection(_BEYOND_THE_PLAIN_LINE)
        defaults = type(self).model_fields
        return sorted(key for key in given if getattr(self, key) != defaults[key].default)

    def unused_channels_warning(self) -> str | None:
        """A warning for the user if the shifts leave some channels off for good."""
        on = self.most_on_shift
        if on == self.channels:
            return None
        return (
            f"The shifts of {self.name} never have more than {on} of its {self.channels} channels "
            "on. Write 'all' in the shifts where they should follow the number of channels."
        )

    @cached_property
    def _service_laws(self) -> dict[str | int | None, Distribution]:
        """The service laws at this speed: by type's name, channel's index, and "" for the rest."""
        typed: dict[str | int | None, Distribution | None] = {"": self.service}
        typed.update((name, own.service) for name, own in self.by_type.items())
        typed.update(enumerate(own.service for own in self.by_channel))
        return {whose: at_speed(law, self.speed) for whose, law in typed.items() if law}

    def service_for(self, job_type: str | None, channel: int | None = None) -> Distribution | None:
        """The law of a type's service time on a channel, at this phase's speed."""
        laws = self._service_laws
        return laws.get(job_type) or laws.get(channel) or laws.get("")

    def next_for(self, job_type: str | None, channel: int | None) -> Route | None:
        """The route given for a type that leaves a channel; None means the following phase."""
        if job_type in self.by_type and self.by_type[job_type].next:
            return self.by_type[job_type].next
        if self.by_channel and channel is not None:
            return self.by_channel[channel].next or self.next
        return self.next

    def patience_for(self, job_type: str | None) -> Distribution | None:
        """The law of how long a type's jobs will wait; None if they never leave."""
        own = self.by_type[job_type].patience if job_type in self.by_type else None
        return own or self.patience

    def services(self) -> list[Distribution]:
        """Every law of service times here, at this phase's speed."""
        return list(self._service_laws.values())

    def routes(self) -> list[Route]:
        """Every route that is given here, those by type and by channel included."""
        overrides = (*self.by_type.values(), *self.by_channel)
        return list(filter(None, (self.next, *(own.next for own in overrides))))

    def distributions(self) -> Iterator[Distribution]:
        """Every distribution of times in this phase."""
        yield from self.services()
        yield from filter(None, (self.patience, *(own.patience for own in self.by_type.values())))
        if self.breakdowns:
            yield from (self.breakdowns.uptime, self.breakdowns.repair)

    def constants(self) -> Iterator[Fraction]:
        """The exact times outside the distributions, which the clock's tick should divide."""
        if self.wait_target:
            yield self.wait_target
        if self.shifts:
            yield from self.shifts.constants()
