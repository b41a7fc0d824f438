"""What holds on every plain line, tried on small ones that are full of ties and zero times."""

import math
from collections import deque
from copy import deepcopy
from fractions import Fraction
from itertools import accumulate, chain, count, cycle, islice, repeat, takewhile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import Visit, logged, means, small_lines

import simmodels
from simmodels.engine import run as engine
from simmodels.measure.meter import Meter
from simmodels.workload.plan import Plan


def size(value):
    return math.inf if value == "unlimited" else value


def arrival_times(arrivals):
    first = arrivals.get("first")
    if "times" in arrivals:
        times = arrivals["times"]
    elif "interval" in arrivals:
        times = accumulate(cycle(arrivals["interval"]["values"]), initial=first)
    else:
        times = repeat(first or 0)
    until = arrivals.get("until", math.inf)
    return takewhile(lambda time: time <= until, islice(times, arrivals.get("count")))


class Station:
    def __init__(self, phase):
        self.name, self.services = phase["name"], phase["service"]["values"]
        self.places, self.is_delay = size(phase["queue"]), phase["channels"] == "unlimited"
        self.free = deque(range(1, 1000 if self.is_delay else phase["channels"] + 1))
        self.present = []  # in order of entry

    def has_room(self):
        return self.free or sum("started" not in row for row in self.present) < self.places

    def enter(self, job, now):
        self.present.append(row := {"job": job, "phase": self.name, "entered": now})
        self.start(now)
        return row

    def start(self, now):
        for row in self.present:
            if "started" not in row and self.free:
                service = self.services[(row["job"] - 1) % len(self.services)]
                row |= {"channel": self.free.popleft(), "started": now, "finished": now + service}

    def release(self, row, now):
        self.present.remove(row)
        row |= {"left": now, "outcome": "done"}
        self.free.append(row["channel"])
        self.start(now)


def by_hand(model):
    """The visits and the end of a run, by the rules alone: one move at a time, tick by tick."""
    arrivals, run = model["arrivals"], model["run"]
    stations, rows = [Station(phase) for phase in model["phases"]], []
    times, numbers, served = arrival_times(arrivals), count(1), 0
    due, saturated = next(times, None), "saturated" in arrivals

    def hand_over(now):
        nonlocal served
        for here, onward in zip(stations, [*stations[1:], None], strict=True):
            done = [row for row in here.present if row.get("finished", math.inf) <= now]
            if done and (onward is None or onward.has_room()):
                here.release(row := min(done, key=lambda row: row["finished"]), now)
                if onward:
                    rows.append(onward.enter(row["job"], now))
                elif now > run["warmup"] or not run["warmup"]:
                    served += 1
                return True
        return False

    for now in count():
        if now > arrivals.get("until", math.inf):
            due = None
        while True:
            if hand_over(now):
                continue
            if due is None or due > now or (saturated and not stations[0].free):
                break
            job, due = next(numbers), next(times, None)
            if stations[0].has_room():
                rows.append(stations[0].enter(job, now))
            else:
                rows.append({"job": job, "phase": "a", "entered": now, "outcome": "lost"})
        if "duration" in run:
            if now == run["warmup"] + run["duration"]:
                break
        elif served >= run.get("jobs", math.inf) or (
            due is None and not any(station.present for station in stations)
        ):
            break
    blank = dict.fromkeys(Visit._fields) | {"replication": 1, "outcome": "unfinished"}
    for row in rows:
        if row.get("finished", now) > now:
            del row["finished"]
    return sorted(Visit(**blank | row) for row in rows), now


@settings(max_examples=250)
@given(small_lines(random=False))
def test_the_log_is_that_of_a_simulation_by_hand(model):
    result, log = logged(model)
    expected, end = by_hand(model)
    assert log == expected
    assert result["duration"].mean == max(end - model["run"]["warmup"], 0)


