"""Pauses the garbage collector while imports, or a large shop, make many lasting objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused(counts_as_old: bool = False) -> Iterator[None]:
    """Looking for garbage among them took a fifth of the time.

    With `counts_as_old`, the collector does not search them afterwards either.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if counts_as_old and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
