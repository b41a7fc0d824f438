"""Warnings and decisions where jobs hold units, take stock, change over, gather and split."""

import pytest
from plants import at, delay, plant

import simmodels
from simmodels.studies.diagnosis import overload_probe

IN_TURN = {"dist": "sequence", "values": ["x", "y"]}
EACH_MINUTE = {"interval": 1}
RUN = {"duration": 60}


@pytest.fixture(autouse=True)
def short_experiments(monkeypatch):
    monkeypatch.setattr(overload_probe, "_FEWEST_JOBS", 12)


def warnings(model):
    return dict(simmodels.simulate(model).warnings)


STRANDED = {
    "the stock s": plant(at(0, 1, 2), delay(1, takes={"s": 1}), stocks={"s": {"start": 2}}),
    "room in the stock s": plant(at(0, 1), delay(1, gives={"s": 1}), stocks={"s": {"capacity": 1}}),
    "the rest of a batch": plant(at(0, 1, 2), {"service": 1, "batch": 2}),
}


@pytest.mark.parametrize("run", [{}, RUN])
@pytest.mark.parametrize("what", STRANDED)
def test_stranded_jobs_are_reported(what, run):
    found = warnings(STRANDED[what] | {"run": run | {"replications": 1}})
    assert list(found) == ["stranded"]
    assert f"at a they wait for {what}." in found["stranded"]


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_design_cannot_win_by_leaving_jobs_stranded(study):
    # Batches of 7 would be done at 10, with 5 jobs left over. Batches of 6 are done at 20.
    model = plant(at(*[0] * 12), {"service": 10, "batch": {"size": 4}})
    result = study(model, {"a.batch.size": [4, 6, 7]}, minimize="time_in_system_mean")
    assert result.best == {"a.batch.size": 6}
    assert result.designs[2].status == "stranded"


FAILS = {"uptime": 2, "repair": 2, "needs": {"fitter": 1}}
# Each has the advice, a setting, a value that is too little and one that is enough, and a model.
LIMITS = {
    "units of berth": (
        ("resources.berth", 3, 4),
        plant(
            EACH_MINUTE,
            delay(0.5, takes={"berth": 1}, needs={"tug": 1}),
            delay(3, gives={"berth": 1}),
            resources={"berth": 3, "tug": 1},
        ),
    ),
    "changeovers fewer or shorter at a": (
        ("a.setup.service", 1, 0.25),
        plant(EACH_MINUTE | {"type": IN_TURN}, {"service": 0.5, "setup": {"service": 1}}),
    ),
    "batches at a larger": (
        ("a.batch.size", 4, 6),
        plant(EACH_MINUTE, {"service": 5, "batch": {"size": 4}}),
    ),
    # A job brings 1.5 of repairs, and there is one job in each unit of time.
    "units of fitter": (
        ("resources.fitter", 1, 2),
        plant(
            EACH_MINUTE,
            {"channels": 5, "service": 1.5, "breakdowns": FAILS},
            resources={"fitter": 1},
        ),
    ),
    "the stock s faster": (
        ("b.service", 2, 0.5),
        plant(
            [EACH_MINUTE | {"type": "order"}, {"type": "part", "at": "b", "saturated": True}],
            {"service": 0.1, "takes": {"s": 1}, "next": "exit"},
            {"service": 2, "gives": {"s": 1}},
            stocks={"s": {"start": 50}},
        ),
    ),
    "channels at c": (
        ("c.channels", 1, 2),
        plant(
            EACH_MINUTE,
            {"service": 0.1, "next": {"all": ["b", "c"]}},
            {"service": 0.5, "next": "d"},
            {"service": 1.5, "queue": 2},
            delay(0, join=True),
        ),
    ),
    "units of tester": (
        ("resources.tester", 1, 2),
        plant(
            EACH_MINUTE,
            {
                "channels": "unlimited",
                "steps": [{"service": 1}, {"service": 1.5, "needs": {"tester": 1}}],
            },
            resources={"tester": 1},
        ),
    ),
}


@pytest.mark.parametrize("advice", LIMITS)
def test_an_overload_names_its_limit_and_is_ruled_out(advice):
    (path, *values), model = LIMITS[advice]
    model = model | {"run": RUN | {"replications": 1}}
    result = simmodels.optimize(model, {path: values}, minimize="lost")
    too_little, enough = result.designs
    assert too_little.status == "overloaded"
    assert advice in too_little.warnings[0].message
    assert enough.status == "best"
    assert not enough.warnings


