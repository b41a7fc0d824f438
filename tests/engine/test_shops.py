"""Pieces, lots, due dates and dispatching, by hand and against a separate dispatcher."""

from random import Random

import pytest
from lines import assert_means, exponential, line, logged, means, phase, sequence, visits
from shops import Dispatcher, as_model, random_shop

import simmodels


@pytest.mark.parametrize("first", [0, 40])
def test_random_shops_agree_with_a_dispatcher_order_by_order(first, tmp_path):
    for seed in range(first, first + 40):
        shop = random_shop(Random(seed))
        result = simmodels.simulate(as_model(shop, tmp_path))
        expected = Dispatcher(shop).finishes()
        assert {each.id: each.finished.mean for each in result.outlooks} == expected, seed
        lateness = [max(expected[name] - due - 0.5, 0) for name, *_, due in shop.orders]
        assert result["late"].mean == sum(map(bool, lateness))
        assert result["lateness_total"].mean == pytest.approx(sum(lateness))
        assert result["pieces"].mean == sum(order[2] for order in shop.orders)


def starts(model, name="a"):
    return [visit.started for visit in visits(model, name)]


def test_the_job_with_the_most_work_left_goes_first():
    """ManPy's job shop example."""
    routes = {"x": [("a", 1), ("c", 3), ("b", 2)], "y": [("a", 2), ("b", 4), ("c", 6)]}
    routes["z"] = [("a", 10), ("c", 3)]
    first = {"discipline": {"lowest": "-job.work_left"}}
    model = line([{"type": name, "times": [0]} for name in routes], first, {}, {})
    model["types"] = {
        name: {"route": [{"at": at, "service": time} for at, time in route]}
        for name, route in routes.items()
    }
    found = means(model)
    assert [found[f"{name}.time_in_system_mean"] for name in routes] == [18, 22, 13]


THREE = {"times": [0, 0, 0], "due": sequence(9, 7, 8), "size": sequence(4, 1, 1)}


@pytest.mark.parametrize(
    ("discipline", "expected"),
    [
        ("fifo", [0, 4, 5]),
        ("earliest_due", [2, 0, 1]),
        ("least_slack", [0, 4, 5]),  # the slacks are 5, 6 and 7
        ({"lowest": "-job.due"}, [0, 5, 4]),
        ("shortest", [0, 4, 5]),  # the first has started before the others come
    ],
)
def test_a_free_channel_chooses_among_all_that_come_together(discipline, expected):
    assert starts(line(THREE, {"each": 1, "discipline": discipline})) == expected


def test_a_key_that_changes_is_worked_out_at_each_choice():
    """At 10 the ratios of time to work are 5 and 2. As the jobs came, they were 14 and 4."""
    arrivals = {"times": [0, 1, 2], "due": sequence(99, 14, 16), "size": sequence(10, 1, 4)}
    rule = {"lowest": "-(job.due - now) / job.work_left"}
    assert starts(line(arrivals, {"each": 1, "discipline": rule})) == [0, 10, 11]
    arrivals["due"] = sequence(99, 9.5, 16)  # 0.5 and 2 at 10, but 9.5 and 4 as they came
    assert starts(line(arrivals, {"each": 1, "discipline": rule})) == [0, 14, 10]


def test_waiting_for_the_choice_loses_no_job_and_makes_no_queue():
    choosing = phase(1, 2, discipline="earliest_due", patience=0)
    together = {"times": [0, 0], "due": 5}
    for queue in (0, 1, "unlimited"):
        expected = {"served": 2, "lost": 0, "a.queue_max": 0, "a.wait_total": 0}
        assert_means(line(together, choosing | {"queue": queue}), expected)
    assert_means(line(THREE, choosing | {"queue": 0}), {"served": 2, "lost": 1})


def test_a_time_target_is_the_due_date_of_a_job_that_has_none():
    model = line([{"type": n, "times": [0]} for n in "xyz"], phase(1, discipline="earliest_due"))
    model["types"] = {"y": {"time_target": 5}, "z": {"time_target": 2}}
    assert starts(model) == [2, 1, 0]


