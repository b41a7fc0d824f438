"""Runs the SimPy processes, and pauses now and then to give out a block of records."""

import math
from collections.abc import Iterator
from itertools import repeat

import simpy

from simmodels import limits
from simmodels.model.arrivals import Arrivals
from simmodels.simulation.plan import LAST_TICK, Plan
from simmodels.simulation.processes.doors import RunEnded
from simmodels.simulation.processes.line import Line
from simmodels.simulation.records import Block

EVENTS_IN_BLOCK = 40_000
_MOST_EVENTS_AT_ONCE = 300_000  # beyond those that the jobs of the instant account for
_EVENTS_PER_VISIT = 10


def run(plan: Plan, replications: range, block_size: int = EVENTS_IN_BLOCK) -> Iterator[Block]:
    for replication in replications:
        env = simpy.Environment()
        line = Line(env, plan, replication)
        progress, since, idle_events = None, 0, 0
        try:
            while True:
                # Jobs inside are recorded again in every block, so a crowd makes blocks longer.
                _step(env, block_size + line.doors.inside)
                _finish_instant(env, plan, line)
                if env.now > LAST_TICK:
                    raise plan.out_of_time()
                doors = line.doors
                state = doors.still_to_serve or (doors.arrived, doors.inside)
                idle_events += block_size
                if state != progress or env.now <= plan.warmup:
                    progress, since, idle_events = state, int(env.now), 0
                elif plan.end is None and idle_events > _MOST_EVENTS_AT_ONCE:
                    plan.check_progress(since, int(env.now))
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
    doors, events = line.doors, 0
    present, arrived = doors.inside + sum(map(len, line.channels)), doors.arrived
    most_arrivals = sum(map(_most_at_once, plan.model.arrivals))
    per_job = _EVENTS_PER_VISIT * len(plan.model.phases)
    while True:
        plan.check_crowd(doors.inside, int(env.now))
        if env.peek() > env.now:
            return
        env.step()
        if (events := events + 1) > _MOST_EVENTS_AT_ONCE:
            jobs = present + min(doors.arrived - arrived, most_arrivals)
            if events > _MOST_EVENTS_AT_ONCE + per_job * jobs:
                raise plan.stuck(int(env.now))


def _most_at_once(source: Arrivals) -> float:
    """How many of its jobs may arrive at one instant without a sign that they will never stop."""
    if source.most_jobs < math.inf:
        return source.most_jobs
    return source.population or (limits.BATCH if source.batch else 0)
