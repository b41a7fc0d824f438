"""Overload by proof and by experiment, slow cycles in the warm-up, and runs that cannot end."""

import pytest
from decisions import covers, kinds, poisson
from lines import exponential, line, phase, sequence

import simmodels
from simmodels.runs import effort, scheduler
from simmodels.runs.replicate import replicate
from simmodels.studies.diagnosis import overload
from simmodels.workload.plan import PROBE_SERIES

CHANNELS = {"a.channels": range(1, 5)}


def fewest(model, name="a", values=range(1, 5)):
    path = f"{name}.channels"
    return simmodels.optimize(model, {path: values}, minimize=path).best[path]


def test_jobs_that_pile_up_blocked_in_a_delay_are_an_overload():
    model = poisson(phase(5, "unlimited"), phase(exponential(1.5), 1, 2), duration=200, warmup=50)
    assert "150%" in simmodels.simulate(model).warnings[0].message
    assert fewest(model, "b") == 2


def test_so_are_they_where_only_blocking_takes_the_capacity():
    # The two phases together can do 0.829 jobs per unit of time.
    phases = phase(exponential(0.7), 1, 0), phase(exponential(0.9), 1, 0)
    model = poisson(phase(5, "unlimited"), *phases, duration=100)
    assert kinds(simmodels.simulate(model)) == ["overload"]


LASTING = {
    "endless": {"rate": 1},
    "a large count": {"rate": 1, "count": 100_000},
    "a late end": {"rate": 1, "until": 480},
    "a long log": {"times": list(range(600))},
    "a log that fills the run": {"times": list(range(480))},
}


@pytest.mark.parametrize("name", LASTING)
def test_overload_rules_a_design_out_with_no_warm_up(name):
    model = line(LASTING[name], phase(exponential(2.5)), duration=480, replications=5)
    assert fewest(model) == 3
    statuses = [design.status for design in simmodels.sweep(model, CHANNELS).designs]
    assert statuses == ["overloaded", "overloaded", None, None]


@pytest.mark.parametrize(
    ("arrivals", "run"),
    [({"count": 100}, {}), ({"until": 100}, {}), ({}, {"allow_overload": True})],
)
def test_but_not_in_a_study_of_one_rush(arrivals, run):
    model = line({"rate": 1, **arrivals}, phase(exponential(2.5)), duration=480, **run)
    assert fewest(model) == 1


def test_a_slow_design_is_not_excused_for_outlasting_the_arrivals():
    assert fewest(line({"rate": 1, "count": 400}, phase(exponential(2.5)), jobs=200)) == 3


def test_a_failure_too_rare_to_meet_hides_no_overload_and_raises_no_doubt():
    rare = {"uptime": exponential(24_000), "repair": exponential(60)}
    phases = phase(exponential(0.01), 1, 20), phase(exponential(1.5), breakdowns=rare, pick="first")
    result = simmodels.sweep(poisson(*phases, duration=480, replications=5), {"b.channels": "1..2"})
    assert [design.status for design in result.designs] == ["overloaded", None]


@pytest.mark.parametrize(
    "phases",
    [
        [phase(0.9, breakdowns={"uptime": exponential(90), "repair": exponential(10)})],
        [phase(0, next={"b": 0.5, "exit": 0.5}), phase(2)],
    ],
)
def test_a_load_of_exactly_1_is_an_overload_with_chance_in_failures_or_routes(phases):
    (warning,) = simmodels.simulate(line({"interval": 1}, *phases, duration=50)).warnings
    assert "is given 100%" in warning.message


def test_a_light_load_is_proven_stable_with_resources_and_routes_by_state():
    router = phase(0, next={"shortest": ["b", "c"]})
    desk = phase(exponential(0.1), needs={"clerk": 1}, next="exit")
    model = simmodels.load(poisson(router, desk, desk, duration=9) | {"resources": {"clerk": 1}})
    assert not overload.stability.doubtful_phases(model)


