"""Types, routes, closed loops, unequal channels and deadlock."""

from collections import defaultdict

import pytest
from decisions import kinds
from features import SIMPY, assert_near, assert_refused, column, jobs, simulate, steady
from lines import assert_means, exponential, line, logged, phase, sequence
from scipy import stats

import simmodels
from simmodels.cli.main import main


def test_each_type_has_its_own_entry_service_and_route():
    first = phase(2, by_type={"x": {"service": 5, "next": "exit"}})
    model = line([jobs("x", 0), jobs("y", 1), jobs("z", 6, at="b")], first, phase(3))
    assert column(model, "a", "left") == [5, 7]
    assert column(model, "b", "left") == [12, 9]
    expected = {"x.time_in_system_mean": 5, "y.time_in_system_mean": 11, "z.served": 1}
    assert_means(model, expected | {"a.y.wait_mean": 4, "b.y.wait_mean": 2, "b.x.entered": 0})


def test_the_shortest_queue_counts_jobs_in_service_and_ties_go_to_the_first():
    first = phase(1, next={"shortest": ["b", "c"]})
    model = line({"times": [0, 1, 2]}, first, phase(9, next="exit"), phase(9))
    assert (column(model, "b", "job"), column(model, "c", "job")) == ([1, 3], [2])


def test_room_is_freed_before_a_job_is_routed_by_queue_length():
    first = phase(sequence(1, 1, 3), next={"shortest": ["b", "c"]})
    model = line({"times": [0, 0, 0]}, first, phase(9, next="exit"), phase(3))
    assert column(model, "c", "job") == [2, 3]


@pytest.mark.parametrize(("service", "lost"), [(1, 0), (1.5, 1)])
def test_a_full_phase_may_lose_jobs_but_room_is_freed_first(service, lost):
    model = line({"times": [0, 0, 0]}, phase(1), phase(service, 1, 0, when_full="lose"))
    assert_means(model, {"b.lost": lost, "lost": lost, "served": 3 - lost, "a.blocked_time": 0})


@pytest.mark.parametrize(("priority", "left"), [(0, [11, 21]), (-1, [21, 11])])
def test_merging_jobs_are_unblocked_by_priority_and_then_in_order(priority, left):
    sources = [jobs("w", 1, at="c"), jobs("x", 1), jobs("y", 2, at="b", priority=priority)]
    model = line(sources, phase(1, next="c"), phase(1), phase(10, 1, 0))
    assert column(model, "a", "left") + column(model, "b", "left") == left


def test_a_routing_function_is_told_about_the_job():
    told = []

    def twice(job):
        told.append((job.number, job.visit, job.now, job.present["a"]))
        return "a" if job.visit < 2 else "exit"

    assert column(line({"times": [0, 0]}, phase(1, next=twice)), "a", "left") == [1, 3, 2, 4]
    assert told[:4] == [(1, 1, 1, 2), (2, 1, 2, 2), (1, 2, 3, 2), (2, 2, 4, 1)]


def test_a_routing_function_must_name_a_phase():
    with pytest.raises(simmodels.ModelError, match="returned 'exti'; did you mean 'exit'"):
        simulate(line({"times": [0]}, phase(1, next=lambda job: "exti")))


def test_unequal_channels_have_their_own_services_and_routes():
    channels = [{"service": 1, "next": "exit"}, {"service": 4}]
    first = {"by_channel": channels, "pick": "first"}
    model = line({"times": [0, 0, 5, 7]}, first, phase(1))
    assert column(model, "a", "left") == [1, 4, 6, 8]
    assert column(model, "b", "job") == [2]
    model["phases"][0]["pick"] = "longest_free"
    assert column(model, "a", "channel") == [1, 2, 1, 2]


def inspection(**run):
    inspectors = phase("9 ± 3", 2, next={"b": "15%", "exit": "85%"})
    return line({"interval": "5.5 ± 2"}, inspectors, phase("30 ± 10", next="a"), **run)


