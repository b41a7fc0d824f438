"""The commands, as a user types them."""

import csv
import io
import json
import os
import runpy
import signal
import subprocess
import sys

import jsonschema
import pytest
from lines import CONFIGS, ROOT, read_log

import simmodels
from simmodels.cli.main import main
from simmodels.output.visit_log import VisitLog

HAND = CONFIGS / "hand_calculation.yaml"
TWO_PHASE = CONFIGS / "two_phase.yaml"
SHORT = (TWO_PHASE, "--set", "run.duration=20 h", "--set", "run.replications=3")


@pytest.fixture
def command(capsys):
    def command(*words, status=0):
        try:
            found = main([str(word) for word in words])
        except SystemExit as stop:
            found = stop.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_json_holds_the_run_and_its_metrics(command):
    data = json.loads(command(HAND, "--format", "json").out)
    expected = {"format": 1, "time_unit": None, "seed": 0, "replications": 1, "warmup": 0}
    assert data.items() >= (expected | {"name": "A hand calculation", "warnings": []}).items()
    assert data["engine"] in ("simpy", "compiled")
    assert data["metrics"]["server.wait_total"] == {"mean": 6, "low": None, "high": None}


def test_json_csv_and_python_give_the_same_figures(command):
    result = simmodels.simulate(
        simmodels.load(TWO_PHASE, {"run.duration": 1200, "run.replications": 3})
    )
    metrics = json.loads(command("run", *SHORT, "--format", "json").out)["metrics"]
    rows = {row["metric"]: row for row in csv_rows(command(*SHORT, "--format", "csv").out)}
    for name, figure in result.metrics.items():
        assert metrics[name] == figure._asdict()
        assert tuple(float(c) if (c := rows[name][k]) else None for k in figure._fields) == figure


def test_the_table_shows_the_textbook_outputs(command):
    rows = [row.split() for row in command(HAND).out.splitlines()]
    expected = {"N_in": "5", "N_out": "5", "N0": "3", "Nq_max": "2", "St_u": "19", "St_в": "13"}
    for symbol, value in expected.items():
        assert [row[-1] for row in rows if symbol in row] == [value]


@pytest.mark.parametrize(
    "words",
    [
        SHORT,
        (*SHORT, "--metrics", "all"),
        (*SHORT, "--events", 30),
        (
            *SHORT,
            "--set",
            "name=" + "A long title " * 9,
            "--set",
            "main.name=" + "long" * 9,
            "--set",
            "costs={lost: 1}",
        ),
        ("sweep", *SHORT, "--vary", "auxiliary.channels=1..4", "--vary", "main.queue=0,inf"),
    ],
)
def test_tables_fit_80_columns(command, words):
    assert 40 < max(map(len, command(*words).out.splitlines())) <= 80


def test_another_process_prints_the_same_bytes_and_another_seed_does_not(command):
    words = [*map(str, SHORT), "--format", "json"]
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-m", "simmodels", *words], env=environment)
    assert printed == command(*words).out.encode()
    reseeded = command(*words, "--set", "run.seed=2").out
    assert json.loads(reseeded)["metrics"] != json.loads(printed)["metrics"]


def test_the_log_has_a_row_for_each_visit_and_leaves_unreached_times_empty(command, tmp_path):
    command(HAND, "--set", "run.duration=5", "--log", tmp_path / "log.csv")
    assert read_log(tmp_path / "log.csv") == [
        (1, 1, "server", 1, 0, 0, 4, 4, "done"),
        (1, 2, "server", 1, 2, 4, None, None, "unfinished"),
        (1, 3, "server", None, 3, None, None, None, "unfinished"),
    ]


def test_events_are_listed_as_in_a_hand_simulation(command):
    events = json.loads(command(HAND, "--events", 6, "--format", "json").out)["events"]
    columns = ("clock", "job", "server.queue", "T_in", "T_out")
    assert [tuple(event[column] for column in columns) for event in events] == [
        (0, 1, 0, 2, 4),
        (2, 2, 1, 3, 4),
        (3, 3, 2, 9, 4),
        (4, 1, 1, 9, 7),
        (7, 2, 0, 9, 8),
        (8, 3, 0, 9, None),
    ]
    assert [event["server.channels"] for event in events[-2:]] == ["busy", "starved"]