def test_batches_and_preemption_dispatch_too():
    four = {"times": [0] * 4, "due": sequence(4, 3, 2, 1)}
    assert starts(line(four, phase(1, batch=2, discipline="earliest_due"))) == [1, 1, 0, 0]
    urgent = {"type": "x", "times": [1, 1], "due": sequence(9, 3), "priority": 0}
    usual = {"type": "y", "times": [0], "due": 1, "priority": 1}
    model = line([usual, urgent], phase(4, 2, discipline="earliest_due", preempt="resume"))
    assert [visit.finished for visit in visits(model, "a")] == [8, 5, 5]


def test_lateness_counts_what_is_overdue_at_the_end():
    """They leave at 4 and 8, and the third is 3 past its date at 10. The last is not due yet."""
    model = line({"times": [0] * 4, "due": sequence(5, 6, 7, 30), "size": 3}, phase(4), duration=10)
    expected = {"late": 2, "on_time_share": 1 / 3, "lateness_total": 5, "lateness_max": 3}
    model["costs"] = {"late": 100, "pieces": -1}
    assert_means(model, expected | {"lateness_mean": 5 / 3, "pieces": 6, "cost": 194})


def test_a_due_date_by_formula_may_name_the_size_and_the_work():
    arrivals = {"times": [2], "attributes": {"kg": 7}, "size": "ceil(job.kg / 2)"}
    arrivals["due"] = "job.work_left - job.size"  # 4 pieces take 1 + 4 and 8, so it is due at 11
    assert_means(line(arrivals, phase(1, each=1), {"each": 2}), {"pieces": 4, "lateness_max": 4})


def test_work_left_counts_rework_and_drops_what_is_finished():
    """Half of the jobs do b again, so it has 6 of work on average, after the 1 at a."""
    check = phase(1, gives={"marks": "job.due * 10 + job.work_left"})
    rework = phase(3, next={"b": 0.5, "exit": 0.5})
    model = line({"times": [0], "due": "job.work_left"}, check, rework)
    model |= {"stocks": {"marks": {}}}
    assert_means(model, {"marks.given": 76})


def test_an_order_goes_through_in_lots_and_is_finished_with_the_last():
    """Lots of 4, 4 and 2 leave a at 4, 8 and 10, and b at 8, 12 and 14."""
    model = line({"times": [0], "size": 10, "lot": 4}, {"each": 1}, {"each": 1})
    assert [visit.left for visit in visits(model, "b")] == [8, 12, 14]
    assert_means(model, {"served": 1, "pieces": 10, "time_in_system_mean": 14, "a.started": 3})
    model["phases"][1]["join"] = True
    assert_means(model, {"time_in_system_mean": 20, "b.started": 1})


def test_each_lot_has_draws_of_its_own():
    """An order is done with the longest of 4 exponential times: 1 + 1/2 + 1/3 + 1/4 on average."""
    arrivals = {"interval": 1, "size": 8, "lot": 2}
    model = line(arrivals, phase(exponential(1), "unlimited"), jobs=4000)
    assert means(model)["time_in_system_mean"] == pytest.approx(25 / 12, rel=0.03)


def test_one_draw_serves_all_the_pieces_of_a_job():
    model = line({"interval": 50, "size": 10}, {"each": "2 ± 50%"}, jobs=2000)
    result = simmodels.simulate(model)
    assert result["time_in_system_mean"].mean == pytest.approx(20, rel=0.02)
    assert result["time_in_system_sd"].mean == pytest.approx(20 / 12**0.5, rel=0.04)


def test_a_setup_is_for_a_type_and_an_operation():
    """The first needs none, and the second has the same. Both second operations come after."""
    route = [{"at": "a", "service": 1, "setup": 5}, {"at": "a", "service": 1, "setup": 7}]
    model = line({"type": "x", "times": [0, 0]}, {}) | {"types": {"x": {"route": route}}}
    assert_means(model, {"a.setups": 1, "a.setup_time": 7, "duration": 11})