def test_inspectors_and_an_adjuster_are_equally_busy():
    result = simulate(inspection(**steady(20_000)))
    assert_near(result["a.busy_share"], 9 / 0.85 / 5.5 / 2, 0.02)
    assert_near(result["b.busy_share"], 30 * 0.15 / 0.85 / 5.5, 0.04)


def services_by_job(channels):
    model = line({"rate": 1, "count": 400}, phase(exponential(1), channels))
    model["phases"][0]["next"] = {"a": 0.8, "exit": 0.2}
    found = defaultdict(list)
    for row in logged(model, **SIMPY)[1]:
        found[row.job].append(round(row.finished - row.started, 6))
    return found


def test_a_reworked_job_gets_fresh_draws_that_are_the_same_in_every_design():
    services = services_by_job(channels=2)
    for job, own in services_by_job(channels=9).items():
        assert own == pytest.approx(services[job], abs=1e-5)
    again = [time for own in services.values() for time in own[1:]]
    assert len(set(again)) > 0.99 * len(again)
    assert max(map(len, services.values())) > 17
    assert stats.kstest(again, "expon").pvalue > 0.001


def test_a_closed_loop_replaces_each_job_at_once():
    model = line({"population": 2}, phase(1), phase(3), duration=10)
    assert column(model, "a", "entered") == [0, 0, 4, 7, 10]
    assert_means(model, {"served": 3, "in_system_mean": 2})


def test_a_closed_loop_does_not_leak():
    assert_means(
        line({"population": 3}, phase(2, 1, 0), duration=10),
        {"served": 5, "lost": 0, "in_system_mean": 3, "in_system_end": 3},
    )
    assert_means(
        line({"population": 2}, phase(10, patience=3), duration=9),
        {"abandoned": 3, "in_system_mean": 2},
    )


def test_the_cheapest_number_of_repairers():
    running, repair = phase(exponential(10), "unlimited"), phase(exponential(4), next="a")
    model = line({"population": 5}, running, repair, **steady(5000))
    model["costs"] = {"b.queue_mean": 60, "b.busy_mean": 60, "b.channel_time": 15}
    result = simmodels.sweep(model, {"b.channels": "1..5"}, **SIMPY)
    for design, cost in zip(result.designs, [175.46, 129.66, 132.42, 145.82, 160.71], strict=True):
        assert_near(design["cost_rate"], cost, 0.03)
    assert result.best == {"b.channels": 2}


def test_the_population_is_a_setting_like_any_other(tmp_path, capsys):
    model = line({"population": 1}, phase(3, "unlimited"), phase(1), duration=40, warmup=40)
    result = simmodels.sweep(model, {"arrivals.population": "1..5"}, **SIMPY)
    assert [design["served"].mean for design in result.designs] == [10, 20, 30, 40, 40]
    path = tmp_path / "loop.yaml"
    path.write_text(str(model))
    assert main(["run", str(path), "--set", "arrivals.population=0"])
    assert "arrivals.population" in capsys.readouterr().err


ONE = {"times": [0]}
TWO_TYPES = [jobs("x", 0), jobs("y", 0)]
UNEQUAL = [{"service": 1}, {"service": 2}]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (line(ONE, phase(1, next={"a": "15%", "exit": "80%"})), "95"),
        (line(ONE, phase(1, next="nowhere")), "nowhere"),
        (line(ONE, phase(1), phase(1, next="a")), "no way out"),
        (line({"population": 1}, phase(1, next="a"), jobs=5), "give the run a duration"),
        (line([jobs("x", 0), jobs("X", 1)], phase(1)), "used twice"),
        (line(TWO_TYPES, {"by_type": {"x": {"service": 1}}}), "missing for the type 'y'"),
        (line(TWO_TYPES, phase(1, by_type={"q": {"service": 1}})), "'q'"),
        (line(ONE, phase(1, 3, by_channel=UNEQUAL)), "by_channel lists 2"),
        (line(ONE, phase(1, 2, by_channel=UNEQUAL, preempt="resume")), "leave open"),
        (line(ONE, phase(1, 2, by_channel=UNEQUAL, discipline="shortest")), "leave open"),
        (line(ONE, phase(1, "unlimited", preempt="resume")), "no meaning"),
        (line({"population": 2, "batch": 2}, phase(1), duration=5), "no meaning"),
        (
            line(TWO_TYPES, phase(1, 2, by_channel=UNEQUAL, by_type={"x": {"service": 1}})),
            "both by type and by channel",
        ),
        (line([jobs("x", 0), {"type": "y", "saturated": True}], phase(1), duration=5), "no room"),
    ],
)
def test_refusals(model, words):
    assert_refused(model, words)


