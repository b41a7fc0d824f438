"""A result survives a file or a stream that cannot be written."""

import errno
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from lines import CONFIGS

import simmodels
from simmodels import api
from simmodels.cli import commands
from simmodels.cli.main import main
from simmodels.errors import NotWritten
from simmodels.output.visit_log import VisitLog

HAND = str(CONFIGS / "hand_calculation.yaml")  # five jobs, all served
TARGETS = {"--out": "out.json", "--report": "page.html", "--log": "log.csv"}
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and ulimit")


@pytest.fixture(autouse=True)
def spare_folder(tmp_path, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("spare")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("simmodels.output.report.render_report", lambda result: "a page")
    return folder


def served(text):
    return json.loads(text)["metrics"]["served"]["mean"]


def kept(message):
    return Path(re.search("its contents are in (.+)", message)[1])


def disk_full(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("locked", TARGETS.values())
def test_a_file_open_in_another_program_is_kept_under_a_new_name(locked, monkeypatch, capsys):
    replace = Path.replace

    def replace_unless_locked(draft, target):
        if target.name == locked:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    Path(locked).write_text("earlier")
    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    assert main([HAND, "--format=json", *map("=".join, TARGETS.items())]) == 3
    printed = capsys.readouterr()
    failure, success = printed.err.splitlines()
    assert served(printed.out) == 5
    assert failure.startswith(f"error: {locked}: cannot be written: access is denied")
    assert {name for name in TARGETS.values() if name not in success} == {locked}
    assert {path.name for path in Path().iterdir()} == {*TARGETS.values(), kept(failure).name}
    assert Path(locked).read_text() == "earlier"
    assert kept(failure).suffix == Path(locked).suffix and kept(failure).stat().st_size


def test_a_result_whose_folder_has_gone_is_kept_in_the_temporary_one(
    spare_folder, monkeypatch, capsys
):
    theory = api.theory

    def lose_the_folder(model):
        Path("gone").rmdir()
        return theory(model)

    Path("gone").mkdir()
    monkeypatch.setattr(api, "theory", lose_the_folder)
    assert main(["theory", str(CONFIGS / "mm1.yaml"), "--out", "gone/out.json"]) == 3
    rescued = kept(capsys.readouterr().err)
    assert rescued.parent == spare_folder
    assert "metrics" in json.loads(rescued.read_text("utf-8"))


def test_a_log_that_fails_leaves_python_the_result(monkeypatch):
    monkeypatch.setattr(VisitLog, "_write", disk_full)
    with pytest.raises(NotWritten, match="no space left") as caught:
        simmodels.simulate(HAND, log="log.csv")
    assert caught.value.result["served"].mean == 5
    assert not list(Path().iterdir())
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_interruption_while_saving_says_what_was_written(monkeypatch, capsys):
    monkeypatch.setattr(
        "simmodels.output.report.render_report", lambda result: signal.raise_signal(signal.SIGINT)
    )
    assert main([HAND, "--format=json", "--out=out.json", "--report=page.html"]) == 130
    printed = capsys.readouterr()
    assert served(printed.out) == 5
    assert printed.err == "Interrupted; wrote out.json.\n"
    assert [path.name for path in Path().iterdir()] == ["out.json"]


def test_a_hangup_is_ignored_under_nohup(monkeypatch):
    monkeypatch.setattr(commands, "model_schema", lambda: signal.raise_signal(signal.SIGHUP))
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert main(["schema"]) == 0
    finally:
        signal.signal(signal.SIGHUP, previous)


def in_shell(words, before=""):
    script = f'{before} "$0" -m simmodels "$1" --format json {words}'
    return subprocess.run(
        ["sh", "-c", script, sys.executable, HAND], capture_output=True, text=True
    )


@needs_linux
def test_with_no_room_for_any_file_the_result_is_still_printed(spare_folder):
    done = in_shell("--out out.xlsx --log log.csv --set run.replications=99", before="ulimit -f 4;")
    assert (done.returncode, served(done.stdout)) == (3, 5)
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["log.csv", "out.xlsx"]
    assert not [*Path().iterdir(), *spare_folder.iterdir()]


@needs_linux
def test_a_result_with_nowhere_else_to_go_is_printed_on_standard_error():
    done = in_shell("> /dev/full")
    result, message = done.stderr.splitlines()
    assert (done.returncode, served(result)) == (3, 5)
    assert message == "error: standard output: cannot be written: no space left on device"


@needs_linux
def test_files_are_written_when_both_streams_are_closed():
    assert in_shell("--out out.json >&- 2>&-").returncode == 3
    assert served(Path("out.json").read_text("utf-8")) == 5


def test_a_reader_that_has_seen_enough_is_no_failure(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    monkeypatch.setattr(sys, "stdout", os.fdopen(writer, "w"))
    assert main([HAND]) == 0
