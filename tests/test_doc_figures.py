"""The figures that the docs give for their examples follow from hand calculation or theory."""

import json
import math
import shlex
from pathlib import Path

import numpy as np
import pytest
from doc_pages import PAGES, blocks_of, commands_in
from scipy import stats

import simmodels
from simmodels.cli.main import main

BLOCKS = [block for page in PAGES for block in blocks_of(page)]
FILES = {name: code for _, name, code in BLOCKS}
COMMANDS = {
    command.split()[0]: command
    for language, _, code in reversed(BLOCKS)  # a model's first command is the one kept
    if language == "sh"
    for command in commands_in(code)
}


def reorder_levels():
    """The mean units on hand and owed, from the chances of each net level month by month."""
    levels = np.arange(-150, 61)
    sizes = np.array([0, 1, 2, 2, 1]) / 6
    step = sum(chance * np.eye(len(levels), k=-size) for size, chance in enumerate(sizes))
    times = (np.arange(100) + 0.5) / 100
    delivered = np.clip(2 * times - 1, 0, 1)
    within = np.zeros_like(step)  # to the level at a random time of the month
    across = np.zeros_like(step)  # to the level at the next review
    after = np.eye(len(levels))
    orders = (levels < 20)[:, None]
    for customers in range(45):
        refilled = np.where(orders, after[levels == 40], after)
        chances = stats.poisson.pmf(customers, 10 * times)
        within += np.mean(chances * (1 - delivered)) * after
        within += np.mean(chances * delivered) * refilled
        across += stats.poisson.pmf(customers, 10) * refilled
        after = after @ step
    months = [levels == 60]
    while len(months) < 120:
        months.append(months[-1] @ across)
    shares = np.mean(months, axis=0) @ within
    return shares @ levels.clip(min=0), -shares @ levels.clip(max=0)


BY_HAND = {
    "desk.yaml": {"desk.abandoned": 1, "served": 3, "abandoned": 0, "duration": 10},
    "ships.yaml": {"tow_in.wait_max": 8, "crates.level_end": 8},
    "lathe.yaml": {"duration": 15 + 2 * 10 + 2 * 1 + 5, "lathe.setups": 1, "lathe.failures": 2},
    "panels.yaml": {"oven.batches": 2, "served": 2, "time_in_system_total": 13 + (23 - 1)},
    "petrol.yaml": {"lost": 1, "tank.taken": 100, "duration": 13, "queueing": 7 / 13},
    "parts.yaml": {
        "shaft.time_in_system_mean": 8 - 1,
        "gear.time_in_system_mean": 11,
        "gear.wait_mean": 7 - 2,
        "gear.on_time_share": 0,
    },
}
RECIPES = {
    # M/M/2 at a load of 2/3.
    "bank.yaml": {"teller.busy_share": 2 / 3, "time_in_system_mean": 4 / (1 - (2 / 3) ** 2)},
    # Callers leave at one rate, served or not, so the number inside is Poisson with a mean of 2.
    "helpline.yaml": {"abandon_share": 2 * math.exp(-2)},
    "car_wash.yaml": {"loss_share": 1 / 5},  # at a load of 1, its five states are equally likely
    "press.yaml": {"throughput": 0.9 / 6},
    "steady.yaml": {"mill.wait_mean": 10 * (2 / 3) / (1 - 2 / 3)},
    "reserve.yaml": {"served": 10 * (90 + 6), "press.2.started": 10 * 6},
    "rework.yaml": {"yield_share": 1 - 0.3**3, "test.busy_share": (1 + 0.3 + 0.3**2) * 4 / 10},
    # A Jackson network: a visit takes the mean service / (1 - load), at loads of 0.4, 0.5 and 0.25.
    "job_shop.yaml": {
        "gear.time_in_system_mean": 10 + 12 + 20 + 12,
        "shaft.time_in_system_mean": 12 + 10,
    },
    # Nobody, the first agent, the second, and both are busy in the proportions 14 : 6 : 8 : 5.
    "skills.yaml": {"english.loss_share": 5 / 33, "spanish.loss_share": (8 + 5) / 33},
    "slicing.yaml": {
        "time_in_system_mean": 1 / (1 / 20 - 1 / 50),
        "cpu.service_mean": 20 * (1 - math.exp(-10 / 20)),
    },
    "reorder.yaml": {"shelf.level_mean": 9.1, "sell.queue_mean": 3.7},
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name):
    Path(name).write_text(FILES[name], encoding="utf-8")
    return name


def result_of(program, model):
    saved(model)
    names = {}
    exec(FILES[program], names)
    return names["result"]


def assert_agrees(mean, low, high, expected):
    """The interval, made half as wide again, holds the truth, and is narrow enough to tell."""
    margin = 0 if low is None else 1.5 * max(high - mean, mean - low)
    assert mean == pytest.approx(expected, abs=margin + 1e-9)
    assert margin < expected / 3


@pytest.mark.parametrize("name", BY_HAND)
def test_the_example_of_an_idea_gives_its_figures(name):
    result = simmodels.simulate(saved(name))
    assert {metric: result[metric].mean for metric in BY_HAND[name]} == pytest.approx(BY_HAND[name])


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_its_figures(name, capsys):
    assert main([*shlex.split(COMMANDS[saved(name)]), "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert not result["warnings"]
    for metric, expected in RECIPES[name].items():
        assert_agrees(**result["metrics"][metric], expected=expected)


def test_the_figures_for_the_reorder_point_are_those_of_its_chain():
    assert reorder_levels() == pytest.approx(tuple(RECIPES["reorder.yaml"].values()), abs=0.05)


def test_changing_queues_is_as_good_as_one_shared_queue():
    time = result_of("change_queues.py", "tills.yaml")["time_in_system_mean"]
    assert_agrees(time.mean, time.low, time.high, expected=2 / (1 - 0.5**2))  # M/M/2


def test_customers_go_home_when_the_bread_runs_out():
    result = result_of("go_home.py", "bakery.yaml")
    assert [result[end].mean for end in ("served", "abandoned", "lost")] == [5, 3, 4]


def test_belts_with_no_ends_share_a_merge_by_their_lengths(tmp_path):
    blocks = blocks_of("docs/guides/batches.md")
    path = tmp_path / "merge.yaml"
    path.write_text(next(code for _, name, code in blocks if name == path.name), encoding="utf-8")
    direct = {"long_belt.next": "packer", "short_belt.next": "packer"}
    result = simmodels.simulate(simmodels.load(path, direct))
    assert result["red.served"].mean / result["blue.served"].mean == pytest.approx(3, rel=0.1)
