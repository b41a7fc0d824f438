"""Every design of a grid, with its metrics and the paired differences between neighbours."""

from dataclasses import replace
from functools import partial

from simmodels.errors import NoAnswer
from simmodels.estimates.findings import Findings
from simmodels.measure.metrics.choosing import Details
from simmodels.runs.runner import Runner
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.candidates import with_unbuilt
from simmodels.studies.decisions.cautions import edge_warning, gather_warnings
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.series import MOST_DESIGNS_IN_DETAIL, Studied, pair, run_designs
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import expected_visits
from simmodels.studies.sweep_results import SweepResult

_VISITS_OF_A_SHORT_DESIGN = 200_000  # with more, a second run costs more than its intervals


def sweep(question: Question, runner: Runner) -> SweepResult:
    """Simulates every design of the question, and names the best if there is an objective."""
    if not question.designs:
        raise NoAnswer(advice.explain_miss(question, None))
    cautions = question.settle_warmup(runner)
    details = question.details
    if _may_be_brief(question):
        details = details.nothing_but(question.model, [*question.shown, *details.usual])
    designs = []
    scored = {}
    for result, findings in run_designs(question, details, runner):
        designs.append(result)
        if question.objective and findings:
            scored[result] = findings.only([question.objective.name])
    designs = with_unbuilt(designs, question.unbuilt, question.model)
    swept = SweepResult(
        question.model,
        designs,
        cautions + gather_warnings(designs),
        question.requirements,
        question.objective,
        direction=question.direction,
        options=question.options,
    )
    if any(design.is_brief for design in designs):
        run_again = partial(_run_again, question, runner.engine, runner.worker_count)
        swept = replace(swept, run_again=run_again)
    return _judge(question, swept, scored)


def _may_be_brief(question: Question) -> bool:
    """Whether to count only the metrics that are shown, and to run again if others are read."""
    models = question.models
    if len(models) <= MOST_DESIGNS_IN_DETAIL or question.details.listed:
        return False
    if any(model.run.precision or model.simpy_features for model in models):
        return False
    if len({model.run.replications for model in models}) > 1:
        return False  # their differences are worked out from their tallies
    if question.asked.usual:
        return question.asked.names_a_few(question.model)
    return max(map(expected_visits, models)) < _VISITS_OF_A_SHORT_DESIGN


def _run_again(
    question: Question, engine: str, workers: int | None, metrics: list[str]
) -> list[RunResult]:
    """The designs with these metrics, or if none is named, with all the usual ones."""
    details = Details().nothing_but(question.model, [*question.watched, *metrics])
    studied = run_designs(
        question, details if metrics else question.details, Runner(engine, workers)
    )
    return with_unbuilt([result for result, _ in studied], question.unbuilt, question.model)


def _judge(
    question: Question, result: SweepResult, scored: dict[RunResult, Findings]
) -> SweepResult:
    """Names the design with the best mean. Only `optimize` makes a promise about it."""
    objective = question.objective
    if objective is None:
        return replace(result, sentence=question.why_no_objective)
    scores = {}
    for design in result.designs:
        if design.is_ruled_out:
            continue
        if not objective.metric:
            scores[design] = objective.setting_in(design.model) * question.direction
        elif (mean := design[objective.name].mean) is not None:
            scores[design] = mean * question.direction
    if not scores and question.on_metrics:
        return replace(result, sentence="No design meets the requirements.")
    if not scores:
        return replace(result, sentence=advice.explain_miss(question, None))
    ranking = sorted(scores, key=scores.__getitem__)
    winner = ranking[0]
    rival = lead = None
    if len(ranking) > 1 and objective.metric:
        rival = ranking[1]
        both = pair(Studied(rival, scored[rival]), Studied(winner, scored[winner]))
        lead = both and both.difference().get(objective.name)
    sentence = advice.recommend(question, winner.usual, rival, lead)
    if winner.status == "meets?":
        sentence += f" {advice.NOT_SHOWN}"
    warnings = result.warnings + edge_warning(question, winner)
    return replace(result, winner=winner, sentence=sentence, warnings=warnings, ranking=ranking)
