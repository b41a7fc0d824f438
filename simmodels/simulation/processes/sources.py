"""The processes that bring jobs: from outside, without limit, or round a closed loop."""

from collections.abc import Iterator
from itertools import chain, repeat

from simpy.events import ProcessGenerator

from simmodels.model.clock import NEVER
from simmodels.model.network import network
from simmodels.simulation.jobs import ArrivalTimes
from simmodels.simulation.processes.chances import Layout
from simmodels.simulation.processes.doors import Doors
from simmodels.simulation.processes.events import ARRIVAL, END, Alarm, Timer
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.queue import Queue

_DRAWS_AHEAD = 16_000


class Source:
    def __init__(
        self, job_type: int, layout: Layout, replication: int, doors: Doors, queues: list[Queue]
    ) -> None:
        plan, net = layout.plan, network(layout.plan.model)
        self.type, self.arrivals = job_type, plan.model.arrivals[job_type]
        self.env, self.doors, self.alarm = doors.env, doors, Alarm(doors.env)
        self.entry = net.entries[job_type]
        self.queue = queues[self.entry]
        self.times = ArrivalTimes(plan, self.arrivals, [replication])
        self.draws = layout.first_draws(replication, self.arrivals.type)
        expected = 1.1 * plan.size.jobs_by_type[job_type]
        self.ahead = int(min(expected, _DRAWS_AHEAD / len(self.draws))) + 16

    def jobs(self) -> Iterator[tuple[int, Job]]:
        return chain.from_iterable(self._blocks_of_jobs())

    def _blocks_of_jobs(self) -> Iterator[Iterator[tuple[int, Job]]]:
        """Jobs are made one at a time, since a stock of them keeps the garbage collector busy."""
        while True:
            times = self.times.take(self.ahead)[0]
            columns = [column.take(self.ahead)[0].tolist() for column in self.draws]
            jobs = map(Job, repeat(self.type), map(list, zip(*columns, strict=True)))
            yield zip(times[times < NEVER].tolist(), jobs, strict=False)
            if times[-1] == NEVER:
                return

    def run(self) -> ProcessGenerator:
        priority = ARRIVAL + self.type
        for time, job in self.jobs():
            yield self.alarm.after(time - self.env._now, priority)
            self.doors.arrive(job)
            if not self.queue.offer(job):
                self.doors.lose(job, self.entry)
        self.doors.close_source()


class SaturatedSource(Source):
    """Always has a job ready, which arrives when a channel takes it."""

    def run(self) -> ProcessGenerator:
        self.alarm.channel = -1  # behind any job that is blocked on its way to the same phase
        yield self.alarm.after(self.times.first or 0, ARRIVAL + self.type)
        Timer(self.env, self.times.until - self.env.now, END, self._stop)
        for _, job in self.jobs():
            job.number = 0
            if (waiting := self.queue.receive(job, self.alarm)) and (yield waiting) == "stop":
                break
            self.doors.arrive(job)
        self.doors.close_source()

    def _stop(self) -> None:
        if self.alarm in self.queue.put_queue:
            self.queue.put_queue.remove(self.alarm)
            self.alarm.succeed("stop")


class ClosedSource(Source):
    """Keeps a number of jobs inside. They wait to enter if the phase is full."""

    def run(self) -> ProcessGenerator:
        self.owed, self.is_asleep = self.arrivals.population or 0, False
        self.doors.replacers[self.type] = self._replace
        for first, job in self.jobs():
            if not self.owed:
                self.is_asleep = True
                yield self.alarm.when_woken()
            yield self.alarm.after(max(first - self.env._now, 0), ARRIVAL + self.type)
            if self.env._now > self.times.until:
                break
            self.owed -= 1
            self.doors.arrive(job)
            if not self.queue.offer(job):
                self.queue.receive(job, Alarm(self.env))
        self.doors.close_source()

    def _replace(self) -> None:
        self.owed += 1
        if self.is_asleep:
            self.is_asleep = False
            self.alarm.succeed()
