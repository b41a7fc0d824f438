"""Runs the designs of a sweep in turn, each with its paired difference from the one before."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from simmodels.errors import Deadlock
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.choosing import Details
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import ruled_out_by
from simmodels.studies.estimates.differences import Side, differences
from simmodels.studies.estimates.figures import Figures
from simmodels.studies.estimates.summary import Summary
from simmodels.studies.precision import run_to_precision
from simmodels.studies.results import RunResult
from simmodels.studies.running.replicate import Request, choose_engine
from simmodels.studies.running.runner import Runner, seconds_for
from simmodels.studies.simulate import expected_visits, measure
from simmodels.studies.views import Differences

MOST_DESIGNS_IN_DETAIL = 50  # with more, the distributions behind the charts are not kept
_SECONDS_TO_SUMMARISE = 1e-3  # for each phase, with all its metrics
_DESIGNS_PER_WORKER = 4  # with fewer, the workers share each design's replications
_LONGEST_STRETCH = 0.1  # seconds


class Studied(NamedTuple):
    """A design's result, and what a difference from it needs."""

    result: RunResult
    side: Side


def run_designs(question: Question, details: Details, runner: Runner) -> Iterator[Studied]:
    """The question's designs, in order. A worker takes a stretch of neighbours at a time."""
    work = sum(map(expected_visits, question.models))
    is_small = len(question.models) <= MOST_DESIGNS_IN_DETAIL
    requests = [
        Request(
            model,
            range(model.run.replications),
            choose_engine(model, runner.engine, work),
            trace="queues" if is_small else None,
            details=details,
        )
        for model in question.models
    ]
    study = _Study(question.objective, question.on_metrics, question.watched)
    each_phase = _SECONDS_TO_SUMMARISE if details.only is None else 0
    seconds = [seconds_for(r) + each_phase * len(r.model.phases) for r in requests]
    count = runner.workers_for(sum(seconds))
    studied: Iterable[Studied]
    if len(requests) >= _DESIGNS_PER_WORKER * count and max(seconds) < 2:
        size = min(int(_LONGEST_STRETCH / max(seconds)), len(requests) // count // 10) or 1
        starts = range(0, len(requests), size)
        stretches = [requests[start : start + size] for start in starts]
        costs = [sum(seconds[start : start + size]) for start in starts]
        studied = chain.from_iterable(runner.map(study.stretch, stretches, costs))
    else:
        runner.expect(sum(seconds))
        studied = map(partial(study.design, runner), requests)
    designs = zip(question.designs, question.models, _paired(studied), strict=True)
    for settings, model, (result, side) in designs:  # a worker sends back a copy of the model
        yield Studied(replace(result, model=model, settings=settings), side)


@dataclass(frozen=True)
class _Study:
    """The parts of the question that workers are sent. The whole holds every design's model."""

    objective: Term | None
    requirements: list[Requirement]
    watched: list[str]

    def stretch(self, requests: list[Request]) -> list[Studied]:
        """Only the first and the last are still to be paired, so the others' sides are cut down."""
        studied = list(_paired(map(partial(self.design, Runner(count=1)), requests)))
        studied[1:-1] = (Studied(own, side.only(self.watched)) for own, side in studied[1:-1])
        return studied

    def design(self, runner: Runner, request: Request) -> Studied:
        model = request.model
        try:
            summary, unreached = run_to_precision(request, runner)
        except Deadlock as deadlock:
            cautions = [Caution("deadlock", str(deadlock))]
            result = RunResult(model, request.engine, None, {}, cautions, status="deadlock")
            return Studied(result, Side({}, {}))
        requirements = [requirement.in_design(model) for requirement in self.requirements]
        result = measure(summary, request.engine, runner, self.objective, requirements)
        side = Side.of(summary, result.metrics)
        reasons = (ruled_out_by(caution, model) for caution in result.warnings)
        status = next(filter(None, reasons), None) or _standing(summary, requirements)
        metrics = Figures(result.metrics)
        warnings = result.warnings + unreached
        tallies = summary.tallies if request.trace else summary.tallies.lightened()
        result = replace(result, tallies=tallies, metrics=metrics, warnings=warnings, status=status)
        return Studied(result, side)


def _standing(summary: Summary, requirements: list[Requirement]) -> str | None:
    """Says `meets` or `misses` by the means, with `?` where the interval does not settle it."""
    if not requirements:
        return None
    risk = (1 - summary.model.run.confidence) / 2
    verdicts = set()
    for requirement in requirements:
        over, unseen = summary.excess(requirement)
        total = requirement.bound + (over.value if "<" in requirement.sign else -over.value)
        doubt = 0.0
        if summary.model.is_random:
            doubt = max(over.margin(risk), unseen.toward_zero(over.value))
        is_sure = abs(over.value) >= doubt or math.isnan(over.value)
        verdict = "meets" if requirement.may_hold(total, total) else "misses"
        verdicts.add(verdict if is_sure else f"{verdict}?")
    return next(v for v in ("misses", "misses?", "meets?", "meets") if v in verdicts)


def _paired(designs: Iterable[Studied]) -> Iterator[Studied]:
    """Gives a design that has none its difference from the one before."""
    before = None
    for own in designs:
        result = own.result
        if before and result.difference is None and (found := difference(own, before)):
            result = replace(result, difference=Differences(found))
        yield Studied(result, own.side)
        before = own


def difference(one: Studied, other: Studied) -> dict[str, Interval]:
    """One design less the other, on the replications that both have had."""
    result, ours = one
    base, theirs = other
    if result.replication_count != base.replication_count and result.tallies and base.tallies:
        count = min(result.replication_count, base.replication_count)
        names = [name for name in ours.estimates if name in theirs.estimates]
        ours = Side.of_first(Summary(result.model, result.tallies), count, names)
        theirs = Side.of_first(Summary(base.model, base.tallies), count, names)
    return differences(ours, theirs, result.model.run.confidence)
