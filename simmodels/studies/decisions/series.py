"""Runs designs in turn, each with its paired difference from the one before."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from simmodels.cautions import Caution, Status
from simmodels.errors import Deadlock
from simmodels.estimates.differences import Pair, differences, pair
from simmodels.estimates.findings import Figures, Findings
from simmodels.estimates.summary import Summary, work_out_together
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.choosing import USUAL_METRICS, MetricSet, has_metric
from simmodels.model.model import Model
from simmodels.runs import counting, effort
from simmodels.runs.replicate import Recording, Request
from simmodels.runs.runs import Runs, Sample
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.overload import ruled_out_by
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import result_of


class Studied(NamedTuple):
    """A design's result, and what a difference from it needs."""

    result: RunResult
    findings: Findings | None  # if it did not deadlock


def run_designs(question: Question, recording: Recording, runs: Runs) -> Iterator[Studied]:
    """The question's designs in order, each with its figures, warnings and status."""
    visits = sum(map(effort.visits_of_a_run, question.models))
    requests = [
        Request(model, range(model.run.replications), runs.engine_for(model, visits), recording)
        for model in question.models
    ]
    judge = _Judge(question.watched, question.objective, question.on_metrics)
    studied = _joined(runs.in_stretches(judge.study, requests))
    for settings, model, design in zip(question.designs, question.models, studied, strict=True):
        # A worker sends back a copy of the model.
        yield Studied(replace(design.result, model=model, settings=settings), design.findings)


def run_beside(
    model: Model,
    other: RunResult | None,
    runs: Runs,
    wanted: MetricSet = USUAL_METRICS,
    requirements: Sequence[Requirement] = (),
) -> RunResult:
    """One more design, on the jobs of another if that has any, with its warnings and status."""
    replications = range(model.run.replications)
    engine = runs.engine_for(model, effort.visits_of_a_run(model))
    if other and other.tallies:
        replications = other.tallies.replications
        engine = "simpy" if model.simpy_features else other.engine
    request = Request(model, replications, engine, counting.in_full(model, wanted))
    usable = [each for each in requirements if all(has_metric(model, m) for m in each.metrics)]
    (studied,) = _Judge([], None, usable).study(runs, [request])
    return studied.result


def recount_designs(designs: list[RunResult], wanted: MetricSet, runs: Runs) -> list[RunResult]:
    """Copies of a sweep's designs that have these metrics, and their differences, from new runs."""
    requests = {}
    for design in designs:
        if design.tallies:
            recording = Recording(wanted)
            requests[design] = Request(
                design.model, design.tallies.replications, design.engine, recording
            )
    studied = _joined(runs.in_stretches(_Measurer([]).study, list(requests.values())))
    copies = {}
    for design, (again, _) in zip(requests, studied, strict=True):
        difference = design.difference and again.difference
        copies[design] = replace(
            design, tallies=again.tallies, metrics=again.metrics, difference=difference
        )
    return [copies.get(design, design) for design in designs]


@dataclass(frozen=True)
class _Measurer:
    """Works out the figures of designs. It is sent to workers, so it holds no model."""

    watched: list[str]  # the metrics whose findings are needed afterwards

    def study(self, runs: Runs, requests: Sequence[Request]) -> list[Studied]:
        """Runs some neighbours, and pairs them with each other."""
        outcomes = [_run(request, runs) for request in requests]
        work_out_together(summary for summary, _ in outcomes if summary)
        studied = []
        for request, (summary, cautions) in zip(requests, outcomes, strict=True):
            if summary is None:
                result = RunResult(request.model, request.engine, None, {}, cautions)
                studied.append(Studied(replace(result, status="deadlock"), None))
                continue
            result = self._result(runs, summary, request.engine)
            tallies = summary.tallies if request.recording.trace else summary.tallies.lightened()
            result = replace(result, tallies=tallies, warnings=result.warnings + cautions)
            studied.append(Studied(result, summary.all_findings))
        studied = _paired(studied)
        # Only the first and the last are still to be paired, so the others need not send it all.
        studied[1:-1] = (
            Studied(result, findings.only(self.watched) if findings and self.watched else None)
            for result, findings in studied[1:-1]
        )
        return studied

    def _result(self, runs: Runs, summary: Summary, engine: str) -> RunResult:
        return RunResult(summary.model, engine, summary.tallies, Figures(*summary.all_findings))


@dataclass(frozen=True)
class _Judge(_Measurer):
    """Also gives each design its warnings and its status."""

    objective: Term | None
    requirements: list[Requirement]

    def _result(self, runs: Runs, summary: Summary, engine: str) -> RunResult:
        model = summary.model
        requirements = [requirement.in_design(model) for requirement in self.requirements]
        result = result_of(summary, engine, runs, self.objective, requirements)
        reasons = (ruled_out_by(caution, model) for caution in result.warnings)
        status = next(filter(None, reasons), None) or _standing(summary, requirements)
        return replace(result, status=status)


def _run(request: Request, runs: Runs) -> tuple[Summary | None, list[Caution]]:
    """A design's summary, unless it deadlocks, and the warnings of its run."""
    sample = Sample(request.model, request.engine, request.recording, request.replications.start)
    try:
        return runs.grow_to_precision(sample, len(request.replications))
    except Deadlock as deadlock:
        return None, [Caution.of_deadlock(str(deadlock))]


def _standing(summary: Summary, requirements: list[Requirement]) -> Status | None:
    """Says `meets` or `misses` by the means, with `?` where the interval does not settle it."""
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
    worst_first: tuple[Status, ...] = ("misses", "misses?", "meets?", "meets")
    return next((verdict for verdict in worst_first if verdict in verdicts), None)


def _joined(stretches: Iterator[list[Studied]]) -> Iterator[Studied]:
    """The designs of all the stretches. The first of each is paired with the design before."""
    before: list[Studied] = []
    for stretch in stretches:
        yield _paired([*before[-1:], stretch[0]])[-1]
        yield from stretch[1:]
        before = stretch


def _paired(designs: Sequence[Studied]) -> list[Studied]:
    """The designs, each but the first with its difference from the one before."""
    possible = (pair_of(design, before) for before, design in pairwise(designs))
    pairs = {index: both for index, both in enumerate(possible, 1) if both}
    paired = list(designs)
    for index, found in zip(pairs, differences(list(pairs.values())), strict=True):
        result, findings = designs[index]
        paired[index] = Studied(replace(result, difference=found or None), findings)
    return paired


def pair_of(one: Studied, base: Studied) -> Pair | None:
    """Two designs on the replications that both have had, unless one of them deadlocked."""
    if not (one.findings and base.findings):
        return None
    if one.result.replication_count == base.result.replication_count:
        return Pair(one.findings, base.findings, one.result.model.run.confidence)
    names = (name for name in one.findings.rows if name in base.findings.rows)
    return pair(one.result.estimates(), base.result.estimates(), names)
