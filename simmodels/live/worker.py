"""A process that does the page's tasks, one at a time. `pool.py` starts it and talks to it."""

import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from simmodels.errors import ModelError, NoAnswer, SearchStopped
from simmodels.live.pool import Message
from simmodels.live.tasks import TASKS, warm_up

_BETWEEN_REPORTS = 0.2  # seconds
_OUR_FAULT = "Something went wrong in simmodels itself. Its terminal has the details."


class _Server:
    """The worker's side of the pipes."""

    def __init__(self) -> None:
        self.tasks: queue.Queue[tuple[str, Message, threading.Event]] = queue.Queue()
        self._inbox = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        self._outbox = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print would spoil a message
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        cancelled = threading.Event()
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                if task := pickle.load(self._inbox):
                    cancelled = threading.Event()
                    self.tasks.put((task[0], task[1], cancelled))
                else:
                    cancelled.set()
        os._exit(0)  # however the server ended

    def send(self, message: Message | None) -> None:
        pickle.dump(message, self._outbox)
        self._outbox.flush()


def _outcome(messages: Iterator[Message], cancelled: threading.Event) -> Iterator[Message]:
    """A task's messages, and then one for whatever ended it early."""
    try:
        for message in messages:
            yield message
            if cancelled.is_set():
                return
    except SearchStopped as stop:
        yield {"stopped": str(stop), "best": {path: str(v) for path, v in stop.best.items()}}
    except KeyboardInterrupt:
        return
    except (ModelError, NoAnswer) as error:
        yield {"failure": str(error)}
    except MemoryError:
        yield {"failure": "Out of memory. If the line is overloaded, limit its waiting places."}
    except Exception:
        traceback.print_exc()
        yield {"failure": _OUR_FAULT}


def _do(server: _Server, name: str, arguments: dict[str, Any], cancelled: threading.Event) -> None:
    next_report = time.monotonic() + _BETWEEN_REPORTS

    def progress(done: float, total: float) -> None:
        nonlocal next_report
        if cancelled.is_set():
            raise KeyboardInterrupt  # as Ctrl-C would, but only where it is safe
        if time.monotonic() > next_report:
            next_report = time.monotonic() + _BETWEEN_REPORTS
            server.send({"progress": done / (total or 1)})

    for message in _outcome(TASKS[name](progress=progress, **arguments), cancelled):
        server.send(message)


def main() -> None:
    """Does tasks until the server ends. None says that it is ready for the next."""
    server = _Server()
    warm_up()
    while True:
        server.send(None)
        _do(server, *server.tasks.get())


if __name__ == "__main__":
    main()
