"""Engines and workers change how long a study takes, and nothing else."""

import json
import subprocess
import sys
import threading
import tracemalloc

import joblib
import pytest
from lines import CONFIGS
from printed import as_json
from small_studies import SHORT, TWO_PHASE, short, single

import simmodels
from simmodels.cli.main import main
from simmodels.runs import scheduler, workers

COMMANDS = {
    "run": ["run", "--set", "run.precision={main.wait_p90: 25%}"],
    "few designs": ["sweep", "--vary", "auxiliary.channels=2,3"],
    "many designs": ["sweep", "--vary", "auxiliary.channels=2..4", "--vary", "main.queue=0..3"],
    "optimize": [
        *("optimize", "--vary", "auxiliary.channels=1..4", "--tolerance", "10%"),
        *("--require", "main.wait_p90 <= 2 h"),
    ],
}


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


def test_joblib_configuration_is_obeyed(monkeypatch):
    threads, each = set(), scheduler.run_each

    def watched(*arguments):
        threads.add(threading.current_thread())
        return each(*arguments)

    alone = as_json(simmodels.simulate(short(), workers=1))
    monkeypatch.setattr(scheduler, "run_each", watched)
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


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_joblibs_other_backends_give_the_same_figures(backend):
    model = simmodels.load(CONFIGS / "two_phase.yaml", {"run.replications": 4})
    with joblib.parallel_config(backend=backend, n_jobs=2):
        shared = simmodels.simulate(model)
    assert shared.metrics == simmodels.simulate(model, workers=1).metrics


def test_a_log_needs_the_name_of_a_file():
    with pytest.raises(simmodels.ModelError, match="log takes the name of a file"):
        simmodels.simulate(CONFIGS / "two_phase.yaml", log=True)
