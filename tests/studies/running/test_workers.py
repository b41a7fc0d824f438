"""Engines, workers and clusters change how long a study takes, and nothing else."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import joblib
import pytest
from lines import CONFIGS, exponential, line, phase

import simmodels
from simmodels.cli.main import main
from simmodels.output import formats
from simmodels.studies.running import cluster as dask_cluster
from simmodels.studies.running import runner, workers

TWO_PHASE = CONFIGS / "two_phase.yaml"
SHORT = {"run.duration": "20 h", "run.warmup": "5 h", "run.replications": 7}
AUXILIARY = {"auxiliary.channels": range(1, 5)}
COMMANDS = {
    "run": ["run", "--set", "run.precision={main.wait_p90: 25%}"],
    "few designs": ["sweep", "--vary", "auxiliary.channels=2,3"],
    "many designs": ["sweep", "--vary", "auxiliary.channels=2..4", "--vary", "main.queue=0..3"],
    "optimize": [
        *("optimize", "--vary", "auxiliary.channels=1..4", "--tolerance", "10%"),
        *("--require", "main.wait_p90 <= 2 h"),
    ],
}


def short():
    return simmodels.load(TWO_PHASE, SHORT)


def single(duration, replications=1):
    server = phase(exponential(0.8))
    return line({"interval": exponential(1)}, server, duration=duration, replications=replications)


def test_auto_compiles_only_when_the_work_repays_it():
    assert simmodels.simulate(single(1000)).engine == "simpy"
    assert simmodels.simulate(single(1_000_000)).engine == "compiled"
    assert simmodels.simulate(single(1000, replications=1000)).engine == "compiled"
    assert simmodels.sweep(single(10_000), {"a.queue": range(50)}).engine == "compiled"


@pytest.mark.parametrize("work", [{"engine": "fast"}, {"workers": 0}, {"workers": 1.5}])
def test_bad_choices_are_refused(work):
    with pytest.raises(simmodels.ModelError, match=next(iter(work))):
        simmodels.simulate(single(10), **work)


def test_a_small_run_loads_no_heavy_library():
    script = (
        "import sys; from simmodels.cli.main import main; status = main(sys.argv[1:]); "
        "print(status, *{'numba', 'pandas', 'joblib', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, TWO_PHASE], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "0", done.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_same_bytes_for_any_engine_and_any_workers(name, capsys):
    def printed(engine, count):
        words = [*COMMANDS[name], str(TWO_PHASE), "--format", "json"]
        words += [f"--set={path}={value}" for path, value in SHORT.items()]
        assert main([*words, "--engine", engine, "--workers", str(count)]) == 0
        text = capsys.readouterr().out
        assert json.loads(text)["engine"] == engine
        return text.replace(f'"{engine}"', '"any"')

    alone = printed("simpy", 1)
    assert printed("compiled", 1) == alone
    assert printed("simpy", 3) == alone
    assert printed("compiled", 3) == alone


def as_json(result):
    return formats.to_json(formats.document(result))


def test_joblib_configuration_is_obeyed(monkeypatch):
    threads, each = set(), runner.run_each

    def watched(*arguments):
        threads.add(threading.current_thread())
        return each(*arguments)

    alone = as_json(simmodels.simulate(short(), workers=1))
    monkeypatch.setattr(runner, "run_each", watched)
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert as_json(simmodels.simulate(short())) == alone
    assert threads and threading.main_thread() not in threads


def test_joblib_can_keep_the_work_in_one_process():
    assert workers.configured_workers() is None
    with joblib.parallel_config(n_jobs=1):
        assert workers.configured_workers() == 1


def test_a_failure_in_a_worker_keeps_its_message():
    with pytest.raises(ValueError, match="'many'"):
        list(workers.in_parallel(int, ["1", "many", "3"], 3))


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


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_bytes(cluster):
    def search(**work):
        return as_json(simmodels.optimize(short(), AUXILIARY, tolerance="10%", **work))

    before = cluster.scheduler.n_tasks
    assert search(cluster=cluster.scheduler_address, engine="simpy") == search(engine="simpy")
    assert cluster.scheduler.n_tasks > before


def test_a_cluster_through_joblib_configuration(cluster):
    alone, before = as_json(simmodels.sweep(short(), AUXILIARY)), cluster.scheduler.n_tasks
    with cluster.get_client(), joblib.parallel_config(backend="dask"):
        assert as_json(simmodels.sweep(short(), AUXILIARY)) == alone
    assert cluster.scheduler.n_tasks > before


def test_a_cluster_worker_lost_midway_changes_nothing(cluster):
    victim, killed = cluster.workers[0].pid, []

    def progress(done, total):
        if not killed:
            killed.append(done / total)
            os.kill(victim, signal.SIGTERM)

    model, vary = single(1000, replications=10), {"a.queue": range(16)}
    address = cluster.scheduler_address
    shared = simmodels.sweep(model, vary, engine="simpy", cluster=address, progress=progress)
    assert killed[0] < 0.5
    assert as_json(shared) == as_json(simmodels.sweep(model, vary, engine="simpy", workers=1))


def test_a_task_that_kills_its_workers_ends_the_study(cluster, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)  # Dask's default of 3 is slower
    with (
        cluster.get_client(),
        joblib.parallel_config(backend="dask"),
        pytest.raises(simmodels.NoAnswer, match="A worker stopped each time"),
    ):
        list(workers.in_parallel(os._exit, [1], 2))


@pytest.fixture
def small_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        host="127.0.0.1",
        protocol="tcp",
    ) as cluster:
        yield cluster


def test_a_cluster_of_one_worker_still_gets_the_work(small_cluster):
    simmodels.simulate(short(), cluster=small_cluster.scheduler_address)
    assert small_cluster.scheduler.n_tasks


def test_a_cluster_without_simmodels_is_named_as_the_cause(small_cluster, monkeypatch):
    with dask_cluster.on_cluster(small_cluster.scheduler_address):
        monkeypatch.setitem(sys.modules, "simmodels", None)  # the worker shares this process
        with pytest.raises(simmodels.NoAnswer, match="Install simmodels"):
            list(workers.in_parallel(abs, [1], 2))


def test_a_cluster_with_another_version_is_refused(small_cluster, monkeypatch):
    monkeypatch.setattr(simmodels, "__version__", "0.0.1")
    with pytest.raises(simmodels.NoAnswer, match=r"it has simmodels 0\.0\.1"):
        simmodels.simulate(short(), cluster=small_cluster.scheduler_address)


def test_a_cluster_that_loses_all_its_workers_ends_the_study(small_cluster, monkeypatch):
    with dask_cluster.on_cluster(small_cluster.scheduler_address):
        results = workers.in_parallel(abs, range(100), 2)
        next(results)
        small_cluster.sync(small_cluster.workers[0].close)
        monkeypatch.setattr(dask_cluster, "_SECONDS_WITHOUT_WORKERS", 1)
        with pytest.raises(simmodels.NoAnswer, match="no workers"):
            list(results)


@pytest.mark.parametrize(("engine", "duration"), [("simpy", 20_000), ("compiled", 300_000)])
def test_memory_is_flat_at_ten_times_the_run_length(engine, duration):
    def peak(length):
        tracemalloc.start()
        try:
            simmodels.simulate(single(length), engine=engine, workers=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    simmodels.simulate(single(100), engine=engine)  # what is loaded once is not growth
    assert peak(10 * duration) < 1.3 * peak(duration)
