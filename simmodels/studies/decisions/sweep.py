"""Every design of a grid, with all metrics and the paired differences between neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from simmodels.errors import Deadlock, NoAnswer
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import ruled_out_by
from simmodels.studies.estimates.differences import Side, differences
from simmodels.studies.estimates.summary import Summary
from simmodels.studies.precision import run_to_precision
from simmodels.studies.results import RunResult, SweepResult
from simmodels.studies.running.replicate import Request, choose_engine
from simmodels.studies.running.runner import Runner, seconds_for
from simmodels.studies.simulate import expected_visits, measure

_SECONDS_TO_SUMMARISE = 2e-3  # for each phase
_MOST_DESIGNS_IN_DETAIL = 50  # with more, the distributions behind the charts are not kept
_DESIGNS_PER_WORKER = 4  # with fewer, the workers share each design's replications


@dataclass(frozen=True)
class _Brief:
    """What a worker needs to know about the question."""

    objective: Term | None
    requirements: list[Requirement]


Studied = tuple[RunResult, Side]


def sweep(question: Question, runner: Runner) -> SweepResult:
    if not question.designs:
        raise NoAnswer(advice.explain_miss(question, None))
    cautions = question.settle_warmup(runner)
    designs: list[RunResult] = []
    objectives: list[Side] = []
    before = None
    for settings, (result, side) in zip(question.designs, _study(question, runner), strict=True):
        difference = (before and _difference((result, side), before)) or None
        before = result, side
        designs.append(replace(result, settings=settings, difference=difference))
        objectives.append(side.only(question.watched))
    swept = SweepResult(
        question.model,
        designs,
        cautions + advice.gather_warnings(designs),
        question.requirements,
        question.objective,
        direction=question.direction,
        options=question.options,
    )
    return _judge(question, swept, objectives)


def _study(question: Question, runner: Runner) -> Iterator[Studied]:
    work = sum(map(expected_visits, question.models))
    requests = [
        Request(model, range(model.run.replications), choose_engine(model, runner.engine, work))
        for model in question.models
    ]
    if len(requests) <= _MOST_DESIGNS_IN_DETAIL:
        requests = [replace(request, trace="queues") for request in requests]
    brief = _Brief(question.objective, question.on_metrics)
    seconds = [seconds_for(r) + _SECONDS_TO_SUMMARISE * len(r.model.phases) for r in requests]
    count = runner.workers_for(sum(seconds))
    if len(requests) >= _DESIGNS_PER_WORKER * count and max(seconds) < 2:
        return runner.map(partial(_study_design, brief, None), requests, seconds)
    runner.expect(sum(seconds))
    return map(partial(_study_design, brief, runner), requests)


def _study_design(brief: _Brief, runner: Runner | None, request: Request) -> Studied:
    try:
        summary, unreached = run_to_precision(request, runner or Runner(count=1), ())
    except Deadlock as deadlock:
        cautions = [Caution("deadlock", str(deadlock))]
        return RunResult(
            request.model, request.engine, None, {}, cautions, status="deadlock"
        ), Side({}, {})
    result = measure(summary, request.engine, brief.objective, brief.requirements)
    reasons = (ruled_out_by(caution, request.model) for caution in result.warnings)
    status = next(filter(None, reasons), None) or _standing(summary, brief.requirements)
    result = replace(result, warnings=result.warnings + unreached, status=status)
    result = result if request.trace else result.without_histograms()
    return result, Side.of(summary, result.metrics)


def _standing(summary: Summary, requirements: list[Requirement]) -> str | None:
    """`meets` or `misses` by the means, with `?` where the interval does not settle it."""
    if not requirements:
        return None
    risk = (1 - summary.model.run.confidence) / 2
    verdicts = set()
    for requirement in requirements:
        over, unseen = summary.excess(requirement)
        total = requirement.bound + (over.value if "<" in requirement.sign else -over.value)
        doubt = (
            max(over.margin(risk), unseen.toward_zero(over.value)) if summary.model.is_random else 0
        )
        sure = abs(over.value) >= doubt or math.isnan(over.value)
        verdicts.add(
            ("meets" if requirement.may_hold(total, total) else "misses") + "?" * (not sure)
        )
    return next(v for v in ("misses", "misses?", "meets?", "meets") if v in verdicts)


def _difference(one: Studied, other: Studied) -> dict[str, Interval]:
    (result, ours), (base, theirs) = one, other
    if result.replication_count != base.replication_count and result.tallies and base.tallies:
        count = min(result.replication_count, base.replication_count)  # only these are paired
        names = [name for name in ours.estimates if name in theirs.estimates]
        ours = Side.of_first(Summary(result.model, result.tallies), count, names)
        theirs = Side.of_first(Summary(base.model, base.tallies), count, names)
    return differences(ours, theirs, result.model.run.confidence)


def _judge(question: Question, result: SweepResult, sides: list[Side]) -> SweepResult:
    """Names the design with the best mean. Only `optimize` makes a promise about it."""
    objective = question.objective
    if objective is None:
        return replace(result, sentence=question.why_no_objective)
    scores = {}
    for index, design in enumerate(result.designs):
        if not design.is_ruled_out:
            score = (
                design[objective.name].mean
                if objective.metric
                else objective.setting_in(design.model)
            )
            if score is not None:
                scores[index] = score * question.direction
    if not scores:
        return replace(
            result,
            sentence="No design meets the requirements."
            if question.on_metrics
            else advice.explain_miss(question, None),
        )
    first, *others = ((result.designs[i], sides[i]) for i in sorted(scores, key=scores.__getitem__))
    rival = others[0] if others and objective.metric else None
    lead = _difference(rival, first).get(objective.name) if rival else None
    sentence = advice.recommend(question, first[0], rival[0] if rival else None, lead)
    if first[0].status == "meets?":
        sentence += f" {advice.NOT_SHOWN}"
    warnings = result.warnings + advice.edge_warning(question, first[0])
    ranking = [design for design, _ in (first, *others)]
    return replace(result, winner=first[0], sentence=sentence, warnings=warnings, ranking=ranking)
