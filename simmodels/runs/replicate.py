"""Runs replications of a model through an engine and the meter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from simmodels.engine import run as simpy_engine
from simmodels.errors import Deadlock, ModelError, quote, suggest
from simmodels.measure.frequencies import Classes
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.choosing import Details
from simmodels.measure.periods import PeriodMeter
from simmodels.measure.records import Block
from simmodels.measure.tallies import Tallies
from simmodels.measure.trace import Subject, Tracer
from simmodels.model.model import Model
from simmodels.runs.needs import named_in, selection_for
from simmodels.workload.plan import Plan

ENGINES = ("auto", "simpy", "compiled")
Observer = Callable[[Plan, Block], None]

_VISITS_THAT_REPAY_COMPILING = 200_000  # SimPy does these in the time that Numba takes to load


@dataclass(frozen=True, slots=True)
class Request:
    """Some replications of one model to run, and what to record of them."""

    model: Model
    replications: range
    engine: str
    extremes: bool = True  # percentiles and longest queues
    trace: Subject | None = None
    every: Fraction | None = None
    details: Details = field(default_factory=Details)
    histograms: tuple[Classes, ...] = ()
    by_type: bool = True  # with many types, counting each one takes as long as the run


def choose_engine(model: Model, asked: str, visits: float) -> str:
    """The engine for so many visits. Both give the same records, so `auto` goes by speed."""
    if asked not in ENGINES:
        raise ModelError(f"there is no engine {quote(asked)}; {suggest(str(asked), ENGINES)}")
    if asked == "compiled" and model.simpy_features:
        raise ModelError(
            f"the compiled engine runs only first-in-first-out lines, with at most one cause of "
            f"breakdowns at a phase (clock: busy, job: resume, no crew), and this model uses "
            f"{', '.join(model.simpy_features[:5])}; use --engine simpy or auto"
        )
    if asked != "auto":
        return asked
    is_large = visits > _VISITS_THAT_REPAY_COMPILING
    return "compiled" if is_large and not model.simpy_features else "simpy"


def blocks_of(plan: Plan, replications: range, engine: str) -> Iterator[Block]:
    """The records of these replications, from the engine with this name."""
    if engine == "simpy":
        return simpy_engine.run(plan, replications)
    from simmodels.compiled import run as compiled_engine

    return compiled_engine.run(plan, replications)


def replicate(request: Request, observers: Sequence[Observer] = ()) -> Tallies:
    """Runs a request in this process and returns its tallies, which tell of any deadlock."""
    model = request.model
    plan = Plan(model)
    wanted = request.details
    details = wanted.and_also(model, named_in(model)).names(model)
    selection = None
    if wanted.only is not None and request.engine == "compiled":  # beside SimPy, counting is cheap
        selection = selection_for(model, wanted.only)
    meter = Meter(
        plan,
        request.replications,
        request.extremes,
        details,
        request.histograms,
        selection,
        request.by_type,
    )
    tracer = Tracer(plan, request.trace) if request.trace else None
    periods = None
    if request.every:
        periods = PeriodMeter(plan, request.replications, request.every, request.details.named)
    recorders = [recorder for recorder in (meter, tracer, periods) if recorder]
    try:
        for block in blocks_of(plan, request.replications, request.engine):
            for recorder in recorders:
                recorder.fold(block)
            for observe in observers:
                observe(plan, block)
    except Deadlock as deadlock:
        return Tallies.of_deadlock(str(deadlock))
    if not (tracer or periods):
        return meter.tallies()
    trace = tracer.trace() if tracer else None
    return replace(meter.tallies(), trace=trace, periods=periods.tallies() if periods else None)
