"""One small plant for each feature, in ordinary SimPy. Each keeps only a few sums.

Jobs arrive at a rate of 1. A plant gives the life of one job, and a figure that shows its feature.
"""

import json
import random
import sys
import time
from collections import deque

import simpy


def exponential(mean):
    return random.expovariate(1 / mean)


class Plant:
    def __init__(self, env):
        self.env = env
        self.served = 0
        self.time_in_system = 0.0
        self.total = 0.0

    def source(self):
        while True:
            yield self.env.timeout(exponential(1))
            self.arrive()

    def arrive(self):
        self.env.process(self.job(self.env.now))

    def leave(self, arrived):
        self.served += 1
        self.time_in_system += self.env.now - arrived

    def figure(self):
        return self.total / self.env.now


class Held(Plant):
    """A job keeps a berth through two delays. The figure is the mean number of busy berths."""

    def __init__(self, env):
        super().__init__(env)
        self.berths = simpy.Resource(env, 4)

    def job(self, arrived):
        with self.berths.request() as berth:
            yield berth
            started = self.env.now
            yield self.env.timeout(exponential(1))
            yield self.env.timeout(exponential(2))
            self.total += self.env.now - started
        self.leave(arrived)


class Stock(Plant):
    """A feeder fills a bin, and each job takes two bolts. The figure is the share blocked."""

    def __init__(self, env):
        super().__init__(env)
        self.bolts = simpy.Container(env, capacity=6)
        self.bench = simpy.Resource(env)
        env.process(self.feed())

    def feed(self):
        while True:
            started = self.env.now
            yield self.env.timeout(exponential(0.6))
            finished = self.env.now
            yield self.bolts.put(2)
            self.total += self.env.now - finished
            self.leave(started)

    def job(self, arrived):
        with self.bench.request() as turn:
            yield turn
            yield self.bolts.get(2)
            yield self.env.timeout(exponential(0.6))
        self.leave(arrived)


class Steps(Plant):
    """One operator loads and unloads four machines. The figure is the operator's busy share."""

    def __init__(self, env):
        super().__init__(env)
        self.machines = simpy.Resource(env, 4)
        self.operator = simpy.Resource(env)

    def job(self, arrived):
        with self.machines.request() as machine:
            yield machine
            yield from self.handle()
            yield self.env.timeout(exponential(2))
            yield from self.handle()
        self.leave(arrived)

    def handle(self):
        with self.operator.request() as operator:
            yield operator
            work = exponential(0.25)
            yield self.env.timeout(work)
            self.total += work


class Setups(Plant):
    """Two types share a machine. The figure is the rate of setups."""

    def __init__(self, env):
        super().__init__(env)
        self.machine = simpy.Resource(env)
        self.kind = None

    def job(self, arrived):
        kind = "gear" if random.random() < 0.3 else "shaft"
        with self.machine.request() as turn:
            yield turn
            if self.kind not in (None, kind):
                yield self.env.timeout(0.5)
                self.total += 1
            self.kind = kind
            yield self.env.timeout(exponential(0.5))
        self.leave(arrived)


class Crew(Plant):
    """Four machines wear as they work, and share a fitter. The figure is the rate of failures."""

    def __init__(self, env):
        super().__init__(env)
        self.machines = simpy.Resource(env, 4)
        self.fitter = simpy.Resource(env)
        self.lives = deque(exponential(8) for _ in range(4))

    def job(self, arrived):
        with self.machines.request() as machine:
            yield machine
            life, work = self.lives.popleft(), exponential(2)
            while life < work:
                yield self.env.timeout(life)
                work -= life
                self.total += 1
                with self.fitter.request() as fitter:
                    yield fitter
                    yield self.env.timeout(exponential(1.5))
                life = exponential(8)
            yield self.env.timeout(work)
            self.lives.append(life - work)
        self.leave(arrived)


class Batch(Plant):
    """An oven starts with five jobs, or when one has waited 3. The figure is the rate of starts."""

    def __init__(self, env):
        super().__init__(env)
        self.rack = deque()
        self.wanted = 0
        self.enough = None
        env.process(self.oven())

    def arrive(self):
        self.rack.append(self.env.now)
        if len(self.rack) == self.wanted:
            self.wanted = 0
            self.enough.succeed()

    def gather(self, jobs):
        self.wanted = jobs
        self.enough = self.env.event()
        return self.enough

    def oven(self):
        while True:
            if not self.rack:
                yield self.gather(1)
            patience = self.rack[0] + 3 - self.env.now
            if len(self.rack) < 5 and patience > 0:
                yield self.gather(5) | self.env.timeout(patience)
            load = [self.rack.popleft() for _ in range(min(5, len(self.rack)))]
            self.total += 1
            yield self.env.timeout(exponential(2.5))
            for arrived in load:
                self.leave(arrived)


class Fork(Plant):
    """A job is made in two parts, which are joined. The figure is the mean number half joined."""

    def __init__(self, env):
        super().__init__(env)
        self.cut, self.left, self.right, self.fit = (simpy.Resource(env) for _ in range(4))

    def visit(self, station):
        with station.request() as turn:
            yield turn
            yield self.env.timeout(exponential(0.6))
        return self.env.now

    def job(self, arrived):
        yield from self.visit(self.cut)
        left = self.env.process(self.visit(self.left))
        right = self.env.process(self.visit(self.right))
        yield left & right
        self.total += abs(left.value - right.value)
        yield from self.visit(self.fit)
        self.leave(arrived)


PLANTS = {
    plant.__name__.lower(): plant for plant in (Held, Stock, Steps, Setups, Crew, Batch, Fork)
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in PLANTS:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(PLANTS)} HORIZON")
    random.seed(1)
    started = time.process_time()
    plant = PLANTS[sys.argv[1]](simpy.Environment())
    plant.env.process(plant.source())
    plant.env.run(until=float(sys.argv[2]))
    answer = {
        "seconds": time.process_time() - started,
        "served": plant.served,
        "time": plant.time_in_system / plant.served,
        "figure": plant.figure(),
    }
    print(json.dumps(answer))
