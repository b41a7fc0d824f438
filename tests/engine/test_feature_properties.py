"""What must hold for any mixture of features, with ties and zero times everywhere."""

from collections import Counter, defaultdict
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st
from lines import logged
from random_lines import DURATION, network

import simmodels
from simmodels.engine import run as engine
from simmodels.engine.walkthrough.steps import steps
from simmodels.measure.meter import Meter
from simmodels.measure.periods import BY_ARRIVAL
from simmodels.workload.plan import Plan

# Shrinking a whole network takes minutes, and the failing model is small as it is.
QUICK = settings(max_examples=100, deadline=None, phases=[Phase.explicit, Phase.generate])


networks = st.randoms(use_true_random=True).map(network)


def spans_of(records):
    for state, table in records.states.items():
        for channel, job, begin, end, *_ in np.transpose(table.columns).tolist():
            yield state.name, channel, job, begin, end


def plan_of(typed):
    try:
        return Plan(simmodels.load(typed))
    except simmodels.ModelError:
        reject()


def measured(plan, **options):
    meter = Meter(plan, range(1))
    try:
        blocks = list(engine.run(plan, range(1), **options))
    except simmodels.Deadlock:
        reject()
    for block in blocks:
        meter.fold(block)
    tallies = meter.tallies()
    return defaultdict(float, {name: tallies[name][0] for name in tallies.names}), blocks


@QUICK
@given(networks)
def test_jobs_and_time_are_conserved(typed):
    plan = plan_of(typed)
    found, _ = measured(plan)
    model = plan.model
    for whose in ("", *(f"{name}." for name in model.types)):
        fates = ("served", "lost", "abandoned", "in_system_end")
        assert found[whose + "arrived"] == sum(found[whose + fate] for fate in fates)
        for name in model.phases_by_name:
            own = f"{name}.{whose}"
            fates = ("left", "abandoned", "present_end")
            assert found[own + "entered"] == sum(found[own + fate] for fate in fates)
    at_phases = sum(found[f"{name}.present_time"] for name in model.phases_by_name)
    if any(source.population for source in model.arrivals):  # some may wait to enter
        assert found["in_system_time"] >= at_phases - 1e-6
    else:
        assert found["in_system_time"] == pytest.approx(at_phases)
    for source in model.arrivals:
        if source.population:
            assert found[f"{source.type}.in_system_time"] == source.population * DURATION
    for name in model.phases_by_name:
        for tally in ("entered", "lost", "wait_total", "queue_time", "busy_time", "blocked_time"):
            by_type = sum(found[f"{name}.{own}.{tally}"] for own in model.types)
            assert found[f"{name}.{tally}"] == pytest.approx(by_type)
        assert not found[f"{name}.starved_time"] < 0
    for name in model.resources:
        assert found[f"{name}.busy_time"] <= found[f"{name}.unit_time"]


@QUICK
@given(networks)
def test_channels_and_resources_are_never_in_two_places(typed):
    plan = plan_of(typed)
    _, (block,) = measured(plan)
    model, end = plan.model, int(block.watermark[0])
    changes = defaultdict(Counter)
    for k, own in enumerate(model.phases):
        by_channel, worked = defaultdict(list), Counter()
        for state, channel, job, begin, until in spans_of(block.phases[k]):
            if begin < min(until, end):
                assert 1 <= channel <= own.channels
                by_channel[channel].append((begin, until))
                if state == "busy":
                    assert job
                    worked[job] += until - begin
                    for name, units in own.needs.items():
                        changes[name].update({begin: units, until: -units})
        for stays in by_channel.values():
            assert all(a[1] <= b[0] for a, b in pairwise(sorted(stays)))
        if own.preempt != "restart":
            visits = block.phases[k].visits.columns
            for job in set(visits.job) - set(visits.job[visits.left > end]):
                done = (visits.job == job) & (visits.finished <= end)
                assert worked[job] == visits.service[done].sum()
    for name, change in changes.items():
        assert (
            np.cumsum([change[time] for time in sorted(change)]).max()
            <= model.resources[name].units
        )


@QUICK
@given(networks)
def test_no_queue_overflows_and_no_channel_starves_beside_a_job(typed):
    plan = plan_of(typed)
    model = plan.model
    listed = list(islice(steps(plan), 400))
    assert all(a.clock <= b.clock for a, b in pairwise(listed))
    for step, following in pairwise(listed):
        if step.clock == following.clock:
            continue
        for k, own in enumerate(model.phases):
            states = [state for state, _ in step.channels[k]]
            assert own.is_delay or not (step.queues[k] and "starved" in states)
            # A preempted job, or one that comes straight back, gives up a channel for its place.
            returns = own.preempt or ((own.breakdowns or own.shifts or own.needs) and own.routes())
            assert returns or step.queues[k] <= model.places(k)


@QUICK
@given(networks, st.integers(1, 9))
def test_the_block_size_changes_nothing(typed, size):
    plan = plan_of(typed)
    whole, cut = measured(plan)[0], measured(plan, block_size=size)[0]
    assert dict(cut) == pytest.approx(dict(whole), nan_ok=True)


@settings(QUICK, max_examples=40)
@given(networks)
def test_the_log_and_the_periods_agree_with_the_metrics(typed):
    plan = plan_of(typed)
    try:
        result, rows = logged(typed, engine="simpy", every=7)
    except simmodels.Deadlock:
        reject()
    for name in plan.model.phases_by_name:
        own = [row for row in rows if row.phase == name]
        outcomes = Counter(row.outcome for row in own)
        for outcome, metric in (("done", "left"), ("lost", "lost"), ("abandoned", "abandoned")):
            assert outcomes[outcome] == result[f"{name}.{metric}"].mean
        # Little's law: the area under the number present is the sum of the stays.
        stays = (
            (DURATION if row.left is None else row.left) - row.entered
            for row in own
            if row.outcome != "lost"
        )
        assert result.tallies[f"{name}.present_time"][0] == pytest.approx(sum(stays))
    for name in result.tallies.periods.names:
        if name.endswith(("_time", "_total", "arrived", "served", "lost", "entered", "abandoned")):
            total = result.tallies.periods[name].sum()
            by_arrival = name.removeprefix(BY_ARRIVAL)
            if by_arrival == name or not name.endswith("_time"):  # states are not counted twice
                assert total == pytest.approx(result.tallies[by_arrival][0], nan_ok=True), name
