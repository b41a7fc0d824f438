"""Worker processes that stay ready, so that an answer need not wait for imports."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_AT_FIRST = 2  # one answers while the other is still dropping the last answer
_MOST = 4  # with a search and a download under way too
_PATIENCE = 3  # seconds for a cancelled task to end by itself
_TICK = 0.05
_A_MOMENT = 0.3  # a task that waits longer for a worker has one more started
_DIED = "The run stopped before it had finished, perhaps for lack of memory. Try a shorter one."


class _Worker:
    def __init__(self) -> None:
        here = str(Path(__file__).parents[2])
        paths = os.pathsep.join(filter(None, (here, os.environ.get("PYTHONPATH"))))
        self.process = subprocess.Popen(
            # With -P, no file in the model's folder can pass for a module.
            [sys.executable, "-P", "-m", "simmodels.live.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # The tracker clears up after a worker that is killed, and need not say so.
            env=os.environ | {"PYTHONPATH": paths, "PYTHONWARNINGS": "ignore:resource_tracker"},
            start_new_session=True,  # Ctrl-C is for the server, which ends its workers
        )
        self.was_ready = False
        self._sending = threading.Lock()

    def send(self, task: tuple[str, Message] | None) -> None:
        """Gives it a task or, with None, cancels the one that it has."""
        assert self.process.stdin
        with self._sending, suppress(OSError, ValueError):  # `messages` tells if it has died
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()

    def messages(self) -> Iterator[Message]:
        """What it says until its task is done. Raises EOFError if it dies."""
        assert self.process.stdout
        try:
            while (message := pickle.load(self.process.stdout)) is not None:
                yield message
        except pickle.UnpicklingError:
            raise EOFError from None


class Pool:
    """Runs tasks in lanes. A new task cancels the one that is in its lane."""

    def __init__(self) -> None:
        self._ready: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._all: list[_Worker] = []
        self._lanes: dict[str, threading.Event] = {}
        self._is_closed = False
        self._starting = threading.Lock()
        self._start(_AT_FIRST)

    def _start(self, count: int) -> None:
        """Starts more workers, unless some are starting already."""

        def start() -> None:
            for _ in range(count):  # one after another, so that the first is ready soon
                if self._is_closed:
                    break
                self._all.append(worker := _Worker())
                with suppress(EOFError):  # then its first task says that it died
                    list(worker.messages())
                    worker.was_ready = True
                self._ready.put(worker)
            self._starting.release()

        alive = sum(worker.process.poll() is None for worker in self._all)
        if alive < _MOST and self._starting.acquire(blocking=False):
            threading.Thread(target=start, daemon=True).start()

    def cancel(self, lane: str) -> None:
        """Asks the lane's task to stop. It may still say what it had found."""
        if lane in self._lanes:
            self._lanes[lane].set()

    def run(self, lane: str, task: str, arguments: Message) -> Iterator[Message]:
        """Starts a task of `tasks.py`, and gives its messages as they come."""
        self.cancel(lane)
        cancelled = self._lanes[lane] = threading.Event()
        outbox: queue.Queue[Message | None] = queue.Queue()
        work = (task, arguments), cancelled, outbox
        threading.Thread(target=self._see_through, args=work, daemon=True).start()
        try:
            yield from iter(outbox.get, None)
        finally:
            cancelled.set()  # the page may have gone

    def _see_through(
        self, task: tuple[str, Message], cancelled: threading.Event, outbox: queue.Queue[Any]
    ) -> None:
        worker = None
        while not (worker or cancelled.is_set()):
            try:
                worker = self._ready.get(timeout=_A_MOMENT)
            except queue.Empty:
                self._start(1)
            if worker and worker.was_ready and worker.process.poll() is not None:
                worker = None  # it was killed while it had nothing to do
        if worker and cancelled.is_set():
            self._ready.put(worker)
        elif worker:
            is_done = threading.Event()
            worker.send(task)
            watch = threading.Thread(
                target=_stop_if, args=(cancelled, is_done, worker), daemon=True
            )
            watch.start()
            try:
                for message in worker.messages():
                    outbox.put(message)
            except EOFError:
                worker.process.wait()
                outbox.put({} if cancelled.is_set() else {"failure": _DIED})
            is_done.set()
            outbox.put(None)
            watch.join()  # so that it cannot cancel the worker's next task
            if worker.process.poll() is None:
                self._ready.put(worker)
        outbox.put(None)

    def close(self) -> None:
        """Ends the workers. Any of their own end with them."""
        self._is_closed = True
        for cancelled in self._lanes.values():
            cancelled.set()
        for worker in self._all:
            worker.process.kill()
            worker.process.wait()


def _stop_if(cancelled: threading.Event, is_done: threading.Event, worker: _Worker) -> None:
    while not is_done.is_set():
        if cancelled.wait(_TICK) and not is_done.is_set():
            worker.send(None)
            if not is_done.wait(_PATIENCE):
                worker.process.kill()
                worker.process.wait()
            return
