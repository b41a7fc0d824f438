"""The operations of each order, as they went in the first replication."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from simmodels.errors import Deadlock
from simmodels.model.clock import NEVER
from simmodels.model.model import Model, once_per_model
from simmodels.runs.runs import Runs
from simmodels.workload.plan import Plan


class Done(NamedTuple):
    """One visit of an order, or of one of its lots. A time that the run did not reach is None."""

    phase: str
    channel: int | None
    entered: float
    started: float | None  # after any setup
    finished: float | None


@once_per_model
def operations(model: Model) -> dict[int, list[Done]]:
    """By an order's place in `order_book`, its visits in order of entry. It simulates once."""
    plan = Plan(model)
    found: dict[int, list[Done]] = defaultdict(list)
    orders: dict[int, int] = {}  # by the job's number
    with suppress(Deadlock):  # a search judges its winner on other replications
        for block in Runs().first_records(plan, 0):
            jobs = block.jobs.columns
            orders.update(zip(jobs.job.tolist(), jobs.order.tolist(), strict=True))
            for phase, records in zip(model.phases, block.phases, strict=True):
                table = records.visits
                visits = table.where((table.columns.left < NEVER) | block.is_last).columns
                ticks = np.array([visits.entered, visits.started, visits.finished])
                times = np.where(ticks < NEVER, plan.clock.times(ticks), np.array(None)).T.tolist()
                for job, channel, row in zip(
                    visits.job, visits.channel.tolist(), times, strict=True
                ):
                    found[orders[job]].append(Done(phase.name, channel or None, *row))
    return {place: sorted(done, key=lambda each: each.entered) for place, done in found.items()}
