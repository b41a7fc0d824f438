"""The SimPy environment of one replication."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import simpy

from simmodels.errors import ModelError
from simmodels.model import fields
from simmodels.model.clock import LONGEST, Clock
from simmodels.model.sections import Scope
from simmodels.text.documents import from_python


class Environment(simpy.Environment):
    """Schedules in whole ticks, so that ties are real.

    The engine reads `ticks`. For users' own processes, `now` and `timeout` are in the model's
    unit of time, so ordinary SimPy code works unchanged.
    """

    ticks: Any = simpy.Environment.now

    def __init__(self, clock: Clock, time_unit: str | None) -> None:
        super().__init__()
        self.clock = clock
        self.time_unit = time_unit

    @property
    def now(self) -> float:
        """The time in the model's unit."""
        return self.clock.time(self.ticks)

    def timeout(self, delay: Any = 0, value: Any = None) -> simpy.Timeout:
        """An event after so long: a number, a timedelta, or text such as "8 h"."""
        if not (isinstance(delay, int | float) and delay >= 0):
            delay = _read_time(str(from_python(delay)), self.time_unit)
        ticks = LONGEST if delay == math.inf else self.clock.ticks(Fraction(delay))
        return simpy.Timeout(self, ticks, value)


@lru_cache(maxsize=256)
def _read_time(text: str, time_unit: str | None) -> Fraction:
    try:
        return fields.time(text, Scope(time_unit))
    except ValueError as error:
        raise ModelError(f"a process asked for a timeout: {error}") from None
