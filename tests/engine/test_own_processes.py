"""Users' own SimPy processes, beside the line of the file."""

import pytest
import simpy
from decisions import kinds
from features import jobs
from lines import exponential, line, logged, phase

import simmodels
from simmodels.engine.walkthrough.steps import steps
from simmodels.workload.plan import Plan


def at(*times):
    return {"times": list(times)}


def run(model, *processes):
    """The means, and the rows of the log."""
    result, rows = logged(model, processes=processes)
    return {name: figure.mean for name, figure in result.metrics.items()}, rows


def test_a_process_holds_a_resource_that_jobs_need():
    def overhaul(line):
        yield line.timeout("1 h")
        with line.resources["Crane"].request() as granted:
            yield granted
            yield line.timeout(30)

    model = line(at(55, 70), phase(10, needs={"crane": 1}), duration=200)
    found, rows = run(model | {"time_unit": "min", "resources": {"crane": 1}}, overhaul)
    assert [row.started for row in rows] == [55, 95]
    assert (found["crane.busy_time"], found["a.resource_wait_time"]) == (50, 25)


def test_a_put_blocks_while_the_queue_is_full():
    let_in = []

    def deliver(line):
        for _ in range(3):
            yield line.phases["a"].queue.put(line.new_job())
            let_in.append(line.now)

    found, _ = run(line(at(50), phase(10, 1, 1), duration=100), deliver)
    assert let_in == [0, 0, 10]
    assert found["arrived"] == found["served"] == 4
    assert found["time_in_system_total"] == 10 + 20 + 30 + 10


@pytest.mark.parametrize("how", ["get", "remove"])
def test_a_job_that_changes_queues_keeps_its_wait(how):
    def jockey(line):
        yield line.timeout(3)
        queue = line.phases["a"].queue
        job = (yield queue.get()) if how == "get" else queue.remove(queue.items[-1])
        assert (job.number, job.type, line.waited(job)) == (2, None, 2)
        yield line.phases["b"].queue.put(job)

    found, rows = run(line(at(0, 1), phase(10), phase(4)), jockey)
    assert [(row.phase, row.left, row.outcome) for row in rows if row.job == 2] == [
        ("a", 3, "moved"),
        ("b", 7, "done"),
    ]
    expected = {"b.wait_total": 2, "a.queue_time": 2, "a.moved": 1, "a.left": 1, "abandoned": 0}
    assert {name: found[name] for name in expected} == expected


def test_taking_a_job_out_lets_a_blocked_one_in():
    def reject(line):
        yield line.timeout(5)
        line.abandon((yield line.phases["b"].queue.get()))

    found, _ = run(line(at(0, 0, 0), phase(1), phase(20, 1, 1)), reject)
    assert (found["a.blocked_time"], found["b.abandoned"], found["served"]) == (2, 1, 2)


@pytest.mark.parametrize(("arguments", "state"), [((), "off"), (("down",), "down")])
def test_a_stop_interrupts_the_job_and_counts_as_its_state(arguments, state):
    def pause(line):
        channel = line.phases["a"].channels[0]
        yield line.timeout(2)
        channel.stop(*arguments)
        yield line.timeout(3)
        channel.restart()

    found, rows = run(line(at(0), phase(5)), pause)
    assert (rows[0].left, found[f"a.{state}_time"], found["a.service_total"]) == (8, 3, 5)


@pytest.mark.parametrize("time", [0, 1, 2, 4, 7])
def test_stopping_and_restarting_in_one_breath_changes_nothing(time):
    def flicker(line):
        yield line.timeout(time)
        for _ in range(2):
            for name in "ab":
                line.phases[name].channels[0].stop()
                line.phases[name].channels[0].restart()

    model = line(at(1, 1, 2), phase(3), phase(4, 1, 0))
    assert run(model, flicker)[1] == logged(model)[1]


