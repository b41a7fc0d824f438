"""`demand` repeats or drops listed jobs, at their own times."""

import pytest
from lines import exponential, logged, sequence
from plants import Outcome, at, delay, plant

import simmodels

TEN = at(*range(1, 11))


@pytest.mark.parametrize(
    ("demand", "times"),
    [
        ("120%", [1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10, 10]),
        ("80%", [1, 2, 3, 4, 6, 7, 8, 9]),
        ("300%", sorted([*range(1, 11)] * 3)),
        ("0%", []),
    ],
)
@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_jobs_are_added_or_dropped_evenly(demand, times, engine):
    assert Outcome(plant(TEN, delay(1), demand=demand), engine=engine).times("entered") == times


def services(model, **options):
    return [
        (row.entered, round(row.finished - row.started, 6)) for row in logged(model, **options)[1]
    ]


@pytest.mark.parametrize("mix", [{}, {"type": {"x": 0.5, "y": 0.5}}])
def test_the_other_jobs_keep_their_draws(mix):
    model = plant(TEN | mix, delay(exponential(1)))
    listed = services(model)
    more = services(model | {"demand": "120%"})
    assert more[:5] + more[6:11] == listed
    assert more[5] != more[4]
    assert services(model | {"demand": "80%"}) == listed[:4] + listed[5:9]


@pytest.mark.parametrize(("demand", "jobs"), [("80%", 8), ("120%", 12), ("10%", 1)])
def test_short_lists_share_the_demand(demand, jobs):
    lists = [at(0, 1, 2, 3, type="x"), at(4, 5, 6, 7, type="y"), at(8, 9, type="z")]
    assert Outcome(plant(lists, delay(1), demand=demand, run={"duration": 9}))["arrived"] == jobs


def test_a_repeat_copies_its_row():
    arrivals = at(1, 2, 3, 4, attributes={"size": sequence(5, 6, 7, 8)})
    model = plant(arrivals, delay(sequence(1, 2, 3, 4)), delay("job.size"), demand="150%")
    found = Outcome(model)
    assert found["a.service_total", "b.service_total"] == (10 + 2 + 4, 26 + 6 + 8)


@pytest.mark.parametrize("demand", ["35%", "170%"])
@pytest.mark.parametrize("law", [exponential(1), sequence(1, 2, 3)])
def test_both_engines_give_the_same_jobs(demand, law):
    model = plant(at(*range(300)), {"service": law}, demand=demand, run={"replications": 3})
    assert services(model, engine="compiled") == services(model, engine="simpy")


def test_more_orders_overload_a_shop_that_the_list_does_not():
    model = plant(at(*range(200)), {"service": 0.9}, run={"duration": 200})
    assert not simmodels.simulate(model).warnings
    assert Outcome(model | {"demand": "125%"}).warnings == ["overload"]
