"""A study that is interrupted, or loses a worker, ends cleanly and leaves nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from small_studies import TWO_PHASE

from simmodels.runs import workers


def test_ctrl_c_is_not_lost_while_workers_start():
    def tasks():
        signal.raise_signal(signal.SIGINT)
        yield from range(4)

    with pytest.raises(KeyboardInterrupt):
        list(workers.in_parallel(abs, tasks(), 3))


def test_stopping_just_after_a_task_was_sent_prints_no_traceback(monkeypatch):
    from joblib.externals.loky.process_executor import _ExecutorManagerThread as Manager

    hand_out = Manager.add_call_item_to_queue

    def hand_out_late(manager):
        """Makes a race in loky certain: the stop comes before the tasks are handed out."""
        if manager.is_shutting_down():
            hand_out(manager)

    def tasks():
        signal.raise_signal(signal.SIGINT)
        yield from range(8)

    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    monkeypatch.setattr(Manager, "add_call_item_to_queue", hand_out_late)
    with pytest.raises(KeyboardInterrupt):
        list(workers.in_parallel(abs, tasks(), 2))
    assert not failures


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


class LongStudy:
    """A command in a process group of its own, with far more work than a test waits for."""

    def __init__(self, *options):
        self.psutil = pytest.importorskip("psutil")
        words = [TWO_PHASE, "--engine", "simpy", "--set", "run.replications=50000", *options]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "simmodels", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.family = []

    def workers(self, seconds):
        """Both workers, once each has had this much processor time."""
        with contextlib.suppress(self.psutil.Error):
            self.family = self.psutil.Process(self.process.pid).children(recursive=True)
            found = [p for p in self.family if "LokyProcess" in " ".join(p.cmdline())]
            return found if sum(p.cpu_times().user >= seconds for p in found) == 2 else None

    def is_alive(self, process):
        with contextlib.suppress(self.psutil.NoSuchProcess):
            return process.is_running() and process.status() != self.psutil.STATUS_ZOMBIE

    def assert_ends(self, status, message):
        out, err = self.process.communicate(timeout=60)
        assert (self.process.returncode, out) == (status, ""), err
        assert message in err and len(err.splitlines()) == 1, err
        until(lambda: not any(map(self.is_alive, self.family)))


@pytest.fixture
def start():
    if os.name != "posix":
        pytest.skip("needs process groups")
    started = []

    def start(*options):
        started.append(LongStudy(*options))
        return started[-1]

    yield start
    for study in started:
        if study.process.poll() is None or any(map(study.is_alive, study.family)):
            os.killpg(study.process.pid, signal.SIGKILL)
        study.process.wait()


def test_a_killed_worker_ends_the_study_with_a_message(start):
    study = start("--workers", "2")
    until(lambda: study.workers(0.6))[0].kill()
    study.assert_ends(1, "A worker stopped")


@pytest.mark.parametrize("seconds", [0, 0.6], ids=["starting", "working"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_to_the_whole_group_ends_every_process(start, name, seconds):
    study = start("--workers", "2")
    until(lambda: study.workers(seconds))
    os.killpg(study.process.pid, getattr(signal, name))
    study.assert_ends(130, "Interrupted")


def test_a_closed_terminal_ends_every_process_and_leaves_no_draft(start, tmp_path):
    study = start("--workers", "2", "--out", tmp_path / "out.csv")
    until(lambda: study.workers(0))
    os.killpg(study.process.pid, signal.SIGHUP)
    study.assert_ends(130, "Interrupted")
    assert not list(tmp_path.iterdir())


def test_workers_do_not_outlive_a_main_process_that_is_killed(start, tmp_path):
    study = start("--workers", "2", "--out", tmp_path / "out.csv")
    until(lambda: study.workers(0.3))
    study.process.kill()
    until(lambda: not any(map(study.is_alive, study.family)))
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_the_old_log_and_no_draft(start, tmp_path):
    log = tmp_path / "visits.csv"
    log.write_text("earlier")
    study = start("--workers", "2", "--log", log)
    until(lambda: any(path.stat().st_size > 1000 for path in tmp_path.iterdir()))
    os.killpg(study.process.pid, signal.SIGINT)
    study.assert_ends(130, "Interrupted")
    assert list(tmp_path.iterdir()) == [log] and log.read_text() == "earlier"
