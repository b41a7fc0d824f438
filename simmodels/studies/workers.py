"""Other processes and other machines, through joblib."""

import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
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
    with _deaf_to_ctrl_c():
        results = parallel(map(delayed(function), tasks))
    try:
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
        with warnings.catch_warnings(action="ignore"):  # that unfinished tasks are dropped
            results.close()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers inherit this as they start, so only the main process reports an interruption."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, previous)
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
            yield
