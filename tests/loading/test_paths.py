"""Paths to resources, stocks, steps, groups and mixes, in their short and long forms."""

from pathlib import Path

import pytest
from plants import at, plant

from simmodels import ModelError, load
from simmodels.goals.terms import find_term
from simmodels.loading.designs import read_grid
from simmodels.wording.figures import describe_design

SHOP = load(Path(__file__).with_name("plant.yaml"))


def value(model, path):
    return find_term(model, path).setting_in(model)


@pytest.mark.parametrize(
    ("paths", "typed"),
    [
        ("resources.tug tug.units Resources.TUG.units", 2),
        ("resources.setter setter.units resources.setter.units", 2),
        ("stocks.bolts.start bolts.start", 200),
        ("stocks.bolts.capacity bolts.capacity", 500),
        ("oven.batch oven.batch.size phases.3.batch", 4),
        ("oven.batch.wait", 30),
        ("saw.split saw.split.into", 2),
        ("lathe.setup lathe.setup.service", 6),
        ("lathe.setup.speed", 1),
        ("lathe.setup.between.gear.shaft", 9),
        ("lathe.cleanup.speed", 1),
        ("lathe.cleanup.mean lathe.cleanup.service.mean", 1),
        ("lathe.steps.2.service lathe.cut.service lathe.steps.Cut.service", 8),
        ("lathe.steps.1.speed lathe.load.speed", 1),
        ("lathe.load.takes.bolts", 4),
        ("saw.gives.bolts", 8),
        ("lathe.breakdowns.2.repair", 20),
        ("oven.breakdowns.repair oven.breakdowns.1.repair", 15),
        ("demand", 1.1),
    ],
)
def test_each_path_reads_and_sets_its_setting(paths, typed):
    paths = paths.split()
    new = int(typed) + 1
    for path in paths:
        assert value(SHOP, path) == typed
        assert {value(load(SHOP, {path: new}), other) for other in paths} == {new}
    if paths[1:]:
        with pytest.raises(ModelError, match="varied twice"):
            read_grid(SHOP, {path: [new] for path in paths})


def test_a_number_keeps_the_rest_of_its_section():
    model = load(SHOP, {"resources.tug": 3, "oven.batch": 6, "lathe.setup": "{rate: 1}"})
    assert model.resources["tug"].shifts == SHOP.resources["tug"].shifts
    assert model.phases[2].batch.wait == 30
    assert model.phases[1].setup.needs == {"setter": 1}


def test_a_section_replaces_the_whole():
    model = load(SHOP, {"resources.tug": "{units: 3}", "oven.batch": {"size": 2}})
    assert (model.resources["tug"].shifts, model.phases[2].batch.wait) == (None, None)


def test_a_short_form_keeps_its_value_when_it_gains_a_key():
    changes = {"setter.order": "first_fit", "saw.split.separate": "no", "lathe.cleanup.speed": 2}
    model = load(SHOP, changes)
    assert (model.resources["setter"].units, model.resources["setter"].order) == (2, "first_fit")
    assert model.phases[0].split.into == 2
    assert model.phases[1].cleanup.time.expected == 0.5


def test_the_other_types_divide_the_rest_of_a_mix():
    model = load(SHOP, {"arrivals.type.gear": "75%"})
    shares = [value(model, f"arrivals.type.{name}") for name in ("gear", "shaft", "pin")]
    assert shares == pytest.approx([0.75, 0.15, 0.10])


def test_a_share_finds_its_stream():
    streams = [at(0, type="rush"), at(0, type={"x": 0.5, "y": 0.5})]
    model = load(plant(streams, {"service": 1}), {"arrivals.type.y": 0.25})
    assert model.streams[1].mix.shares == (0.75, 0.25)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("gear.rate", "write arrivals.rate for all of them, or arrivals.type.gear"),
        ("tug", "such as tug.units"),
        ("oven.breakdowns.2.repair", "has only one entry"),
        ("lathe.breakdowns.repair", "number it from 1 to 2"),
        ("lathe.steps.3.service", "number it from 1 to 2"),
        ("lathe.setup.sped", "did you mean 'speed'"),
        ("lathe.service", "beside steps"),
    ],
)
def test_a_wrong_path_gets_advice(path, message):
    with pytest.raises(ModelError, match=message):
        load(SHOP, {path: 1})


def test_a_mistake_in_a_setting_is_not_blamed_on_the_file():
    with pytest.raises(ModelError) as refusal:
        load(SHOP, {"lathe.steps.2.service": -1, "resources.setter": -1})
    assert [problem.line for problem in refusal.value.problems] == [None, None]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arrivals.type.values.2": "z"}, "no type 'y'"),
        ({"phases.2": {"name": "c", "service": 1}}, "no phase 'b'"),
        ({"resources": {"hoist": 1}}, "no resource 'crane'"),
    ],
)
def test_unchanged_sections_notice_a_name_that_has_gone(change, message):
    first = {"service": 1, "by_type": {"y": {"service": 2}}, "next": "b", "needs": {"crane": 1}}
    arrivals = at(0, type={"dist": "sequence", "values": ["x", "y"]})
    model = load(plant(arrivals, first, {"service": 1}, resources={"crane": 1}))
    with pytest.raises(ModelError, match=message):
        load(model, change)


@pytest.mark.parametrize("name", ["stocks", "demand", "all", "scrap", "steps", "batch", "type"])
def test_a_phase_may_have_the_name_of_a_key(name):
    first = {"service": 1, "next": {name: "50%", "exit": "50%"}}
    model = plant(at(0), first, {"name": name, "service": 1}, stocks={"bolts": {}})
    changes = {f"{name}.channels": 3, f"a.next.{name}": "20%", "stocks.bolts.start": 7}
    changed = load(load(model), changes)
    assert (changed.phases[1].channels, changed.phases[0].next.shares) == (3, (0.2, 0.8))
    assert changed.stocks["bolts"].start == 7


def test_a_resource_or_a_step_may_have_the_name_of_a_key():
    steps = [{"name": "setup", "service": 1}, {"name": "queue", "service": 1}]
    model = plant(at(0), {"steps": steps}, resources={"repair": 1, "phases": 1})
    changes = {"repair.units": 2, "a.setup.service": 5, "a.queue": 3, "phases.1.channels": 4}
    changed = load(model, changes)
    (phase,) = changed.phases
    assert (phase.setup, phase.steps[0].time.expected) == (None, 5)
    assert (changed.resources["repair"].units, phase.queue, phase.channels) == (2, 3, 4)


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ("resources.tug tug.units resources.tug.units", "3 tug units"),
        ("bolts.start stocks.bolts.start", "3 in bolts at the start"),
        ("bolts.capacity", "a capacity of 3 for bolts"),
        ("oven.batch oven.batch.size", "batches of 3 for oven"),
        ("saw.split saw.split.into", "a split into 3 at saw"),
        ("lathe.load.takes.bolts", "lathe.load taking 3 of bolts"),
        ("oven.batch.wait", "oven.batch.wait = 3"),
        ("saw.next.queue", "saw.next.queue = 3"),
    ],
)
def test_settings_in_words(paths, words):
    assert {describe_design({path: 3}) for path in paths.split()} == {words}
