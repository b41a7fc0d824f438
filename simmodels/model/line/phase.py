"""A phase: its keys, what follows from them, and which of them cannot go together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Self

from pydantic import PrivateAttr, model_validator

from simmodels import limits
from simmodels.errors import quote
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.derived import at_speed, total
from simmodels.model.fields import UNLIMITED, Flag, Name, Time, choice, name_key, read_by, whole
from simmodels.model.formulas.formula import Formula, formulas_in
from simmodels.model.keys import Role, declare
from simmodels.model.line.breakdowns import Breakdowns, Causes
from simmodels.model.line.disciplines import DISCIPLINES, AnyDiscipline, Discipline, discipline_of
from simmodels.model.line.gates import Gate, Gated
from simmodels.model.line.groups import AnyBatch, Batch
from simmodels.model.line.references import LOST, SCRAP, TypeName
from simmodels.model.line.routes import AnyOneWay, Route
from simmodels.model.line.schedules import AnyShifts
from simmodels.model.line.steps import AnyCleanup, AnySetup, Setup, Step, Task, Work
from simmodels.model.line.treatments import ForChannel, ForType, Operation, Treatment, VisitKeys
from simmodels.model.sections import Mistake
from simmodels.text.documents import Location

Channels = Annotated[float, read_by(whole(0, limits.CHANNELS, or_unlimited=True))]
Places = Annotated[float, read_by(whole(0, 10**18, or_unlimited=True))]

_KEYS_OF_THE_PLAIN_LINE = {"name", "channels", "queue", "service", "speed", "wait_target"}


class Phase(Gated, Work, ForType):
    """A stage of the line: channels that serve jobs, and a queue in front of them.

    It has the keys of `ForType` too, which a type of job can override. So to learn what is done
    with a job, read `treatments`, and not `service` or `patience`.
    """

    name: Name = declare(about="a name for the phase, such as main", says="")
    channels: Channels = declare(1, "how many jobs it works on at once, or unlimited", says="")
    queue: Places = declare(UNLIMITED, "places to wait in; 0 is none", says="")
    wait_target: Time | None = declare(
        None, "the longest wait that is on time", says="a wait of up to {} is on time"
    )
    when_full: Annotated[str, read_by(choice("block", "lose"))] = declare(
        "block",
        "what becomes of a job sent here when there is no room: block or lose",
        says={"lose": "a job that finds it full is lost"},
    )
    discipline: AnyDiscipline = declare(
        "fifo",
        "the order in which jobs of one priority are served",
        says={name: discipline.words for name, discipline in DISCIPLINES.items()},
    )
    preempt: Annotated[str, read_by(choice("resume", "restart", "scrap"))] | None = declare(
        None,
        "urgent jobs take channels from others, which resume, restart or are scrapped",
        says={
            "resume": "urgent jobs interrupt others, which resume later",
            "restart": "urgent jobs interrupt others, which start again",
            "scrap": "urgent jobs interrupt others, which are scrapped",
        },
    )
    when_impatient: AnyOneWay | None = declare(
        None, "where a job that gave up goes", says="after giving up: {}"
    )
    by_type: dict[TypeName, ForType] = declare({}, "overrides for some types of job", says="for {}")
    by_channel: tuple[ForChannel, ...] = declare(
        (), "overrides for each channel", says="channel {}"
    )
    pick: Annotated[str, read_by(choice("longest_free", "first"))] = declare(
        "longest_free",
        "which free channel a job takes: longest_free or first",
        says={"first": "a job takes the first free channel"},
    )
    breakdowns: Causes = declare((), "failures and maintenance", says="{}")
    shifts: AnyShifts | None = declare(None, "how many are on, and when", says="on shift: {}")
    setup: AnySetup | None = declare(
        None, "work before a job of another type", says="setup when the type changes: {}"
    )
    cleanup: AnyCleanup | None = declare(
        None, "work after each job has left", says="cleanup after each job: {}"
    )
    batch: AnyBatch | None = declare(
        None, "a channel takes so many jobs at once", says="works on batches of {}"
    )
    join: Flag = declare(
        False,
        "the copies of a job wait for each other, and enter as one",
        says="the copies of a job wait for each other, and enter as one",
    )

    # The operations that types' routes have here, by the type's name and their number in its route.
    _operations: dict[tuple[str, int], Operation] = PrivateAttr({})

    @model_validator(mode="after")
    def _count_channels(self) -> Self:
        named = len(self.by_channel) or (self.shifts.most_named if self.shifts else 0)
        if named > limits.CHANNELS:
            raise ValueError(f"has more channels than the limit of {limits.CHANNELS:,}")
        if named and "channels" not in self.model_fields_set:
            self.__dict__["channels"] = named
        if self.by_channel and self.channels not in (0, len(self.by_channel)):
            message = (
                f"by_channel lists {len(self.by_channel)}; make them agree, or remove this key"
            )
            raise Mistake(message, "channels")
        if self.shifts and self.shifts.most_named > self.channels > 0:
            message = (
                f"asks for more than the {self.channels} channels; write 'all' for all of them"
            )
            raise Mistake(message, "shifts")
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
    def queue_order(self) -> Discipline:
        """What its `discipline` stands for."""
        return discipline_of(self.discipline)

    def speed_of(self, channel: int) -> Fraction:
        """A channel's own speed, which comes on top of the phase's. It is counted from 0."""
        return self.by_channel[channel].speed if self.by_channel else Fraction(1)

    @property
    def has_speeds(self) -> bool:
        """Whether any channel has a speed of its own."""
        return any(channel.speed != 1 for channel in self.by_channel)

    @cached_property
    def counts_pieces(self) -> bool:
        """Whether any time here goes by the job's size."""
        steps = (step for treatment in self.treatments.values() for step in treatment.work)
        return any(step and step.each for step in (*steps, self.setup, self.cleanup))

    @cached_property
    def setup_times(self) -> dict[Treatment, Distribution]:
        """The laws of the setups that operations give, at the speed of the phase's setup."""
        speed = self.setup.speed if self.setup else Fraction(1)
        treatments = self.treatments.values()
        return {each: at_speed(each.setup, speed) for each in treatments if each.setup}

    @property
    def has_unequal_channels(self) -> bool:
        """Whether any channel has a service time of its own."""
        return any(channel.service for channel in self.by_channel)

    @property
    def distinct_channels(self) -> range:
        """The indexes of the channels that may differ. If all are alike, it is only the first."""
        return range(len(self.by_channel) or 1)

    @property
    def has_patience(self) -> bool:
        return any(treatment.visit.patience for treatment in self.treatments.values())

    @cached_property
    def features(self) -> list[str]:
        """The keys in use that the plain line does not have."""
        return features_of(self)

    def with_operations(self, operations: dict[tuple[str, int], Operation]) -> "Phase":
        """The phase, told of the operations that types' routes have here."""
        sets_up = any(each.setup and each.setup.expected for each in operations.values())
        implied = {"setup": Setup.model_construct()} if sets_up and not self.setup else {}
        phase = self.changed(**implied)
        phase._operations = operations  # noqa: SLF001 (its own)
        return phase

    def resized(self, sizes: dict[str, int]) -> "Phase":
        """The phase of a plain line with other numbers for `channels` or `queue`."""
        phase = self.model_copy(update=sizes)
        vars(phase).pop("most_on_shift", None)
        return phase

    @cached_property
    def treatments(self) -> dict[tuple[str | None, int], Treatment]:
        """By the type's name and the operation's number. (None, 0) is for all other jobs."""
        keys = (*Task.model_fields, "priority")
        work = self.steps or (Step.model_construct(**{key: getattr(self, key) for key in keys}),)
        visit = VisitKeys.model_construct(**{k: getattr(self, k) for k in VisitKeys.model_fields})
        usual = Treatment((), work, bool(self.steps), (), visit)
        found: dict[tuple[str | None, int], Treatment] = {(None, 0): usual}
        for name, for_type in self.by_type.items():
            found[name, 0] = usual.overridden(for_type, ("by_type", name))
        repeats: Counter[str] = Counter()
        for (name, number), operation in self._operations.items():
            where = ("types", name, "route", number - 1)
            of_type = found.get((name, 0), usual)
            found[name, number] = of_type.overridden(operation, where, repeats[name])
            repeats[name] += 1
        return found

    def treatment(self, job_type: str | None, operation: int = 0) -> Treatment:
        """What is done with a job of this type, at the operation with this number if it has one."""
        known = self.treatments
        return known.get((job_type, operation)) or known[None, 0]

    def first_treatment(self, job_type: str | None) -> Treatment:
        """What is done with a type at its first operation here, or else at every visit."""
        return self.treatment(job_type, self._first_operations.get(job_type, 0))

    @cached_property
    def _first_operations(self) -> dict[str | None, int]:
        return dict(reversed(self._operations))

    @cached_property
    def routines(self) -> dict[Location, Treatment]:
        """One treatment for each list of steps and amounts, by its `steps_at`."""
        return {
            treatment.steps_at: treatment
            for treatment in self.treatments.values()
            if treatment.where == treatment.steps_at
        }

    @property
    def work(self) -> tuple[Step, ...]:
        """The usual steps of a job. Without `steps`, the phase's own keys are its one step."""
        return self.treatment(None).work

    @cached_property
    def job_steps(self) -> dict[Location, Step]:
        """The steps of every type and operation, by where each stands. Records number them so."""
        pairs = (
            zip(treatment.step_locations(), treatment.work, strict=True)
            for treatment in self.routines.values()
        )
        return dict(chain.from_iterable(pairs))

    @cached_property
    def all_steps(self) -> dict[Location, Step]:
        """The setup, the jobs' steps and the cleanup, by where each stands."""
        before: dict[Location, Step] = {("setup",): self.setup} if self.setup else {}
        return before | self.job_steps | ({("cleanup",): self.cleanup} if self.cleanup else {})

    @cached_property
    def formulas(self) -> list[tuple[Location, Formula]]:
        """Those under its own keys, each with its location in the phase."""
        return list(formulas_in(self))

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
        firsts = (treatment.work[0] for treatment in self.routines.values())
        return not self.is_delay or bool(self.batch) or any(s.takes or s.needs for s in firsts)

    @property
    def requeues(self) -> bool:
        """Whether a stop may put a job back into the queue."""
        at_end = self.shifts and self.shifts.at_end
        return at_end == "requeue" or any(cause.job == "requeue" for cause in self.causes)

    @property
    def spoils_jobs(self) -> bool:
        """Whether a job may be scrapped when its work is interrupted."""
        return self.preempt == "scrap" or any(cause.job == "scrap" for cause in self.causes)

    @property
    def makes_copies(self) -> bool:
        """Whether a finished job may go on as several pieces."""
        splits = any(treatment.visit.split for treatment in self.treatments.values())
        return splits or any(route.to_all for route in self.routes())

    @property
    def becomes_by_chance(self) -> bool:
        """Whether the type that a job becomes here may take a random number."""
        return any(
            treatment.visit.becomes and treatment.visit.becomes.is_random
            for treatment in self.treatments.values()
        )

    def gate_for(self, channel: int) -> Gate | None:
        """The conditions that put a channel on and off. It is counted from 0."""
        return (self.by_channel[channel].gate if self.by_channel else None) or self.gate

    @property
    def first_gate(self) -> Gate | None:
        """The gate of the first channel that has one."""
        return next(filter(None, map(self.gate_for, self.distinct_channels)), None)

    @property
    def has_gates(self) -> bool:
        return self.first_gate is not None

    @property
    def has_skills(self) -> bool:
        """Whether any channel is kept for some types."""
        return any(channel.types for channel in self.by_channel)

    def channels_for(self, job_type: str | None) -> list[int]:
        """Those of the `distinct_channels` that take this type."""
        kept_for = [channel.types for channel in self.by_channel] or [()]
        return [channel for channel, types in enumerate(kept_for) if not types or job_type in types]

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
        return sum((channel.breakdowns for channel in self.by_channel), self.breakdowns)

    def unused_priority_warning(self) -> str | None:
        """A warning for the user if its `priority` has no request to apply to."""
        if self.priority is None or self.pools("takes", "needs", "gives"):
            return None
        return (
            f"The priority of {self.name} has no effect, since it orders only requests for "
            "resources and stock. A queue goes by the priorities of the types of job."
        )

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
    def _step_times(self) -> dict[Treatment | int, list[Distribution]]:
        """The laws of the steps' times at this speed: by treatment, and by unequal channel."""
        typed: dict[Treatment | int, list[Any]] = {
            treatment: [step.time if treatment.has_steps else step.law for step in treatment.work]
            for treatment in self.treatments.values()
        }
        typed.update(enumerate([channel.service] for channel in self.by_channel))
        faster = {id(law): law and at_speed(law, self.speed) for v in typed.values() for law in v}
        return {whose: [faster[id(law)] for law in laws if law] for whose, laws in typed.items()}

    def step_times(self, treatment: Treatment, channel: int | None = None) -> list[Distribution]:
        """The laws of a job's steps on a channel, at this speed; none if it has no service here."""
        if channel is None or treatment.has_own_service:
            return self._step_times[treatment]
        return self._step_times.get(channel) or self._step_times[treatment]

    def service_of(self, treatment: Treatment, channel: int | None = None) -> Distribution | None:
        """The law of a job's whole service time on a channel, at this phase's speed."""
        laws = self.step_times(treatment, channel)
        return total(laws) if laws else None

    def next_from(self, channel: int) -> Route | None:
        """The route given for jobs that leave a channel, unless their type has its own."""
        return (self.by_channel[channel].next if self.by_channel else None) or self.next

    def services(self) -> list[Distribution]:
        """Every law of whole service times here, at this phase's speed."""
        distinct = {tuple(map(id, laws)): laws for laws in self._step_times.values() if laws}
        return [total(laws) for laws in distinct.values()]

    def step_laws(self) -> list[Distribution]:
        """Every law of a step's time here, at this phase's speed."""
        return list({id(law): law for laws in self._step_times.values() for law in laws}.values())

    def routes(self) -> list[Route]:
        """Every route that is given here, those by type, operation and channel included."""
        overrides: list[Any] = [*self.treatments.values(), *self.by_channel]
        return list(filter(None, (self.next, self.when_impatient, *(o.next for o in overrides))))

    def distributions(self) -> Iterator[Distribution]:
        """Every distribution of times here, those of its operations included."""
        yield from self.work_laws()
        for section in (self, *self._operations.values()):
            yield from section.values_of(Role.RANDOM_TIME)

    def work_laws(self) -> Iterator[Distribution]:
        """Every law of the time of a step, a setup or a cleanup here, at its speed."""
        yield from self.step_laws()
        yield from (chore.time for chore in (self.setup, self.cleanup) if chore)
        yield from self.setup.changes.values() if self.setup else ()
        yield from self.setup_times.values()


