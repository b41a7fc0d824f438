"""A Dask cluster gives the same results as one process, or a message with the cause."""

import os
import signal
import sys

import joblib
import pytest
from printed import as_json
from small_studies import short, single

import simmodels
from simmodels.runs import cluster as dask_cluster
from simmodels.runs import workers

AUXILIARY = {"auxiliary.channels": range(1, 5)}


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
