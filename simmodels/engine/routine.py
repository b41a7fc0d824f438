"""The steps that a channel goes through for each job."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from simpy.events import ProcessGenerator

from simmodels.engine.job import Job
from simmodels.engine.units.supply import Supply
from simmodels.measure.states import State
from simmodels.text.documents import Location

if TYPE_CHECKING:
    from simmodels.engine.channel import Channel


@dataclass(slots=True)
class Step:
    """One stretch of work."""

    slot: int  # where a job's draws hold its time
    state: State  # busy, or setup
    supply: Supply | None
    asks: bool  # it takes or needs something
    settle: Callable[[Job], int]  # works out a time that a formula or a rule gives
    source: Callable[[Job], Hashable]  # of a job's time; see `Timer.source`
    end: Callable[["Channel", Job], ProcessGenerator] | None  # see `routine_maker.py`
    job_slots: Sequence[int] = ()  # of all the job's own steps, if it is one of them
    is_last: bool = False  # of those
    work_rate: Fraction | int = 0  # what its time adds to `job.work`, if a formula names that

    def time(self, job: Job) -> int:
        """A job's time for this step."""
        drawn = job.draws[self.slot]
        return self.settle(job) if drawn < 0 else drawn

    def time_of_batch(self, jobs: Sequence[Job]) -> int:
        """The longest of the jobs' times. Of those with one source, only the first counts."""
        firsts = {self.source(job): job for job in reversed(jobs)}
        return max(map(self.time, firsts.values()))


@dataclass
class Routine:
    """The jobs' own steps, and after them the chores. A job's `step` is an index into `steps`."""

    steps: list[Step] = field(default_factory=list)
    first_steps: dict[Location, int] = field(default_factory=dict)  # by a treatment's `steps_at`
    cleanup: int | None = None
    setup: int | None = None
    setups: dict[int, int] = field(default_factory=dict)  # where the type before makes a difference
    become: Callable[[Job], None] | None = None  # changes the type of a finished job
    mixes_times: bool = False  # the jobs of a batch may have their times from different sources

    def setup_after(self, type_index: int) -> int | None:
        """The step of the setup that follows a job of this type, if there are setups."""
        return self.setups.get(type_index, self.setup)

    def service(self, job: Job) -> int:
        """The time of all the steps of a job that has just entered."""
        steps = self.steps[job.step : job.step + len(self.steps[job.step].job_slots)]
        return sum(step.time(job) for step in steps)
