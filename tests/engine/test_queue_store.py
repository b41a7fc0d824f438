"""A phase's queue is still a SimPy Store to code that uses put and get."""

from fractions import Fraction
from itertools import count

import simpy
from hypothesis import given, settings
from hypothesis import strategies as st

from simmodels.engine.instant import Environment
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.recorder import PhaseLog
from simmodels.model.clock import Clock


def environment():
    return Environment(Clock(Fraction(1)), None)


def new_job():
    return Job(None, 0, 0, [])


def history(make_store, put_times, get_times):
    """When each put was let in, and when each get was answered and with which put's job."""
    env = environment()
    store, jobs, puts, gets = make_store(env), [new_job() for _ in put_times], {}, {}

    def put(number, time):
        yield env.timeout(time)
        yield store.put(jobs[number])
        puts[number] = env.now

    def get(number, time):
        yield env.timeout(time)
        job = yield store.get()
        gets[number] = env.now, [each is job for each in jobs].index(True)

    for process, times in ((put, put_times), (get, get_times)):
        for number, time in enumerate(times):
            env.process(process(number, time))
    env.run()
    return puts, gets


def queue_of(places):
    return lambda env: Queue(env, places, PhaseLog(print), count())


moments = st.lists(st.integers(0, 5), max_size=6)


@settings(max_examples=60)
@given(st.sampled_from([1, 2, float("inf")]), moments, moments)
def test_puts_and_gets_are_answered_as_by_a_plain_store(places, puts, gets):
    plain = history(lambda env: simpy.Store(env, places), puts, gets)
    assert history(queue_of(places), puts, gets) == plain


def test_with_no_places_a_put_and_a_get_wait_for_each_other():
    assert history(queue_of(0), [0, 1, 9], [3, 4, 5]) == (
        {0: 3, 1: 4, 2: 9},
        {0: (3, 0), 1: (4, 1), 2: (9, 2)},
    )


def test_a_cancelled_get_is_not_given_a_job():
    queue, job = queue_of(1)(environment()), new_job()
    first, second = queue.get(), queue.get()
    first.cancel()
    queue.put(job)
    assert not first.triggered
    assert second.value is job
