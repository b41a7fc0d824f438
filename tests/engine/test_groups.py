"""Batches, splits and joins, against hand calculation."""

import pytest
from plants import Outcome, at, delay, plant

import simmodels


@pytest.mark.parametrize(("batch", "last"), [(3, None), ({"size": 3, "wait": 4}, 22)])
def test_a_batch_starts_when_it_is_full_or_has_waited(batch, last):
    found = Outcome(plant(at(0, 1, 2, 3), {"service": 10, "batch": batch}))
    assert found.times("left") == [12, 12, 12, last]
    assert found["a.busy_time", "a.batches"] == ((20, 2) if last else (10, 1))


def test_jobs_that_come_together_stay_together():
    found = Outcome(plant(at(0, 0, 0, 1), {"service": 5, "batch": {"size": 4, "min": 1}}))
    assert (found.times("started"), found["a.batch_mean"]) == ([0, 0, 0, 5], 2)


def test_each_type_may_gather_apart():
    arrivals = at(0, 1, 2, 3, type={"dist": "sequence", "values": ["x", "y", "y", "x"]})
    found = Outcome(plant(arrivals, {"service": 5, "batch": {"size": 2, "same_type": True}}))
    assert found.times("started") == [7, 2, 2, 7]


def test_a_batch_blocks_its_channel_until_the_last_job_has_gone():
    found = Outcome(plant(at(0, 0, 0), {"service": 1, "batch": 3}, {"service": 4, "queue": 0}))
    assert (found.times("left"), found["a.blocked_time"]) == ([1, 5, 9], 8)


def test_a_saturated_oven_is_always_full():
    oven = {"channels": 2, "service": 5, "batch": 4}
    found = Outcome(plant({"saturated": True}, oven, run={"duration": 20}))
    assert found["served", "a.wait_total", "a.busy_share"] == (32, 0, 1)


def test_an_assembly_goes_on_with_all_that_its_parts_held():
    press = {"service": 1, "takes": {"pallet": 1}, "batch": {"size": 3, "combine": True}}
    found = Outcome(plant(at(0, 0, 0), press, {"service": 4}, resources={"pallet": 3}))
    assert found["served", "joined", "lost", "pallet.busy_time"] == (1, 2, 0, 15)


def test_copies_wait_for_each_other_and_stay_one_job():
    fork = {"service": 1, "next": {"all": ["b", "c"]}}
    branches = [{"service": 2, "next": "d"}, {"service": 7}]
    found = Outcome(plant(at(0), fork, *branches, {"service": 1, "join": True}))
    assert found["served", "time_in_system_mean", "d.entered", "d.join_wait_mean"] == (1, 9, 1, 5)
    assert found["in_system_mean"] == 1


def test_splits_nest():
    split = delay(1, split=2)
    join = delay(1, join=True)
    found = Outcome(plant(at(0), split, split, {"service": 1}, join, join))
    entered = [found[f"{name}.entered"] for name in "abcde"]
    assert (entered, found["served", "duration"]) == ([1, 2, 4, 2, 1], (1, 8))


def test_a_job_is_served_when_its_last_copy_leaves():
    found = Outcome(plant(at(0), {"service": 1, "split": 3}, {"service": 2, "queue": 0}))
    assert found["served", "time_in_system_mean", "a.blocked_time"] == (1, 7, 4)


def test_a_job_is_lost_once_with_any_of_its_copies():
    narrow = {"service": 2, "queue": 0, "when_full": "lose"}
    found = Outcome(plant(at(0), {"service": 1, "split": 3}, narrow, {"service": 1, "join": True}))
    assert found["lost", "b.lost", "served", "c.entered", "duration"] == (1, 2, 0, 0, 3)


def test_separate_pieces_are_jobs_in_their_own_right():
    found = Outcome(
        plant(at(0), {"service": 1, "split": {"into": 3, "separate": True}}, {"service": 2})
    )
    assert found["arrived", "served", "time_in_system_total"] == (1, 3, 3 + 5 + 7)


def test_too_few_cards_for_a_batch_are_a_deadlock():
    first = {"service": 1, "takes": {"card": 1}, "next": {"b": 0.999, "exit": 0.001}}
    line = plant(at(0, 0, 0), first, {"service": 1, "batch": 3}, resources={"card": 2})
    with pytest.raises(simmodels.Deadlock, match="card"):
        Outcome(line)


@pytest.mark.parametrize(
    ("phases", "advice"),
    [
        ([{"split": {"into": 3, "separate": True}, "next": {"a": 0.5, "exit": 0.5}}], "multiply"),
        ([{"split": 100_000}, {"split": 100_000}, {}], "more pieces than the limit"),
    ],
)
def test_splits_that_would_run_away_are_refused(phases, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        simmodels.load(plant(at(0), *(phase | {"service": 1} for phase in phases)))
