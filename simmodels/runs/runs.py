"""`Runs`, through which every study simulates, and the `Sample` of replications that it fills."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from simmodels.cautions import Caution
from simmodels.engine import run as simpy_engine
from simmodels.engine.walkthrough.steps import HandStep, first_steps
from simmodels.errors import Deadlock, ModelError, quote, suggest
from simmodels.estimates.summary import Summary, needs_percentiles
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.choosing import Breadth, MetricSet
from simmodels.measure.orders import Fates
from simmodels.measure.records import Block
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.precision import FEWEST_FOR_PRECISION, replications_needed
from simmodels.runs.replicate import MEANS_ONLY, Observer, Recording, Request, blocks_of
from simmodels.runs.scheduler import Progress, Scheduler, seconds_for
from simmodels.workload.plan import Plan

Task = TypeVar("Task")
Result = TypeVar("Result")

ENGINES = ("auto", "simpy", "compiled")

_VISITS_THAT_REPAY_COMPILING = 200_000  # SimPy does these in the time that Numba takes to load


@dataclass(eq=False)
class Sample:
    """The replications that one design has had so far, numbered from `first`.

    Samples with the same `first` meet the same jobs, so their designs can be compared in pairs.
    Only `Runs.grow` changes a sample.
    """

    model: Model
    engine: str
    recording: Recording
    first: int = 0
    tallies: Tallies | None = None  # of the replications before any deadlock
    deadlock: str | None = None  # its message

    @property
    def count(self) -> int:
        """How many replications it has."""
        return len(self.tallies) if self.tallies else 0

    def summary(self) -> Summary:
        """The estimates from all its replications. Raises Deadlock if one of them ended so."""
        if self.deadlock:
            raise Deadlock(self.deadlock)
        assert self.tallies
        return Summary(self.model, self.tallies)


class Runs:
    """The only thing that simulates. A study makes one, and asks it for all its replications.

    It chooses the engine, shares out the work and reports progress. None of that changes a figure.

    Attributes:
        jobs: How many jobs the samples that it grew have had in all.
        overload_tests: By the `id` of a model, what its test for overload found.
    """

    def __init__(
        self, engine: str = "auto", workers: int | None = None, progress: Progress | None = None
    ) -> None:
        if engine not in ENGINES:
            raise ModelError(f"there is no engine {quote(engine)}; {suggest(str(engine), ENGINES)}")
        self.engine = engine
        self.scheduler = Scheduler(workers, progress)
        self.jobs = 0
        self.overload_tests: dict[int, tuple[Model, float, Caution | None]] = {}
        self._has_compiled = engine == "compiled"

    def engine_for(self, model: Model, visits: float) -> str:
        """The engine for a study of so many visits. Both give the same records."""
        if self.engine == "compiled" and model.simpy_features:
            raise ModelError(
                f"the compiled engine runs only first-in-first-out lines, with at most one cause "
                f"of breakdowns at a phase (clock: busy, job: resume, no crew), and this model "
                f"uses {', '.join(model.simpy_features[:5])}; use --engine simpy or auto"
            )
        return _quickest_engine(model, visits) if self.engine == "auto" else self.engine

    def beside(self, model: Model) -> "Runs":
        """Runs for an experiment on a model, with these workers and progress and any engine."""
        runs = Runs(workers=1)
        if not model.processes:  # those may not travel to a worker
            runs.scheduler = self.scheduler
        return runs

    def run(self, request: Request, observers: Sequence[Observer] = ()) -> Tallies:
        """The tallies of one request, which tell of any deadlock."""
        (tallies,) = self._run([request], observers)
        return tallies

    def grow(self, counts: Mapping[Sample, int], observers: Sequence[Observer] = ()) -> None:
        """Runs more replications of each sample, until it has so many or has deadlocked."""
        requests = {
            sample: Request(sample.model, missing, sample.engine, sample.recording)
            for sample, count in counts.items()
            if (missing := range(sample.first + sample.count, sample.first + count))
        }
        results = self._run(list(requests.values()), observers)
        for sample, more in zip(requests, results, strict=True):
            self.jobs += int(more["simulated"].sum())
            if more.deadlock:
                sample.deadlock = more.deadlock
            else:
                sample.tallies = Tallies.join([sample.tallies, more]) if sample.tallies else more

    def grow_to_precision(
        self, sample: Sample, count: int, observers: Sequence[Observer] = ()
    ) -> tuple[Summary, list[Caution]]:
        """Grows a sample to `count` replications, and on until it meets `run.precision`.

        Returns its summary, and a warning if that precision is out of reach. Raises Deadlock.
        """
        if sample.model.run.precision:
            count = max(count, FEWEST_FOR_PRECISION)
        while True:
            self.grow({sample: count}, observers)
            summary = sample.summary()
            count, caution = replications_needed(summary)
            if count == sample.count:
                return summary, [caution] if caution else []

    def experiment(
        self, model: Model, replications: range, work: float, recording: Recording = MEANS_ONLY
    ) -> Tallies:
        """The tallies of a run beside the study, such as a pilot run for the warm-up.

        It takes the quickest engine whichever was asked for, since limits of effort count on that.
        """
        engine = _quickest_engine(model, math.inf if self._has_compiled else work)
        return self.beside(model).run(Request(model, replications, engine, recording))

    def recount(
        self, model: Model, engine: str, counted: Tallies, wanted: MetricSet, missing: list[str]
    ) -> Tallies:
        """Runs the same replications again, and returns tallies that give the wanted metrics.

        They give the usual ones too. `missing` names those that the first run left out.
        """
        known = catalog(model)
        are_means = all(known.is_detail(n) and not needs_percentiles(model, n) for n in missing)
        needs_only_details = counted.only is None and are_means
        metrics = wanted.widened(Breadth.USUAL).plus(counted.details)
        recording = Recording(metrics, percentiles=not needs_only_details)
        again = self.run(Request(model, counted.replications, engine, recording))
        if needs_only_details:
            return counted.with_details_of(again)
        return replace(again, trace=counted.trace, fates=counted.fates)

    def fates(self, model: Model, counted: Tallies) -> Fates:
        """What became of each order in these replications, which run again if that was not kept."""
        if counted.fates:
            return counted.fates
        recording = replace(MEANS_ONLY, fates=True)
        fates = self.run(Request(model, counted.replications, "simpy", recording)).fates
        assert fates
        return fates

    def in_stretches(
        self, work: Callable[["Runs", Sequence[Request]], Result], requests: Sequence[Request]
    ) -> Iterator[Result]:
        """Has `work` done for each stretch of neighbouring requests, and gives the results.

        A worker that takes a whole stretch can work out intervals for all its designs at once,
        and sends back far less than their tallies. `work` is given the `Runs` to use there.
        """
        if shared_out := self.scheduler.stretches(requests):
            return self.scheduler.map(partial(_on_a_worker, work), *shared_out)
        return (work(self, [request]) for request in requests)

    def in_pieces(
        self, work: Callable[["Runs", Request], Result], request: Request
    ) -> Iterator[Result]:
        """Has `work` done for a few of the request's replications at a time, and gives the results.

        It is for work that reads the records themselves, which are too large to send back.
        """
        pieces, seconds = self.scheduler.pieces(request)
        if len(pieces) == 1 or request.model.processes:  # those may not travel to a worker
            return iter([work(self, request)])
        return self.scheduler.map(partial(_on_a_worker, work), pieces, seconds)

    def expect(self, request: Request) -> None:
        """Tells the progress of work that will be asked for bit by bit."""
        self.scheduler.expect(seconds_for(request))

    def expect_runs(self, model: Model, count: int) -> None:
        """Likewise, of so many whole runs of about this model."""
        engine = self.engine_for(model, count * effort.visits_of_a_run(model))
        self.expect(Request(model, range(count * model.run.replications), engine))

    def first_records(self, plan: Plan, visits: float) -> Iterator[Block]:
        """The first replication, block by block, for a reader that needs about so many visits."""
        return blocks_of(plan, range(1), self.engine_for(plan.model, visits))

    def first_events(self, plan: Plan, count: int) -> Block:
        """The records of so many of the first replication's events."""
        return next(simpy_engine.run(plan, range(1), count))

    def first_steps(self, model: Model, count: int) -> list[HandStep]:
        """The first steps of the first replication, as a hand simulation lists them."""
        return first_steps(Plan(model), count) if count else []

    def _run(self, requests: Sequence[Request], observers: Sequence[Observer]) -> Iterator[Tallies]:
        self._has_compiled |= any(request.engine == "compiled" for request in requests)
        return self.scheduler.run(requests, observers)


def _quickest_engine(model: Model, visits: float) -> str:
    is_large = visits > _VISITS_THAT_REPAY_COMPILING
    return "compiled" if is_large and not model.simpy_features else "simpy"


def _on_a_worker(work: Callable[[Runs, Task], Result], task: Task) -> Result:
    return work(Runs(workers=1), task)
