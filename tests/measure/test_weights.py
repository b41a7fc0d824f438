"""Shares of jobs go by the arrivals that each job stands for."""

import pytest
from lines import exponential
from plants import Outcome, at, plant

import simmodels

BOX = {"batch": {"size": 4, "combine": True}, "service": 1}
SAW = {"split": {"into": 4, "separate": True}, "service": 1}
TRUCK = {"queue": 0, "when_full": "lose", "service": 100}


def test_a_lost_box_loses_all_that_it_holds():
    found = Outcome(plant(at(*range(8)), BOX, TRUCK))
    assert found["lost", "joined", "loss_share", "b.loss_share"] == (1, 6, 0.5, 0.5)


def test_a_lost_piece_loses_its_part_of_a_job():
    found = Outcome(plant(at(0), SAW, TRUCK))
    assert found["lost", "served", "loss_share"] == (3, 1, 0.75)


def test_pieces_that_are_boxed_again_keep_their_weight():
    pair = {"batch": {"size": 2, "combine": True}, "service": 1, "channels": 2}
    assert Outcome(plant(at(0), SAW, pair, TRUCK))["loss_share"] == 0.5


def test_a_box_that_gives_up():
    found = Outcome(plant(at(*range(8)), BOX, {"service": 100, "patience": 1}))
    assert found["abandoned", "abandon_share"] == (1, 0.5)


@pytest.mark.parametrize("later", [BOX, SAW])
def test_yield_is_that_of_the_arrivals(later):
    test = {"service": 0, "next": [{"if": "now < 1", "then": "scrap"}, "b"]}
    assert Outcome(plant(at(*range(5)), test, later))["yield_share"] == pytest.approx(0.8)


def test_a_box_is_on_time_for_all_that_it_holds():
    # The full box leaves after 1. The single job waits 5 for others, and is late.
    box = {"batch": {"size": 4, "wait": 5, "combine": True}, "service": 1}
    assert Outcome(plant(at(0, 0, 0, 0, 2), box, time_target=3))["on_time_share"] == 0.8


def test_each_type_in_a_box_is_lost_as_itself():
    arrivals = at(*range(8), type={"dist": "sequence", "values": [*"xxxxxyyy"]})
    found = Outcome(plant(arrivals, BOX, TRUCK))
    assert found["x.loss_share", "y.loss_share", "y.lost"] == (pytest.approx(0.2), 1, 0)


def test_components_that_are_not_counted_add_nothing_to_an_assembly():
    arrivals = at(*range(8), type={"dist": "sequence", "values": ["frame", *["wheel"] * 3]})
    model = plant(arrivals, BOX | {"becomes": "bike"}, TRUCK, types={"wheel": {"counted": False}})
    assert Outcome(model)["arrived", "loss_share"] == (2, 0.5)


def test_a_loss_that_was_never_seen_is_bounded_by_the_boxes_and_not_their_contents():
    truck = {"queue": 50, "when_full": "lose", "service": exponential(0.1)}
    model = plant(at(*range(40)), BOX, truck, run={"replications": 10})
    # None of 100 boxes: the Poisson limit is -ln(0.025) = 3.689 of them.
    assert simmodels.simulate(model)["loss_share"] == pytest.approx((0, 0, 0.03689), rel=1e-3)


def test_a_search_keeps_its_promise_on_boxes():
    truck = TRUCK | {"service": 6}  # a box comes every 4, so one truck loses every other
    model = plant({"interval": 1}, BOX, truck, run={"duration": 400})
    found = simmodels.optimize(
        model, {"b.channels": "1..3"}, minimize="b.channels", require="loss_share <= 20%"
    )
    assert found.best == {"b.channels": 2}
