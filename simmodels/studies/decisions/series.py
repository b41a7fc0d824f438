"""Runs the designs of a sweep in turn, each with its paired difference from the one before."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from simmodels.errors import Deadlock
from simmodels.estimates.differences import Pair, differences
from simmodels.estimates.findings import Findings
from simmodels.estimates.summary import Summary, work_out_together
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.choosing import Details
from simmodels.runs.replicate import Request, choose_engine
from simmodels.runs.runner import Runner, seconds_for
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import ruled_out_by
from simmodels.studies.precision import run_to_precision
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import expected_visits, measure

MOST_DESIGNS_IN_DETAIL = 50  # with more, the distributions behind the charts are not kept
_SECONDS_TO_SUMMARISE = 1e-3  # for each phase, with all its metrics
_DESIGNS_PER_WORKER = 4  # with fewer, the workers share each design's replications
_LONGEST_STRETCH = 0.1  # seconds


class Studied(NamedTuple):
    """A design's result, and what a difference from it needs."""

    result: RunResult
    findings: Findings | None  # if it did not deadlock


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
    stretches: Iterator[list[Studied]]
    if len(requests) >= _DESIGNS_PER_WORKER * count and max(seconds) < 2:
        size = min(int(_LONGEST_STRETCH / max(seconds)), len(requests) // count // 10) or 1
        starts = range(0, len(requests), size)
        tasks = [requests[start : start + size] for start in starts]
        costs = [sum(seconds[start : start + size]) for start in starts]
        stretches = runner.map(study.stretch, tasks, costs)
    else:
        runner.expect(sum(seconds))
        stretches = (study.stretch([request], runner) for request in requests)
    designs = zip(question.designs, question.models, _joined(stretches), strict=True)
    for settings, model, (result, findings) in designs:  # a worker sends back a copy of the model
        yield Studied(replace(result, model=model, settings=settings), findings)


def _joined(stretches: Iterator[list[Studied]]) -> Iterator[Studied]:
    """The designs of all the stretches. The first of each is paired with the design before."""
    before: list[Studied] = []
    for stretch in stretches:
        yield _paired([*before[-1:], stretch[0]])[-1]
        yield from stretch[1:]
        before = stretch


@dataclass(frozen=True)
class _Study:
    """The parts of the question that workers are sent. The whole holds every design's model."""

    objective: Term | None
    requirements: list[Requirement]
    watched: list[str]

    def stretch(self, requests: list[Request], runner: Runner | None = None) -> list[Studied]:
        """Runs some neighbours, and pairs them with each other."""
        runner = runner or Runner(count=1)
        runs = [_run(request, runner) for request in requests]
        work_out_together(summary for summary, _ in runs if summary)
        studied = _paired(
            [self._design(runner, r, *run) for r, run in zip(requests, runs, strict=True)]
        )
        # Only the first and the last are still to be paired, so the others need not send it all.
        studied[1:-1] = (
            Studied(result, findings.only(self.watched) if findings and self.watched else None)
            for result, findings in studied[1:-1]
        )
        return studied

    def _design(
        self, runner: Runner, request: Request, summary: Summary | None, notes: list[Caution]
    ) -> Studied:
        model = request.model
        if summary is None:
            return Studied(
                RunResult(model, request.engine, None, {}, notes, status="deadlock"), None
            )
        requirements = [requirement.in_design(model) for requirement in self.requirements]
        result = measure(summary, request.engine, runner, self.objective, requirements)
        reasons = (ruled_out_by(caution, model) for caution in result.warnings)
        status = next(filter(None, reasons), None) or _standing(summary, requirements)
        tallies = summary.tallies if request.trace else summary.tallies.lightened()
        result = replace(result, tallies=tallies, warnings=result.warnings + notes, status=status)
        return Studied(result, summary.findings(summary.names))


def _run(request: Request, runner: Runner) -> tuple[Summary | None, list[Caution]]:
    """A design's summary, unless it deadlocks, and the warnings of its run."""
    try:
        return run_to_precision(request, runner)
    except Deadlock as deadlock:
        return None, [Caution("deadlock", str(deadlock))]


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


def _paired(designs: Sequence[Studied]) -> list[Studied]:
    """The designs, each but the first with its difference from the one before."""
    possible = (pair(own, before) for before, own in pairwise(designs))
    pairs = {index: own for index, own in enumerate(possible, 1) if own}
    paired = list(designs)
    for index, found in zip(pairs, differences(list(pairs.values())), strict=True):
        result, findings = designs[index]
        paired[index] = Studied(replace(result, difference=found or None), findings)
    return paired


def pair(one: Studied, other: Studied) -> Pair | None:
    """Two designs on the replications that both have had, unless one of them deadlocked."""
    result, ours = one
    base, theirs = other
    if not (ours and theirs and result.tallies and base.tallies):
        return None
    if result.replication_count != base.replication_count:
        count = min(result.replication_count, base.replication_count)
        names = [name for name in ours.rows if name in theirs.rows]
        ours = Summary(result.model, result.tallies).findings_of_first(count, names)
        theirs = Summary(base.model, base.tallies).findings_of_first(count, names)
    return Pair(ours, theirs, result.model.run.confidence)
