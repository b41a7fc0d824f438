"""Keeps the charts' Matplotlib settings apart from those of the user's program."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import RcParams, rcParams, rcParamsDefault

_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def private_settings(changes: dict[str, Any]) -> Iterator[None]:
    """Gives this thread, and no other, Matplotlib's default settings with these changes.

    Matplotlib's own rc_context writes to the one rcParams that all threads share, which restyles
    whatever they are drawing. So the values are left alone, and this thread's look-ups diverted.
    """
    settings: dict[str, Any] = dict(rcParamsDefault.items())
    settings.update(RcParams(changes).items())
    thread = threading.current_thread()

    class Diverted(RcParams):
        def __getitem__(self, key: Any) -> Any:
            if self is rcParams and threading.current_thread() is thread and key in settings:
                return settings[key]
            return super().__getitem__(key)

    with _ONE_AT_A_TIME:
        usual = type(rcParams)
        try:
            rcParams.__class__ = Diverted
            yield
        finally:
            rcParams.__class__ = usual
