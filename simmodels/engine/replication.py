"""One run of the line: its plant, phases and sources, and the records that they give."""

import math
from collections import defaultdict
from itertools import count

from simmodels.engine.assembly import Assembly, new_phase
from simmodels.engine.boundary import Boundary, RunEnded
from simmodels.engine.channel import Channel
from simmodels.engine.closing import ClosingTime
from simmodels.engine.entrance import Entrance
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.formulas.gates import Gatekeeper
from simmodels.engine.formulas.measures import Measure
from simmodels.engine.formulas.state import LineState
from simmodels.engine.instant import Environment
from simmodels.engine.job_stream import JobStream
from simmodels.engine.plant import Plant
from simmodels.engine.routing import Destinations
from simmodels.engine.sources import Source
from simmodels.engine.standstill import Standstill
from simmodels.engine.stops.roster import Roster
from simmodels.engine.users.line import Line
from simmodels.engine.waits import WaitGraph
from simmodels.measure.records import Block
from simmodels.model.line.gates import Gate
from simmodels.workload.plan import SERIES_LENGTH, Plan


class Replication:
    """All the processes and parts, ready for the environment to run."""

    def __init__(
        self, env: Environment, plan: Plan, number: int, boundary: type[Boundary] = Boundary
    ) -> None:
        model = plan.model
        self.env = env
        self.plan = plan
        self.plant = plant = Plant(env, plan, number, boundary)
        self.boundary = plant.boundary
        self.recorder = plant.recorder
        entries = count()
        self.phases = [new_phase(plant, k, entries) for k in range(len(model.phases))]
        state = LineState(plant.layout, self.boundary, self.phases, plant.pools)
        evaluator = Evaluator(state, number % SERIES_LENGTH + 1)
        destinations = Destinations(self.phases, self.boundary, plant.families)
        self.sources: list[Source] = []
        graph = WaitGraph(model, self.phases, self.sources, plant.stocks.values())
        self.standstill = Standstill(graph, plant.allocator, evaluator.replication)
        for phase in self.phases:
            Assembly(plant, evaluator, destinations, phase, self.standstill.check_loop).assemble()
        if model.clears:
            ClosingTime(plant, self.phases)
        entrances: dict[str | None, Entrance] = {}
        for index, arrivals in enumerate(model.arrivals):
            if arrivals.leads_its_stream:
                jobs = JobStream(plant.layout, number, index)
                entrance = Entrance(jobs, destinations, evaluator, plant.copier)
                entrances = dict.fromkeys(arrivals.types, entrance) | entrances
                self._add_source(jobs, entrance)
        if not all(self.boundary.counted):
            state.census()
        self.gatekeepers = self._gatekeepers(evaluator)
        for keeper in self.gatekeepers:
            keeper.start()
        logs = self.recorder.pools
        self.measures = [
            Measure(formula, evaluator, logs[n]) for n, formula in model.measures.items()
        ]
        if model.processes:
            Line(plant, self.phases, evaluator, entrances).start()
        may_come_to_rest = plan.end is None and self.standstill.can_strand
        self.step = self._step_until_at_rest if may_come_to_rest else env.step

    def _add_source(self, jobs: JobStream, entrance: Entrance) -> None:
        source = Source(jobs, entrance, self.phases[self.plant.network.entries[jobs.type_index]])
        self.sources.append(source)
        self.env.start(source.run())

    def _gatekeepers(self, evaluator: Evaluator) -> list[Gatekeeper]:
        members: dict[Gate, list[Channel | Roster]] = defaultdict(list)
        for phase in self.phases:
            for index, channel in enumerate(phase.channels if phase.settings.has_gates else ()):
                if gate := phase.settings.gate_for(index):
                    members[gate].append(channel)
        for name, resource in self.plant.resources.items():
            if (gate := self.plan.model.resources[name].gate) and isinstance(resource, Roster):
                members[gate].append(resource)
        return [Gatekeeper(gate, gated, evaluator) for gate, gated in members.items()]

    def _step_until_at_rest(self) -> None:
        """A run with no duration ends when the jobs that are left in it can never move."""
        env = self.env
        env.step()
        if env.next_tick() == math.inf:
            self.standstill.graph.has_processes = False  # they have all ended, or wait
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
        for measure in self.measures:
            measure.record_unfinished()
        block = self.recorder.drain(self.env.ticks, is_last)
        block.first_inside = self.boundary.first_inside
        return block