def test_a_setup_of_no_time_does_not_wait_for_the_setter():
    routes = {
        n: {"route": [{"at": "a", "service": 1, "setup": t}]} for n, t in (("x", 2), ("y", 0))
    }
    arrivals = {"type": sequence("x", "y"), "times": [0, 0, 0]}
    model = line(arrivals, {"setup": {"needs": {"setter": 1}}}) | {"types": routes}
    model["resources"] = {"setter": {"shifts": {"period": 100, "from": {0: 0, 10: 1}}}}
    assert starts(model) == [0, 1, 12]


def test_a_channel_has_a_speed_beside_times_by_type():
    first = {"by_type": {"x": {"service": 6}, "y": {"service": 12}}, "speed": 2}
    first["by_channel"] = [{"speed": "150%"}, {"speed": 0.5}]
    model = line({"type": sequence("x", "y"), "times": [0, 0, 0]}, first)
    assert [visit.finished for visit in visits(model, "a")] == [2, 12, 4]


def test_formulas_for_split_patience_and_priority():
    sizes = {"times": [0, 0, 0], "size": sequence(1, 5, 3)}
    halves = line(sizes, phase(0, split="ceil(job.size / 2)"), phase(1))
    assert_means(halves, {"b.started": 6, "served": 3})
    assert_means(line(sizes, phase(4, patience="job.size")), {"abandoned": 1, "duration": 8})
    assert starts(line(sizes | {"priority": "-job.size"}, {"each": 1})) == [0, 5, 8]
    asking = phase(1, 3, needs={"crane": 1}, priority="job.size / 2")
    assert starts(line(sizes, asking) | {"resources": {"crane": 1}}) == [0, 2, 1]


@pytest.mark.parametrize(
    ("formula", "value"),
    [("round(2.5)", 3), ("5 + round(-2.5)", 2), ("ceil(2.1)", 3), ("floor(job.size / 2)", 3)],
)
def test_rounding(formula, value):
    assert_means(line({"times": [0], "size": 7}, phase(formula)), {"duration": value})


def test_several_streams_bring_one_type_or_none():
    streams = [{"type": "x", "times": [0]}, {"type": "x", "times": [1], "at": "b"}, {"times": [9]}]
    model = line(streams, phase(2), phase(3))
    assert_means(model, {"x.served": 2, "a.x.started": 1, "x.time_in_system_max": 7, "served": 3})
    with pytest.raises(simmodels.ModelError, match="several streams bring x"):
        simmodels.load(model, {"x.count": 1})


def test_two_streams_of_one_type_are_independent():
    """Together they are Poisson, so this is M/M/1 with a load of a half."""
    model = line([{"rate": 0.25}] * 2, phase(exponential(1)), duration=40_000)
    result, rows = logged(model)
    assert result["time_in_system_mean"].mean == pytest.approx(2, rel=0.05)
    assert len({round(row.finished - row.started, 7) for row in rows[:200]}) == 200


def test_a_job_preempts_only_a_channel_that_takes_it():
    """x ousts y from the first channel, and y in turn ousts z from the second."""
    streams = [
        {"type": name, "times": [time], "priority": priority}
        for name, time, priority in (("y", 0, 1), ("z", 0, 2), ("x", 1, 0))
    ]
    skills = [{"types": ["x", "y"]}, {"types": ["y", "z"]}]
    model = line(streams, phase(4, 2, by_channel=skills, preempt="resume"))
    assert [(v.channel, v.finished) for v in visits(model, "a")] == [(2, 4), (2, 7), (1, 5)]


def test_a_preempted_job_may_be_scrapped():
    streams = [{"type": "y", "times": [0, 0], "priority": 1}, {"type": "x", "times": [1]}]
    model = line(streams, phase(4, preempt="scrap"))
    assert_means(model, {"y.scrapped": 1, "served": 2, "duration": 9, "a.busy_time": 9})


