"""When each order of a table was finished in each replication, and whether that was late."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.measure.metrics.of_line import deadlines
from simmodels.measure.records import CHANGED, JOINED, Block
from simmodels.model.clock import NEVER
from simmodels.workload.order_book import order_book
from simmodels.workload.plan import Plan


class Fates(NamedTuple):
    """Each has a row for each replication, and a column for each order of `order_book`."""

    due: Floats  # NaN if it has no due date
    finished: Floats  # infinite if it was not finished in the run; NaN if it did not come
    late: Floats  # 1 or 0; NaN if the run does not tell

    @classmethod
    def join(cls, parts: Sequence["Fates | None"]) -> "Fates | None":
        """Those of successive replications; None unless all were kept."""
        kept = list(filter(None, parts))
        return cls(*map(np.vstack, zip(*kept, strict=True))) if len(kept) == len(parts) else None


class FateRecorder:
    """Folds the blocks of the SimPy engine, each of which is of one replication."""

    def __init__(self, plan: Plan, replications: range) -> None:
        self.clock = plan.clock
        self.targets = np.array(plan.time_targets)
        self.first = replications.start
        shape = len(Fates._fields), len(replications), len(order_book(plan.model))
        self.fates = Fates(*np.full(shape, np.nan))

    def fold(self, block: Block) -> None:
        """An order that was cut into separate jobs is finished with the last, and late with any."""
        every = block.jobs.columns
        is_over = (every.left < NEVER) | block.is_last
        jobs = block.jobs.where((every.order >= 0) & (every.outcome != CHANGED) & is_over).columns
        due, finished, late = (column[block.replications[0] - self.first] for column in self.fates)
        deadline = deadlines(jobs, self.targets)
        due[jobs.order] = np.where(deadline < NEVER, self.clock.times(deadline), np.nan)
        is_served = jobs.served > 0
        np.fmax.at(finished, jobs.order, np.where(is_served, self.clock.times(jobs.left), np.inf))
        is_overdue = np.minimum(jobs.left, block.watermark[0]) > deadline
        is_late = is_overdue | (~is_served & (jobs.left < NEVER))
        is_told = (deadline < NEVER) & (is_served | is_late) & (jobs.outcome != JOINED)
        np.fmax.at(late, jobs.order, np.where(is_told, is_late, np.nan))
