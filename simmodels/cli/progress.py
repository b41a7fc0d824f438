"""A progress bar on standard error, once the work has proved to be long."""

import sys
import time
from contextlib import suppress
from typing import Any, Self

_QUIET_SECONDS = 1.0


class ProgressBar:
    """A study's `progress` function, which shows a bar on a terminal after a second."""

    def __init__(self) -> None:
        self.show_after = time.monotonic() + _QUIET_SECONDS
        self.bar: Any = None

    def __call__(self, done: float, total: float) -> None:
        if self.bar is None and time.monotonic() > self.show_after and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            self.bar = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4)
            self.task = self.bar.add_task("Simulating")
            self.bar.start()
        if self.bar is not None:
            self.bar.update(self.task, completed=done, total=total)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            with suppress(OSError):  # the terminal may have been closed
                self.bar.stop()