def test_each_channel_takes_batches_of_its_own_types():
    arrivals = {"type": sequence(*"xxxxyy"), "times": [0] * 6}
    skills = [{"types": "y"}, {"types": "x"}]
    model = line(arrivals, phase(3, 2, by_channel=skills, batch={"size": 2, "same_type": True}))
    expected = [(2, 0), (2, 0), (2, 3), (2, 3), (1, 0), (1, 0)]
    assert [(visit.channel, visit.started) for visit in visits(model, "a")] == expected


@pytest.mark.parametrize(
    ("arrivals", "first", "words"),
    [
        ({}, {"discipline": "earliest_due"}, "no job has one"),
        ({}, {"service": "job.due"}, "no job has one"),
        ({"lot": 2}, {}, "no 'size:'"),
        ({"size": 1.5}, {}, "whole number of pieces"),
        ({"size": 2, "attributes": {"size": 1}}, {}, "name of an attribute too"),
        ({"attributes": {"size": 5}}, {"each": 1}, "add 'size:'"),
        ({"size": "job.due", "due": 1}, {}, "does not have yet"),
        ({"due": 1}, {"channels": "unlimited", "discipline": "least_slack"}, "job.due"),
        ({"size": 3, "priority": "job.size / 2"}, {}, "round, ceil or floor"),
    ],
)
def test_mistakes(arrivals, first, words):
    with pytest.raises(simmodels.ModelError, match=words):
        simmodels.simulate(line({"times": [0]} | arrivals, {"service": 1} | first))


def test_an_attribute_or_a_measure_keeps_a_name_that_orders_have():
    arrivals = {"times": [0], "attributes": {"size": 2.5, "due": 1}}
    model = line(arrivals, phase("job.size + job.due")) | {"measures": {"late": "a.busy"}}
    assert_means(model, {"duration": 3.5, "late": 1})


def test_a_job_that_is_about_to_be_chosen_is_not_waiting():
    """The second of two that come together sees what it would see at a plain queue."""
    rules = [{"if": "a.waiting == 0 and a.free == 0 and a.busy == 1", "then": "b"}, "a"]
    dispatching = phase(5, discipline="earliest_due", next="exit")
    model = line({"times": [0, 0], "due": 9, "at": rules}, dispatching, phase(1))
    assert_means(model, {"a.started": 1, "b.started": 1})


def test_priorities_by_formula_order_the_jobs_of_all_streams_as_numbers_do():
    def model(first, second):
        streams = [{"type": "x", "priority": first}, {"type": "y", "priority": second}]
        each = {"times": [0, 3], "size": 2}
        return line([stream | each for stream in streams], phase(2, queue=0), phase(1))

    by_formula = means(model("job.size", "job.size - 1"))
    assert by_formula == means(model(2, 1))
    assert (by_formula["x.lost"], by_formula["y.served"]) == (2, 2)


def test_work_left_on_arrival_follows_the_job_s_own_stream():
    streams = [{"times": [0]}, {"times": [100], "at": "b", "due": "job.work_left - 1"}]
    model = line([{"type": "x"} | stream for stream in streams], phase(5), phase(2))
    assert_means(model, {"late": 1, "lateness_total": 1})


def test_a_setting_reads_again_the_data_that_an_operation_names(tmp_path):
    """The row with no time is left out of both columns, and stays out."""
    (tmp_path / "log.csv").write_text("came,took\n0,1\n10,\n20,5\n30,7\n", encoding="utf-8")
    log = {"file": str(tmp_path / "log.csv")}
    route = [{"at": "a", "service": {"dist": "sequence", "column": "took", **log}}]
    model = line({"type": "x", "times": {"column": "came", **log}}, {})
    loaded = simmodels.load(model | {"types": {"x": {"route": route}}})
    assert_means(simmodels.load(loaded, {"run.seed": 5}), {"arrived": 3, "duration": 37})