def test_a_load_of_exactly_1_is_no_overload_without_chance_at_that_phase():
    model = line({"interval": 2}, phase(2), phase(exponential(1)), duration=200, warmup=20)
    assert fewest(model) == 1
    assert not simmodels.simulate(model).warnings


def unequal(rate):
    """A fast channel all day and a slow one for 8 hours can do 152 jobs a day."""
    shifts = {"period": "24 h", "from": {"0 h": 1, "8 h": 2, "16 h": 1}, "at_end": "pause"}
    desk = {"by_channel": [{"service": 10}, {"service": 60}], "shifts": shifts}
    model = line({"rate": rate}, desk, duration="2 d", warmup="2 d", replications=4)
    return simmodels.simulate(model | {"time_unit": "min"})


def test_unequal_channels_count_for_their_own_hours():
    assert "overload" not in kinds(unequal("5/h"))
    assert "at least 111%" in unequal("7/h").warnings[0].message  # 168 / 152


def test_an_overload_before_any_loss_is_proven():
    model = poisson(phase(exponential(1.01)), phase(0.1, patience=1), duration=20)
    assert "at least 101%" in simmodels.simulate(model).warnings[0].message


def test_an_overload_that_begins_after_the_run_would_have_shown_a_quiet_line():
    # It is idle for the 50 that are measured, but gets 1.5 times its capacity over the period.
    rate = {"period": 100, "from": {0: 0.1, 50: 2.9}}
    model = line({"rate": rate}, phase(0.01, 1, 5), phase(1), duration=50, replications=5)
    assert "overload" in kinds(simmodels.simulate(model))


def test_low_loads_prove_nothing_for_types_that_cross_in_a_loop():
    # In Rybko and Stolyar's network both loads are 0.7, yet some queue orders make it unstable.
    sources = [{"type": "x", "rate": 1, "at": "a"}, {"type": "y", "rate": 1, "at": "b"}]
    first = {"x": {"service": 0.1, "next": "b"}, "y": {"service": 0.6, "next": "exit"}}
    second = {"x": {"service": 0.6, "next": "exit"}, "y": {"service": 0.1, "next": "a"}}
    model = simmodels.load(line(sources, {"by_type": first}, {"by_type": second}, duration=10))
    assert overload.stability.doubtful_phases(model) == [0, 1]


def test_the_experiment_keeps_to_its_effort_and_says_when_it_cannot_tell(monkeypatch):
    spent = []

    def counted(request, observers):
        if request.replications.start >= PROBE_SERIES:
            spent.append(effort.work(request.model, len(request.replications)))
        return replicate(request, observers)

    monkeypatch.setattr(scheduler, "replicate", counted)
    # One failure in 100,000 jobs: no affordable run meets enough of them.
    rare = {"uptime": exponential(1e5), "repair": 1e5}
    phases = phase(0.3, 1, 1), phase(exponential(0.7), breakdowns=rare)
    model = simmodels.load(poisson(*phases, duration=100))
    assert "undecided" in kinds(simmodels.simulate(model))
    assert sum(spent) <= 1.1 * effort.side_work(model)


def wearing(warmup):
    wear = {"uptime": {"dist": "weibull", "mean": 200, "sd": 50}, "repair": 24}
    machine = phase(exponential(1), breakdowns=wear)
    return line({"rate": 0.6}, machine, duration=160, warmup=warmup, replications=100)


def test_an_automatic_warm_up_spans_the_cycle_of_failures():
    # A load of 0.6 wears the machine out, and each 200 of work brings 24 of repair.
    result = simmodels.simulate(simmodels.load(wearing("auto"), {"run.confidence": "99.9%"}))
    assert result.model.run.warmup_time > 200 / 0.6 + 24
    assert covers(result["a.down_share"], 0.6 * 24 / 200) and not result.warnings


