"""Other processes and other machines, through joblib."""

import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from simmodels.errors import ModelError, NoAnswer, quote

_CONNECTION_SECONDS = 5


def configured_workers() -> int | None:
    """How many workers the caller chose with joblib.parallel_config, if they did."""
    if "joblib" not in sys.modules:
        return None
    import joblib

    backend, count = joblib.parallel.get_active_backend()
    if count is None and isinstance(backend, joblib.parallel.LokyBackend):
        return None
    return max(int(joblib.effective_n_jobs(count or -1)), 1)


def core_count() -> int:
    import joblib

    return int(joblib.cpu_count())


def in_parallel(function: Callable[[Any], Any], tasks: Iterable[Any], count: int) -> Iterator[Any]:
    """The results, in the order of the tasks."""
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    parallel = Parallel(count, return_as="generator", batch_size=1, max_nbytes=None)
    results, report = None, threading.excepthook
    threading.excepthook = partial(_unless_from_aborting, report)
    try:
        with _signals_put_off(), _ctrl_c_kept_from_children():
            results = parallel(map(delayed(function), tasks))
        for result in results:  # noqa: UP028 (yield from would close it outside the filter below)
            yield result
    except Exception as error:
        if isinstance(error, BrokenExecutor) or type(error).__module__.startswith("distributed"):
            raise NoAnswer(
                "A worker stopped before it had finished, perhaps for lack of memory. "
                "No file was written. Try again, with fewer --workers."
            ) from None
        raise
    finally:
        if results is not None:
            with warnings.catch_warnings(action="ignore"):  # that unfinished tasks are dropped
                results.close()
        threading.excepthook = report


def _unless_from_aborting(report: Callable[[Any], object], failure: Any) -> None:
    """Stopped just after it was given a task, loky's manager looks for the task that it dropped."""
    is_manager = getattr(failure.thread, "name", "") == "ExecutorManagerThread"
    if not (is_manager and failure.exc_type is KeyError):
        report(failure)


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """An interruption while workers start would leave some that nothing knows of."""
    caught: list[int] = []
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(previous := signal.getsignal(number)):
                    signal.signal(number, lambda which, frame: caught.append(which))
                    stack.callback(signal.signal, number, previous)
        yield
    if caught:
        signal.raise_signal(caught[0])


@contextmanager
def _ctrl_c_kept_from_children() -> Iterator[None]:
    """Workers inherit the mask, so only the main process reports an interruption."""
    from joblib import parallel

    with ExitStack() as stack:
        is_local = isinstance(parallel.get_active_backend()[0], parallel.LokyBackend)
        if is_local and hasattr(signal, "pthread_sigmask"):
            from multiprocessing import resource_tracker

            from joblib.externals.loky.backend import resource_tracker as loky_tracker

            resource_tracker.ensure_running()  # starting either of them lifts the mask
            loky_tracker.ensure_running()
            previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous)
        yield


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise ModelError(
            "a cluster needs Dask; install the extra: pip install '.[cluster]'"
        ) from None
    import joblib

    try:
        client = Client(address, timeout=_CONNECTION_SECONDS)
    except (OSError, ValueError):
        raise ModelError(f"no Dask scheduler answers at {quote(address)}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECTION_SECONDS)
        except TimeoutError:
            raise ModelError(f"the Dask scheduler at {quote(address)} has no workers") from None
        with joblib.parallel_config(backend="dask"):
            # joblib keeps the work here if the cluster has one thread, as it may while it grows.
            backend, _ = joblib.parallel.get_active_backend()
            threads = backend.effective_n_jobs
            backend.effective_n_jobs = lambda n_jobs: max(threads(n_jobs), 2)
            yield