def recount(model, log, duration):
    """One replication's metrics from its log, by looking at each unit of time in turn."""
    warmup = model["run"]["warmup"]
    end = warmup + int(duration)

    def within(time):
        return time is not None and (time > warmup or not warmup) and time <= end

    def levels(stays):
        """How many stays are open after each whole instant of the window."""
        stays = [(a, math.inf if b is None else b) for a, b in stays if a is not None]
        return [sum(a <= now < b for a, b in stays) for now in range(warmup, end + 1)]

    def share(top, bottom):
        return top / bottom if bottom else math.nan

    def statistics(name, times):
        return {
            f"{name}_total": sum(times),
            f"{name}_mean": share(sum(times), len(times)),
            f"{name}_max": max(times, default=math.nan),
        }

    last = model["phases"][-1]["name"]
    came = {v.job: v.entered for v in log if v.phase == "a" and v.outcome != "lost"}
    went = {v.job: v.left for v in log if v.phase == last}
    stays = [left - came[job] for job, left in went.items() if within(left)]
    inside = levels((time, went.get(job)) for job, time in came.items())
    lost = sum(v.outcome == "lost" and within(v.entered) for v in log)
    arrived = lost + sum(map(within, came.values()))
    found = {"arrived": arrived, "lost": lost, "served": len(stays)}
    found |= {"loss_share": share(lost, arrived), "throughput": share(len(stays), duration)}
    found |= {"in_system_mean": share(sum(inside[:-1]), duration), "in_system_end": inside[-1]}
    found |= statistics("time_in_system", stays)
    pooled = {"time_in_system": stays}

    for phase in model["phases"]:
        rows = [v for v in log if v.phase == phase["name"] and v.outcome != "lost"]
        waits = [v.started - v.entered for v in rows if within(v.started)]
        services = [v.finished - v.started for v in rows if within(v.finished)]
        queue = levels((v.entered, v.started) for v in rows)
        busy = levels((v.started, v.finished) for v in rows)
        blocked = levels((v.finished, v.left) for v in rows)
        channels = math.nan if phase["channels"] == "unlimited" else phase["channels"]
        starved = [channels - held for held in levels((v.started, v.left) for v in rows)]
        own = {
            "entered": sum(within(v.entered) for v in rows),
            "started": len(waits),
            "left": sum(within(v.left) for v in rows),
            **statistics("wait", waits),
            "no_wait": waits.count(0),
            "no_wait_share": share(waits.count(0), len(waits)),
            "service_total": sum(services),
            "service_mean": share(sum(services), len(services)),
            "queue_time": sum(queue[:-1]),
            "queue_mean": share(sum(queue[:-1]), duration),
            "queue_max": max(queue),
            "queue_end": queue[-1],
            "channel_time": channels * duration,
            "idle_time": channels * duration - sum(busy[:-1]),
            "busy_mean": share(sum(busy[:-1]), duration),
            "busy_end": busy[-1],
        }
        for state, level in (("busy", busy), ("blocked", blocked), ("starved", starved)):
            own[f"{state}_time"] = sum(level[:-1]) + 0 * level[-1]  # undefined even if empty
            own[f"{state}_share"] = share(sum(level[:-1]), channels * duration)
        if (target := phase["wait_target"]) is not None:
            turned_away = lost if phase is model["phases"][0] else 0
            on_time = sum(wait <= target for wait in waits)
            due = [(v.entered + target, v.started) for v in rows]
            late = sum(within(time) and (start is None or start > time) for time, start in due)
            own["on_time_share"] = share(on_time, on_time + late + turned_away)
        found |= {f"{phase['name']}.{name}": value for name, value in own.items()}
        pooled[f"{phase['name']}.wait"] = waits
    return found, pooled


@settings(max_examples=150)
@given(small_lines())
def test_every_metric_can_be_recounted_from_the_log(model):
    result, log = logged(model)
    pooled = {}
    for row in result.replications.to_dict("records"):
        own = [visit for visit in log if visit.replication == row["replication"]]
        expected, times = recount(model, own, row["duration"])
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)
        for name, values in times.items():
            pooled.setdefault(name, []).extend(values)
    for name, values in pooled.items():
        for percent in (50, 80, 90, 95, 99):
            rank = math.ceil(Fraction(percent * len(values), 100))
            expected = pytest.approx(sorted(values)[rank - 1], rel=0.01) if values else None
            assert result[f"{name}_p{percent}"].mean == expected


