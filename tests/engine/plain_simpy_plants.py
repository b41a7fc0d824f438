"""Three plants in ordinary SimPy, written from the rules and sharing no code with the engine.

Each is given all its random times, and keeps when every job's work started and finished.
"""

from collections import Counter, defaultdict
from itertools import count, cycle, pairwise
from statistics import fmean

import simpy

REPAIRS_FIRST = -100


class Plant:
    def __init__(self, times, duration):
        self.env = simpy.Environment()
        self.times = times
        self.duration = duration
        self.work = defaultdict(list)  # by phase: (job, started, finished)
        self.sums = Counter()
        self.samples = defaultdict(list)

    def run(self):
        """The metrics, under the names that simmodels gives them."""
        self.env.run(until=self.duration)
        return {**self.sums, **{name: fmean(values) for name, values in self.samples.items()}}

    def borrow(self, name, *priority):
        asked = self.env.now
        request = getattr(self, name).request(*priority)
        yield request
        self.samples[f"{name}.wait_mean"].append(self.env.now - asked)
        self.sums[f"{name}.queue_mean"] += (self.env.now - asked) / self.duration
        return request

    def give_back(self, name, request):
        held = self.env.now - request.usage_since
        self.sums[f"{name}.busy_time"] += held
        self.samples[f"{name}.hold_mean"].append(held)
        return getattr(self, name).release(request)

    def serve(self, phase, job, time):
        started = self.env.now
        yield self.env.timeout(time)
        self.work[phase].append((job, started, self.env.now))

    def leave(self, arrived):
        self.sums["served"] += 1
        self.samples["time_in_system_mean"].append(self.env.now - arrived)


class Lathe:
    def __init__(self, uptimes, repairs):
        self.uptimes = cycle(uptimes)
        self.repairs = cycle(repairs)
        self.life = next(self.uptimes)
        self.kind = None
        self.call = None


class MachineShop(Plant):
    """Three lathes share an operator, and a fitter who both repairs them and changes them over."""

    def __init__(self, times, duration, same_type):
        super().__init__(times, duration)
        self.same_type = same_type
        self.operator = simpy.PriorityResource(self.env)
        self.fitter = simpy.PriorityResource(self.env)
        self.washer = simpy.Resource(self.env)
        self.waiting = []
        self.idle = []
        for uptimes, repairs in zip(times["uptimes"], times["repairs"], strict=True):
            self.env.process(self.run_lathe(Lathe(uptimes, repairs)))
        self.env.process(self.arrive())

    def arrive(self):
        seen = Counter()
        for k, (time, kind) in enumerate(
            zip(self.times["arrive"], self.times["kind"], strict=True)
        ):
            yield self.env.timeout(time - self.env.now)
            job = (k + 1, kind, seen[kind], time)
            seen[kind] += 1
            if self.idle:
                ready = [each for each in self.idle if self.same_type and each.kind == kind]
                lathe = (ready or self.idle)[0]
                self.idle.remove(lathe)
                lathe.call.succeed(job)
            else:
                self.waiting.append(job)

    def next_job(self, lathe):
        if not self.waiting:
            lathe.call = self.env.event()
            self.idle.append(lathe)
            return (yield lathe.call)
        alike = [job for job in self.waiting if self.same_type and job[1] == lathe.kind]
        job = (alike or self.waiting)[0]
        self.waiting.remove(job)
        return job

    def run_lathe(self, lathe):
        for finished in count(1):
            number, kind, k, arrived = yield from self.next_job(lathe)
            if lathe.kind not in (None, kind):
                fitter = yield from self.borrow("fitter", 0)
                setup = 2.5 if (lathe.kind, kind) == ("gear", "shaft") else 1.5
                yield self.env.timeout(setup)
                self.give_back("fitter", fitter)
                self.sums.update({"lathe.setups": 1, "lathe.setup_time": setup})
            lathe.kind = kind
            started = yield from self.step(lathe, "load", k, priority=-1)
            yield from self.step(lathe, "cut", k, priority=None)
            yield from self.step(lathe, "unload", k, priority=0)
            self.work["lathe"].append((number, started, self.env.now))
            self.samples["lathe.wait_mean"].append(started - arrived)
            self.env.process(self.wash(number, k, arrived))
            if finished % 7 == 0:
                yield self.env.timeout(3)
                self.sums.update({"lathe.failures": 1, "lathe.down_time": 3})

    def step(self, lathe, name, k, priority):
        """Works through any failures, and gives the time at which it first started."""
        left = self.times[name][k]
        self.sums[f"lathe.{name}.busy_time"] += left
        starts = []
        while left > 0:
            if priority is not None:
                operator = yield from self.borrow("operator", priority)
            starts.append(self.env.now)
            spell = min(left, lathe.life)
            yield self.env.timeout(spell)
            left -= spell
            lathe.life -= spell
            if priority is not None:
                self.give_back("operator", operator)
            if lathe.life == 0:
                yield from self.repair(lathe)
        return starts[0]

    def repair(self, lathe):
        failed = self.env.now
        fitter = yield from self.borrow("fitter", REPAIRS_FIRST)
        self.sums["lathe.repair_wait_time"] += self.env.now - failed
        yield self.env.timeout(next(lathe.repairs))
        self.give_back("fitter", fitter)
        self.sums.update({"lathe.failures": 1, "lathe.down_time": self.env.now - failed})
        lathe.life = next(lathe.uptimes)

    def wash(self, number, k, arrived):
        with self.washer.request() as turn:
            yield turn
            yield from self.serve("wash", number, self.times["wash"][k])
            self.leave(arrived)
            yield self.env.timeout(0.75)
            self.sums["wash.setup_time"] += 0.75


