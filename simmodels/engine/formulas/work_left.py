"""`job.work_left`: the mean work on a job's way from here on."""

import numpy as np

from simmodels.engine.job import Job
from simmodels.model.clock import LONGEST, NEVER
from simmodels.model.flow.means import mean_work
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE, Chain, Stage
from simmodels.workload.plan import Plan

Work = tuple[int, int]  # in ticks: for the whole job, and for each of its pieces


class WorkLeft:
    """It follows the routes with their shares, and counts neither setups nor waits."""

    def __init__(self, plan: Plan) -> None:
        self.model = plan.model
        self.clock = plan.clock
        self.network = network(plan.model)
        self.ahead: dict[Stage, Work] = {}  # with the work of the stage itself

    def of(self, phase: int, job: Job) -> int:
        """For a job at this phase. The work there counts in full until it is finished."""
        stage = Stage(job.entry_type if phase == OUTSIDE else job.type_index, job.position, phase)
        if stage not in self.ahead:
            self._follow(stage)
        whole, each = self.ahead[stage]
        left = whole + each * job.size
        if phase != OUTSIDE and job.finished != NEVER:
            whole, each = self._work_at(stage)
            left -= whole + each * job.size
        return left

    def _follow(self, stage: Stage) -> None:
        chains = self.network.chains
        is_known = stage.type < len(chains) and stage in chains[stage.type].moves
        chain = chains[stage.type] if is_known else Chain(self.network.ways, stage)
        sums = chain.sums_ahead(np.array(list(map(self._work_at, chain.moves)), dtype=float))
        for each_stage, (whole, each) in zip(chain.moves, sums.clip(0, LONGEST), strict=True):
            self.ahead[each_stage] = round(whole), round(each)

    def _work_at(self, stage: Stage) -> Work:
        if stage.phase == OUTSIDE:
            return 0, 0
        phase = self.model.phases[stage.phase]
        treatment = self.network.ways.treatment(stage)
        channels = phase.channels_for(self.model.job_types[stage.type].name)
        empty, single = (mean_work(phase, treatment, channels, size) for size in (0, 1))
        ticks = self.clock.unrounded_ticks
        return round(ticks(empty)), round(ticks(single - empty))