@settings(max_examples=50)
@given(small_lines())
def test_jobs_and_channel_time_are_conserved(model):
    model["run"]["warmup"] = 0
    found = means(model)
    assert found["arrived"] == pytest.approx(
        found["lost"] + found["served"] + found["in_system_end"]
    )
    passed = found["arrived"] - found["lost"]
    for phase in model["phases"]:
        own = {n.split(".")[1]: v for n, v in found.items() if n.startswith(f"{phase['name']}.")}
        assert own["entered"] == pytest.approx(passed)
        assert own["entered"] == pytest.approx(own["started"] + own["queue_end"])
        passed = own["left"]
        if phase["channels"] != "unlimited":
            spent = own["busy_time"] + own["blocked_time"] + own["starved_time"]
            assert spent == pytest.approx(phase["channels"] * found["duration"])
    assert passed == found["served"]


@settings(max_examples=50)
@given(small_lines())
def test_capacities_hold_and_nobody_waits_while_there_is_room(model):
    model["run"]["replications"] = 1
    log = [visit for visit in logged(model)[1] if visit.outcome != "lost"]

    def during(name, begin, end, now):
        stays = [(getattr(v, begin), getattr(v, end), v.channel) for v in log if v.phase == name]
        return [c for a, b, c in stays if a is not None and a <= now and (b is None or now < b)]

    for now in {time for visit in log for time in visit[4:8] if time is not None}:
        blocked_before = False
        for phase in model["phases"]:
            channels, places = size(phase["channels"]), size(phase["queue"])
            held = during(phase["name"], "started", "left", now)
            waiting = len(during(phase["name"], "entered", "started", now))
            assert len(set(held)) == len(held) and max(held, default=1) <= channels
            assert waiting <= places
            assert not waiting or len(held) == channels
            assert not blocked_before or (len(held), waiting) == (channels, places)
            blocked_before = during(phase["name"], "finished", "left", now)
        assert not blocked_before


@settings(max_examples=60)
@given(small_lines(), st.sampled_from([1, 2, 5, 17]))
def test_the_block_size_changes_nothing(model, block_size):
    plan, replications = Plan(simmodels.load(model)), range(model["run"]["replications"])

    def tallies(*block_size):
        meter = Meter(plan, replications)
        for block in engine.run(plan, replications, *block_size):
            meter.fold(block)
        return meter.tallies()

    def contents(found):
        counts = {name: (h.buckets, h.counts) for name, h in found.histograms.items()}
        return {name: found[name] for name in found.names}, counts

    np.testing.assert_equal(contents(tallies(block_size)), contents(tallies()))


def retyped(model, write, time_unit):
    """The same model, with each time written anew."""
    model = deepcopy(model) | {"time_unit": time_unit}
    laws = [model["arrivals"].get("interval", {}), *(p["service"] for p in model["phases"])]
    for section in chain([model["arrivals"], model["run"]], model["phases"], laws):
        for key in section.keys() & {"first", "until", "warmup", "duration", "wait_target"}:
            section[key] = None if section[key] is None else write(section[key])
        for key in section.keys() & {"times", "values"}:
            section[key] = [write(time) for time in section[key]]
    return model


@settings(max_examples=30)
@given(small_lines())
def test_a_change_of_unit_changes_no_count(model):
    plain = means(model)
    counts = ["arrived", "lost", "served", "in_system_end", "a.no_wait", "a.left", "a.queue_max"]
    for write, time_unit, scale in [
        (lambda time: f"{time / 10}", "min", 1 / 10),
        (lambda time: f"{time * 7} s", "h", 7 / 3600),
        (lambda time: f"{time}/3 h", "ms", 1_200_000),
    ]:
        found = means(retyped(model, write, time_unit))
        assert [found[name] for name in counts] == [plain[name] for name in counts]
        assert found["a.busy_time"] == pytest.approx(plain["a.busy_time"] * scale)
