"""One run of the line: its plant, phases and sources, and the records that they give."""

from itertools import count

from simmodels.engine.assembly import Assembly, new_phase
from simmodels.engine.boundary import RunEnded
from simmodels.engine.draws import JobStream
from simmodels.engine.environment import Environment
from simmodels.engine.plant import Plant
from simmodels.engine.sources import Source
from simmodels.engine.standstill import Standstill
from simmodels.engine.users.line import Line
from simmodels.engine.waits import WaitGraph
from simmodels.measure.records import Block
from simmodels.workload.plan import SERIES, Plan


class Replication:
    """All the processes and parts, ready for the environment to run."""

    def __init__(self, env: Environment, plan: Plan, number: int) -> None:
        model = plan.model
        self.env = env
        self.plan = plan
        self.plant = plant = Plant(env, plan, number)
        self.boundary = plant.boundary
        self.recorder = plant.recorder
        entries = count()
        self.phases = [new_phase(plant, k, entries) for k in range(len(model.phases))]
        self.sources: list[Source] = []
        graph = WaitGraph(model, self.phases, self.sources, plant.stocks.values())
        number_in_series = number % SERIES + 1
        self.standstill = Standstill(graph, plant.allocator, number_in_series)
        for phase in self.phases:
            Assembly(plant, self.phases, phase, self.standstill.check_loop).assemble()
        for index, arrivals in enumerate(model.arrivals):
            if arrivals.leads_its_stream:
                self._add_source(
                    JobStream(plant.layout, number, index), plant.network.entries[index]
                )
        if model.processes:
            Line(plant, self.phases).start()
        may_come_to_rest = plan.end is None and self.standstill.can_strand
        self.step = self._step_until_at_rest if may_come_to_rest else env.step

    def _add_source(self, jobs: JobStream, entry: int) -> None:
        phase = self.phases[entry]
        source = Source(jobs, phase.queue, self.boundary)
        self.sources.append(source)
        supply = phase.routines[0].steps[0].supply
        takes_first = supply and supply.takes and not phase.settings.batch
        self.env.start(source.run(supply if takes_first else None, not phase.settings.is_delay))

    def _step_until_at_rest(self) -> None:
        """A run with no duration ends when the jobs that are left in it can never move."""
        env = self.env
        env.step()
        if env.next_tick() > env.ticks and self.standstill.is_at_rest:
            raise RunEnded

    def block(self, is_last: bool) -> Block:
        """The records up to now, with all that is still going on."""
        self.standstill.check_line(is_last)
        for phase in self.phases:
            phase.queue.record_unfinished()
            for channel in phase.channels:
                channel.update_companions()
                channel.log.record_unfinished()
            if is_last and self.standstill.can_strand:
                phase.queue.log.mark("strandings", self.env.ticks, self.standstill.stranded(phase))
        self.boundary.record_jobs_inside()
        self.plant.record_unfinished()
        block = self.recorder.drain(self.env.ticks, is_last)
        block.first_inside = self.boundary.first_inside
        return block
