"""The steps that a channel goes through for each job."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from simpy.events import ProcessGenerator

from simmodels.engine.job import Job
from simmodels.engine.units.supply import Supply
from simmodels.measure.states import State


@dataclass(slots=True)
class Step:
    """One stretch of work."""

    slot: int  # where a job's draws hold its time
    state: State  # busy, or setup
    supply: Supply | None
    asks: bool = False  # it takes or needs something
    is_last: bool = True  # of the job's own steps
    end: Callable[[Any, Job], ProcessGenerator] | None = None  # see `step_ends.py`


@dataclass
class Routine:
    """The job's own steps, and after them the chores. A job's `step` is an index into `steps`."""

    steps: list[Step]
    service_slots: list[int]  # of the job's own steps
    cleanup: int | None = None
    setups: dict[int, int] = field(default_factory=dict)  # by the type that the channel had before
