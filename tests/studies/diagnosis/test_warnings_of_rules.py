"""Proofs, experiments and advice where jobs follow routes and rules, or meet gates and skills."""

import pytest
from plants import at, delay, plant

import simmodels
from simmodels.model.flow import stability, thresholds
from simmodels.model.flow.size import expected_size
from simmodels.studies.diagnosis import overload_probe

RUN = {"duration": 60}
EACH_MINUTE = {"interval": 1}


@pytest.fixture(autouse=True)
def short_experiments(monkeypatch):
    monkeypatch.setattr(overload_probe, "_FEWEST_JOBS", 6)


def line(arrivals, *phases, run=RUN, **sections):
    return simmodels.load(plant(arrivals, *phases, run=run, **sections))


def warnings(model):
    return dict(simmodels.simulate(model).warnings)


def shop(rate, second):
    types = {
        "x": {"route": ["a", {"at": "b", "next": {"scrap": 0.5, "continue": 0.5}}, second]},
        "y": {"route": ["a"]},
    }
    arrivals = {"rate": rate, "type": {"x": 0.5, "y": 0.5}}
    return line(arrivals, {"service": 1}, {"service": 0.1}, types=types)


def test_means_prove_the_overload_of_a_job_shop():
    # Every job brings a 1, and a quarter of them another 2.
    second = {"at": "a", "service": 2}
    assert stability.proven_overloads(shop(0.8, second)) == {"a": pytest.approx(1.2)}
    assert not stability.proven_overloads(shop(0.6, second))


@pytest.mark.parametrize("keys", [{"service": "2 + job.work"}, {"service": 2, "patience": 1}])
def test_the_proof_counts_no_work_that_is_unsure(keys):
    assert not stability.proven_overloads(shop(0.8, {"at": "a", **keys}))


def test_a_share_that_is_lost_on_arrival_brings_no_work():
    model = line({"rate": 3, "at": {"a": 0.5, "lost": 0.5}}, {"service": 1})
    assert stability.proven_overloads(model) == {"a": pytest.approx(1.5)}


def test_a_type_that_takes_no_card_is_not_limited_by_the_cards():
    first = delay(1, takes={"card": 1}, by_type={"x": {"takes": {}}})
    model = line({"rate": 1, "type": "x"}, first, {"service": 2}, resources={"card": 3})
    assert 1 in stability.doubtful_phases(model)


def test_scrap_makes_a_run_of_so_many_jobs_longer():
    phase = {"service": 0.1, "next": {"scrap": 0.9, "exit": 0.1}}
    size = expected_size(line({"rate": 1}, phase, run={"jobs": 100}))
    assert size.jobs == pytest.approx(1000, rel=0.01)


def baulking(condition):
    return line(EACH_MINUTE | {"at": [{"if": condition, "then": "a"}, "lost"]}, {"service": 2})


@pytest.mark.parametrize("condition", ["a.waiting < 100", "a.waiting / 10 < 2 * 5"])
def test_the_count_at_which_a_rule_turns_is_found(condition):
    assert thresholds.largest_count(baulking(condition)) == pytest.approx(100, rel=1e-3)


def test_a_queue_that_a_rule_will_stop_is_no_overload():
    assert not {"overload", "undecided"} & warnings(baulking("a.waiting < 100")).keys()


def test_the_overload_of_one_skill_is_found():
    arrivals = [{"type": "x", "interval": 2}, {"type": "y", "interval": 0.8}]
    desk = {"service": 1, "by_channel": [{"types": ["x"]}] * 3 + [{"types": ["y"]}]}
    assert "Add channels that take y at a" in warnings(line(arrivals, desk))["overload"]


def test_jobs_that_retry_without_end_are_an_overload():
    rules = [{"if": "a.free > 0", "then": "a"}, "b"]
    phases = {"service": 2, "next": "exit"}, delay(7, next=rules)
    assert "channels at a" in warnings(line(EACH_MINUTE | {"at": rules}, *phases))["overload"]


def test_a_gate_that_closes_after_the_run_is_no_overload():
    assert not warnings(line(EACH_MINUTE, {"service": 0.5, "open_when": "now < 70"}))


def test_uncounted_jobs_may_pile_up_once_the_others_have_ended():
    arrivals = [at(0, 1, type="x"), EACH_MINUTE | {"type": "y", "at": "b"}]
    phases = {"service": 1, "takes": {"s": 1}, "next": "exit"}, {"service": 2, "gives": {"s": 1}}
    sections = {"stocks": {"s": {}}, "types": {"y": {"counted": False}}}
    assert not warnings(line(arrivals, *phases, run={}, **sections))


def test_a_gate_may_be_all_that_paces_a_saturated_start():
    release = {"service": 0, "open_when": "b.present < 2"}
    model = line({"saturated": True}, release, {"service": 2})
    assert simmodels.simulate(model)["served"].mean == 30


def test_a_closed_gate_is_named():
    phase = {"service": 0.1, "open_when": "a.waiting >= 2", "close_when": "a.waiting = 0"}
    message = warnings(line(at(0, 1, 2), phase, run={}))["stranded"]
    assert "they wait for a to open" in message
    assert "'a.waiting >= 2'" in message


def test_lots_that_freeze_each_other_are_told_the_capacity_that_frees_them():
    def lots(capacity):
        arrivals = [{"type": t, "saturated": True, "at": k} for t, k in ("xa", "yb")]
        make = {"service": 2, "gives": {"s": 3}, "next": "exit"}
        use = {"service": 5, "takes": {"s": 4}}
        return warnings(line(arrivals, make, use, stocks={"s": {"capacity": capacity}}))

    assert "Raise its capacity from 5 to 6." in lots(5)["stranded"]
    assert "Supply more" not in lots(5)["stranded"]
    assert not lots(6)


@pytest.mark.parametrize(
    ("pool", "cure"),
    [
        ({"units": 50, "shifts": {"period": 4, "from": {0: "all", 1: 0}}}, "Lengthen the shifts"),
        ({"breakdowns": {"uptime": 3, "repair": 3}}, "Add units of r, make the repairs of r fewer"),
    ],
)
def test_the_advice_names_what_keeps_a_resource_from_work(pool, cure):
    model = line(EACH_MINUTE, {"service": 0.75, "needs": {"r": 1}}, resources={"r": pool})
    assert cure in warnings(model)["overload"]


def test_the_warmup_warning_says_which_cause_of_stops_it_means():
    causes = [{"uptime": n, "clock": "jobs", "repair": 0.1} for n in (2, 40)]
    model = line(EACH_MINUTE, {"service": 0.1, "breakdowns": causes}, run=RUN | {"warmup": 5})
    assert "cause 2, with an uptime of 40 jobs" in warnings(model)["warmup"]