def shelf(order_gap, start, **run):
    """A part comes in each unit of time, and each order takes one."""
    streams = [{"type": "order", "interval": order_gap}, {"type": "part", "at": "b", "interval": 1}]
    phases = delay(0, takes={"s": 1}, next="exit"), delay(0, gives={"s": 1})
    return plant(streams, *phases, stocks={"s": {"start": start}}, run=RUN | run)


def test_means_prove_that_a_stock_is_fed_too_slowly_however_full_it_starts():
    assert "125% of what is given to the stock s" in warnings(shelf(0.8, 10**6))["overload"]


def test_a_growing_stock_is_no_overload():
    assert not warnings(shelf(2, 0))


def test_nor_is_a_stock_that_is_meant_to_last_one_run():
    model = plant(EACH_MINUTE, delay(1, takes={"s": 1}), stocks={"s": {"start": 70}}, run=RUN)
    assert not warnings(model)


def draining(**run):
    """The stock falls by 2 - 0.5 in each unit of time, so it is empty at 200."""
    streams = [{"type": "kit", "saturated": True}, {"type": "part", "at": "b", "interval": 2}]
    phases = {"service": 0.5, "takes": {"s": 1}, "next": "exit"}, delay(0, gives={"s": 1})
    return plant(streams, *phases, stocks={"s": {"start": 300}}, run=RUN | run)


def test_a_stock_that_is_still_draining_needs_a_longer_warm_up():
    assert "the stock s" in warnings(draining(warmup=10))["warmup"]
    assert not warnings(draining(warmup=210))


def test_a_gathering_batch_is_not_a_line_that_is_still_filling():
    model = plant(EACH_MINUTE, delay(1, batch=20), run={"warmup": 41.5, "duration": 56})
    assert not warnings(model)


def test_the_warm_up_must_span_stops_that_count_jobs():
    stops = {"uptime": 100, "clock": "jobs", "repair": 5}
    model = plant(EACH_MINUTE, {"service": 0.5, "breakdowns": stops}, run=RUN | {"warmup": 10})
    assert "the failures of a" in warnings(model)["warmup"]


@pytest.mark.parametrize(("lathes", "name"), [(7, "operator"), (2, "a")])
def test_the_bottleneck_of_lathes_with_one_operator(lathes, name):
    # A lathe takes the operator for 2 in every 10, so he can keep five of them going.
    by_hand = {"service": 1, "needs": {"operator": 1}}
    phase = {"channels": lathes, "steps": [by_hand, {"service": 8}, by_hand]}
    model = plant({"saturated": True}, phase, resources={"operator": 1}, run={"duration": 2600})
    assert simmodels.simulate(model).bottleneck.names == (name,)


def test_units_that_the_shifts_never_use_cannot_be_varied():
    crew = {"units": 2, "shifts": {"period": 10, "from": {0: 1, 5: 0}}}
    model = plant(at(0), delay(1, needs={"crew": 1}), resources={"crew": crew})
    assert "1 of its 2 units" in warnings(model)["shifts"]
    with pytest.raises(simmodels.ModelError, match="Write 'all'"):
        simmodels.sweep(model, {"resources.crew.units": [1, 2]})


def test_a_lot_that_a_stock_brings_to_an_end_is_no_overload():
    phases = {"service": 0.1, "takes": {"s": 1}}, {"service": 1}
    model = plant({"saturated": True}, *phases, stocks={"s": {"start": 500}}, run=RUN)
    assert list(warnings(model)) == ["stranded"]


def test_cards_limit_the_queue_however_long_it_takes_to_fill():
    phases = {"service": 0.9, "takes": {"card": 1}}, {"service": 1}
    assert not warnings(plant({"saturated": True}, *phases, resources={"card": 500}, run=RUN))


@pytest.mark.parametrize(
    ("path", "values", "served"),
    [("demand", ["100%", "200%"], [60, 120]), ("stocks.s.capacity", [10, 20], [10, 20])],
)
def test_sweeps_of_demand_and_of_room_in_a_stock(path, values, served):
    arrivals = {"interval": 1, "first": 0.25}
    model = plant(arrivals, delay(0.1, gives={"s": 1}), stocks={"s": {"start": 0}}, run=RUN)
    designs = simmodels.sweep(model, {path: values}).designs
    assert [design["served"].mean for design in designs] == served