def test_a_sweep_runs_every_combination(command):
    varied = ("--vary", "server.channels=1..2", "--vary", "server.queue=0,unlimited")
    designs = json.loads(command("sweep", HAND, *varied, "--format", "json").out)["designs"]
    found = [(*d["set"].values(), d["metrics"]["lost"]["mean"]) for d in designs]
    assert found == [(1, 0, 2), (1, "unlimited", 0), (2, 0, 1), (2, "unlimited", 0)]


def test_a_range_with_a_step_reaches_its_end(command):
    printed = command("sweep", HAND, "--vary", "server.service=0.1..0.3:0.1", "--format", "csv")
    found = [float(row["server.busy_time"]) for row in csv_rows(printed.out)]
    assert found == [0.5, 1, 1.5]


def test_new_prints_a_commented_model_that_loads(command, tmp_path):
    (path := tmp_path / "line.yaml").write_text(text := command("new").out, encoding="utf-8")
    assert "#" in text
    assert simmodels.load(path).phases
    assert command("new", "mm1").out == (CONFIGS / "mm1.yaml").read_text(encoding="utf-8")


def test_schema_prints_a_valid_json_schema(command):
    schema = json.loads(command("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert "phases" in schema["required"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["absent.yaml"], "absent.yaml"),
        (["swep", HAND], "'sweep'"),
        (["new", "mm2x"], "mm1"),
        ([HAND, "--set", "server.channels"], "PATH=VALUE"),
        ([HAND, "--set", "server.channels=0"], "1 or more"),
        ([HAND, "--format", "xml"], "json"),
        ([HAND, "--events", "0"], "1 or more"),
        ([HAND, "--metrics", "servd"], "'served'"),
        ([HAND, "--log", "absent/log.csv"], "folder"),
        (["sweep", HAND], "--vary"),
        (["sweep", HAND, "--vary", "server.channels=0..2"], "1 or more"),
        (["sweep", HAND, "--vary", "server.service=1..2:0"], "step"),
    ],
)
def test_bad_input_ends_with_status_2_and_advice(command, words, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = command(*words, status=2)
    assert not printed.out
    assert advice in printed.err


def test_each_mistake_in_a_file_gets_a_line_of_its_own(command, tmp_path):
    (path := tmp_path / "bad.yaml").write_text(
        "arrivals: {times: [x]}\nphases:\n- {name: a, service: -1}\n"
    )
    first, second = command(path, status=2).err.splitlines()
    assert f"{path}, line 1" in first
    assert f"{path}, line 3" in second


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("before", [{}, {"log.csv": "an earlier log"}])
def test_an_interrupted_run_leaves_files_as_they_were(command, tmp_path, monkeypatch, stop, before):
    write = VisitLog.__call__

    def write_and_interrupt(*arguments):
        write(*arguments)
        signal.raise_signal(stop)

    monkeypatch.setattr(VisitLog, "__call__", write_and_interrupt)
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    # A process started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert not command(*SHORT, "--log", tmp_path / "log.csv", status=130).out
    finally:
        signal.signal(signal.SIGINT, previous)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_the_example_script_compares_counts_of_auxiliary_channels(tmp_path, monkeypatch, capsys):
    script = runpy.run_path(str(ROOT / "scripts" / "sweep_auxiliary.py"))
    monkeypatch.setattr(sys, "argv", ["script", "--most", "3", "--csv", str(tmp_path / "out.csv")])
    assert script["main"]() == 0
    assert "auxiliary.channels" in capsys.readouterr().out
    rows = csv_rows((tmp_path / "out.csv").read_text(encoding="utf-8"))
    assert [row["auxiliary.channels"] for row in rows] == ["1", "2", "3"]
    # One overloaded channel serves a job every 24 minutes for 240 hours.
    assert float(rows[0]["served"]) == pytest.approx(600, rel=0.01)
    blocked = [float(row["main.blocked_share"]) for row in rows]
    assert blocked[0] > blocked[1] > blocked[2]