def features_of(phase: Phase) -> list[str]:
    """The keys in use that the plain line does not have, and uses that go further than a key."""
    given = phase.model_fields_set - _KEYS_OF_THE_PLAIN_LINE
    defaults = type(phase).model_fields
    keys = sorted(key for key in given if getattr(phase, key) != defaults[key].default)
    return keys + list(_further_uses(phase))


def _further_uses(phase: Phase) -> Iterator[str]:
    if not phase.most_on_shift:
        yield "channels"
    if any(not isinstance(amount, int) for amount in phase.needs.values()):
        yield "needs.table"
    if phase.causes and not (phase.causes == phase.breakdowns[:1] and phase.causes[0].is_simple):
        yield "breakdowns.causes"
    if phase.shifts and phase.shifts.at_end == "requeue":
        yield "shifts.requeue"
    routes = phase.routes()
    if any(route.to_all for route in routes):
        yield "next.all"
    if any({LOST, SCRAP} & route.named for route in routes if not route.function):
        yield "next.ends"
    if phase.formulas:
        yield "formulas"
    if phase.has_skills:
        yield "by_channel.types"
    if phase.has_speeds:
        yield "by_channel.speed"
    if phase.counts_pieces and not phase.each:
        yield "each"
    if phase.preempt == "scrap":
        yield "preempt.scrap"
    if any(
        for_type.model_fields_set - {"service", "next", "patience"}
        for for_type in phase.by_type.values()
    ):
        yield "by_type.work"