class Yard(simpy.Container):
    """A container that remembers its levels."""

    def __init__(self, env, capacity, start):
        super().__init__(env, capacity, start)
        self.levels = {0: start}

    def note(self):
        self.levels[self._env.now] = self.level


class Port(Plant):
    """Ships keep a berth from tow to tow, and load the boxes that trains bring to a small yard."""

    def __init__(self, times, duration):
        super().__init__(times, duration)
        self.berth = simpy.PriorityResource(self.env, 3)
        self.tug = simpy.PriorityResource(self.env)
        self.siding = simpy.Resource(self.env)
        self.boxes = Yard(self.env, capacity=14, start=6)
        kinds = ("liner", "tramp", "train")
        calls = sorted((time, kind, k) for kind in kinds for k, time in enumerate(times[kind]))
        for number, (time, kind, k) in enumerate(calls, 1):
            if kind == "train":
                self.env.process(self.train(number, k, time))
            else:
                self.env.process(self.ship(number, k, time, priority=kinds.index(kind)))
        self.env.process(self.nights())

    def nights(self):
        for day in count():
            yield self.env.timeout(24 * day + 20 - self.env.now)
            with self.tug.request(REPAIRS_FIRST) as rest:
                yield rest
                self.sums["tug.unit_time"] += self.env.now - 24 * day
                yield self.env.timeout(24 * day + 24 - self.env.now)

    def ship(self, number, k, arrived, priority):
        yield self.env.timeout(arrived)
        berth = yield from self.borrow("berth", priority)
        tug = yield from self.borrow("tug", priority)
        self.samples["tow_in.wait_mean"].append(self.env.now - arrived)
        self.sums["tow_in.queue_mean"] += (self.env.now - arrived) / self.duration
        yield from self.serve("tow_in", number, self.times["tow_in"][k])
        self.give_back("tug", tug)
        yield self.boxes.get(4)
        self.boxes.note()
        self.sums["boxes.taken"] += 4
        yield from self.serve("load", number, self.times["load"][k])
        tug = yield from self.borrow("tug", priority)
        yield from self.serve("tow_out", number, self.times["tow_out"][k])
        self.leave(arrived)
        # The ship that gets this berth may ask for the tug before the tug is given away.
        yield self.give_back("berth", berth)
        yield self.env.timeout(0)
        self.give_back("tug", tug)

    def train(self, number, k, arrived):
        yield self.env.timeout(arrived)
        with self.siding.request() as turn:
            yield turn
            yield from self.serve("rail", number, self.times["rail"][k])
            finished = self.env.now
            yield self.boxes.put(5)
            self.boxes.note()
            self.sums.update({"boxes.given": 5, "rail.blocked_time": self.env.now - finished})
        self.leave(arrived)

    def run(self):
        metrics = super().run()
        levels = self.boxes.levels
        spans = [(levels[begin], end - begin) for begin, end in pairwise([*levels, self.duration])]
        return metrics | {
            "boxes.level_mean": sum(level * span for level, span in spans) / self.duration,
            "boxes.empty_share": sum(span for level, span in spans if not level) / self.duration,
            "boxes.level_max": max(levels.values()),
            "boxes.level_end": self.boxes.level,
        }


class AssemblyLine(Plant):
    """An order takes a card and is made in three parts, which are joined, baked and packed."""

    def __init__(self, times, duration):
        super().__init__(times, duration)
        self.card = simpy.Resource(self.env, 7)
        channels = {"cut": 1, "drill": 2, "assemble": 1, "pack": 1}
        self.stations = {name: simpy.Resource(self.env, n) for name, n in channels.items()}
        self.rack = []
        self.bell = self.env.event()
        for k, time in enumerate(times["arrive"]):
            self.env.process(self.order(k, time))
        self.env.process(self.oven())

    def visit(self, phase, k, draw):
        with self.stations[phase].request() as turn:
            yield turn
            yield from self.serve(phase, k + 1, self.times[phase][draw])
        return self.env.now

    def order(self, k, arrived):
        yield self.env.timeout(arrived)
        with self.stations["cut"].request() as turn:
            yield turn
            card = yield from self.borrow("card")
            yield from self.serve("cut", k + 1, self.times["cut"][k])
        parts = [self.env.process(self.visit("drill", k, 3 * k + i)) for i in range(3)]
        ends = yield self.env.all_of(parts)
        self.samples["assemble.join_wait_mean"].append(self.env.now - min(ends.values()))
        yield from self.visit("assemble", k, k)
        baked = self.env.event()
        self.rack.append((k, self.env.now, baked))
        self.bell.succeed()
        self.bell = self.env.event()
        yield baked
        yield from self.visit("pack", k, k)
        self.give_back("card", card)
        self.leave(arrived)

    def oven(self):
        while True:
            while len(self.rack) < 2:
                yield self.bell
            patience = self.env.timeout(max(0, self.rack[0][1] + 6 - self.env.now))
            while len(self.rack) < 4 and not patience.processed:
                yield self.bell | patience
            load, self.rack = self.rack[:4], self.rack[4:]
            started = self.env.now
            yield self.env.timeout(self.times["oven"][load[0][0]])
            self.sums.update({"oven.batches": 1, "oven.busy_time": self.env.now - started})
            self.samples["oven.batch_mean"].append(len(load))
            for k, entered, baked in load:
                self.work["oven"].append((k + 1, started, self.env.now))
                self.samples["oven.wait_mean"].append(started - entered)
                baked.succeed()

    def run(self):
        metrics = super().run()
        # An order that is left alone before the oven keeps its card to the end.
        for card in self.card.users:
            metrics["card.busy_time"] += self.duration - card.usage_since
        return metrics
