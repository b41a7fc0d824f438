"""Tries a draft against its log, and adjusts it until each phase waits as long as the log's.

Queueing comes first. Where the log shows a longer queue than the channels explain, they lose some
time after each job. Where it shows a shorter one, they work a little faster. Only what is still
missing then goes into the delays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from simmodels.arrays import Integers
from simmodels.calibration.checking.observed import observe
from simmodels.calibration.checking.staging import replicated, stage
from simmodels.calibration.drafting.phases import DraftPhase
from simmodels.calibration.measuring.figures import figure_names, measure
from simmodels.calibration.measuring.stations import FEW
from simmodels.data.logs.reading import EventLog
from simmodels.errors import NoAnswer
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.runs.replicate import Request
from simmodels.runs.runs import Runs

_HEADLINES = ("throughput", "wait_mean", "time_in_system_mean")
_VISITS_OF_A_TRIAL = 150_000
_MOST_REPLICATIONS = 120
_USUAL_TRIALS = 5  # for the progress
_ROUNDS_FOR_QUEUES = 5
_ROUNDS_FOR_DELAYS = 3
_NEAR = 0.07  # of a phase's wait; its delay is then left alone
_WITHIN_CHANCE = 0.17  # the most of it that is put down to chance
_LUCK = 0.1  # of a wait that is further off, but for no cause that shows
_SLIGHT = 0.005  # of the lead time
_HIGHEST_LOAD = 0.95
_MOST_ERRORS = 2  # over the root of the visits: about one and a half standard errors of a load
_MOST_GAINED = 0.1  # of the work
_LEAST_SLOPE = 0.5
_LEAST_SCALE = 0.5
_WORTHWHILE = 0.2  # of the missing queue, which the furthest time must bring

Figures = dict[str, tuple[float, float]]  # by name, that of the log and that of the draft


@dataclass
class Trials:
    """Simulates the draft as it now stands, and measures it as `check` does."""

    build: Callable[[], Model]
    log: EventLog
    runs: Runs
    has_earlier_jobs: bool  # whether some of the log's jobs are not among the draft's arrivals

    def run(self, first: int = 0) -> Figures:
        """The figures that both have. Trials with the same `first` meet the same jobs."""
        model = self.build()
        observed = replace(observe(model, self.log), has_earlier_jobs=self.has_earlier_jobs)
        staging = stage(model, observed, self.runs)
        visits = max(expected_size(staging.model).visits, len(observed.history.job))
        count = min(math.ceil(_VISITS_OF_A_TRIAL / visits), _MOST_REPLICATIONS)
        staging = replace(staging, replications=count if model.is_random else 1)
        if not self.runs.scheduler.total:
            self.runs.expect(Request(staging.model, range(_USUAL_TRIALS * count), "simpy"))
        drafted = np.ma.masked_invalid(replicated(staging, observed, self.runs, first))
        seen = measure(observed.history, staging.window, len(observed.phases))
        names = figure_names([model.phases[k].name for k in observed.phases])
        if not drafted[:, 0].any():
            raise NoAnswer("it finishes no job in a period like the log's.")
        pairs = zip(seen.tolist(), drafted.mean(axis=0).filled(np.nan).tolist(), strict=True)
        return {n: pair for n, pair in zip(names, pairs, strict=True) if not np.isnan(pair).any()}


def tune(phases: list[DraftPhase], trials: Trials) -> Figures:
    """Adjusts the phases in place, and returns the headline figures of the draft as it is left."""
    first = figures = trials.run()
    phases = [p for p in phases if len(p.station.waits) >= FEW and not p.station.was_full]
    if trials.log.is_own:  # a simulation differs from its model by chance alone
        phases = [phase for phase in phases if phase.delay or phase.station.has_hidden_queue]
    for step in (_try_the_peak, _fit_queues, _fit_delays):
        figures = step(phases, figures, trials)
    has_scaled = _fit_the_whole(phases, figures)
    if has_scaled or figures is not first:
        # On other jobs, so that it is not flattered by the tuning.
        figures = trials.run(_MOST_REPLICATIONS)
    return {name: figures[name] for name in _HEADLINES if name in figures}


def _waits(phase: DraftPhase, figures: Figures) -> tuple[float, float]:
    return figures.get(f"{phase.name}.wait_mean", (0, 0))


def _shortfall(phase: DraftPhase, figures: Figures) -> float:
    """How much longer jobs wait at the phase in the log than in the draft; 0 if it is near."""
    seen, drafted = _waits(phase, figures)
    reach = _NEAR * seen
    if not phase.station.has_hidden_queue:  # a queue varies by chance far more than a delay does
        reach = min(reach + abs(seen - phase.delay) / 2, _WITHIN_CHANCE * max(seen, drafted))
    visits = _visits_per_job(phase, figures)
    is_slight = abs(seen - drafted) * visits <= _SLIGHT * figures["time_in_system_mean"][0]
    return 0 if is_slight or abs(seen - drafted) <= reach else seen - drafted


def _try_the_peak(phases: list[DraftPhase], figures: Figures, trials: Trials) -> Figures:
    """Where the queue alone outlasts the log's wait, tries the peak in all open hours."""
    before = {
        phase: phase.on_duty
        for phase in phases
        if _shortfall(phase, figures) < -phase.delay
        and _at_its_peak(phase).sum() > phase.on_duty.sum()
    }
    if not before:
        return figures
    for phase in before:
        phase.on_duty = _at_its_peak(phase)
    after = trials.run()

    def miss(phase: DraftPhase, figures: Figures) -> float:
        seen, drafted = _waits(phase, figures)
        return abs(seen - drafted) / min(seen, drafted) if seen and drafted else abs(seen - drafted)

    worse = [phase for phase in before if miss(phase, after) >= miss(phase, figures)]
    for phase in worse:
        phase.on_duty = before[phase]
    if len(worse) == len(before):
        return figures
    return trials.run() if worse else after


