"""The way into the line: a job gets its values, is cut into lots, and finds its first phase."""

from collections.abc import Callable, Iterator
from functools import partial

from simmodels import limits
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.groups.copies import Copier
from simmodels.engine.job import Job
from simmodels.engine.job_stream import JobStream
from simmodels.engine.routing import Destinations, Origin, Router
from simmodels.errors import ModelError
from simmodels.model.clock import LONGEST
from simmodels.model.formulas.arithmetic import Read
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.routes import Route
from simmodels.model.line.services import ByFormula
from simmodels.model.routing.stages import OUTSIDE, Stage


class Entrance:
    """For the jobs of one stream."""

    def __init__(
        self, jobs: JobStream, destinations: Destinations, evaluator: Evaluator, copier: Copier
    ) -> None:
        model = evaluator.model
        self.env = evaluator.env
        self.evaluator = evaluator
        self.layout = jobs.layout
        self.boundary = destinations.boundary
        self.copier = copier
        self.review_gates = evaluator.state.watch.review
        self.stream = stream = jobs.arrivals
        # What this stream says of each type, by the index that its jobs have.
        of_stream = model.job_types[jobs.type_index :][: len(stream.types)]
        self.types = {model.type_indexes[each.name]: each for each in of_stream}
        origin = Origin.PASSING if stream.is_open else Origin.CIRCULATING
        self.router = Router(OUTSIDE, self._route_from, origin, destinations, evaluator)
        self.choose = self.router.chooser(list(self.types))
        self.may_copy = bool(stream.at and stream.at.to_all)
        self.has_lots = any(each.lot for each in of_stream)
        self.gives_priority = any(isinstance(each.priority, Formula) for each in of_stream)
        self.refresh_lot = jobs.refresher("lot")
        self.settlers = list(self._settlers())

    def _route_from(self, stage: Stage) -> Route:
        return self.router.ways.route(stage._replace(type=self.types[stage.type].index))

    def _settlers(self) -> Iterator[Callable[[Job], None]]:
        """Each gives a job one value, and may read those before it."""
        stream = self.stream
        evaluator = self.evaluator
        has_size_formula = isinstance(stream.size, ByFormula)
        if stream.size and not has_size_formula:
            size_slot = self.layout.slot("size", OUTSIDE)
            yield partial(_set_size, lambda job: job.draws[size_slot] or 1)
        for name, law in stream.attributes.items():
            if isinstance(law, ByFormula):
                value = evaluator.value(law.formula, unit=evaluator.tick)
                yield partial(_set_draw, self.layout.attribute_slot(name), value)
        if isinstance(stream.size, ByFormula):
            size = evaluator.whole(stream.size.formula, OUTSIDE, "a size", 1, limits.AMOUNT)
            yield partial(_set_size, size)
        if isinstance(stream.due, ByFormula):
            yield partial(_set_due, evaluator.value(stream.due.formula, unit=evaluator.tick))
        elif stream.due:
            due_slot = self.layout.slot("due", OUTSIDE)
            yield partial(_set_due, lambda job: job.draws[due_slot])
        if self.gives_priority:
            yield lambda job: evaluator.give_priority(job, self.types[job.type_index], OUTSIDE)

    def give_values(self, job: Job) -> None:
        """Settles its attributes, size, due date and priority. A second call does so afresh."""
        job.arrived = self.env.ticks
        job.entry_type = self.types[job.type_index].index
        for settle in self.settlers:
            settle(job)

    def let_in(self, job: Job, now: int) -> None:
        """The job chooses before it is counted in, so `in_system` means the others."""
        job.number = self.boundary.arrived + 1
        self.give_values(job)
        lot = self.has_lots and self.types[job.type_index].lot
        if lot and job.size > lot:
            self.boundary.arrive(job, now)
            for each in self.copier.lots(job, _sizes_of_lots(job.size, lot), self.refresh_lot):
                self._send(each)
        elif self.may_copy and self.router.route_of(job).to_all:
            self.boundary.arrive(job, now)
            self._send(job)
        else:
            destination = self.choose(job)
            self.boundary.arrive(job, now)
            destination.offer(job)

    def _send(self, job: Job) -> None:
        """Sends on a job that is counted in, or a copy of it to each phase that its route names."""
        route = self.router.route_of(job)
        copies = self.copier.copies(OUTSIDE, job, len(route.targets), 1) if route.to_all else [job]
        for copy in copies:
            self.choose(copy).offer(copy)
            self.review_gates()


def _sizes_of_lots(size: int, lot: int) -> list[int]:
    """Full lots, and then the rest."""
    full, rest = divmod(size, lot)
    if full > limits.BATCH:
        message = f"an order of {size:,} pieces has more lots than the limit of {limits.BATCH:,}"
        raise ModelError(f"{message}; make the lots larger")
    return [lot] * full + [rest] * bool(rest)


def _set_draw(slot: int, value: Read, job: Job) -> None:
    job.draws[slot] = round(value(job))


def _set_size(size: Read, job: Job) -> None:
    job.size = size(job)


def _set_due(allowed: Read, job: Job) -> None:
    job.due = min(max(job.arrived + round(allowed(job)), -LONGEST // 2), LONGEST)
