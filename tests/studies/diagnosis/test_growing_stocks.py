"""A stock that grows for ever overloads a design, if its level has a price."""

import pytest
from lines import exponential

import simmodels


def shop(make, duration=100, rule="make", **sections):
    return {
        "stocks": {"goods": {}},
        "types": {"part": {"counted": False}},
        "arrivals": [
            {"type": "part", "interval": make, "at": rule},
            {
                "type": "order",
                "interval": 1,
                "at": [{"if": "goods.level > 0", "then": "sell"}, "lost"],
            },
        ],
        "phases": [
            {"name": "make", "service": 0, "gives": {"goods": 1}, "next": "exit"},
            {"name": "sell", "service": 0, "takes": {"goods": 1}},
        ],
        "run": {"duration": duration, "warmup": 10, "replications": 2},
        "costs": {"goods.level_mean": 0.1, "lost": 50},
    } | sections


def overloads(model):
    return [w.message for w in simmodels.simulate(model).warnings if w.kind != "rare"]


@pytest.mark.parametrize("duration", [100, 1000])
def test_the_answer_does_not_depend_on_the_length_of_the_run(duration):
    found = simmodels.optimize(shop(1, duration), {"part.interval": [0.8, 1.1]})
    assert found.best == {"part.interval": 1.1}


@pytest.mark.parametrize(
    "sections", [{}, {"measures": {"value": "3 * goods.level"}, "costs": {"value": 1}}]
)
def test_the_warning_names_the_stock(sections):
    (message,) = overloads(shop(exponential(0.8), **sections))
    assert "The stock goods grows without bound" in message


@pytest.mark.parametrize(
    "model",
    [
        shop(exponential(1.3)),
        shop(0.8, costs={"lost": 50}),
        shop(0.8, measures={"short": "max(0, 5 - goods.level)"}, costs={"short": 1}),
        shop(0.8, rule=[{"if": "goods.level < 400", "then": "make"}, "exit"]),
    ],
)
def test_no_warning_if_it_settles_is_free_or_a_rule_stops_it(model):
    assert not overloads(model)
