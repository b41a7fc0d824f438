"""Runs the SimPy processes, and pauses now and then to give out a block of records."""

from collections.abc import Iterator
from itertools import repeat

import simpy

from simmodels import limits
from simmodels.simulation.plan import LAST_TICK, Plan
from simmodels.simulation.processes.doors import RunEnded
from simmodels.simulation.processes.line import Line
from simmodels.simulation.records import Block

EVENTS_IN_BLOCK = 40_000
_MOST_EVENTS_AT_ONCE = 300_000  # beyond those that the jobs of a finite source account for


def run(plan: Plan, replications: range, block_size: int = EVENTS_IN_BLOCK) -> Iterator[Block]:
    for replication in replications:
        env = simpy.Environment()
        line = Line(env, plan, replication)
        try:
            while True:
                # Jobs inside are recorded again in every block, so a crowd makes blocks longer.
                _step(env, block_size + line.doors.inside)
                _finish_instant(env, plan, line)
                if env.now > LAST_TICK:
                    raise plan.out_of_time()
                yield line.cut(is_last=False)
        except RunEnded:
            if env.now > LAST_TICK:
                raise plan.out_of_time() from None
            yield line.cut(is_last=True)


def _step(env: simpy.Environment, events: int) -> None:
    step = env.step
    for _ in repeat(None, events):
        step()


def _finish_instant(env: simpy.Environment, plan: Plan, line: Line) -> None:
    sources = zip(plan.model.arrivals, plan.size.jobs_by_type, strict=True)
    movable = line.doors.inside + sum(
        (source.population or (limits.BATCH if source.batch else 0)) if source.is_endless else jobs
        for source, jobs in sources
    )
    movable += sum(map(len, line.channels))
    allowed = _MOST_EVENTS_AT_ONCE + 10 * len(plan.model.phases) * movable
    while True:
        plan.check_crowd(line.doors.inside, int(env.now))
        if env.peek() > env.now:
            return
        env.step()
        if (allowed := allowed - 1) < 0:
            raise plan.stuck(int(env.now))
