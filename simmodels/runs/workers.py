"""Shares work among the workers that joblib is set to use: by default, local processes."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import Any

from simmodels.errors import NoAnswer
from simmodels.runs import cluster

_FROM_THE_TERMINAL = [number for number in signal.Signals if number.name in ("SIGINT", "SIGHUP")]


def configured_workers() -> int | None:
    """How many workers the caller chose with joblib.parallel_config, if they did."""
    if "joblib" not in sys.modules:
        return None
    import joblib

    backend, count = joblib.parallel.get_active_backend()
    if count is None and isinstance(backend, joblib.parallel.LokyBackend):
        return None
    if client := _dask_client():
        # A count of 1 would keep the work here, though a cluster may be small or still growing.
        return max(cluster.thread_count(client), 2)
    return max(int(joblib.effective_n_jobs(count or -1)), 1)


def core_count() -> int:
    """How many cores this process may use."""
    import joblib

    return int(joblib.cpu_count())


def in_parallel(function: Callable[[Any], Any], tasks: Iterable[Any], count: int) -> Iterator[Any]:
    """The function's results, in the order of the tasks."""
    if client := _dask_client():
        return cluster.map_on_cluster(client, function, tasks, count)
    return _map_with_joblib(function, tasks, count)


def _dask_client() -> Any:
    import joblib

    backend, _ = joblib.parallel.get_active_backend()
    return backend.client if type(backend).__name__ == "DaskDistributedBackend" else None


def _map_with_joblib(
    function: Callable[[Any], Any], tasks: Iterable[Any], count: int
) -> Iterator[Any]:
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    gives_each_when_done = get_active_backend()[0].supports_return_generator

    workers_end, _ = _lifeline()
    parallel = Parallel(
        count,
        return_as="generator" if gives_each_when_done else "list",
        batch_size=1,
        max_nbytes=None,
        initializer=_end_with_main_process,
        initargs=(workers_end,),
    )
    results = None
    report = threading.excepthook
    threading.excepthook = partial(_unless_from_stopping, report)
    try:
        # Put off for a whole list of results, Ctrl-C would come only when the work is over.
        signals = _signals_put_off() if gives_each_when_done else nullcontext()
        with signals, _terminal_kept_from_children():
            results = parallel(map(delayed(function), tasks))
        for result in results:  # noqa: UP028 (yield from would close it outside the filter below)
            yield result
    except BrokenExecutor:
        raise NoAnswer(
            "A worker stopped before it had finished, perhaps for lack of memory. "
            "No file was written. Try again, with fewer --workers."
        ) from None
    finally:
        if results is not None and gives_each_when_done:
            with warnings.catch_warnings(action="ignore"):  # that unfinished tasks are dropped
                results.close()
        threading.excepthook = report


def _unless_from_stopping(report: Callable[[Any], object], failure: Any) -> None:
    """Reports a thread's failure, except the harmless KeyError of loky's manager.

    The manager raises it when it is stopped just after it was given a task.
    """
    is_manager = getattr(failure.thread, "name", "") == "ExecutorManagerThread"
    if not (is_manager and failure.exc_type is KeyError):
        report(failure)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is sent through. The system closes it however this process ends."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _end_with_main_process(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Delays signals, since one that came while workers start would leave strays."""
    caught: list[int] = []
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (*_FROM_THE_TERMINAL, signal.SIGTERM):
                if callable(previous := signal.getsignal(number)):
                    signal.signal(number, lambda which, frame: caught.append(which))
                    stack.callback(signal.signal, number, previous)
        yield
    if caught:
        signal.raise_signal(caught[0])


@contextmanager
def _terminal_kept_from_children() -> Iterator[None]:
    """Masks Ctrl-C and a closed terminal in the workers that are started meanwhile."""
    from joblib import parallel

    with ExitStack() as stack:
        is_local = isinstance(parallel.get_active_backend()[0], parallel.LokyBackend)
        if is_local and hasattr(signal, "pthread_sigmask"):
            from multiprocessing import resource_tracker

            from joblib.externals.loky.backend import resource_tracker as loky_tracker

            previous = signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_THE_TERMINAL)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, previous)
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
            # Starting either tracker lifts the mask from SIGINT.
            signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_THE_TERMINAL)
        yield
