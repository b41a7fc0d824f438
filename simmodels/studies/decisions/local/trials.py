"""Rough figures for many designs on the same jobs, by which a climb steers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import ModelError
from simmodels.estimates.summary import Summary, summarise
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.measure.tallies import Tallies
from simmodels.model.flow.stability import proven_overloads
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.replicate import Recording, Request
from simmodels.runs.runs import Runs, Sample
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.space import Point, Space
from simmodels.studies.diagnosis.overload import find_overload, ruled_out_by
from simmodels.studies.diagnosis.stranded import standstill_warning
from simmodels.studies.diagnosis.variants import endless
from simmodels.workload.plan import CLIMB_SERIES

# A design's figures are a row: its fault, its score, and how far it is past each requirement.
FAULT = 0  # above 0 if the design is ruled out, and the higher the further it is from working
SCORE = 1
EXCESS = slice(2, None)

_FAULT_IN_THE_RUN = 0.5
_FAULT_OF_A_MISTAKE = 1e6
_SPARE_MARGINS = 0.6  # a design right on a bound could never be shown to meet it
_USUAL_REPLICATIONS = 100  # for each setting, over a whole climb


class Trials:
    """Runs designs on one sample of replications at a time, and remembers their figures."""

    def __init__(self, question: Question, space: Space, runs: Runs) -> None:
        self.question = question
        self.space = space
        self.runs = runs
        self.work = effort.visits(question.models[0], _USUAL_REPLICATIONS * len(space.sizes))
        self.sample = range(CLIMB_SERIES, CLIMB_SERIES)
        self.tried: set[Point] = set()
        self.jobs = 0
        self.visits = 0.0
        self._unused = CLIMB_SERIES
        self._rows: dict[Point, Floats] = {}
        self._tallies: dict[Point, Tallies] = {}
        self._stability: dict[Point, bool] = {}

    def draw_sample(self, count: int) -> None:
        """From now on, designs meet the jobs of so many new replications."""
        self.sample = self._new_replications(count)
        self._rows.clear()
        self._tallies.clear()

    def _new_replications(self, count: int) -> range:
        self._unused += count
        return range(self._unused - count, self._unused)

    def expect(self, replications: int) -> None:
        """Tells the progress of work to come, so that it does not seem done after each step."""
        model = self.question.models[0]
        engine = self.runs.engine_for(model, self.work)
        self.runs.expect(Request(model, range(replications), engine))

    def figures(self, points: Sequence[Point]) -> Floats:
        """A row for each design."""
        models = {}
        for point in (point for point in dict.fromkeys(points) if point not in self._rows):
            model = self.space.build(point)
            if isinstance(model, ModelError):
                self._rows[point] = self._faulty(_FAULT_OF_A_MISTAKE * len(model.problems))
            elif fault := _overload(model):
                self._rows[point] = self._faulty(fault)
            elif self._stability.get(point, True):
                models[point] = model
            else:
                self._rows[point] = self._faulty(_FAULT_IN_THE_RUN)
        samples = self._run(list(models.values()), self.sample)
        for point, sample, row in zip(models, samples, self._rows_of(samples), strict=True):
            self._rows[point] = row
            if sample.tallies:
                self._tallies[point] = replace(sample.tallies, histograms={})
        self.tried.update(models)
        return np.array([self._rows[point] for point in points])

    def luck(self, point: Point, count: int) -> Floats:
        """How much the sample flatters a design on the requirements, by `count` other runs."""
        (row,) = self.figures([point])
        luck = np.zeros_like(row)
        model = self.space.build(point)
        if isinstance(model, Model) and model.is_random and row[EXCESS].size and not row[FAULT]:
            (surer,) = self._rows_of(self._run([model], self._new_replications(count)))
            luck[EXCESS] = 0 if surer[FAULT] else (surer - row)[EXCESS]
        return luck

    def passes_overload_test(self, point: Point) -> bool:
        """Whether a design that was just run is free of overload. The test can be slow."""
        model = self.space.build(point)
        if isinstance(model, ModelError) or self._rows[point][FAULT]:
            return False
        if point not in self._stability and not model.run.allow_overload:
            caution = find_overload(model, self._tallies[point], self.runs)
            self._stability[point] = not (caution and ruled_out_by(caution, model))
        return self._stability.get(point, True)

    def _run(self, models: list[Model], replications: range) -> list[Sample]:
        recording = Recording(MetricSet().plus(self.question.watched))
        visits = sum(effort.visits(model, len(replications)) for model in models)
        samples = []
        for model in models:
            engine = self.runs.engine_for(model, max(self.work, visits))
            samples.append(Sample(model, engine, recording, replications.start))
        self.runs.grow(dict.fromkeys(samples, len(replications)))
        self.jobs = self.runs.jobs  # the climb comes first, so they are all its own
        self.visits += visits
        return samples

    def _rows_of(self, samples: list[Sample]) -> Iterator[Floats]:
        summaries = summarise((sample.model, sample.tallies) for sample in samples)
        return map(self._row, samples, summaries)

    def _row(self, sample: Sample, summary: Summary | None) -> Floats:
        question = self.question
        model = sample.model
        assert question.objective
        if summary is None or standstill_warning(sample, self.runs):
            return self._faulty(_FAULT_IN_THE_RUN)
        try:
            requirements = question.on_metrics_in(model)
            row = [0, summary.term(question.objective).value * question.direction]
            for requirement in requirements:
                spare = _SPARE_MARGINS * requirement.margin if model.is_random else 0
                over = summary.excess(requirement)[0].value + spare - requirement.rounding
                row.append(over / (abs(requirement.bound) or 1))
        except ArithmeticError:  # a probe need not meet the requirements that would prevent it
            row = [math.nan]
        return np.array(row) if np.isfinite(row).all() else self._faulty(_FAULT_IN_THE_RUN)

    def _faulty(self, fault: float) -> Floats:
        return np.array([fault, 0, *(0 for _ in self.question.on_metrics)], dtype=float)


def _overload(model: Model) -> float:
    """0 without a proven overload. It is higher the earlier and the heavier the first one is."""
    unending = None if model.run.allow_overload else endless(model)
    overloads = unending and proven_overloads(unending)
    if not overloads:
        return 0
    name, load = next(iter(overloads.items()))
    phases = [model.phases[k].name for k in network(model).downstream_first]
    last_first = [*reversed(model.stocks), *reversed(model.resources), *phases]
    return last_first.index(name) + 2 - 1 / max(load, 1)
