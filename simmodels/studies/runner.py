"""Carries out the replications that a study asks for."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from simmodels.model.model import Model
from simmodels.model.size import expected_size
from simmodels.simulation.plan import Plan
from simmodels.simulation.records import Block
from simmodels.simulation.replicate import Observer, replicate
from simmodels.simulation.tallies import Tallies

Progress = Callable[[float, float], None]  # the work done so far, and all that is known of


class Request(NamedTuple):
    model: Model
    replications: range


class Runner:
    def __init__(self, progress: Progress | None = None) -> None:
        self.progress = progress or (lambda done, total: None)
        self.done = self.total = 0.0

    def run(
        self, requests: Sequence[Request], observers: Sequence[Observer] = ()
    ) -> Iterator[Tallies]:
        self.total += sum(expected_size(r.model).visits * len(r.replications) for r in requests)
        for model, replications in requests:
            yield replicate(model, replications, (*observers, self._advance))

    def _advance(self, plan: Plan, block: Block) -> None:
        elapsed = plan.clock.times(block.watermark - block.since).sum()
        self.done += plan.size.visits * elapsed / (plan.size.length or 1)
        self.progress(min(self.done, self.total), self.total)