def refuse_clashes(phase: Phase) -> None:
    """Raises a Mistake at the first key of a `Phase` that does not go with the rest."""
    _check_unlimited(phase)
    _check_overrides(phase)
    if "steps" in phase.model_fields_set:
        _check_own_steps(phase)
    for treatment in phase.treatments.values():
        _check_treatment(phase, treatment)
    if phase.batch:
        _check_batch(phase, phase.batch)
    if phase.preempt and phase.discipline == "same_type":
        raise Mistake("would undo what 'discipline: same_type' is for; keep one of them", "preempt")
    separates = any(
        treatment.visit.split and treatment.visit.split.separate
        for treatment in phase.treatments.values()
    )
    if separates and any(route.to_all for route in phase.routes()):
        raise Mistake("makes copies, but 'separate' makes jobs; do one at each phase", "next")


def _check_unlimited(phase: Phase) -> None:
    if not phase.is_delay:
        return
    for key in ("by_channel", "breakdowns", "shifts", "preempt", "setup", "cleanup", "open_when"):
        if getattr(phase, key):
            advice = "give a number"
            if key in ("shifts", "open_when"):
                advice += ", or let it need a resource that has this key and units enough"
            raise Mistake(f"has no meaning with unlimited channels; {advice}", key)
    if phase.batch and phase.asks_for_units:
        raise Mistake("must be a number where a batch waits for units on a channel", "channels")
    if phase.discipline == "same_type":
        raise Mistake("same_type has no meaning with unlimited channels", "discipline")
    if phase.queue_order.dispatches and not phase.batch:
        advice = "to order the requests for units, write a 'priority' such as job.due"
        raise Mistake(f"has no meaning with unlimited channels; {advice}", "discipline")


