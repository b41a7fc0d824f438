"""A model as the engines need it: with a clock, and its run in ticks."""

from functools import cached_property

from simmodels import limits
from simmodels.errors import Deadlock, ModelError
from simmodels.model.clock import LONGEST, NEVER, Clock
from simmodels.model.distributions.base import Distribution, Sampler
from simmodels.model.flow.pace import longest_silence
from simmodels.model.flow.size import backlog, clock_for, expected_size
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.text.quantities import write_time

LAST_TICK = LONGEST - 1
# The number of a replication decides its jobs. Each kind of extra run takes its numbers from a
# series of its own, so that it tells nothing about the luck of the others.
SERIES_LENGTH = 10**9
FRESH_SERIES = SERIES_LENGTH  # the finalists of a search
PILOT_SERIES = 2 * SERIES_LENGTH  # the choice of a warm-up
PROBE_SERIES = 3 * SERIES_LENGTH  # the test for overload
CLIMB_SERIES = 4 * SERIES_LENGTH  # the walk of a local search
CHECK_SERIES = 5 * SERIES_LENGTH  # a model beside a log
_SURELY_PAST = 1.05  # times the limit on jobs inside
_EARLY_SIGN = 0.02  # of that limit
_STALLED = 30  # times the longest that a working line could go without finishing a job


@once_for_all_sizes
def _timing(model: Model) -> tuple[Clock, float, int, int | None]:
    """The clock, its tick in the model's unit, and when the warm-up and the run end."""
    clock = clock_for(model)
    assert clock, "loading refuses a model that no clock fits"
    warmup = clock.ticks(model.run.warmup_time)
    duration = model.run.duration
    return clock, clock.time(1), warmup, warmup + clock.ticks(duration) if duration else None


class Plan:
    """The clock, the window and the limits that one model's replications run with."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.size = expected_size(model)
        self.clock, self.tick, self.warmup, self.end = _timing(model)
        # The window is (opening, end]. With no warm-up it includes time 0.
        self.opening = self.warmup or -1
        self.most_inside = min(limits.JOBS_INSIDE, limits.DRAWS_INSIDE // len(model.phases))
        self._samplers: dict[int, Sampler] = {}

    def sampler(self, law: Distribution) -> Sampler:
        """The function that draws from a law. It is kept, since making one can take a while."""
        if id(law) not in self._samplers:
            self._samplers[id(law)] = law.sampler(self.clock)
        return self._samplers[id(law)]

    @cached_property
    def time_targets(self) -> list[int]:
        """By type, the longest time in the line that is on time; NEVER where there is none."""
        targets = (job_type.time_target for job_type in self.model.job_types)
        return [NEVER if target is None else self.clock.ticks(target) for target in targets]

    def check_crowd(self, inside: int, now: int) -> None:
        """Stops a run that is bound to pass the limit early, before it has taken gigabytes."""
        if inside > self.most_inside:
            held = "more than"
        elif inside > _EARLY_SIGN * self.most_inside and self._will_overflow:
            held = f"{inside:,} jobs, and before the end it would hold more than"
        else:
            return
        raise ModelError(
            f"at time {self.clock.time(now):,.6g} the line holds {held} the limit of "
            f"{self.most_inside:,} jobs; it is overloaded: add channels or limit the queue"
        )

    @cached_property
    def _will_overflow(self) -> bool:
        return backlog(self.model) > _SURELY_PAST * self.most_inside

    def stalled(self, since: int, now: int) -> str | None:
        """In words, that a run which ends by its jobs has long come no nearer to that end."""
        silence = self.clock.time(now - since)
        if silence <= _STALLED * longest_silence(self.model):
            return None
        fate = "no job has been served" if self.model.run.jobs else "the line has got no emptier"
        return f"{fate} for {write_time(float(f'{silence:.2g}'), self.model.time_unit)}"

    def never_ends(self, reason: str, cause: str | None = None) -> Deadlock:
        """The error for a run that will never reach its end."""
        advice = f"{cause}. Give" if cause else "Check that jobs can reach the exit, or give"
        return Deadlock(
            f"The run does not end: {reason}. {advice} the run a duration to see what becomes of "
            "them."
        )

    def check_clock(self, now: int) -> None:
        """Stops a run that has outlasted its clock."""
        if now > LAST_TICK:
            raise self.out_of_time()

    def stuck(self, now: int) -> ModelError:
        """The error for an instant that never ends."""
        advice = "give the arrivals or the service a time above 0"
        if self.model.processes:
            advice += ", and see that each loop in your processes lets time pass"
        return ModelError(
            f"time cannot advance past {self.clock.time(now):,.6g}: jobs keep coming and going "
            f"at that instant; {advice}"
        )

    def out_of_time(self) -> ModelError:
        """The error for a run that has outlasted its clock."""
        return ModelError(
            f"the run has not ended by time {self.clock.time(LAST_TICK):.3g}, the limit of its "
            "clock; give it a run.duration"
        )
