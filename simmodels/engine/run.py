"""Runs replications, and pauses now and then to give out a block of records."""

import math
from collections.abc import Iterator
from itertools import repeat

from simpy.core import EmptySchedule

from simmodels import limits
from simmodels.engine.boundary import RunEnded
from simmodels.engine.instant import Environment
from simmodels.engine.progress import MOST_FUTILE_EVENTS, Watchdog
from simmodels.engine.replication import Replication
from simmodels.measure.records import Block
from simmodels.model.line.amounts import possible_values
from simmodels.model.line.arrivals import Arrivals
from simmodels.startup import collector_paused
from simmodels.workload.plan import Plan

EVENTS_IN_BLOCK = 20_000
_EVENTS_PER_STEP = 10
_BATCHES_AT_ONCE = 100  # gaps of 0 may bring several


def run(plan: Plan, replications: range, block_size: int = EVENTS_IN_BLOCK) -> Iterator[Block]:
    """The blocks of each replication in turn."""
    for number in replications:
        env = Environment(plan.clock, plan.model.time_unit)
        replication = Replication(env, plan, number)
        try:
            yield from _blocks(replication, block_size)
        except EmptySchedule:
            replication.standstill.graph.has_processes = False  # they have all ended, or wait
            replication.standstill.check_line(is_over=True)
            raise plan.never_ends("nothing more can happen, but jobs are still inside") from None
        except RunEnded:
            plan.check_clock(env.ticks)
            yield replication.block(is_last=True)


def _blocks(replication: Replication, block_size: int) -> Iterator[Block]:
    """All but the last. SimPy's `run` stops at a time, and this must stop after so much work."""
    boundary = replication.boundary
    progress = Watchdog(replication)
    step = replication.step
    while True:
        # Jobs inside are recorded again in every block, so a crowd makes blocks longer.
        events = block_size + len(boundary.inside)
        with collector_paused():
            for _ in repeat(None, events):
                step()
        _finish_instant(replication)
        progress.check(events)
        yield replication.block(is_last=False)


def _finish_instant(replication: Replication) -> None:
    """Plays out the present instant, unless it shows no sign of ending."""
    env = replication.env
    plan = replication.plan
    boundary = replication.boundary
    present = (
        len(boundary.inside)
        + len(boundary.pieces)
        + sum(len(phase.channels) for phase in replication.phases)
    )
    arrived_before = boundary.arrived
    most_arrivals = sum(map(_most_at_once, plan.model.arrivals))
    events_per_job = _EVENTS_PER_STEP * sum(len(p.all_steps) for p in plan.model.phases)
    events = 0
    while True:
        plan.check_crowd(len(boundary.inside) + len(boundary.pieces), env.ticks)
        if env.next_tick() > env.ticks:
            return
        replication.step()
        events += 1
        if events > MOST_FUTILE_EVENTS:
            jobs = present + min(boundary.arrived - arrived_before, most_arrivals)
            if events > MOST_FUTILE_EVENTS + events_per_job * jobs:
                raise plan.stuck(env.ticks)


def _most_at_once(source: Arrivals) -> float:
    """How many of its jobs may arrive at one instant without a sign that they will never stop."""
    if source.most_jobs < math.inf:
        return source.most_jobs
    if source.batch:
        return min(_BATCHES_AT_ONCE * int(possible_values(source.batch).max()), limits.BATCH)
    return source.population or 0
