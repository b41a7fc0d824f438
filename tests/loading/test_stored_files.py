"""Files that users stored with an earlier release still open, and results keep their keys."""

import json
from pathlib import Path

import pytest

import simmodels
from simmodels.cli.main import main

STORED = Path(__file__).parent / "stored" / "format_1"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_stored_model_runs(path):
    assert simmodels.simulate(simmodels.load(path, {"run.replications": 2}))["served"].mean > 0


@pytest.mark.parametrize("name", ["job_shop_0_3", "lathe_0_4", "week_0_5"])
def test_a_plant_of_an_earlier_version_gives_the_figures_that_were_stored_with_it(name, capsys):
    """It has no chance in it, and none of the features whose figures have been mended since."""
    stored = json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"))
    assert main([str(STORED / f"{name}.yaml"), "--format", "json"]) == 0
    now = json.loads(capsys.readouterr().out)
    assert key_paths(stored) <= key_paths(now)
    assert now["metrics"] == stored["metrics"]


def key_paths(value, above=()):
    if isinstance(value, dict):
        return {above}.union(*(key_paths(item, (*above, key)) for key, item in value.items()))
    if isinstance(value, list):
        return {above}.union(*(key_paths(item, above) for item in value))
    return {above}


@pytest.mark.parametrize(
    ("command", "counts"), [("run", ""), ("sweep", "2,3"), ("optimize", "2..4")]
)
def test_a_result_still_has_every_key_of_a_stored_one(command, counts, capsys):
    words = [command, str(STORED / "two_phase.yaml"), "--format", "json"]
    words += ["--vary", f"auxiliary.channels={counts}"] if counts else []
    assert main(words) == 0
    now = json.loads(capsys.readouterr().out)
    stored = json.loads((STORED / f"{command}.json").read_text(encoding="utf-8"))
    assert now["format"] == stored["format"]
    assert key_paths(stored) <= key_paths(now)