def _check_overrides(phase: Phase) -> None:
    for key in ("service", "next"):
        by_type = any(getattr(for_type, key) for for_type in phase.by_type.values())
        if by_type and any(getattr(channel, key) for channel in phase.by_channel):
            advice = "keep one" + (", or give the channels a 'speed'" if key == "service" else "")
            raise Mistake(f"{key} is given both by type and by channel; {advice}", "by_channel")
    treatments = phase.treatments.values()
    has_other_times = phase.each or any(t.has_steps or t.has_own_service for t in treatments)
    if phase.has_unequal_channels and has_other_times:
        message = "gives a service, but so do steps or a type's route; give a 'speed' instead"
        raise Mistake(message, "by_channel")
    leaves_it_open = "needs a job's service time, which unequal channels leave open"
    if phase.has_unequal_channels and phase.queue_order.uses_service:
        raise Mistake(leaves_it_open, "discipline")
    if phase.has_unequal_channels or phase.has_speeds:
        if phase.preempt == "resume":
            raise Mistake(leaves_it_open, "preempt")
        if phase.requeues:
            message = "a requeued job cannot resume on a channel with other times"
            raise Mistake(f"{message}; use resume or restart", "by_channel")


def _check_own_steps(phase: Phase) -> None:
    _check_number_of_steps(phase.steps)
    for key in Task.model_fields:
        if getattr(phase, key):
            raise Mistake("has no meaning beside steps; move it into one of them", key)


