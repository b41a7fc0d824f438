"""The commands, as a user types them."""

import csv
import io
import json
import os
import runpy
import shutil
import signal
import subprocess
import sys

import jsonschema
import pytest
from lines import CONFIGS, ROOT, line, phase, read_log
from printed import printed
from python_calamine import CalamineWorkbook

import simmodels
from simmodels.cli.main import main
from simmodels.output.visit_log import VisitLog

HAND = CONFIGS / "hand_calculation.yaml"
TWO_PHASE = CONFIGS / "two_phase.yaml"
SHORT = (TWO_PHASE, "--set", "run.duration=20 h", "--set", "run.replications=3")


@pytest.fixture
def command(capsys):
    def command(*words, status=0):
        found = main([str(word) for word in words])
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


@pytest.mark.parametrize("example", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_survives_redirection_in_windows_powershell(command, tmp_path, example):
    printed = command("new", example.stem).out
    assert printed.isascii()
    for table in CONFIGS.glob("*.csv"):
        shutil.copy(table, tmp_path)
    path = tmp_path / "line.yaml"
    path.write_text(printed.encode().decode("cp866"), "utf-16", newline="\r\n")
    assert simmodels.load(path) == simmodels.load(example)


def test_schema_prints_a_valid_json_schema(command):
    schema = json.loads(command("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert "phases" in schema["properties"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["absent.yaml"], "absent.yaml"),
        (["swep", HAND], "'sweep'"),
        (["new", "mm2x"], "mm1"),
        ([HAND, "--set", "server.channels"], "PATH=VALUE"),
        ([HAND, "--set", "server.channels=-1"], "0 or more"),
        ([HAND, "--format", "xml"], "json"),
        ([HAND, "--events", "0"], "1 or more"),
        ([HAND, "--metrics", "servd"], "'served'"),
        ([HAND, "--log", "absent/log.csv"], "folder"),
        (["sweep", HAND], "--vary"),
        (["sweep", HAND, "--vary", "server.channels=-1..2"], "0 or more"),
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


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no hang-up signal")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("before", [{}, {"log.csv": "an earlier log"}])
def test_an_interrupted_run_leaves_files_as_they_were(command, tmp_path, monkeypatch, stop, before):
    write = VisitLog.__call__

    def write_and_interrupt(*arguments):
        write(*arguments)
        signal.raise_signal(getattr(signal, stop))

    monkeypatch.setattr(VisitLog, "__call__", write_and_interrupt)
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    # A process started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        assert not command(*SHORT, "--log", tmp_path / "log.csv", status=130).out
    finally:
        signal.signal(signal.SIGINT, previous)
        signal.signal(signal.SIGHUP, hangup)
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


def test_textbook_symbols_choose_metrics(command):
    rows = csv_rows(command(HAND, "--metrics", "n_out,N0,Q1,Q2", "--format", "csv").out)
    assert {row["metric"]: float(row["mean"]) for row in rows} == {
        "served": 5,
        "server.no_wait": 3,
        "server.starved_time": 5,
        "server.wait_total": 6,
    }
    data = json.loads(command(*SHORT, "--metrics", "Q3,Q4,Q5", "--format", "json").out)
    expected = ["main.blocked_time", "auxiliary.starved_time", "auxiliary.wait_total"]
    assert list(data["metrics"]) == expected
    assert "no metric 'Q4'" in command(HAND, "--metrics", "Q4", status=2).err


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("--seed", "5"), "run has no option --seed; write --set run.seed=VALUE"),
        (("--vary=server.channels=1..3",), "use the command sweep or optimize"),
        (("--reprot", "a.html"), "did you mean '--report'?"),
        (("--set", "server.service=20", "±", "5"), "'±' is not expected; put a value with spaces"),
    ],
)
def test_an_unknown_argument_gets_advice(command, words, advice):
    assert advice in command(HAND, *words, status=2).err


def test_help_is_a_word_too(command):
    assert "--tolerance" in command("help", "optimize").out
    assert "To begin" in command("help").out


def test_arguments_that_the_locale_could_not_decode_are_utf8(command, tmp_path):
    (model := tmp_path / "m.yaml").write_text(
        HAND.read_text("utf-8").replace("name: server", "name: печь"), "utf-8"
    )
    name = "печь".encode().decode("ascii", "surrogateescape")
    options = "--set", f"{name}.service=1", "--metrics", f"{name}.busy_time", "--format", "json"
    assert json.loads(command(model, *options).out)["metrics"]["печь.busy_time"]["mean"] == 5


def test_an_example_says_where_its_data_file_is(command):
    assert str(CONFIGS / "timings.csv") in command("new", "from_data").err
    assert not command("new").err


def test_the_steps_go_to_the_file_too(command, tmp_path):
    for name in ("a.json", "a.csv", "a.xlsx"):
        command(HAND, "--events", 4, "--out", tmp_path / name)
    clocks = [0, 2, 3, 4]
    assert [e["clock"] for e in json.loads((tmp_path / "a.json").read_bytes())["events"]] == clocks
    assert [float(r["clock"]) for r in csv_rows((tmp_path / "a.csv").read_text("utf-8"))] == clocks
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    rows = book.get_sheet_by_name("events", load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == ["clock", *clocks]


def test_the_steps_that_lead_to_a_deadlock_are_listed(command, tmp_path):
    # Job 1 wants a again at 2, where job 2 waits for b.
    (model := tmp_path / "loop.yaml").write_text(
        "arrivals: {interval: 1, first: 0}\nrun: {duration: 9}\nphases:\n"
        "- {name: a, service: 1, queue: 0}\n"
        "- {name: b, service: 1, queue: 0, next: {a: 0.999999, exit: 0.000001}}\n"
    )
    last = command(model, "--events", 20, status=1).out.splitlines()[-1]
    assert last.split()[:2] == ["2", "deadlock"]


@pytest.mark.parametrize(("state", "heading"), [("down", "down"), ("resource_wait", "waits")])
def test_the_table_of_a_long_line_shows_each_state_that_occurred(state, heading):
    def stop_one(running):
        running.phases["g"].channels[0].stop(state)
        yield running.env.timeout(1)

    model = line({"interval": 2}, phase(1, "unlimited"), *[phase(1)] * 6, duration=20)
    text = printed(simmodels.simulate(model, processes=[stop_one]), [])
    (header,) = (row.split() for row in text.splitlines() if " starved " in row)
    assert {"blocked", "setup", "down", "waits"}.intersection(header) == {heading}