def test_a_warm_up_that_leaves_every_machine_new_is_too_short():
    assert "warmup" in kinds(simmodels.simulate(wearing(20)))


def test_an_automatic_warm_up_lets_a_closed_loop_settle():
    phases = phase(exponential(1)), phase(exponential(1.25))
    model = line({"population": 20}, *phases, duration=100, warmup="auto", replications=40)
    result = simmodels.simulate(simmodels.load(model, {"run.confidence": "99%"}))
    assert covers(result["a.queue_mean"], simmodels.theory(model)["a.queue_mean"])


def test_an_automatic_warm_up_outlasts_a_slow_random_drift():
    model = poisson(phase(exponential(0.95)), duration=500, warmup="auto", replications=300)
    assert covers(simmodels.simulate(model)["a.wait_mean"], 0.95**2 / 0.05)


def test_an_automatic_warm_up_spans_a_slow_type():
    sources = [{"type": "x", "rate": 1}, {"type": "y", "interval": "5000 ± 2500"}]
    model = line(sources, phase(sequence(0.1, 0.2)), duration=10, warmup="auto")
    assert simmodels.simulate(model).model.run.warmup_time >= 5000


NIGHT = {"period": 24, "from": {0: 0, 12: 1}}
NEVER_ENDING = {
    "all give up": line({"interval": 24, "first": 1}, phase(1, patience=2, shifts=NIGHT), jobs=100),
    "no exit taken": line({"times": [0]}, phase(1, next=lambda job: "a")),
}


@pytest.mark.parametrize("name", NEVER_ENDING)
def test_a_run_that_cannot_end_is_stopped(name):
    with pytest.raises(simmodels.NoAnswer, match="does not end"):
        simmodels.simulate(NEVER_ENDING[name])


def test_a_phase_that_a_process_switches_off_for_good_is_overloaded():
    def switch_off(running):
        running.phases["a"].channels[0].stop()
        yield running.env.timeout(1)

    result = simmodels.simulate(
        line({"interval": 2}, phase(1), duration=20), processes=[switch_off]
    )
    assert [warning.kind for warning in result.warnings] == ["overload"]


def test_an_overload_that_only_the_experiment_finds_ends_the_pilots_of_the_warm_up():
    # With no room between them, the two phases can do 2/3 ÷ 0.8 = 0.83 jobs per unit of time.
    phases = phase(exponential(0.8), pick="first"), phase(exponential(0.8), 1, 0)
    result = simmodels.simulate(poisson(*phases, duration=50, warmup="auto", replications=2))
    assert "overload" in kinds(result)
    assert result.model.run.warmup_time < 1000  # the first pilot has 500 jobs


def test_a_line_that_is_still_filling_is_not_taken_for_stable():
    """Its first queue is often empty in so short a run, since the places after it take the jobs."""
    phases = [phase(exponential(0.85), queue=places) for places in (0, 5, 0, 0, 0)]
    capacity = simmodels.theory(line({"saturated": True}, *phases))["throughput"]
    phases[0]["queue"] = "unlimited"
    model = line({"rate": 1.05 * capacity}, *phases, duration=100, replications=20)
    assert "overload" in kinds(simmodels.simulate(model))


@pytest.mark.parametrize(("service", "found", "runs"), [(0.2, [], 0), (1.5, ["overload"], 8)])
def test_a_low_load_with_a_queue_that_keeps_emptying_needs_no_experiment(
    monkeypatch, service, found, runs
):
    made = []

    def counted(request, observers):
        made.extend(number for number in request.replications if number >= PROBE_SERIES)
        return replicate(request, observers)

    monkeypatch.setattr(scheduler, "replicate", counted)
    monkeypatch.setattr(effort, "side_work", lambda model: 5000)
    model = poisson(phase(f"{service} + 0 * a.waiting"), duration=20, replications=2)
    assert [kind for kind in kinds(simmodels.simulate(model)) if kind != "rare"] == found
    assert len(made) == runs