def test_a_restart_does_not_override_the_shifts():
    def eager(line):
        yield line.timeout(1)
        line.phases["a"].channels[0].restart()

    night = phase(1, shifts={"period": 10, "from": {0: 0, 5: 1}})
    assert run(line(at(0), night), eager)[1][0].started == 5


def test_plain_simpy_code_runs_in_the_unit_of_the_model():
    seen = []

    def ordinary(line):
        env = line.env
        tank = simpy.Container(env, init=1)
        yield env.timeout(0.1) & tank.get(1)
        yield env.timeout(0.2)
        seen.append((isinstance(env, simpy.Environment), env.now, line.now, line.replication))

    run(line(at(9), phase(1)) | {"time_unit": "h"}, ordinary)
    assert seen == [(True, 0.3, 0.3, 1)]


def extra_work(line):
    while True:
        yield line.timeout(line.random("extra").exponential(5))
        yield line.phases["a"].queue.put(line.new_job())


def test_extra_jobs_change_no_other_jobs_draws():
    model = line({"interval": 1}, phase(exponential(0.1), "unlimited"), duration=100)
    plain = {row.entered: row.finished for row in logged(model)[1]}
    mixed = {row.entered: row.finished for row in run(model, extra_work)[1]}
    assert plain.items() < mixed.items()


def test_sweeps_searches_and_workers_run_the_processes():
    # The extra jobs raise the load of one channel from 0.9 to 1.08.
    model = line({"interval": 1}, phase(0.9), duration=300, replications=4)
    vary = {"a.channels": "1..2"}
    search = simmodels.optimize(model, vary, minimize="a.channels", processes=[extra_work])
    assert search.best == {"a.channels": 2}
    one, two = (simmodels.sweep(model, vary, processes=[extra_work], workers=n) for n in (1, 2))
    assert one.summary.equals(two.summary) and "overload" in kinds(one)
    assert one.designs[1].difference["arrived"] == (0, 0, 0)


LOOP = line(
    at(0, 1), phase(1, 1, 0), phase(1, 1, 0, next={"a": 0.9999, "exit": 0.0001}), duration=9
)


def test_a_deadlock_stands_unless_a_process_undoes_it():
    def idle(line):
        yield line.timeout(1)

    def clear(line):
        yield line.timeout(5)
        line.abandon((yield line.phases["b"].queue.get()))

    with pytest.raises(simmodels.Deadlock, match="time 2"):
        run(LOOP, idle)
    assert run(LOOP, clear)[0]["abandoned"] == 1


def test_a_channel_that_is_never_restarted_ends_the_run_with_a_message():
    def sabotage(line):
        line.phases["a"].channels[0].stop()
        yield line.timeout(1)

    with pytest.raises(simmodels.NoAnswer, match="does not end"):
        run(line(at(0), phase(1)), sabotage)


def test_what_a_process_does_is_a_step():
    def pause(line):
        yield line.timeout(2)
        line.phases["a"].channels[0].stop()

    model = simmodels.simulate(line(at(0), phase(5), duration=9), processes=[pause]).model
    assert [(s.clock, s.event) for s in steps(Plan(model))][1] == (2, "process")


def test_a_second_deadlock_is_found_after_the_first_was_undone():
    def clear_once(line):
        yield line.timeout(5)
        line.abandon((yield line.phases["b"].queue.get()))
        line.abandon((yield line.phases["a"].queue.get()))

    with pytest.raises(simmodels.Deadlock, match="time 22"):
        run(LOOP | {"arrivals": at(0, 1, 20, 21), "run": {"duration": 30}}, clear_once)


def test_simpys_own_timeout_is_in_the_unit_of_the_model():
    seen = []

    def ordinary(line):
        yield simpy.Timeout(line.env, 30)
        seen.append((line.now, line.env.peek()))

    run(line(at(40), phase(1)), ordinary)
    assert seen[0] == (30, 40)


