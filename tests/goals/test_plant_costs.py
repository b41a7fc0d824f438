"""Prices and requirements on resources, stocks, steps and batches."""

import pytest
from plants import at, plant

import simmodels
from simmodels.goals.costs import least_cost
from simmodels.goals.requirements import read_requirements
from simmodels.loading.designs import combinations

HALF_DAYS = {"period": 60, "from": {0: "all", 30: 0}}


def shop(**sections):
    """In a, x is cut 0-10; y has a setup 10-15 and is cut 15-25; the channel then stops 25-28.

    Each takes 3 of 10 bolts as it is cut. They are baked together 25-30. The window is an hour.
    """
    cut = {"name": "cut", "service": 10, "takes": {"bolts": 3}, "needs": {"tug": 1}}
    stops = {"uptime": 2, "clock": "jobs", "repair": 3}
    lathe = {"steps": [cut], "setup": 5, "breakdowns": stops}
    pools = {"resources": {"tug": {"units": 2, "shifts": HALF_DAYS}}}
    pools["stocks"] = {"bolts": {"start": 10, "capacity": 20}}
    arrivals = at(0, 0, type={"dist": "sequence", "values": ["x", "y"]})
    phases = (lathe, {"service": 5, "batch": 2})
    return plant(arrivals, *phases, run={"duration": 60}, time_unit="min", **pools | sections)


@pytest.mark.parametrize(
    ("name", "price", "cost"),
    [
        ("a.setups", 7, 7),
        ("a.setup_time", "60/h", 5),
        ("a.failures", 9, 9),
        ("a.cut.busy_time", "30/h", 10),
        ("b.batches", 11, 11),
        ("b.batch_mean", "3/h", 6),
        ("bolts.taken", 2, 12),
        ("bolts.level_mean", "60/h", 7 * 15 + 4 * 45),
        ("bolts.capacity", "1/h", 20),
        ("tug.unit_time", "8/h", 8),
        ("tug.busy_time", "6/h", 2),
        ("resources.tug", "8/h", 16),
        ("tug.units", "8/h", 16),
        ("b.batch", "5/h", 10),
    ],
)
def test_each_price_and_the_bound_below_it(name, price, cost):
    model = simmodels.load(shop(costs={name: price}))
    assert simmodels.simulate(model)["cost"].mean == pytest.approx(cost)
    assert least_cost(model) <= cost + 1e-9


def test_a_scrapped_job_has_a_price():
    stops = {"uptime": 4, "repair": 1, "job": "scrap"}
    model = plant(at(0, 0), {"service": 5, "breakdowns": stops}, costs={"scrapped": 30})
    assert simmodels.simulate(model)["cost"].mean == 60


def test_units_that_are_down_are_paid_for_as_the_bound_assumes():
    tug = {"units": 2, "breakdowns": {"uptime": 20, "repair": 10}}
    model = simmodels.load(shop(resources={"tug": tug}, costs={"tug.unit_time": "8/h"}))
    assert least_cost(model) == pytest.approx(16)
    assert simmodels.simulate(model)["cost"].mean == pytest.approx(16)


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        ("demand <= 120%", 1.2),
        ("a.cut.speed <= 150%", 1.5),
        ("arrivals.type.x >= 30%", 0.3),
        ("a.cut.service <= 1 h", 60),
        ("a.cut.busy_time <= 2 h", 120),
        ("bolts.empty_share <= 5%", 0.05),
        ("bolts.start + tug.units <= 12", 12),
    ],
)
def test_a_bound_is_read_in_the_units_of_its_term(text, bound):
    (requirement,) = read_requirements(simmodels.load(shop()), text)
    assert requirement.bound == pytest.approx(bound)


@pytest.mark.parametrize("name", ["bolts.start", "b.batch", "tug.units", "a.cut.takes.bolts"])
def test_a_count_is_not_a_time(name):
    with pytest.raises(simmodels.ModelError, match="remove the unit"):
        read_requirements(simmodels.load(shop()), f"{name} <= 2 h")


def test_designs_are_ruled_out_by_any_path_to_a_count():
    model = simmodels.load(shop())
    budget = read_requirements(model, "tug.units + b.batch <= 4")
    found = combinations(model, {"resources.tug": [1, 2, 3]}, budget)
    assert found == [{"resources.tug": 1}, {"resources.tug": 2}]


def test_no_design_is_ruled_out_by_a_count_that_follows_its_shifts():
    model = simmodels.load(shop(resources={"tug": {"shifts": {"period": 9, "from": {0: 3}}}}))
    budget = read_requirements(model, "tug.units <= 2")
    path = "tug.shifts.from.0"
    assert {path: 2} in combinations(model, {path: [2, 3]}, budget)


@pytest.mark.parametrize(
    "name",
    [
        *("scrapped", "joined", "x.scrapped", "a.joined", "A.X.Scrapped"),
        *("a.setups", "a.failures", "a.batches", "a.repair_wait_time"),
    ],
)
def test_what_cannot_occur_costs_nothing(name):
    model = plant(at(0, 1, type="x"), {"service": 1}, costs={name: 7, "served": 3})
    result = simmodels.simulate(model)
    assert result.costs[name.lower()].mean == 0
    assert result["cost"].mean == 2 * 3


@pytest.mark.parametrize(
    ("name", "price", "cause"),
    [
        ("scraped", 1, "no metric"),
        ("z.failures", 1, "no metric"),
        ("setups", 1, "no metric"),
        ("a.failures", "1/h", "plain price"),
        ("a.repair_wait_time", 1, "for how long"),
    ],
)
def test_a_wrong_price_is_refused_though_the_feature_is_off(name, price, cause):
    with pytest.raises(simmodels.ModelError, match=cause):
        simmodels.load(plant(at(0), {"service": 1}, time_unit="min", costs={name: price}))


SCRAP_OR_NOT = {"a.breakdowns.job": ["scrap", "resume"]}


def scrapping():
    """The one job is under way when the channel fails at 6."""
    phase = {"service": 10, "breakdowns": {"uptime": 6, "repair": 1, "job": "scrap"}}
    return plant(at(0), phase, run={"duration": 20}, costs={"scrapped": 50})


def test_a_sweep_can_switch_off_what_is_priced():
    result = simmodels.sweep(scrapping(), SCRAP_OR_NOT)
    assert [design["cost"].mean for design in result.designs] == [50, 0]


@pytest.mark.parametrize("goal", [{"minimize": "scrapped"}, {"require": "scrapped <= 3"}])
def test_designs_are_not_judged_by_a_metric_that_one_of_them_lacks(goal):
    with pytest.raises(simmodels.ModelError, match=r"no scrapped with a\.breakdowns\.job = resume"):
        simmodels.optimize(scrapping(), SCRAP_OR_NOT, **goal)
