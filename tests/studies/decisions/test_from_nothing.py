"""No channels, no units, a rate of 0 and a share of 0% are designs like any other."""

import pytest
from lines import exponential
from plants import Outcome, at, delay, plant

import simmodels

RUN = {"duration": 200, "warmup": 10, "replications": 5}


def test_a_share_of_0_wins_where_the_other_way_only_costs():
    arrivals = {"rate": 0.1, "at": {"a": "80%", "b": "20%"}}
    model = plant(arrivals, {"service": 5, "next": "exit"}, delay(5), run=RUN)
    found = simmodels.optimize(
        model | {"costs": {"b.started": 50}}, {"arrivals.at.b": "0%..30%:10%"}
    )
    assert found.best == {"arrivals.at.b": "0%"}
    assert found.designs[0]["cost_rate"] == (0, 0, 0)


def test_a_phase_that_is_bypassed_is_named_and_still_paid_for():
    model = plant(
        {"rate": 0.1}, {"service": 1, "next": "c"}, {"service": 1}, {"service": 1}, run=RUN
    )
    found = simmodels.simulate(model | {"costs": {"b.channel_time": 2}})
    assert [(w.kind, "reaches b." in w.message) for w in found.warnings] == [("unreached", True)]
    assert (found["cost_rate"], found["b.entered"]) == ((2, 2, 2), (0, 0, 0))
    with pytest.raises(simmodels.NoAnswer, match="no job reaches"):
        simmodels.theory(model)


def test_a_split_and_its_join_can_be_bypassed():
    first = {"service": 1, "next": "exit"}
    model = plant(at(0), first, {"service": 1, "split": 2}, {"service": 1, "join": True})
    assert Outcome(model)["served"] == 1


@pytest.mark.parametrize("path", ["a.channels", "resources.fitter"])
def test_a_line_that_lacks_what_its_jobs_need_is_stranded(path):
    first = {"service": 1, "needs": {"fitter": 1}}
    model = plant({"interval": 2}, first, resources={"fitter": 1}, run=RUN)
    none, one = simmodels.sweep(model, {path: "0..1"}).designs
    assert (none.status, none["served"].mean, one["served"].mean) == ("stranded", 0, 100)
    assert ("a channel" if path == "a.channels" else "a unit of fitter") in none.warnings[0].message


def test_with_no_channels_and_no_room_every_job_is_lost():
    found = Outcome(plant(at(0, 1), {"service": 1, "channels": 0, "queue": 0}))
    assert (found["loss_share"], found.warnings) == (1, [])


def test_the_shortest_queue_is_never_one_with_no_channels():
    arrivals = at(0, 0, at={"shortest": ["a", "b"]})
    assert Outcome(plant(arrivals, {"service": 1, "channels": 0}, {"service": 1}))["served"] == 2


@pytest.mark.parametrize("rate", [0, {"period": 5, "from": {0: 0}}])
@pytest.mark.parametrize("warmup", [10, "auto"])
def test_a_rate_of_0_brings_no_job(rate, warmup):
    arrivals = [{"type": "x", "rate": 0.5}, {"type": "y", "rate": rate}]
    model = plant(arrivals, {"service": exponential(1)}, run=RUN | {"warmup": warmup})
    found = simmodels.simulate(model)
    assert found["y.arrived"] == found["y.served"] == found["a.y.started"] == (0, 0, 0)
    alone = simmodels.simulate(model | {"arrivals": {"rate": rate}})
    assert alone["arrived"] == (0, 0, 0)


@pytest.mark.parametrize(
    "keys",
    [{}, {"needs": {"fitter": 1}}, {"batch": 2}, {"steps": [{"service": 1}], "service": None}],
)
def test_saturated_jobs_into_unlimited_channels_are_refused(keys):
    first = delay(3) | keys
    model = plant({"saturated": True}, first, {"service": 1, "queue": 1}, resources={"fitter": 1})
    with pytest.raises(simmodels.ModelError, match="without end at one instant"):
        simmodels.load(model, {"run.duration": 10})
    with pytest.raises(simmodels.ModelError, match="would enter at one instant"):
        simmodels.load(model, {"arrivals.count": 10**8})
