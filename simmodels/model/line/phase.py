"""A phase: channels, and a queue of waiting places in front of them."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from simmodels import limits
from simmodels.model.distributions import AnyDistribution
from simmodels.model.distributions.at_speed import at_speed
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.total import total
from simmodels.model.fields import UNLIMITED, Flag, Name, Time, choice, read_by, whole
from simmodels.model.line.breakdowns import Breakdowns, Causes
from simmodels.model.line.clashes import refuse_clashes
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.groups import AnyBatch, AnySplit
from simmodels.model.line.overrides import ForChannel, ForType
from simmodels.model.line.references import TypeName
from simmodels.model.line.routes import AnyRoute, Route
from simmodels.model.line.schedules import Shifts
from simmodels.model.line.steps import AnyCleanup, AnySetup, Step, Work
from simmodels.model.sections import Mistake

Channels = Annotated[float, read_by(whole(1, limits.CHANNELS, or_unlimited=True))]
Places = Annotated[float, read_by(whole(0, 10**18, or_unlimited=True))]

_KEYS_OF_THE_PLAIN_LINE = {"name", "channels", "queue", "service", "speed", "wait_target"}


class Phase(Work):
    """A stage of the line: channels that serve jobs, and a queue in front of them."""

    name: Name = Field(description="a name for the phase, such as main")
    channels: Channels = Field(1, description="how many jobs it works on at once, or unlimited")
    queue: Places = Field(UNLIMITED, description="waiting places, channels not counted")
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
    breakdowns: Causes = ()
    shifts: Shifts | None = None
    steps: tuple[Step, ...] = Field((), description="a job's work in parts, instead of service")
    setup: AnySetup | None = Field(None, description="work before a job of another type")
    cleanup: AnyCleanup | None = Field(None, description="work after each job has left")
    batch: AnyBatch | None = Field(None, description="a channel takes so many jobs at once")
    split: AnySplit | None = Field(None, description="a finished job goes on as so many copies")
    join: Flag = Field(
        False, description="the copies of a job wait for each other, and enter as one"
    )

    @model_validator(mode="after")
    def _count_channels(self) -> Self:
        named = len(self.by_channel) or (self.shifts.most_named if self.shifts else 0)
        if named > limits.CHANNELS:
            raise ValueError(f"has more channels than the limit of {limits.CHANNELS:,}")
        if named and "channels" not in self.model_fields_set:
            self.__dict__["channels"] = named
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
    def _check_combinations(self) -> Self:
        refuse_clashes(self)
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
        given = self.model_fields_set - _KEYS_OF_THE_PLAIN_LINE
        defaults = Phase.model_fields
        found = sorted(key for key in given if getattr(self, key) != defaults[key].default)
        # These go further than the key that they stand under.
        if any(not isinstance(amount, int) for amount in self.needs.values()):
            found.append("needs.table")
        if self.causes and not (self.causes == self.breakdowns[:1] and self.causes[0].is_simple):
            found.append("breakdowns.causes")
        if self.shifts and self.shifts.at_end == "requeue":
            found.append("shifts.requeue")
        if any(route.to_all for route in self.routes()):
            found.append("next.all")
        return found

    @cached_property
    def work(self) -> tuple[Step, ...]:
        """A job's steps. Without `steps`, the phase's own keys are its one step."""
        keys = ("service", "takes", "needs", "gives", "priority")
        return self.steps or (Step.model_construct(**{key: getattr(self, key) for key in keys}),)

    @cached_property
    def all_steps(self) -> dict[tuple[str | int, ...], Step]:
        """The job's steps, the setup and the cleanup, by where each stands in the phase."""
        found: dict[tuple[str | int, ...], Step] = {("setup",): self.setup} if self.setup else {}
        for index, step in enumerate(self.work):
            found[("steps", index) if self.steps else ()] = step
        return found | ({("cleanup",): self.cleanup} if self.cleanup else {})

    def pools(self, *verbs: str) -> list[str]:
        """The resources and stocks that any step names under these keys, such as "takes"."""
        steps = self.all_steps.values()
        names = (name for step in steps for verb in verbs for name in getattr(step, verb))
        return list(dict.fromkeys(names))

    @cached_property
    def asks_for_units(self) -> bool:
        """Whether a job may have to wait here for a resource or a stock."""
        return bool(self.pools("takes", "needs"))

    @cached_property
    def has_queue(self) -> bool:
        """With unlimited channels, jobs queue only for units or for a batch to form."""
        return not self.is_delay or bool(self.batch or self.work[0].takes or self.work[0].needs)

    @property
    def requeues(self) -> bool:
        """Whether a stop may put a job back into the queue."""
        at_end = self.shifts and self.shifts.at_end
        return at_end == "requeue" or any(cause.job == "requeue" for cause in self.causes)

    @property
    def makes_copies(self) -> bool:
        """Whether a finished job may go on as several pieces."""
        return bool(self.split) or any(route.to_all for route in self.routes())

    def breakdowns_for(self, channel: int) -> tuple[Breakdowns, ...]:
        """The causes of stops of a channel, which is counted from 0."""
        return (self.by_channel[channel].breakdowns if self.by_channel else ()) or self.breakdowns

    @property
    def simple_breakdowns(self) -> Breakdowns | None:
        """Its one cause of stops, if that is the same for all channels and only holds up work."""
        return self.causes[0] if self.causes and "breakdowns.causes" not in self.features else None

    @cached_property
    def causes(self) -> tuple[Breakdowns, ...]:
        """Every cause of stops that is given here, those by channel included."""
        return sum((own.breakdowns for own in self.by_channel), self.breakdowns)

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
        if self.steps:
            return {"": total(self.step_times)}
        typed.update((name, own.service) for name, own in self.by_type.items())
        typed.update(enumerate(own.service for own in self.by_channel))
        return {whose: at_speed(law, self.speed) for whose, law in typed.items() if law}

    @cached_property
    def step_times(self) -> list[Distribution]:
        """The laws of the times of `steps`, at this phase's speed."""
        return [at_speed(step.time, self.speed) for step in self.steps]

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
        yield from self.step_times or self.services()
        yield from (chore.time for chore in (self.setup, self.cleanup) if chore)
        yield from self.setup.changes.values() if self.setup else ()
        yield from filter(None, (self.patience, *(own.patience for own in self.by_type.values())))
        for cause in self.causes:
            yield from (cause.repair,) if cause.clock == "jobs" else (cause.uptime, cause.repair)

    def counts(self) -> Iterator[Distribution]:
        """Every distribution in this phase that is not of times."""
        yield from (cause.uptime for cause in self.causes if cause.clock == "jobs")
        for step in self.all_steps.values():
            yield from (amount for *_, amount in step.amounts() if not isinstance(amount, int))

    def constants(self) -> Iterator[Fraction]:
        """The exact times outside the distributions, which the clock's tick should divide."""
        yield from filter(None, (self.wait_target, self.batch and self.batch.wait))
        if self.shifts:
            yield from self.shifts.constants()
