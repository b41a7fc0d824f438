"""Runs replications of a model through an engine and the meter, in this process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from simmodels.engine import run as simpy_engine
from simmodels.errors import Deadlock
from simmodels.goals.costs import cost_items
from simmodels.measure.frequencies import Classes
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.catalog import COSTS, INVESTMENT, catalog, find_metric
from simmodels.measure.metrics.choosing import USUAL_METRICS, Breadth, MetricSet
from simmodels.measure.orders import FateRecorder
from simmodels.measure.periods import PeriodMeter
from simmodels.measure.records import Block
from simmodels.measure.selection import Selection
from simmodels.measure.tallies import Tallies
from simmodels.measure.trace import Subject, Tracer
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.workload.plan import Plan

Observer = Callable[[Plan, Block], None]  # it is shown every block of records

_ALWAYS_COUNTED = ("simulated", "duration", "arrived", "served", "lost", "abandoned")


@dataclass(frozen=True, slots=True)
class Recording:
    """What a run writes down. None of it changes what happens in the run."""

    metrics: MetricSet = USUAL_METRICS
    percentiles: bool = True  # and longest queues; they are half of the meter's work
    by_type: bool = True  # with many types, counting each one takes as long as the run
    trace: Subject | None = None  # what to follow through time
    every: Fraction | None = None  # the length of the periods to measure apart
    histograms: tuple[Classes, ...] = ()
    fates: bool = False  # what becomes of each order of a table


MEANS_ONLY = Recording(percentiles=False, by_type=False)  # enough for an experiment


@dataclass(frozen=True, slots=True)
class Request:
    """Some replications of one design. Those with the same numbers meet the same jobs."""

    model: Model
    replications: range
    engine: str  # "simpy" or "compiled"
    recording: Recording = Recording()


def blocks_of(plan: Plan, replications: range, engine: str) -> Iterator[Block]:
    """The records of these replications, from the engine with this name."""
    if engine == "simpy":
        return simpy_engine.run(plan, replications)
    from simmodels.compiled import run as compiled_engine

    return compiled_engine.run(plan, replications)


def replicate(request: Request, observers: Sequence[Observer] = ()) -> Tallies:
    """Runs a request in this process and returns its tallies, which tell of any deadlock."""
    model = request.model
    recording = request.recording
    plan = Plan(model)
    meter = _meter(plan, request)
    tracer = Tracer(plan, recording.trace) if recording.trace else None
    periods = None
    if recording.every:
        details = recording.metrics.named_details(model)
        periods = PeriodMeter(plan, request.replications, recording.every, details)
    orders = None
    if recording.fates and model.has_orders:
        orders = FateRecorder(plan, request.replications)
    recorders = [recorder for recorder in (meter, tracer, periods, orders) if recorder]
    try:
        for block in blocks_of(plan, request.replications, request.engine):
            for recorder in recorders:
                recorder.fold(block)
            for observe in observers:
                observe(plan, block)
    except Deadlock as deadlock:
        return Tallies.of_deadlock(str(deadlock))
    if not (tracer or periods or orders):
        return meter.tallies()
    return replace(
        meter.tallies(),
        trace=tracer.trace() if tracer else None,
        periods=periods.tallies() if periods else None,
        fates=orders.fates if orders else None,
    )


def _meter(plan: Plan, request: Request) -> Meter:
    """The meter for what is asked, and for what the model's prices and precision rest on."""
    model = plan.model
    recording = request.recording
    wanted = recording.metrics.plus(_named_in(model))
    names = wanted.names(model)
    details = list(filter(catalog(model).is_detail, names))
    selection = None
    # Beside the SimPy engine, counting is cheap.
    is_worth_selecting = wanted.breadth == Breadth.NAMED and request.engine == "compiled"
    if is_worth_selecting and not model.has_listed_arrivals:  # their test reads all the loads
        selection = _selection(model, tuple(names))
    return Meter(
        plan,
        request.replications,
        percentiles=recording.percentiles,
        details=details,
        histograms=recording.histograms,
        selection=selection,
        by_type=recording.by_type,
    )


@once_for_all_sizes
def _named_in(model: Model) -> list[str]:
    names = [item.term.name for item in cost_items(model) if item.term.metric]
    return names + [find_metric(model, name).name for name in model.run.precision]


def _selection(model: Model, names: tuple[str, ...]) -> Selection:
    """What to count for just these metrics, the costs, and the tests that warn of a result."""
    known = _selections(model)
    if names not in known:
        priced = (*COSTS, INVESTMENT) if model.costs else ()
        metrics = dict.fromkeys([*(catalog(model)[name] for name in names), *priced])
        known[names] = Selection.of(metrics, [*_ALWAYS_COUNTED, *_read_by_tests(model)])
    return known[names]


@once_for_all_sizes
def _selections(model: Model) -> dict[tuple[str, ...], Selection]:
    return {}


def _read_by_tests(model: Model) -> Iterator[str]:
    """The tallies that the tests for a short warm-up and for overload read."""
    for phase in model.phases:
        endings: list[str] = []
        if model.run.warmup_time:
            endings += "entered", "gone", "present_time", "present_end"
        if not model.has_limited_room:
            endings += "entered", "starved_time", "channel_time"
        if endings and phase.causes:
            endings += "channel_time", "calendar_time", "down_time", "busy_time", "finished"
        yield from (f"{phase.name}.{ending}" for ending in endings)
