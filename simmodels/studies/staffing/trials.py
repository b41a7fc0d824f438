"""Simulates rotas, and tells how each period stands to the requirements."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmodels.arrays import Flags, Floats
from simmodels.errors import Clash
from simmodels.estimates.periods import DAYS, summarise_periods
from simmodels.estimates.summary import Summary
from simmodels.loading.settings import load
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.replicate import Recording, Request
from simmodels.runs.runs import Runs, Sample
from simmodels.studies.diagnosis.overload import certain_overload
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.studies.staffing.rota import Rota

_MOST_CYCLES = 8  # that one replication measures
_WORK_OF_A_FIRST_LOOK = 100_000
# A full trial with both of these tells a service level to about half a percentage point.
_WORK_OF_A_PERIOD = 60_000
_ENOUGH_CYCLES = 500
_MOST_WORK = 4_000_000  # of a full trial
_FEWEST_REPLICATIONS = 10
_ENOUGH_REPLICATIONS = 64  # for a full trial. If these are too much work, they get fewer cycles


@dataclass(frozen=True)
class Trial:
    """What some replications of one rota showed. Its arrays have a row for each requirement.

    Attributes:
        periods: By the period's index, its estimates; empty if the line cannot run so.
        excess: By how much each period is past the bound; infinite if that is undefined.
        errors: The standard error of the excess.
    """

    periods: dict[int, Summary]
    count: int
    excess: Floats
    errors: Floats

    def per_cycle(self, tally: str) -> Floats:
        """The mean of a tally in each period."""
        values = np.zeros(self.excess.shape[1])
        for index, summary in self.periods.items():
            values[index] = summary.tallies[tally].sum() / summary.tallies[DAYS].sum()
        return values

    def shown_to_hold(self, question: StaffQuestion, risk: float) -> tuple[Flags, Flags]:
        """Where the requirements are shown to hold: in all, and if rare events are left aside."""
        holds = np.zeros((2, *self.excess.shape), dtype=bool)
        for index, summary in self.periods.items():
            for row, requirement in enumerate(question.requirements):
                over, unseen = summary.excess(requirement.in_design(summary.model))
                most = over.value + (over.reach(risk).up if summary.model.is_random else 0)
                holds[:, row, index] = np.add(most, (unseen.up, 0)) <= requirement.rounding
        return holds[0], holds[1]


class Trials:
    """Tries rotas on the same jobs, unless others are asked for, and keeps what it has run.

    Attributes:
        full: How many replications a full trial has.
    """

    def __init__(self, question: StaffQuestion, runs: Runs) -> None:
        self.question = question
        self.runs = runs
        self.work_of_a_cycle = effort.work(_repeating(question, 1), 1) / 2  # with its warm-up
        self.model = self._model_for(_WORK_OF_A_FIRST_LOOK / _FEWEST_REPLICATIONS)
        self.recording = Recording(
            MetricSet(tuple(question.metrics)), percentiles=False, every=question.every
        )
        self.samples: dict[tuple[bytes, int], Sample | None] = {}
        self.full = _FEWEST_REPLICATIONS

    def plan_effort(self, periods: int, trials: float) -> None:
        """Sizes a full trial for so many periods with jobs. The progress expects so many."""
        wanted = max(_WORK_OF_A_PERIOD * periods, _ENOUGH_CYCLES * self.work_of_a_cycle)
        budget = min(wanted, _MOST_WORK)
        self.model = self._model_for(budget / _ENOUGH_REPLICATIONS)
        self.samples = {}
        count = math.ceil(budget / effort.work_of_a_trial(self.model))
        self.full = max(count, 2 * _FEWEST_REPLICATIONS)
        self.runs.expect(Request(self.model, range(int(trials * self.full)), "simpy"))

    def _model_for(self, work: float) -> Model:
        """The model, with as many cycles as a replication with so much work can have."""
        cycles = min(int(work / self.work_of_a_cycle), _MOST_CYCLES)
        return _repeating(self.question, max(cycles, 1))

    def of(self, rota: Rota, share: float, first: int = 0) -> Trial:
        """Runs a share of a full trial, on the replications that are numbered from `first`."""
        key = rota.counts.tobytes(), first
        if key not in self.samples:
            self.samples[key] = self._sample(rota.settings, first) if rota.counts.any() else None
        return self._run(self.samples[key], share)

    def of_today(self, share: float) -> Trial:
        """Runs the model as it is."""
        return self._run(Sample(self.model, "simpy", self.recording), share)

    def _sample(self, settings: dict[str, Any], first: int) -> Sample | None:
        try:
            model = load(self.model, settings)
        except Clash:  # such as too few units for a job that needs several
            return None
        if self.question.repeats and certain_overload(model) and not model.run.allow_overload:
            return None  # a trial may be too short to show what that comes to
        return Sample(model, self.runs.engine_for(model, 0), self.recording, first)

    def _run(self, sample: Sample | None, share: float) -> Trial:
        question = self.question
        shape = len(question.requirements), question.count
        trial = Trial({}, 1, np.full(shape, math.inf), np.zeros(shape))
        if sample is None:
            return trial
        count = max(round(self.full * share), _FEWEST_REPLICATIONS) if sample.model.is_random else 1
        self.runs.grow({sample: count})
        if sample.deadlock or not (sample.tallies and sample.tallies.periods):
            return trial
        model = sample.model
        found = summarise_periods(model, sample.tallies.periods, question.every, question.metrics)
        periods = {int(begin / question.every): summary for (begin, _), summary in found.items()}
        for index, summary in periods.items():
            for row, requirement in enumerate(question.requirements):
                over, _ = summary.excess(requirement.in_design(model))
                if not math.isnan(over.value):
                    trial.excess[row, index] = over.value - requirement.rounding
                    trial.errors[row, index] = np.nan_to_num(over.standard_error)
        return Trial(periods, sample.count, trial.excess, trial.errors)


def _repeating(question: StaffQuestion, cycles: int) -> Model:
    """The model for so many usual cycles, after a warm-up. A run that cannot repeat is kept."""
    model = question.model
    settings: dict[str, Any] = {"run.precision": None, "run.replications": 1}
    if question.repeats:
        warmup = max(math.ceil(model.run.warmup_time / question.cycle), 1) * question.cycle
        settings |= {
            "run.warmup": str(warmup),
            "run.duration": str(cycles * question.cycle),
            "run.holidays": None,
        }
    return load(model, settings)
