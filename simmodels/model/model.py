"""The model: a line's arrivals, phases, resources, costs and run, as one object."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, PrivateAttr, model_validator

from simmodels.data.series import Series
from simmodels.model.calendar import Calendar
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED, Name, Text, Time, Unit, split_path
from simmodels.model.formulas.formula import Formula, formulas_in
from simmodels.model.formulas.leaves import Reading
from simmodels.model.keys import Role, declare
from simmodels.model.line.arrivals import Arrivals, Sources, by_type
from simmodels.model.line.measures import Measures
from simmodels.model.line.phase import Phase, refuse_clashes
from simmodels.model.line.pools import AnyResource, AnyStock
from simmodels.model.line.references import TypeName
from simmodels.model.line.run import Run
from simmodels.model.line.schedules import AnyShifts, Schedule, Shifts
from simmodels.model.line.steps import Demand
from simmodels.model.line.treatments import USUAL_TYPE, AnyType, JobType, Operation, in_model
from simmodels.model.sections import Cache, Mistake, Scope, Section, Settings, kept_in
from simmodels.text.documents import Document, Location, keyword

LIFE = "life"  # the one key of `costs:` that is not a price
# The cached values that a resized copy takes over. None may depend on channels or places.
_SAME_IN_ALL_SIZES = (
    "arrivals",
    "job_types",
    "has_stages",
    "simpy_features",
    "is_random",
    "has_limited_room",
    "has_weights",
    "has_dues",
    "has_sizes",
    "has_users_code",
    "derived_for_all_sizes",
)

_Result = TypeVar("_Result")


class Model(Section):
    """A queueing line that has been checked, and cannot change. `load` makes one.

    Its attributes have the names of the file's keys, such as `phases` and `run`. Times are exact
    fractions of `time_unit`. To change a setting, call `load(model, settings)`.
    """

    name: Text = declare("Line", "a title for the results")
    time_unit: Unit | None = declare(None, "of bare numbers, and of JSON and CSV")
    streams: Sources = declare(
        about="how jobs come, such as {rate: 5}; or a list of types", alias="arrivals"
    )
    demand: Demand = declare(Fraction(1), "makes more jobs come, such as 120%")
    shifts: AnyShifts | None = declare(None, "for each phase and resource that has none of its own")
    phases: tuple[Phase, ...] = declare(about="a list, each with a name and a service")
    run: Run = Field(default_factory=Run.model_construct, description="how long and how often")

    resources: dict[Name, AnyResource] = declare({}, "units that are borrowed")
    stocks: dict[Name, AnyStock] = declare({}, "units that are made and used up")
    type_settings: dict[TypeName, AnyType] = declare(
        {}, "the route, priority and target of each type of job", alias="types"
    )
    parameters: dict[str, Any] = declare({}, "values that $NAME stands for")
    measures: Measures = declare({}, "metrics of your own, each a formula")
    time_target: Time | None = declare(
        None,
        "the longest time in system that is on time",
        says="a lead time of up to {} is on time",
    )
    costs: dict[str, Text] = declare({}, "prices, and the life of purchases")
    scenarios: Any = declare(None, "changes for compare: {NAME: {PATH: VALUE}}")

    _document: Document = PrivateAttr()
    _scope: Scope = PrivateAttr()

    @classmethod
    def read(cls, tree: Any, scope: Scope, document: Document) -> "Model":
        """Validates a tree into a model. It is the document's, but parts may be read already."""
        model = cls.model_validate(tree, context=scope)
        model._document = replace(document, data=scope.data)  # noqa: SLF001 (its own)
        settings = Settings(are_needed=scope.settings.are_needed)
        model._scope = replace(scope, settings=settings)  # noqa: SLF001
        return model

    def resized(self, phases: tuple[Phase, ...], document: Document) -> "Model":
        """A copy of a plain line whose phases differ only in their channels and places.

        It is not checked again, and it shares what `once_for_all_sizes` has worked out.
        `loading/resizing.py` says when that is safe.
        """
        copy = self.model_copy()
        # More cached values would double the size of its dict, and a study keeps many copies.
        kept = {name: getattr(self, name) for name in (*Model.model_fields, *_SAME_IN_ALL_SIZES)}
        object.__setattr__(copy, "__dict__", kept | {"phases": phases})
        copy._document = document  # noqa: SLF001 (its own)
        return copy

    @model_validator(mode="after")
    def _tell_phases_of_routes(self) -> Self:
        if any(settings.route for settings in self.type_settings.values()):
            by_phase: dict[str, dict[tuple[str, int], Operation]] = defaultdict(dict)
            for name, settings in self.type_settings.items():
                for number, operation in enumerate(settings.route, 1):
                    by_phase[operation.at][name, number] = operation
            operations = (by_phase[phase.name] for phase in self.phases)
            self.__dict__["phases"] = tuple(starmap(self._with_operations, enumerate(operations)))
        return self

    def _with_operations(self, k: int, operations: dict[tuple[str, int], Operation]) -> Phase:
        phase = self.phases[k].with_operations(operations)
        try:
            refuse_clashes(phase)
        except Mistake as mistake:
            raise Mistake(str(mistake), *in_model(k, mistake.location)) from None
        return phase

    @property
    def scope(self) -> Scope:
        """The names that its values were read with."""
        return self._scope

    def steps_of(self, path: str) -> list[str]:
        """The steps of a path or of a metric's name. A name with dots is one step."""
        return split_path(path, self._scope.owners)

    @property
    def calendar(self) -> Calendar:
        """Which day of the week, and which date, each time of its run falls on."""
        return self._scope.calendar

    @property
    def processes(self) -> tuple[Callable[..., Any], ...]:
        """The user's own SimPy processes, which run beside the line."""
        return self._document.processes

    @cached_property
    def has_users_code(self) -> bool:
        """Whether a run calls the user's own Python: processes, or functions that route jobs."""
        routes = (route for phase in self.phases for route in phase.routes())
        entries = filter(None, (stream.at for stream in self.streams))
        choices = (choice for route in (*routes, *entries) for choice in route.choices)
        return bool(self.processes) or any(choice.function for choice in choices)

    @property
    def document(self) -> Document:
        """The document that was typed, from which changed models are read."""
        return self._document

    @cached_property
    def derived(self) -> Cache:
        """What other modules have worked out from this model."""
        return Cache()

    @cached_property
    def derived_for_all_sizes(self) -> Cache:
        """As `derived`, but shared with the copies that `resized` makes."""
        return Cache()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return False
        is_typed_alike = self.document.tree == other.document.tree
        has_same_data = (self.observed(), self.timetables) == (other.observed(), other.timetables)
        has_same_data &= self.scope.routings == other.scope.routings
        return is_typed_alike and has_same_data and self.processes == other.processes

    def __hash__(self) -> int:
        return hash((self.name, len(self.phases)))

    @cached_property
    def arrivals(self) -> tuple[Arrivals, ...]:
        """How the jobs of each type come, at the model's demand."""
        return by_type(self.streams, list(map(self.demand_of, self.streams)))

    def demand_of(self, stream: Arrivals) -> Fraction:
        """How many times as many jobs a stream brings. Only counted types follow the demand."""
        return self.demand if any(map(self._is_counted, stream.types)) else Fraction(1)

    def _is_counted(self, name: str | None) -> bool:
        return name not in self.type_settings or self.type_settings[name].counted

    @cached_property
    def job_types(self) -> tuple[JobType, ...]:
        """Every type, by its index. Those that arrive come first, in the order of `arrivals`."""
        entries: list[tuple[str | None, int | Formula, int | None, float]] = [
            (name, stream.priority, stream.lot, size)
            for stream in self.streams
            for name, size in zip(stream.types, stream.mean_sizes, strict=True)
        ]
        arriving = {name for name, *_ in entries}
        # A job keeps its size when it becomes another type.
        usual_size = max(stream.mean_size for stream in self.streams)
        entries += (
            (name, 0, None, usual_size) for name in self.scope.types if name not in arriving
        )
        found = []
        for index, (name, of_stream, lot, size) in enumerate(entries):
            of_type = self.type_settings.get(name or "", USUAL_TYPE)
            priority = of_stream if of_type.priority is None else of_type.priority
            target = self.time_target if of_type.time_target is None else of_type.time_target
            rest = of_type.route, of_type.counted, target, of_type.lot or lot, size
            found.append(JobType(index, name, priority, *rest))
        return tuple(found)

    @cached_property
    def type_indexes(self) -> dict[str | None, int]:
        """The index that the jobs of each type have."""
        return {job_type.name: job_type.index for job_type in reversed(self.job_types)}

    @cached_property
    def has_priorities(self) -> bool:
        """Whether one job may be more urgent than another."""
        first, *others = {job_type.priority for job_type in self.job_types}
        return bool(others) or isinstance(first, Formula)

    @cached_property
    def has_sizes(self) -> bool:
        """Whether any arrivals say how many pieces their jobs have."""
        return any(stream.has_sizes for stream in self.streams)

    @cached_property
    def has_dues(self) -> bool:
        """Whether any arrivals give their jobs a due date."""
        return any(stream.has_dues for stream in self.streams)

    @property
    def has_deadlines(self) -> bool:
        """Whether any job can be late, by a due date or by its type's `time_target`."""
        return self.has_dues or any(each.time_target is not None for each in self.job_types)

    @cached_property
    def has_lots(self) -> bool:
        """Whether the orders of any type go through in lots."""
        return any(job_type.lot for job_type in self.job_types)

    @property
    def has_orders(self) -> bool:
        """Whether any jobs come from a table of orders."""
        return any(stream.orders for stream in self.streams)

    def job_type(self, name: str | None) -> JobType:
        """The type with this name."""
        return self.job_types[self.type_indexes[name]]

    @cached_property
    def has_stages(self) -> bool:
        """Whether any type has a route, or any job can become another type."""
        treatments = (treatment for phase in self.phases for treatment in phase.treatments.values())
        has_routes = any(settings.route for settings in self.type_settings.values())
        return has_routes or any(treatment.visit.becomes for treatment in treatments)

    @cached_property
    def has_gates(self) -> bool:
        """Whether conditions put any channel or unit on and off."""
        on_units = any(resource.gate for resource in self.resources.values())
        return on_units or any(phase.has_gates for phase in self.phases)

    @cached_property
    def lacks_capacity(self) -> bool:
        """Whether any phase has no channel, or any resource no unit, that is ever on."""
        has_channels = all(phase.most_on_shift for phase in self.phases)
        return not (has_channels and all(pool.most_on_shift for pool in self.resources.values()))

    @cached_property
    def makes_copies(self) -> bool:
        """Whether any job comes apart, at a phase or as it arrives."""
        on_arrival = any(stream.at and stream.at.to_all for stream in self.streams)
        return on_arrival or self.has_lots or any(phase.makes_copies for phase in self.phases)

    @cached_property
    def has_weights(self) -> bool:
        """Whether a job may stand for more or less than one arrival, as a box or a piece does."""
        splits = (
            treatment.visit.split
            for phase in self.phases
            for treatment in phase.treatments.values()
        )
        combines = any(phase.batch and phase.batch.combine for phase in self.phases)
        return combines or any(split and split.separate for split in splits)

    @cached_property
    def formulas(self) -> dict[Formula, Location]:
        """Every formula that is not a constant, with its location."""
        found = [
            (("phases", k, *where), formula)
            for k, phase in enumerate(self.phases)
            for where, formula in phase.formulas
        ]
        sections = {"arrivals": self.streams, "types": self.type_settings}
        found += formulas_in(sections | {"resources": self.resources, "measures": self.measures})
        return {formula: where for where, formula in found}

    @cached_property
    def readings(self) -> set[Reading]:
        """All the parts of the state that its formulas name."""
        return {reading for formula in self.formulas for reading in formula.readings}

    def places(self, index: int) -> float:
        """The number of waiting places at a phase. A saturated phase has none."""
        phase = self.phases[index]
        if not phase.has_queue or (phase.is_delay and self.is_saturated(index)):
            return UNLIMITED
        return 0 if self.is_saturated(index) else phase.queue

    @cached_property
    def has_limited_room(self) -> bool:
        """Whether every phase has a limited number of channels and of places."""
        return all(p.channels + self.places(k) < UNLIMITED for k, p in enumerate(self.phases))

    def is_saturated(self, index: int) -> bool:
        """Whether a new job is ready for this phase whenever a channel is free."""
        name = self.phases[index].name
        return name in self._saturated_phases

    @cached_property
    def _saturated_phases(self) -> set[str]:
        return {self.first_phase(source) for source in self.arrivals if source.saturated}

    def has_choice(self, source: Arrivals) -> bool:
        """Whether `at` does more than name the one phase where these jobs enter."""
        return bool(source.at and not source.at.leads_straight_to_one_of(self.phases_by_name))

    def first_phase(self, source: Arrivals) -> str:
        """The phase where a type's jobs enter; if there is a choice, the first that is named."""
        of_type = self.type_settings.get(source.type or "", USUAL_TYPE)
        named = [operation.at for operation in of_type.route] or (
            source.at.targets if source.at else ()
        )
        return next((n for n in named if n in self.phases_by_name), self.phases[0].name)

    @cached_property
    def phases_by_name(self) -> dict[str, Phase]:
        return {phase.name: phase for phase in self.phases}

    @property
    def pools(self) -> list[str]:
        """The names of the resources, and then of the stocks."""
        return [*self.resources, *self.stocks]

    @cached_property
    def types(self) -> list[str]:
        """The names of the types of job; empty if the model names none."""
        return list(dict.fromkeys(job_type.name for job_type in self.job_types if job_type.name))

    @property
    def is_endless(self) -> bool:
        """Whether any of the arrivals go on for ever."""
        return any(source.is_endless for source in self.arrivals)

    @property
    def has_listed_arrivals(self) -> bool:
        """Whether all the jobs that count come from lists of times, such as an order book."""
        counted = (each for each in self.arrivals if self._is_counted(each.type))
        return all(source.times for source in counted)

    @property
    def is_fixed_lot(self) -> bool:
        """Whether the work is fixed, and the design decides how long it takes."""
        paces_itself = any(not source.is_open for source in self.arrivals)
        return not self.run.duration and (paces_itself or not self.is_endless)

    @property
    def prices(self) -> dict[str, str]:
        """The entries of `costs:` as typed, without the life of purchases."""
        return {name: price for name, price in self.costs.items() if keyword(name) != LIFE}

    @property
    def timetables(self) -> list[Schedule]:
        """All its changing rates and shifts."""
        found: list[Schedule | None] = [source.schedule for source in self.arrivals]
        found += (phase.shifts for phase in self.phases)
        found += (resource.shifts for resource in self.resources.values())
        return list(filter(None, found))

    @cached_property
    def clears(self) -> bool:
        """Whether any channels or units stay after closing time, to clear the line."""
        return any(isinstance(each, Shifts) and each.at_end == "clear" for each in self.timetables)

    def shifts_behind(self, phase: Phase) -> Shifts | None:
        """The shifts that say when a phase can work: its own, or else those of what it needs."""
        needed = (self.resources[name] for name in phase.pools("needs") if name in self.resources)
        return next(filter(None, (phase.shifts, *(each.shifts for each in needed))), None)

    @cached_property
    def period(self) -> Fraction | None:
        """The shortest time after which all shifts and changing rates repeat, if any exist."""
        periods = [timetable.period for timetable in self.timetables]
        if not periods:
            return None
        numerator = math.lcm(*(period.numerator for period in periods))
        return Fraction(numerator, math.gcd(*(period.denominator for period in periods)))

    def cycle_of(self, every: Fraction) -> Fraction | None:
        """Its period, if stretches of this length divide it, and so come round again."""
        period = self.period
        return period if period and period > every and period % every == 0 else None

    @cached_property
    def features(self) -> list[str]:
        """The settings that change the order of events from that of the plain line."""
        keys = ("type", "at", "population", "size", "due", "lot", "orders")
        is_used = {
            **{f"arrivals.{key}": any(getattr(s, key) for s in self.arrivals) for key in keys},
            "arrivals.shared": len(self.type_indexes) < len(self.job_types),
            "arrivals.mix": any(stream.is_mixed for stream in self.streams),
            **{f"{phase.name}.{key}": True for phase in self.phases for key in phase.features},
            "resources.stops": any(resource.can_stop for resource in self.resources.values()),
            "stocks": self.stocks,
            "formulas": self.formulas,
            "types.route": any(job_type.route for job_type in self.job_types),
            "types.counted": not all(job_type.counted for job_type in self.job_types),
            "arrivals.choice": any(map(self.has_choice, self.streams)),
            "processes": self.processes,
        }
        return [feature for feature, used in is_used.items() if used]

    @cached_property
    def simpy_features(self) -> list[str]:
        """The features that only the SimPy engine runs. With none, either engine runs the model."""
        compiled = {
            f"{phase.name}.breakdowns"
            for phase in self.phases
            if phase.simple_breakdowns and phase.simple_breakdowns.only_lengthens_work
        }
        return [feature for feature in self.features if feature not in compiled]

    def distributions(self) -> Iterator[Distribution]:
        """Every distribution of times in the model."""
        yield from filter(
            None, (source.gaps for source in self.arrivals if source.leads_its_stream)
        )
        for phase in self.phases:
            yield from phase.work_laws()
        yield from self.values_of(Role.RANDOM_TIME)

    def counts(self) -> Iterator[Distribution]:
        """Every distribution in the model that is not of times."""
        yield from self.values_of(Role.COUNT)
        amounts = self.values_of(Role.AMOUNT)
        yield from (amount for amount in amounts if isinstance(amount, Distribution))

    def constants(self) -> Iterator[Fraction]:
        """The exact times in the model, which the clock's tick should divide."""
        given = (self.run.duration, self.run.warmup_time, *self.values_of(Role.TIME))
        yield from filter(None, given)
        for formula in self.formulas:
            yield from formula.constants if any(each.is_time for each in formula.readings) else ()
        for stream in self.streams:
            yield from stream.constants()
        for timetable in self.timetables:
            yield from timetable.constants()
        for law in self.distributions():
            yield from law.constants()

    def observed(self) -> list[Series]:
        """The lists of times that were read from files."""
        return self._observed

    @cached_property
    def _observed(self) -> list[Series]:
        laws = [*self.distributions(), *self.counts()]
        lists = [*(s.log for s in self.streams), *(s for law in laws for s in law.observed())]
        return [times for times in lists if times and times.file]

    def files(self) -> list[Path]:
        """The model's own file and the data files that it names."""
        files = [self.document.file, *(times.file for times in self.observed())]
        files.append(self.scope.routings.file if self.scope.routings else None)
        files += (timetable.week.file for timetable in self.timetables if timetable.week)
        return list(filter(None, files))

    @cached_property
    def is_random(self) -> bool:
        """Whether two replications can differ."""
        return (
            bool(self.processes)
            or any(law.is_random for law in (*self.distributions(), *self.counts()))
            or any(s.mix and s.is_mixed and not s.mix.order for s in self.streams)
            or any(stream.at and stream.at.is_random for stream in self.streams)
            or any(route.is_random for phase in self.phases for route in phase.routes())
            or any(phase.becomes_by_chance for phase in self.phases)
            or any(phase.queue_order.uses_chance for phase in self.phases)
        )


def once_per_model(work_out: Callable[[Model], _Result]) -> Callable[[Model], _Result]:
    """Decorates a function of a model, so that the model keeps its result."""
    return kept_in("derived", work_out)


def once_for_all_sizes(work_out: Callable[[Model], _Result]) -> Callable[[Model], _Result]:
    """As `once_per_model`, for a result that is the same in the model's resized copies."""
    return kept_in("derived_for_all_sizes", work_out)
