"""Decides where work is done: here, or on several workers when that repays starting them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from simmodels.errors import ModelError
from simmodels.measure.metrics.choosing import Breadth
from simmodels.measure.records import Block
from simmodels.measure.tallies import Tallies
from simmodels.model.flow.size import expected_size
from simmodels.runs import effort, workers
from simmodels.runs.replicate import Observer, Request, replicate
from simmodels.workload.plan import Plan

Task = TypeVar("Task")
Result = TypeVar("Result")

# Rough costs. They decide how work is shared out, never what comes of it.
_SECONDS_PER_VISIT = {"simpy": 2.5e-6, "compiled": 2.5e-8}
_SECONDS_PER_REPLICATION = {"simpy": 2e-4, "compiled": 1e-5}  # and phase
_SECONDS_PER_REQUEST = 3e-4  # and phase
_SECONDS_TO_SUMMARISE = 1e-3  # for each phase, with all its metrics
_SECONDS_THAT_REPAY_STARTING = 2.5
_SECONDS_THAT_REPAY_SENDING = 0.05
_SECONDS_PER_TASK = 0.25
_MOST_REPLICATIONS_AT_ONCE = 10_000
_MOST_WORKERS = 256
_DESIGNS_PER_WORKER = 4  # with fewer, the workers share each design's replications
_LONGEST_STRETCH = 0.1  # seconds
_LONGEST_DESIGN_OF_A_STRETCH = 2  # seconds

Progress = Callable[[float, float], None]  # the work done so far, and all that is known of


def seconds_for(request: Request) -> float:
    """A rough estimate of how long a request takes on one core."""
    phases = len(request.model.phases)
    engine = request.engine
    model = request.model
    # A visit to a plant may be many steps and claims.
    visits = effort.work(model, 1) if model.simpy_features else expected_size(model).visits
    each = visits * _SECONDS_PER_VISIT[engine]
    each += phases * _SECONDS_PER_REPLICATION[engine]
    return each * len(request.replications) + phases * _SECONDS_PER_REQUEST


class Scheduler:
    """Shares out a study's work, and reports its progress in estimated seconds."""

    def __init__(self, count: int | None, progress: Progress | None) -> None:
        if count is not None and not (isinstance(count, int) and 1 <= count <= _MOST_WORKERS):
            raise ModelError(f"workers must be a whole number from 1 to {_MOST_WORKERS}")
        self.worker_count = count or workers.configured_workers()
        self.progress = progress or (lambda done, total: None)
        self.done = self.total = 0.0
        self.has_started_workers = False

    def expect(self, seconds: float) -> None:
        """Adds work that will be asked for bit by bit to the total of the progress."""
        self.total = max(self.total, self.done + seconds)

    def workers_for(self, seconds: float) -> int:
        """How many workers to use for so much work: as chosen, or all cores if that pays."""
        if self.worker_count:
            return self.worker_count
        is_long = max(self.total, self.done + seconds) > _SECONDS_THAT_REPAY_STARTING
        if (self.has_started_workers or is_long) and seconds > _SECONDS_THAT_REPAY_SENDING:
            return workers.core_count()
        return 1

    def run(
        self, requests: Sequence[Request], observers: Sequence[Observer] = ()
    ) -> Iterator[Tallies]:
        """The tallies of each request. Observers see every block, so they keep the work here."""
        seconds = list(map(seconds_for, requests))
        count = 1 if observers else self.workers_for(sum(seconds))
        longest = math.inf if count == 1 else min(_SECONDS_PER_TASK, sum(seconds) / count)
        groups = []
        costs = []
        for request, cost in zip(requests, seconds, strict=True):
            group = _split(request, cost / longest)
            groups.append(group)
            costs += [cost / len(group)] * len(group)
        pieces = list(chain.from_iterable(groups))
        if count == 1:
            results = self._here(pieces, costs, observers)
        else:
            results = self.map(replicate, pieces, costs)
        for group in groups:
            yield Tallies.join(islice(results, len(group)))
        next(results, None)  # lets the workers' generator end

    def _here(
        self, pieces: list[Request], costs: list[float], observers: Sequence[Observer]
    ) -> Iterator[Tallies]:
        self.expect(sum(costs))
        for piece, cost in zip(pieces, costs, strict=True):
            before = self.done
            share = partial(self._follow, cost / len(piece.replications), before + cost)
            tallies = replicate(piece, (*observers, share))
            self.done = before + cost
            yield tallies

    def _follow(self, cost: float, most: float, plan: Plan, block: Block) -> None:
        """Reports the progress that a block of records stands for."""
        elapsed = float(plan.clock.times(block.watermark - block.since).sum())
        self.done = min(self.done + cost * elapsed / (plan.size.length or 1), most)
        self.progress(self.done, self.total)

    def stretches(
        self, requests: Sequence[Request]
    ) -> tuple[list[Sequence[Request]], list[float]] | None:
        """Cuts many short requests into stretches of neighbours, each with its seconds.

        Returns None if they are so few or so long that each is better shared among the workers.
        """
        is_brief = requests[0].recording.metrics.breadth == Breadth.NAMED
        each_phase = 0 if is_brief else _SECONDS_TO_SUMMARISE
        seconds = [seconds_for(r) + each_phase * len(r.model.phases) for r in requests]
        count = self.workers_for(sum(seconds))
        self.expect(sum(seconds))
        if len(requests) < _DESIGNS_PER_WORKER * count:
            return None
        if max(seconds) >= _LONGEST_DESIGN_OF_A_STRETCH:
            return None
        size = min(int(_LONGEST_STRETCH / max(seconds)), len(requests) // count // 10) or 1
        parts = [slice(start, start + size) for start in range(0, len(requests), size)]
        return [requests[part] for part in parts], [sum(seconds[part]) for part in parts]

    def pieces(self, request: Request) -> tuple[list[Request], list[float]]:
        """Cuts a request's replications into tasks, each with its seconds."""
        seconds = seconds_for(request)
        longest = min(_SECONDS_PER_TASK, seconds / self.workers_for(seconds))
        parts = _split(request, seconds / longest)
        return parts, [seconds / len(parts)] * len(parts)

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], seconds: Sequence[float]
    ) -> Iterator[Result]:
        """The function's results, in order. Small tasks travel together."""
        total = sum(seconds)
        count = self.workers_for(total)
        self.expect(total)
        packs: list[list[Task]] = []
        costs: list[float] = []
        for task, cost in zip(tasks, seconds, strict=True):
            if not packs or costs[-1] + cost > min(_SECONDS_PER_TASK, total / count / 4):
                packs.append([])
                costs.append(0)
            packs[-1].append(task)
            costs[-1] += cost
        work = partial(run_each, function)
        self.has_started_workers |= count > 1
        finished = workers.in_parallel(work, packs, count) if count > 1 else map(work, packs)
        for results, cost in zip(finished, costs, strict=True):
            self.done += cost
            self.progress(self.done, self.total)
            yield from results


def run_each(function: Callable[[Any], Any], tasks: list[Any]) -> list[Any]:
    """Does a pack of tasks on one worker."""
    return list(map(function, tasks))


def _split(request: Request, pieces: float) -> list[Request]:
    """Divides a request's replications into about so many requests."""
    replications = request.replications
    size = min(math.ceil(len(replications) / max(math.ceil(pieces), 1)), _MOST_REPLICATIONS_AT_ONCE)
    if size == len(replications):
        return [request]
    starts = range(0, len(replications), size)
    return [replace(request, replications=replications[start : start + size]) for start in starts]
