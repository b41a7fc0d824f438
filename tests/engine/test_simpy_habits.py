"""What people are used to from SimPy works in their own processes."""

import numpy as np
import pytest
import simpy
from plants import at, plant

import simmodels

SHOP = plant(
    at(90), {"service": 1}, resources={"crane": 1}, stocks={"bin": {"start": 2, "capacity": 9}}
)


def in_both(script):
    """What the script notes in a line, and what it notes in plain SimPy."""
    ours, theirs = [], []

    def process(line):
        yield from script(line.env, line.resources["crane"], line.stocks["bin"], ours.append)

    simmodels.simulate(SHOP, processes=[process])
    env = simpy.Environment()
    env.process(script(env, simpy.Resource(env), simpy.Container(env, 9, 2), theirs.append))
    env.run()
    return ours, theirs


def waits_until_a_time(env, crane, stock, note):
    for then in (100 / 7, 100 / 7, 100 / 3):
        yield env.timeout(then - env.now)
        note(round(env.now, 6))
    while env.now < 200 / 6 + 1:
        yield env.timeout(200 / 6 + 1 - env.now)
    note(round(env.now, 6))


def cancels(env, crane, stock, note):
    granted, waiting = crane.request(), crane.request()
    yield granted
    note((crane.count, crane.users == [granted], crane.queue == [waiting]))
    granted.cancel()
    waiting.cancel()
    yield env.timeout(1)
    note((crane.count, len(crane.queue)))


def tries_without_waiting(env, crane, stock, note):
    for _ in range(2):
        request = crane.request()
        note(request.triggered)
        note(request in (yield request | env.timeout(0)))
    for amount in (2, 1):
        taking = stock.get(amount)
        note(taking in (yield taking | env.timeout(0)))
    note(len(stock.get_queue))


def hands_over(env, crane, stock, note):
    first, second = crane.request(), crane.request()
    yield first
    note(second.proc is env.active_process)
    yield crane.release(first)
    note((crane.users == [second], crane.put_queue, stock.get(2).amount))


def moves_numpy_amounts(env, crane, stock, note):
    yield stock.put(amount=np.int64(4))
    yield stock.get(amount=np.float64(1))
    yield env.timeout(np.int64(2))
    note((stock.level, env.now))


@pytest.mark.parametrize(
    "script", [waits_until_a_time, cancels, tries_without_waiting, hands_over, moves_numpy_amounts]
)
def test_a_process_sees_what_it_would_in_simpy(script):
    ours, theirs = in_both(script)
    assert ours == theirs != []
