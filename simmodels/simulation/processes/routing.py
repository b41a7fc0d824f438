"""Sends a finished job on, where the way is not simply the next phase's queue."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.network import network
from simmodels.model.routes import Finished, Route
from simmodels.simulation.processes.chances import CERTAIN, Slot
from simmodels.simulation.processes.events import Alarm, Timer, late
from simmodels.simulation.processes.job import Job

if TYPE_CHECKING:
    from simmodels.simulation.processes.line import Line


class Router:
    def __init__(self, line: "Line", phase: int, channel: int | None) -> None:
        model, net = line.plan.model, network(line.plan.model)
        self.line, self.env, self.phase, self.net = line, line.env, phase, net
        self.place = line.layout.places.get(Slot("route", phase), 0)
        routes = [net.route(phase, source.type, channel) for source in model.arrivals]
        self.choosers = list(map(self._chooser, routes))
        self.losing = {k for k in net.targets[phase] if model.phases[k].when_full == "lose"}
        # These must see all the room that is freed at this instant.
        preempting = any(model.phases[k].preempt for k in net.targets[phase])
        self.goes_late = bool(self.losing) or preempting or any(r.depends_on_state for r in routes)
        self.priority = late(net.downstream_first.index(phase), patience=False)

    def receive(self, job: Job, alarm: Alarm) -> Alarm | None:
        if self.goes_late and self.env.peek() == self.env.now:
            send = partial(self._send_late, job, alarm)
            Timer(self.env, 0, self.priority + job.rank, send, ("move", job))
            return alarm.when_woken()
        return self._send(job, alarm)

    def _send_late(self, job: Job, alarm: Alarm) -> None:
        if not self._send(job, alarm):
            alarm.succeed()

    def _send(self, job: Job, alarm: Alarm) -> Alarm | None:
        line, target = self.line, self.choosers[job.type](job)
        if target == self.net.exit:
            line.doors.receive(job, alarm)
        elif target == self.phase:
            line.queues[target].take_back(job)
        elif target in self.losing:
            if not line.queues[target].offer(job):
                line.doors.lose(job, target)
        elif blocked := line.queues[target].receive(job, alarm):
            if line.watch:
                line.watch.check(self.phase)
            return blocked
        return None

    def _chooser(self, route: Route) -> Callable[[Job], int]:
        targets, place = [self.net.numbers[name] for name in route.targets], self.place
        if route.function:
            return partial(self._ask, route.function)
        if route.shortest:  # the job itself is still on its channel
            return lambda job: min(targets, key=lambda k: self.line.present(k) - (k == self.phase))
        if len(targets) == 1:
            return lambda job: targets[0]
        bounds = [share * CERTAIN for share in accumulate(route.shares[:-1])]
        return lambda job: targets[bisect_right(bounds, job.draws[place])]

    def _ask(self, function: Callable[[Finished], str], job: Job) -> int:
        plan = self.line.plan
        job_type, now = plan.model.arrivals[job.type].type, plan.clock.time(self.env.now)
        chance = job.draws[self.place] / CERTAIN
        name = function(
            Finished(job.number, job_type, job.visits[self.phase], now, chance, _Present(self.line))
        )
        if not isinstance(name, str) or name not in self.net.numbers:
            raise ModelError(
                f"the routing function of {self.net.names[self.phase]} returned {quote(name)}; "
                + suggest(str(name), self.net.names)
            )
        return self.net.numbers[name]


class _Present(Mapping[str, int]):
    """Counts a phase's jobs only if it is asked to."""

    def __init__(self, line: "Line") -> None:
        self.line = line

    def __getitem__(self, name: str) -> int:
        return self.line.present(network(self.line.plan.model).numbers[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.line.plan.model.phases_by_name)

    def __len__(self) -> int:
        return len(self.line.queues)
