"""What the replay holds, set against the meter and between the engines."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import random_lines
from lines import exponential, line, phase

import simmodels
from simmodels.diagram import layout
from simmodels.diagram.replay import stretch
from simmodels.diagram.replay.boxes import gauges_of
from simmodels.diagram.replay.frames import Frames
from simmodels.diagram.replay.moves import moves_along
from simmodels.diagram.replay.page import render_replay
from simmodels.diagram.ways import labelled_ways
from simmodels.engine import run as simpy_engine
from simmodels.measure.states import RECORDED
from simmodels.runs.runs import Runs


def data_of(model):
    page = render_replay(simmodels.load(model)).html
    return json.loads(re.search(r'id="replay-data">(.*?)</script>', page)[1])


def time_under(frames, index):
    """The area under a count, in the model's unit of time."""
    count = frames.counts[index]
    ticks = np.append(frames.ticks[count["from"]], frames.stretch.end)
    return frames.stretch.plan.clock.time(int(np.diff(ticks) @ count["values"]))


def test_its_counts_add_up_to_what_the_meter_measures(monkeypatch):
    # Small blocks, so that records are open at their ends.
    monkeypatch.setattr(
        Runs, "first_records", lambda _, plan, __: simpy_engine.run(plan, range(1), 9)
    )
    checked = 0
    for seed in range(25):
        try:
            drawn = random_lines.plant(random.Random(seed))
            result = simmodels.simulate(simmodels.load(drawn, {"run.warmup": 4}))
        except (simmodels.ModelError, simmodels.NoAnswer):
            continue
        model = result.model
        frames = Frames(stretch.first_stretch(model))
        assert frames.stretch.is_to_the_end
        counts = {"in_system_time": frames.count(stretch.JOBS)}
        for k, own in enumerate(model.phases):
            counts[f"{own.name}.queue_time"] = frames.count((k, "queue"))
            counts |= {f"{own.name}.{s.name}_time": frames.count((k, s)) for s in RECORDED}
        gauges = {gauge.name: gauge for gauge in gauges_of(frames)}
        for name in model.resources:
            counts[f"{name}.busy_time"] = gauges[name].level.series
        for name in model.stocks:
            counts[f"{name}.level_time"] = frames.count((name, "levels"), of_units=True)
        for tally, index in counts.items():
            assert time_under(frames, index) == pytest.approx(result.tallies[tally][0]), seed
        checked += 1
    assert checked > 12


def test_both_engines_give_the_same_replay(monkeypatch):
    failures = {"uptime": exponential(20), "repair": exponential(3)}
    first = phase(exponential(1.5), channels=2, queue=3, breakdowns=failures)
    model = line({"rate": 1}, first, phase(exponential(0.8), queue=0), duration=300, warmup=50)
    replays = []
    for engine in ("simpy", "compiled"):
        monkeypatch.setattr(Runs, "engine_for", lambda *_, engine=engine: engine)
        replays.append(data_of(model))
    assert replays[0] == replays[1]


def test_a_long_run_is_shown_for_a_stretch_after_its_warm_up():
    data = data_of(line({"rate": 0.8}, phase(exponential(1)), duration=10**7, warmup=500))
    assert data["times"][0] == 500
    assert 1_000 < data["end"] < 10_000


def test_a_crowd_is_counted_and_only_its_front_is_listed():
    model = line({"times": [0], "batch": 20_000}, phase(1), duration=3, warmup=1)
    data = data_of(model)
    assert [job for _, _, job, _ in data["queues"]["0"]] == list(range(3, 16))
    assert [19_998, 19_997, 19_996, 19_995] in [count["values"] for count in data["counts"]]


def test_the_largest_replay_leaves_half_of_the_page_to_the_rest():
    phases = [phase(exponential(9), channels=12, queue=2) | {"name": f"p{k}"} for k in range(30)]
    model = simmodels.load(line({"rate": 1}, *phases, duration=10**5, warmup=400))
    assert len(render_replay(model).html.encode()) < 1_500_000


@pytest.mark.parametrize("across", [2, 5])
def test_boxes_keep_apart_and_within_the_width(across):
    dice = random.Random(across)
    heights = {node: dice.choice([64, 88, 160]) for node in range(-1, 31)}
    ways = {(k, k + 1) for k in range(-1, 30)} | {(dice.randrange(30), k) for k in range(0, 30, 3)}
    found = layout.fold(layout.columns_of(heights, sorted(ways)), heights, sorted(ways), across)
    covered = np.zeros((found.width, found.height), dtype=int)
    for node, (x, y) in found.corners.items():
        covered[x : x + layout.BOX_WIDTH, y : y + heights[node]] += 1
    assert covered.max() == 1
    assert covered.sum() == layout.BOX_WIDTH * sum(heights.values())
    assert len(found.paths) == len(ways)


def test_looking_at_a_result_does_not_run_the_users_processes_again():
    runs = []

    def note(running):
        runs.append(running.now)
        yield running.env.timeout(1)

    result = simmodels.simulate(line({"interval": 2}, phase(1), duration=9), processes=[note])
    before = len(runs)
    assert "<iframe" not in result._repr_html_()
    assert len(runs) == before


def test_a_plant_that_is_closed_as_the_warm_up_ends_opens_at_work():
    shifts = {"period": 24, "from": {6: 1, 14: 0}}
    model = line({"interval": 1}, phase(0.5, queue=1, shifts=shifts), duration=48, warmup=24)
    data = data_of(model)
    assert 30 <= data["times"][data["opening"]] < 38


def moves_of(model):
    """The times at which each arrow is taken. The entrance is -1, and the phases count from 0."""
    model = simmodels.load(model)
    frames = Frames(stretch.first_stretch(model))
    ways = {(start, end) for start, end in labelled_ways(model) if isinstance(end, int)}
    times = frames.stretch.plan.clock.times(frames.ticks)
    return {way: times[at].tolist() for way, at in moves_along(frames, ways).items() if at}


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        (  # the second job gives up at a, and goes on to b
            [phase(5, patience=1, when_impatient="b", next="exit"), phase(1)],
            {(-1, 0): [1, 2], (0, 1): [3], (1, 2): [4], (0, 2): [6]},
        ),
        (  # the second job is lost at b, so it takes no arrow from a
            [
                phase(1, next=[{"if": "now < 9", "then": "b"}, "exit"]),
                phase(5, queue=0, when_full="lose"),
            ],
            {(-1, 0): [1, 2], (0, 1): [2], (1, 2): [7]},
        ),
        (  # phases that take no time are passed in order
            [phase(0), phase(0.5), phase(0)],
            {(-1, 0): [1, 2], (0, 1): [1, 2], (1, 2): [1.5, 2.5], (2, 3): [1.5, 2.5]},
        ),
    ],
)
def test_dots_take_the_arrows_that_the_jobs_took(phases, expected):
    assert moves_of(line({"times": [1, 2]}, *phases, duration=8)) == expected


def test_a_crowd_at_one_instant_does_not_use_up_the_replay():
    data = data_of(line({"times": [5], "batch": 9_000}, phase(1), duration=10))
    assert data["times"] == [0, 5, 6, 7, 8, 9, 10]


def test_layouts_from_several_threads_are_those_of_one():
    heights = dict.fromkeys(range(12), 60)
    ways = [(k, k + 1) for k in range(11)] + [(9, 2), (3, 7), (5, 5)]

    def lay_out(_):
        return layout.fold(layout.columns_of(heights, ways), heights, ways, 3).paths

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lay_out, range(40))) == [lay_out(0)] * 40
