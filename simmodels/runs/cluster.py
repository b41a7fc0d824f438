"""Sends work to the machines of a Dask cluster.

joblib's own Dask backend is not used for this: it waits for ever for a task that failed there.
"""

import logging
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any

from simmodels.errors import ModelError, NoAnswer, quote
from simmodels.version import __version__

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 30  # long enough for a worker to be started again
_TASKS_SENT_PER_WORKER = 8


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Makes the Dask scheduler at this address the place where parallel work is done."""
    try:
        from distributed import Client
    except ImportError:
        raise ModelError(
            "a cluster needs Dask; install the extra: pip install '.[cluster]'"
        ) from None
    import joblib
    from distributed.utils import silence_logging_cmgr

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise ModelError(f"no Dask scheduler answers at {quote(address)}") from None
    try:
        with _failures_explained():
            if not _has_workers(client):
                raise ModelError(f"the Dask scheduler at {quote(address)} has no workers")
        with joblib.parallel_config(backend="dask", client=client):
            yield
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # a lost scheduler is logged as a traceback
            client.close()


def thread_count(client: Any) -> int:
    """How many tasks the cluster can work on at once."""
    with _failures_explained():
        return sum(client.nthreads(callback_timeout=_SECONDS_WITHOUT_WORKERS).values())


def map_on_cluster(
    client: Any, function: Callable[[Any], Any], tasks: Iterable[Any], workers: int
) -> Iterator[Any]:
    """The function's results in the order of the tasks, or NoAnswer if the cluster fails."""
    import cloudpickle

    # A local function and bytes can be unpacked without simmodels. Anything else would fail
    # inside Dask's own messaging, in the scheduler or the worker, and not as the task's error.
    def carry_out(parcel: bytes, version: str) -> Any:
        installed = import_module("simmodels").__version__
        if installed != version:
            raise ImportError(f"it has simmodels {installed}")
        work, task = pickle.loads(parcel)
        return work(task)

    parcels = (cloudpickle.dumps((function, task)) for task in tasks)
    futures = (client.submit(carry_out, parcel, __version__, pure=False) for parcel in parcels)
    with _failures_explained():
        # Dask cancels the task of a future that is dropped, so an early end needs no tidying.
        sent = deque(islice(futures, _TASKS_SENT_PER_WORKER * workers))
        while sent:
            yield _result(client, sent.popleft())
            sent.extend(islice(futures, 1))


def _result(client: Any, future: Any) -> Any:
    """Waits for a task's result while the cluster has workers. Dask would wait for ever."""
    # Under load, a wait that times out inside Dask can lose its outcome, so we do the waiting.
    is_done = threading.Event()
    future.add_done_callback(lambda _: is_done.set())
    while True:
        try:
            if is_done.wait(1):
                return future.result(timeout=_SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            if future.status == "error":
                raise
        if not _has_workers(client):
            raise NoAnswer(
                f"The cluster has had no workers for {_SECONDS_WITHOUT_WORKERS} s. "
                "No file was written. See the workers' logs for why they stopped."
            )


def _has_workers(client: Any) -> bool:
    thread_count(client)  # unlike the wait below, this gives up on a scheduler that is silent
    try:
        client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
    except TimeoutError:
        return False
    return True


@contextmanager
def _failures_explained() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except KilledWorker:
        raise NoAnswer(
            "A worker stopped each time it was given one of the tasks, perhaps for lack of "
            "memory. No file was written. See the workers' logs."
        ) from None
    except ImportError as error:
        raise NoAnswer(
            f"A worker of the cluster cannot run this study ({error}). No file was written. "
            f"Install simmodels {__version__}, and whatever the model imports, on every worker."
        ) from None
    except (CancelledError, ClosedClientError, OSError) as error:
        raise NoAnswer(
            f"The cluster dropped the work or stopped answering ({type(error).__name__}). "
            "No file was written. See the scheduler's log."
        ) from None
