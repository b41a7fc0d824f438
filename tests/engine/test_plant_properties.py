"""What must hold for any mixture of features, on random plants."""

from math import isnan
from random import Random

import pytest
from plant_checks import check_ending, check_plant, measured
from random_lines import plant, shop_plant
from random_rules import counts_of, ruled_plant

import simmodels
from simmodels.engine.standstill import Standstill
from simmodels.workload.plan import Plan


@pytest.fixture
def deadlocks_go_on(monkeypatch):
    """A line that is deadlocked must keep the rules too, and stay as it is."""
    monkeypatch.setattr(Standstill, "_check", lambda self, starts: None)
    monkeypatch.setattr("simmodels.engine.run.MOST_FUTILE_EVENTS", 2000)
    monkeypatch.setattr("simmodels.engine.formulas.gates._MOST_SWINGS", 200)


@pytest.mark.usefixtures("deadlocks_go_on")
@pytest.mark.parametrize("seed", range(0, 120, 30))
def test_random_plants_keep_every_rule(seed):
    for each in range(seed, seed + 30):
        check_plant(plant(Random(each)))


@pytest.mark.usefixtures("deadlocks_go_on")
def test_random_plants_with_lots_and_due_dates_keep_every_rule():
    for seed in range(25):
        check_plant(shop_plant(Random(seed)))


def assert_same_totals(changed, found):
    """Only a line that can strand jobs counts them."""
    for name in (name for name in found if "strandings" not in name):
        assert changed[name] == found[name] or isnan(changed[name] + found[name]), name


def integral_from_the_records(name, found):
    """What the time integral of a part of the state must be."""
    owner, _, count = name.rpartition(".")
    if name == "in_system":
        return found["in_system_time"]
    if count == "free" and f"{owner}.unit_time" in found:
        return found[f"{owner}.unit_time"] - found[f"{owner}.busy_time"]
    total = {"waiting": "queue", "free": "starved"}.get(count, count)
    return found[f"{owner}.{total}_time"]


def has_a_like_metric(name, model):
    owner, *rest = name.split(".")
    if owner in model.resources:
        return not model.resources[owner].breakdowns
    # A job that is blocked after it has changed its type still has the visit of its old type.
    if len(rest) == 2:
        treatments = model.phases_by_name[owner].treatments.values()
        return len(model.job_types) > 1 and not any(own.visit.becomes for own in treatments)
    return True


def check_measures(model, found):
    """Measures read the live state, and metrics the records. Looking must change nothing."""
    names = [name for name in counts_of(model) if has_a_like_metric(name, model)]
    settings = {f"measures.m{index}": name for index, name in enumerate(names)}
    watched, _ = measured(Plan(simmodels.load(model, settings)))
    assert_same_totals(watched, found)
    for index, name in enumerate(names):
        expected = integral_from_the_records(name, found)
        assert watched[f"m{index}.value_time"] == pytest.approx(expected, abs=1e-6), name


def check_open_gates(model, found):
    """A gate that is always open changes nothing."""
    free = (phase for phase in model.phases if not (phase.is_delay or phase.gate))
    settings = {f"{phase.name}.open_when": f"{phase.name}.busy >= 0" for phase in free}
    gated, _ = measured(Plan(simmodels.load(model, settings)))
    assert_same_totals(gated, found)


def check_ruled_plant(seed):
    model = ruled_plant(Random(seed))
    if found := check_plant(model):
        check_measures(model, found)
        check_open_gates(model, found)


@pytest.mark.usefixtures("deadlocks_go_on")
def test_random_plants_with_rules_gates_and_routes_keep_every_rule():
    for seed in range(8):
        check_ruled_plant(seed)


def test_a_run_with_no_duration_ends_when_nothing_can_move(monkeypatch):
    monkeypatch.setattr("simmodels.engine.progress.MOST_FUTILE_EVENTS", 10_000)
    for seed in range(60):
        check_ending(plant(Random(seed)))
    for seed in range(6):
        check_ending(ruled_plant(Random(seed)))
