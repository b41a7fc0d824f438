"""A model that is made from a log has the channels, routes and waits of the line behind it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from logs import drafted

import simmodels
from simmodels.data.logs import table
from simmodels.data.logs.reading import read_event_log

SHEETS = Path(__file__).parents[1] / "data" / "sheets"
COLUMNS = {"job": "case", "phase": "activity", "start": "start", "end": "complete"}


def round_trip(seed, folder, jobs):
    """Whether the channels come back, the worst error in a share, and the ratio of the waits."""
    random = np.random.default_rng(seed)
    names = ["a", "b", "c", "d"][: random.integers(2, 5)]
    moves = np.eye(len(names), k=1) * 0.6
    moves[np.arange(len(names)), random.integers(len(names), size=len(names))] += 0.2
    flows = np.linalg.solve(np.eye(len(names)) - moves.T, np.eye(len(names))[0])
    phases = []
    for name, row, flow in zip(names, moves.tolist(), flows.tolist(), strict=True):
        channels = int(random.integers(1, 5))
        mean = random.uniform(0.5, 0.7) * channels / flow
        ways = dict(zip([*names, "exit"], [*row, 1 - sum(row)], strict=True))
        ways = {to: round(share, 1) for to, share in ways.items() if share}
        law = {"dist": str(random.choice(["gamma", "lognormal"])), "mean": mean, "cv": 0.6}
        phases.append({"name": name, "channels": channels, "service": law, "next": ways})
    run = {"duration": jobs, "replications": 1, "seed": seed}
    model = {"arrivals": {"rate": 1}, "phases": phases, "run": run}
    simmodels.simulate(model, log=folder / "true.csv")
    seen = pd.read_csv(folder / "true.csv")
    draft = simmodels.model_from_log(seen.assign(channel=""))
    found = {own["name"]: own for own in yaml.load(draft.text, yaml.BaseLoader)["phases"]}
    are_same = all(found[own["name"]]["channels"] == str(own["channels"]) for own in phases)
    errors = [
        abs(float(found[own["name"]]["next"][to][:-1]) / 100 - share)
        for own in phases
        for to, share in own["next"].items()
    ]
    simmodels.simulate(simmodels.load(draft.model, {"run.replications": 1}), log=folder / "new.csv")
    waits = [(log.started - log.entered).mean() for log in (pd.read_csv(folder / "new.csv"), seen)]
    return are_same, max(errors), waits[0] / waits[1]


@pytest.mark.parametrize("seed", range(2))
def test_a_random_network_comes_back(seed, tmp_path):
    are_same, error, ratio = round_trip(seed, tmp_path, 2500)
    assert are_same
    assert error < 0.06
    assert 0.6 < ratio < 1.6


def test_both_forms_of_a_small_log_give_the_line_worked_out_by_hand():
    phases = drafted(SHEETS / "event_log.csv", **COLUMNS)["phases"]
    events = {"job": "case", "phase": "activity", "time": "time", "event": "lifecycle"}
    assert drafted(SHEETS / "lifecycle.csv", **events)["phases"] == phases
    cut, weld, pack = phases = [phase for phase in phases if phase["channels"] != "unlimited"]
    assert [phase["channels"] for phase in phases] == ["1", "2", "1"]
    assert (cut["service"]["mean"], weld["service"]["mean"], pack["service"]) == ("10", "35", "5")
    assert (max(cut["next"].values()), max(weld["next"].values())) == ("80%", "75%")


def test_markers_go_and_awkward_names_are_mended():
    visits = [("Start", 0, 0), ("Q.C.", 0, 1), ("exit", 1, 2), ("a: #b", 2, 3), ("End", 3, 3)]
    rows = [(j, name, 9 * j + a, 9 * j + b) for j in range(4) for name, a, b in visits]
    phases = drafted(pd.DataFrame(rows, columns=list(COLUMNS.values())), **COLUMNS)["phases"]
    assert [phase["name"] for phase in phases] == ["QC", "exit phase", "a: #b"]


def test_opening_hours_and_the_times_of_types_are_found():
    minutes = [day * 1440 + 480 + 6 * job for day in range(5) for job in range(40)]
    log = pd.DataFrame({"start": pd.to_datetime(minutes, unit="m"), "kind": ["x", "y"] * 100})
    log["end"] = log.start + pd.to_timedelta([2, 4] * 100, unit="m")
    model = drafted(log, start="start", end="end", type="kind")
    assert list(model["arrivals"]["rate"]["daily"]) == ["8:00", "12:00"]
    assert model["phases"][0]["by_type"] == {"x": {"service": "2"}, "y": {"service": "4"}}


def test_the_short_cuts_for_long_logs_change_nothing(monkeypatch):
    slow = read_event_log(SHEETS / "event_log.csv", **COLUMNS).visits
    monkeypatch.setattr(table, "_LONG_FILE", 0)
    monkeypatch.setattr("simmodels.data.stamps._MANY_STAMPS", 0)
    pd.testing.assert_frame_equal(read_event_log(SHEETS / "event_log.csv", **COLUMNS).visits, slow)


def test_columns_that_are_not_named_get_a_message():
    with pytest.raises(simmodels.ModelError, match="--start and --end"):
        simmodels.model_from_log(SHEETS / "event_log.csv")


def test_jobs_that_a_route_loses_at_no_phase_are_in_the_log_and_come_back(tmp_path):
    # Of 40 jobs, the 10 that finish after time 30 are lost.
    onward = [{"if": "now < 30", "then": "exit"}, "lost"]
    phases = [{"name": "a", "service": 0.5, "next": onward}]
    model = {"arrivals": {"times": list(range(40))}, "phases": phases}
    simmodels.simulate(model | {"run": {"replications": 1}}, log=tmp_path / "log.csv")
    rows = pd.read_csv(tmp_path / "log.csv")
    lost = rows[rows.outcome == "lost"]
    assert lost.entered.tolist() == [time + 0.5 for time in range(30, 40)]
    assert lost.phase.isna().all()
    assert not read_event_log(tmp_path / "log.csv").notes
    assert drafted(tmp_path / "log.csv")["phases"][0]["next"] == {"exit": "75%", "lost": "25%"}
