"""What must hold in a run of any model, whichever features it mixes."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from simpy.core import EmptySchedule

import simmodels
from simmodels.engine import run as engine
from simmodels.engine.boundary import RunEnded
from simmodels.engine.instant import Environment
from simmodels.engine.replication import Replication
from simmodels.engine.waits import Room
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.records import CHANGED, JOINED, WEIGHT_OF_AN_ARRIVAL
from simmodels.measure.states import BUSY, SETUP
from simmodels.workload.plan import Plan

WORK = (BUSY, SETUP)
ENDS = ("served", "lost", "abandoned", "scrapped", "joined", "in_system_end")
# Jobs may lose their channels or go round for ever, and a stop might always open a gate.
ONLY_TIME_SHOWS = r"requeue|preempt|'if'|when_impatient|\.free|\.down"


def measured(plan, **options):
    meter = Meter(plan, range(1))
    blocks = list(engine.run(plan, range(1), **options))
    for block in blocks:
        meter.fold(block)
    tallies = meter.tallies()
    return defaultdict(float, {name: tallies[name][0] for name in tallies.names}), blocks


def check_jobs_are_conserved(model, found, stays):
    types = model.job_types
    typed = model.document.tree
    if len(types) == 1:
        found = found | {f"{types[0].name}.{total}": found[total] for total in (*ENDS, "arrived")}
    for kind in types:
        own = stays.type == kind.index
        made = np.count_nonzero(own & (stays.age >= 0))  # cut off, or from another type
        changed = np.count_nonzero(own & (stays.outcome == CHANGED))
        ended = sum(found[f"{kind.name}.{end}"] for end in ENDS)
        assert found[f"{kind.name}.arrived"] + made - changed == ended
    for total in (*ENDS, "arrived"):
        assert found[total] == sum(found[f"{kind.name}.{total}"] for kind in types if kind.counted)
    for end in ENDS[1:-1] if not model.makes_copies else ():
        in_all = sum(found[f"{kind.name}.{end}"] for kind in types)
        at_phases = sum(found[f"{name}.{end}"] for name in model.phases_by_name)
        is_sent_on = any(phase.when_impatient for phase in model.phases)
        # A route may end a job that is at no phase, and one that gives up may stay in the line.
        may_end_between = {
            "lost": "lost" in str(typed),
            "scrapped": is_sent_on or "scrap" in str(typed["arrivals"]),
        }
        if end == "abandoned" and is_sent_on:
            assert in_all <= at_phases
        else:
            assert in_all >= at_phases if may_end_between.get(end) else in_all == at_phases


def check_conservation(model, found, block):
    check_jobs_are_conserved(model, found, block.jobs.columns)
    for name, phase in model.phases_by_name.items():
        ends = ("left", "abandoned", "scrapped", "present_end")
        assert found[f"{name}.entered"] == sum(found[f"{name}.{end}"] for end in ends)
        assert not found[f"{name}.starved_time"] < 0
        if phase.steps and len(phase.routines) == 1:
            by_step = sum(found[f"{name}.{step.name}.busy_time"] for step in phase.steps)
            assert by_step == pytest.approx(found[f"{name}.busy_time"])
        assert found[f"{name}.repair_wait_time"] <= found[f"{name}.down_time"]
    for name, stock in model.stocks.items():
        change = found[f"{name}.gifts_sum"] - found[f"{name}.takings_sum"]
        assert found[f"{name}.level_end"] == stock.start + change
        assert 0 <= found[f"{name}.level_end"] <= found[f"{name}.level_max"] <= stock.capacity
    for name, resource in model.resources.items():
        assert found[f"{name}.busy_time"] <= found[f"{name}.unit_time"] + 1e-9
        changes = Counter({0: 0})
        if (name, "holds") in block.holds:
            for _, units, begin, end in np.transpose(block.holds[name, "holds"].columns).tolist():
                changes[begin] += units
                changes[end] -= units
        assert np.cumsum([changes[time] for time in sorted(changes)]).max() <= resource.units


def check_weights(block):
    """However jobs are combined and cut, what ends and what is inside is what arrived."""
    if block.weighted is None:
        return
    arrivals = np.count_nonzero(block.jobs.columns.age < 0)
    rows = block.weighted.columns
    assert rows.weight.sum() == arrivals * WEIGHT_OF_AN_ARRIVAL
    assert not rows.weight[rows.outcome == JOINED].any()


def check_weighted_ends(model, found, block):
    if block.weighted and all(kind.counted for kind in model.job_types):
        rows = block.weighted.columns
        inside = rows.weight[rows.left > block.watermark[0]].sum() / WEIGHT_OF_AN_ARRIVAL
        ended = sum(found[f"{end}_weight"] for end in ("served", "lost", "abandoned", "scrapped"))
        assert ended + inside == pytest.approx(found["arrived"])


def on_shift(shifts, size, time):
    """How many are on during the unit of time that begins now."""
    counts = zip(shifts.stretches, shifts.counts(size), strict=True)
    return [count for (begin, *_), count in counts if begin <= time % shifts.period][-1]


def check_paid_time(model, found, block, clock):
    """Paid time is the shift, and after it work or clearing. Shifts change at whole times."""
    end = clock.time(int(block.watermark[0]))
    work = {}
    for phase, records in zip(model.phases, block.phases, strict=True):
        working = (table.columns for state, table in records.states.items() if state in WORK)
        work[phase.name] = [
            (channel, clock.time(begin), clock.time(until))
            for spans in working
            for channel, _, begin, until, *_ in np.transpose(spans).tolist()
        ]
        if phase.shifts and not phase.has_gates:
            shift = late_work = 0
            for time in range(int(end)):
                on = on_shift(phase.shifts, phase.channels, time)
                shift += on
                late = (span[1:] for span in work[phase.name] if span[0] > on)
                late_work += sum(overlap(*span, time) for span in late)
            overtime = found[f"{phase.name}.overtime_time"]
            assert found[f"{phase.name}.channel_time"] == pytest.approx(shift + overtime)
            assert overtime >= late_work - 1e-9
            assert overtime <= late_work + 1e-9 or phase.shifts.at_end == "clear"
    for name, resource in model.resources.items():
        repairs = any(name in cause.needs for phase in model.phases for cause in phase.causes)
        if resource.shifts and not (repairs or model.clears):
            most = 0
            for time in range(int(end)):
                on = on_shift(resource.shifts, resource.units, time)
                at_work = sum(overlap(*span[1:], time) for spans in work.values() for span in spans)
                most += on + (resource.units - on) * min(at_work, 1)
            assert found[f"{name}.unit_time"] <= most + 1e-9


def overlap(begin, until, time):
    return max(min(until, time + 1) - max(begin, time), 0)


def check_channel_time(model, block):
    """A channel does one thing at a time, and a job that is left alone gets just its service."""
    end = int(block.watermark[0])
    for phase, records in zip(model.phases, block.phases, strict=True):
        spans = defaultdict(list)
        worked = Counter()
        for state, table in records.states.items():
            for channel, job, begin, until, *_ in np.transpose(table.columns).tolist():
                spans[channel].append((begin, until))
                worked[job] += (until - begin) * (state.name == "busy")
        for own in spans.values():
            assert all(a[1] <= b[0] for a, b in pairwise(sorted(own)))
        loses_work = phase.preempt == "restart" or any(c.job == "restart" for c in phase.causes)
        if not (loses_work or phase.batch):
            visits = records.visits.columns
            for job in set(visits.job) - set(visits.job[visits.finished > end]):
                assert worked[job] == visits.service[visits.job == job].sum()


def check_only_what_can_happen_does(model, found):
    """A count that is given as 0 exactly, with no allowance for luck, is never above 0."""
    counts = ("arrived", "served", "entered", "started", "left", "lost", "abandoned", "scrapped")
    for name, metric in catalog(model).items():
        if name.endswith((*counts, "joined", "failures", "setups", "batches")) and not metric.event:
            assert not found[metric.tally], name


def check_nothing_waits_in_vain(replication):
    """At the end of an instant, nothing waits while what it needs is free and not held back."""
    lines = replication.plant.allocator.lines.values()
    held_back = set()
    for claim in sorted((claim for line in lines for claim in line), key=lambda c: c.position):
        if not claim.only_if or claim.only_if():
            short = {pool for pool, units in claim.amounts if pool.free < units}
            assert short or held_back & {pool for pool, _ in claim.amounts}
            held_back |= {pool for pool in short if pool.holds_back}
    holders = [*replication.boundary.inside, *replication.boundary.pieces]
    for phase in replication.phases:
        queue = phase.queue
        settings = phase.settings
        assert not (queue.put_queue and len(queue.items) < queue.places)
        if settings.is_delay and not settings.batch:
            assert all(job.claim.amounts for job in queue.items)
        elif settings.batch and queue.get_queue:
            batch = settings.batch
            wait = replication.env.clock.ticks(batch.wait or 0)
            groups = defaultdict(list)
            skills = [queue.skills.get(get.proc) for get in queue.get_queue]
            for job in queue.items:
                if any(not each or job.type_index in each for each in skills):
                    groups[job.type if batch.same_type else None].append(job.entered)
            for entered in groups.values():
                is_overdue = min(entered) + wait <= replication.env.ticks
                assert len(entered) < (batch.fewest if is_overdue else batch.size)
            assert queue.places or not queue.put_queue
        waiting = [*queue.items, *(put.item for put in queue.put_queue)]
        for index, channel in enumerate(phase.channels):
            waits_for_a_job = any(get.proc is channel.process for get in queue.get_queue)
            assert waits_for_a_job or channel.log.state
            if waits_for_a_job and not (settings.batch or settings.is_delay):
                skills = settings.by_channel and settings.by_channel[index].types
                assert not any(not skills or job.type in skills for job in waiting)
            holders += [channel.task] if channel.task else []
    # Every unit that is out belongs to a job that is there, or to a repair.
    holders += [source.claim.first for source in replication.sources if source.claim]
    owned = {hold for job in holders if job.held for hold in job.held.holds}
    owned |= {hold for job in holders if job.claim for hold in job.claim.borrowed}
    for resource in replication.plant.resources.values():
        kept = (hold for hold in resource.holds if hold.keeper and hold.keeper.turns)
        owned |= {hold for hold in kept if any(t.claims for t in hold.keeper.turns.values())}
        assert all(hold in owned or hold.claim.priority < -(10**9) for hold in resource.holds)


def check_gates(replication):
    """At the end of an instant, each channel and unit is on or off as its conditions say."""
    for keeper in replication.gatekeepers:
        if keeper.closes and keeper.closes(None):
            assert not keeper.is_open
        elif keeper.opens(None):
            assert keeper.is_open
        else:
            assert keeper.closes or not keeper.is_open
        assert all((keeper.cause in member.stops) != keeper.is_open for member in keeper.members)


def check_instants(plan):
    """What the wait graph calls stuck must never move again."""
    env = Environment(plan.clock, None)
    replication = Replication(env, plan, 0)
    graph = replication.standstill.graph
    stuck = {}
    with suppress(RunEnded, EmptySchedule):
        for _ in range(20_000):
            env.step()
            if env.next_tick() > env.ticks:
                check_nothing_waits_in_vain(replication)
                check_gates(replication)
                for job, state in stuck.items():
                    assert (job.rank, job.step, job.finished) == state
                for channel in (c for phase in replication.phases for c in phase.channels):
                    if (job := channel.job) and graph.stuck([channel]):
                        stuck[job] = (job.rank, job.step, job.finished)
                for phase in replication.phases:
                    if not phase.patience and graph.stuck([Room(phase)]):
                        stuck |= {j: (j.rank, j.step, j.finished) for j in phase.queue.items}


def check_plant(model):
    """Returns the totals, or None if the run never gets past some instant."""
    plan = Plan(model)
    try:
        found, blocks = measured(plan, block_size=20_000)
    except simmodels.ModelError as error:
        assert "time cannot advance" in str(error)
        return None
    if len(blocks) == 1:
        check_conservation(model, found, *blocks)
        check_channel_time(model, *blocks)
        check_weights(*blocks)
        check_weighted_ends(model, found, *blocks)
        check_paid_time(model, found, *blocks, plan.clock)
        check_only_what_can_happen_does(model, found)
    check_instants(plan)
    cut = measured(plan, block_size=40)[0]
    assert {k: v for k, v in cut.items() if v} == pytest.approx(
        {k: v for k, v in found.items() if v}, nan_ok=True
    )
    return found


def check_ending(model):
    """With few jobs and no duration, a run ends with nothing left to move, or in a deadlock."""
    typed = model.document.tree
    sources = [source | {"count": "6"} for source in typed["arrivals"]]
    phases = [without_restarts(phase) for phase in typed["phases"]]
    try:
        lot = simmodels.load(typed | {"arrivals": sources, "phases": phases, "run": {}})
    except simmodels.ModelError:
        return
    try:
        found, _ = measured(Plan(lot))
    except simmodels.Deadlock as error:
        assert str(error).startswith("Deadlock") or re.search(ONLY_TIME_SHOWS, str(typed))
        return
    except simmodels.ModelError as error:
        assert "time cannot advance" in str(error)
        return
    # Far later, nothing more has happened.
    are_all_counted = all(kind.counted for kind in lot.job_types)
    try:
        later, _ = measured(Plan(simmodels.load(lot, {"run.duration": found["duration"] + 150})))
    except (simmodels.ModelError, simmodels.Deadlock) as error:
        assert not are_all_counted or "keeps changing" in str(error)
        return
    at_phases = [f"{phase.name}.left" for phase in lot.phases if are_all_counted]
    for name in (*ENDS, "arrived", *at_phases):
        assert found[name] == later[name]
    stranded = sum(found[f"{phase.name}.strandings_sum"] for phase in lot.phases)
    assert stranded or not found["in_system_end"]


def without_restarts(phase):
    """A job that restarts after every failure may never finish."""
    causes = phase.get("breakdowns")
    restarts = isinstance(causes, list) and any(cause["job"] == "restart" for cause in causes)
    return {key: value for key, value in phase.items() if not (restarts and key == "breakdowns")}