def ring(population, queue=0, **first):
    """Two phases that send every job to each other."""
    phases = phase(1, 1, queue, **first), phase(2, 1, 0, next="a")
    return line({"population": population}, *phases, duration=50)


def test_a_deadlock_names_its_time_and_phases():
    with pytest.raises(simmodels.Deadlock, match=r"time 3 in replication 1: .* of a and b holds"):
        simulate(ring(2))


def test_a_deadlock_is_found_while_the_rest_of_the_line_works_on():
    model = ring(2)
    model["arrivals"] = [{"type": "x", "population": 2}, {"type": "y", "interval": 1, "at": "c"}]
    model["phases"].append(phase(1, name="c"))
    with pytest.raises(simmodels.Deadlock, match="time 3 "):
        simulate(model)


def test_a_channel_that_is_never_on_does_not_hide_a_deadlock():
    model = ring(2, shifts={"period": 9, "from": {0: 1}})
    model["phases"][0]["channels"] = 2
    with pytest.raises(simmodels.Deadlock):
        simulate(model)


def test_a_channel_that_comes_on_later_puts_off_a_deadlock():
    model = ring(2, shifts={"period": 20, "from": {0: 1, 10: 2}})
    model["phases"][0]["channels"] = 2
    assert column(model, "b", "left")[0] == 10


def test_a_job_that_will_give_up_its_place_prevents_a_deadlock():
    model = ring(2, queue=1, patience=5)
    model["arrivals"] = [{"type": "x", "population": 2}, jobs("y", 2)]
    model["phases"][0]["by_type"] = {"y": {"next": "exit"}}
    assert column(model, "b", "left")[0] == 7
    del model["phases"][0]["patience"]
    with pytest.raises(simmodels.Deadlock, match="time 3 "):
        simulate(model)


def test_a_job_may_return_to_its_own_full_phase():
    model = line({"population": 2}, phase(1, 1, 1, next="a"), duration=4)
    assert column(model, "a", "started") == [0, 2, 4, 1, 3, None]
    assert_means(model, {"a.blocked_time": 0, "a.queue_max": 1})


def test_a_blocked_job_holds_no_resource_so_there_is_no_deadlock():
    crane = {"needs": {"crane": 1}}
    model = line({"times": [0, 0, 0]}, phase(1, **crane), phase(2, 1, 0, **crane))
    assert_means(model | {"resources": {"crane": 1}}, {"served": 3, "duration": 9})


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_deadlock_rules_out_that_design_alone(study):
    result = study(ring(3), {"a.queue": "0..3"}, minimize="a.queue", **SIMPY)
    assert result.best == {"a.queue": 2}
    statuses = {design.settings["a.queue"]: design.status for design in result.designs}
    assert statuses[0] == statuses[1] == "deadlock"


@pytest.mark.parametrize(("share", "warnings"), [(0.3, []), (0.6, ["overload"])])
def test_overload_counts_rework(share, warnings):
    reworked = phase(exponential(0.5), next={"a": share, "exit": 1 - share})
    assert kinds(simulate(line({"rate": 1}, reworked, **steady(500, 3)))) == warnings