def _at_its_peak(phase: DraftPhase) -> Integers:
    return (phase.on_duty > 0) * phase.station.peak


def _fit_queues(phases: list[DraftPhase], figures: Figures, trials: Trials) -> Figures:
    """Finds the time that channels lose on each job, or gain, to queue as the log does."""
    searches = []
    for phase in phases:
        shortfall = _shortfall(phase, figures)
        seen, drafted = _waits(phase, figures)
        is_short = shortfall > 0 and not phase.delay
        if phase.station.has_hidden_queue:
            is_short = seen - drafted > _NEAR * abs(seen - phase.delay)
        if phase.station.channels and (is_short or shortfall < -phase.delay):
            searches.append(_QueueSearch(phase, seen, drafted))
    for _ in range(_ROUNDS_FOR_QUEUES):
        has_moved = [search.move() for search in searches]
        if not any(has_moved):
            break
        figures = trials.run()
        for search in searches:  # a change at one phase is felt at the next
            search.record(_waits(search.phase, figures)[1])
    return figures


class _QueueSearch:
    """Looks for one phase's `lost_time`, by false position on the logarithm of its queue."""

    def __init__(self, phase: DraftPhase, seen: float, drafted: float) -> None:
        station = phase.station
        self.phase = phase
        self.reach = _NEAR * max(seen - phase.delay, _NEAR * seen) / 2
        # With no sign of a cause, the log's wait may be partly luck, so it is not met in full.
        luck = 0 if station.has_hidden_queue else math.copysign(_LUCK * seen, drafted - seen)
        self.wanted = max(seen + luck - phase.delay, self.reach)
        if drafted < seen:  # at most the work again, and the channels keep some slack
            share = min(max(_HIGHEST_LOAD / station.load - 1, 0), 1)
        else:  # no more than the error of the log's own load
            share = -min(_MOST_ERRORS / math.sqrt(len(station.work)), _MOST_GAINED)
        self.furthest = share * float(station.work.mean())
        self.queues: dict[float, float] = {}  # by the times that were tried
        self.record(drafted)

    def record(self, wait: float) -> None:
        self.queues[self.phase.lost_time] = max(wait - self.phase.delay, self.reach / 10)

    def move(self) -> bool:
        """Gives the phase the next time to try. Returns False if it is to keep the one it has."""
        before = self.phase.lost_time
        self.phase.lost_time = self._next()
        return self.phase.lost_time != before

    def _next(self) -> float:
        queues, wanted = self.queues, self.wanted
        if abs(queues[self.phase.lost_time] - wanted) <= self.reach:
            return self.phase.lost_time
        high = min((time for time, queue in queues.items() if queue >= wanted), default=None)
        low = max((time for time, queue in queues.items() if queue < wanted), default=None)
        if low is None or high is None:
            if self.furthest not in queues:
                return self.furthest / 2 if len(queues) == 1 else self.furthest
            gained = (queues[self.furthest] - queues[0]) / (wanted - queues[0])
            return self.furthest if gained > _WORTHWHILE else 0
        share = math.log(wanted / queues[low]) / math.log(queues[high] / queues[low])
        return low + share * (high - low)


def _fit_delays(phases: list[DraftPhase], figures: Figures, trials: Trials) -> Figures:
    """Puts what is still missing into the delays, and takes what is too much out of them."""
    slopes = dict.fromkeys(phases, 1.0)  # a longer delay may also carry more jobs past closing time
    for _ in range(_ROUNDS_FOR_DELAYS):
        steps = {p: max(_shortfall(p, figures) / slopes[p], -p.delay) for p in phases}
        steps = {phase: step for phase, step in steps.items() if step}
        if not steps:
            break
        for phase, step in steps.items():
            phase.delay += step
        before, figures = figures, trials.run()
        for phase, step in steps.items():
            change = _waits(phase, figures)[1] - _waits(phase, before)[1]
            slopes[phase] = max(change / step, _LEAST_SLOPE)
    return figures


def _fit_the_whole(phases: list[DraftPhase], figures: Figures) -> bool:
    """Scales all the delays alike if the lead time is still off, and says whether it did.

    Visits that overlap in the log, or routes that it cuts short, leave it so. The wait per job
    would then need another scale, so the one that is taken lies between the two.
    """
    seen, drafted = figures["time_in_system_mean"]
    delayed = sum(phase.delay * _visits_per_job(phase, figures) for phase in phases)
    if abs(seen - drafted) <= _NEAR * seen or delayed < drafted / 2:
        return False
    waited, drafted_wait = figures["wait_mean"]
    missing = (seen - drafted + waited - drafted_wait) / 2
    for phase in phases:
        phase.delay *= max(1 + missing / delayed, _LEAST_SCALE)
    return True


def _visits_per_job(phase: DraftPhase, figures: Figures) -> float:
    return figures.get(f"{phase.name}.throughput", (0, 0))[0] / figures["throughput"][0]