@pytest.mark.parametrize(("by_the_stopper", "off_time"), [(True, 25), (False, 10)])
def test_a_restart_ends_the_stops_of_others_only_if_it_has_none_of_its_own(
    by_the_stopper, off_time
):
    def lunch(line):
        yield line.timeout(5)
        line.phases["a"].channels[0].stop()
        yield line.timeout(25)
        line.phases["a"].channels[0].restart()

    def fitter(line):
        yield line.timeout(10)
        if by_the_stopper:
            line.phases["a"].channels[0].stop("down")
        yield line.timeout(5)
        line.phases["a"].channels[0].restart()

    assert run(line(at(0), phase(10), duration=50), lunch, fitter)[0]["a.off_time"] == off_time


def test_patience_goes_on_when_a_job_is_moved():
    def shuffle(line):
        yield line.timeout(4)
        queue = line.phases["a"].queue
        yield queue.put(queue.remove(queue.items[0]))

    _, rows = run(line(at(0, 0), phase(50, patience=5)), shuffle)
    assert (rows[-1].outcome, rows[-1].left) == ("abandoned", 5)


def test_a_new_job_that_finds_no_room_can_be_abandoned():
    def balk(line):
        yield line.timeout(1)
        job = line.new_job()
        with line.phases["a"].queue.put(job) as request:
            yield request | line.timeout(2)
        line.abandon(job)

    found, _ = run(line(at(0), phase(10, 1, 0)), balk)
    assert [found[name] for name in ("arrived", "served", "abandoned")] == [2, 1, 1]


def test_an_urgent_job_preempts_one_that_was_put_at_the_same_instant():
    def bring(name):
        def process(line):
            yield line.timeout(5)
            yield line.phases["a"].queue.put(line.new_job(name))

        return process

    types = [jobs("low", 90, priority=1), jobs("high", 90)]
    _, rows = run(
        line(types, phase(10, preempt="resume"), duration=50), bring("low"), bring("high")
    )
    assert [row.left for row in rows] == [25, 15]


def test_a_process_that_adds_jobs_for_ever_ends_the_run_with_a_message(monkeypatch):
    monkeypatch.setattr("simmodels.engine.progress.MOST_FUTILE_EVENTS", 10_000)
    with pytest.raises(simmodels.NoAnswer, match="no emptier"):
        run(line(at(9), phase(10)), extra_work)


def put_twice(job, phase):
    phase.queue.put(job)
    phase.queue.put(job)


MISTAKES = {
    "did you mean 'a'|use one of a": lambda line: line.phases["aa"],
    "is not a job": lambda line: line.phases["a"].queue.put("job"),
    "still at a phase": lambda line: line.phases["a"].queue.put(line.phases["a"].queue.items[0]),
    "not waiting": lambda line: line.phases["a"].queue.remove(line.new_job("x")),
    "take it out of a queue": lambda line: line.abandon(line.phases["a"].queue.items[0]),
    "still at a phase|already waits": lambda line: put_twice(line.new_job("x"), line.phases["a"]),
    "give new_job a type": lambda line: line.new_job(),
    "negative": lambda line: line.timeout(-1),
    "no time_unit": lambda line: line.timeout("8 h"),
    "1 to 1 units": lambda line: line.resources["crane"].request(2),
    "cannot be stopped as": lambda line: line.phases["a"].channels[0].stop("busy"),
}


@pytest.mark.parametrize("advice", MISTAKES)
def test_a_mistake_in_a_process_gets_advice(advice):
    def mistaken(line):
        yield line.timeout(1)
        MISTAKES[advice](line)

    model = line([jobs("x", 0), jobs("y", 0)], phase(5)) | {"resources": {"crane": 1}}
    with pytest.raises(simmodels.ModelError, match=advice):
        run(model, mistaken)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"processes": [lambda line: None]}, "must yield"),
        ({"processes": ["overhaul"]}, "list of functions"),
        ({"processes": [extra_work], "engine": "compiled"}, "processes"),
    ],
)
def test_what_cannot_run_is_refused(options, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        simmodels.simulate(line(at(0), phase(1)), **options)