def _check_number_of_steps(steps: tuple[Step, ...], *where: str | int) -> None:
    if not 1 <= len(steps) <= limits.STEPS_IN_PHASE:
        message = f"list from 1 to the limit of {limits.STEPS_IN_PHASE} steps"
        raise Mistake(message, *where, "steps")


def _check_treatment(phase: Phase, treatment: Treatment) -> None:
    if treatment.has_steps:
        _check_steps(treatment)
    if phase.queue_order.uses_service:
        for _, formula in formulas_in(tuple((step.service, step.each) for step in treatment.work)):
            if any(each.changes_in_a_queue for each in formula.readings):
                message = f"needs a job's service time in the queue, but {quote(formula.text)}"
                raise Mistake(f"{message} is known only as the work starts", "discipline")


def _check_steps(treatment: Treatment) -> None:
    _check_number_of_steps(treatment.work, *treatment.steps_at)
    seen = set()
    for where, step in zip(treatment.step_locations(), treatment.work, strict=True):
        if not (step.law or any(step.amounts())):
            raise Mistake("is missing; add 'service:' (the step's time)", *where, "service")
        if step.name and name_key(step.name) in seen:
            raise Mistake("is used twice in this phase; choose another", *where, "name")
        seen.add(name_key(step.name or ""))


def _check_batch(phase: Phase, batch: Batch) -> None:
    if phase.has_skills and not batch.same_type:
        message = "would mix types that a channel does not take; write 'same_type: true' in it"
        raise Mistake(message, "batch")
    if phase.preempt:
        raise Mistake("one job cannot take a channel from a batch; remove it", "preempt")
    if phase.discipline == "same_type":
        raise Mistake("for batches of one type, write 'same_type: true' in batch", "discipline")
    if phase.requeues:
        raise Mistake("a batch that has begun cannot be requeued; use resume or pause", "batch")
    _check_jobs_of_a_batch(phase, batch)


def _check_jobs_of_a_batch(phase: Phase, batch: Batch) -> None:
    """Each job takes and gives for itself, so those that share a batch must do so alike."""
    kinds = defaultdict(list)
    for (name, number), treatment in phase.treatments.items():
        is_shadowed = not number and phase.first_treatment(name) is not treatment
        work = (
            treatment.steps_at
            if treatment.has_steps
            else (treatment.work[0].takes, treatment.work[0].gives)
        )
        if not is_shadowed:
            kinds[name if batch.same_type else None].append(work)
    if any(work != alike[0] for alike in kinds.values() for work in alike):
        raise Mistake(
            "would mix jobs with different steps, takes or gives; write 'same_type: true' in it, "
            "or give each operation a phase of its own",
            "batch",
        )
