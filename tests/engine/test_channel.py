"""The channel is a plain SimPy process, and unrelated events do not change its order."""

from collections import Counter

import pytest
import simpy
from features import column, jobs, simulate
from lines import line, phase, sequence
from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.instant import Environment
from simmodels.engine.replication import Replication
from simmodels.loading.settings import load
from simmodels.workload.plan import Plan


def test_a_blocked_channel_waits_in_a_put_and_a_starved_one_in_a_get():
    plan = Plan(load(line({"times": [0, 0]}, phase(1), phase(9, 1, 0), phase(1))))
    env = Environment(plan.clock, None)
    first, second, third = Replication(env, plan, 0).phases
    while env.peek() < 5:
        env.step()
    put, get = first.channels[0].process.target, third.channels[0].process.target
    assert (type(put), put.resource, put.item.number) == (StorePut, second.queue, 2)
    assert (type(get), get.resource) == (StoreGet, third.queue)


def test_failures_shifts_and_preemption_are_interrupts(monkeypatch):
    times, interrupt = Counter(), simpy.Process.interrupt

    def counted(process, cause=None):
        times[process.env.now] += 1
        interrupt(process, cause)

    monkeypatch.setattr(simpy.Process, "interrupt", counted)
    failure = {"uptime": sequence(2, 99), "repair": 1}
    shifts = {"period": 50, "from": {0: 1, 7: 0}, "at_end": "pause"}
    machine = phase(10, breakdowns=failure, shifts=shifts, preempt="resume")
    simulate(line([jobs("slow", 0, priority=1), jobs("urgent", 5)], machine, duration=9))
    assert times == {2: 1, 5: 1, 7: 1}


@pytest.mark.parametrize("stranger", [2, 3])
def test_a_channel_asks_for_its_next_jobs_units_before_the_one_it_handed_on_to(stranger):
    # So the second job works from 2 to 4, and then finds b still holding the first.
    first = phase(2, needs={"crane": 1})
    second = phase(5, 1, 0, needs={"crane": 1}, when_full="lose", next="exit")
    model = line([jobs("x", 0, 0), jobs("y", stranger, at="c")], first, second, phase(1))
    model |= {"resources": {"crane": 1}}
    assert column(model, "b", "started") == [4, None]
    assert column(model, "b", "outcome") == ["done", "lost"]


def test_at_the_start_of_a_shift_a_paused_job_gets_its_units_before_a_new_one():
    shifts = {"period": 10, "from": {0: 2, 2: 0, 5: 2}, "at_end": "pause"}
    desk = phase(sequence(1, 3, 1), 2, needs={"crane": 1}, shifts=shifts)
    model = line({"times": [0, 0, 3]}, desk) | {"resources": {"crane": 1}}
    assert column(model, "a", "finished") == [1, 7, 8]


def test_the_log_is_in_job_order_while_jobs_wait_to_enter():
    sources = [{"type": "x", "population": 2}, {"type": "y", "interval": 0.01}]
    numbers = column(line(sources, phase(300, 1, 0), duration=700), "a", "job")
    assert numbers == sorted(numbers)
