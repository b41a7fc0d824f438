"""Every design of a grid, with its metrics and the paired differences between neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property

from simmodels.errors import NoAnswer
from simmodels.estimates.findings import Findings
from simmodels.measure.metrics.choosing import USUAL_METRICS, MetricSet
from simmodels.runs import counting
from simmodels.runs.runs import Runs
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.candidates import with_unbuilt
from simmodels.studies.decisions.cautions import edge_warning, gather_warnings
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.decisions.series import Studied, pair_of, recount_designs, run_designs
from simmodels.studies.decisions.today import as_it_is
from simmodels.studies.results import RunResult


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult(StudyResult):
    """What `sweep` returns: a grid's designs, each with its difference from the one before."""

    recorded: MetricSet = USUAL_METRICS  # the metrics that each design has
    workers: int | None = None  # for a second run

    def designs_with(self, wanted: MetricSet = USUAL_METRICS) -> list[RunResult]:
        """Copies of the designs that also have these metrics, and their differences."""
        for designs in filter(None, (self.designs, self._copies.get(USUAL_METRICS))):
            if not any(design.lacks(wanted) for design in designs):
                return designs
        if wanted not in self._copies:
            both = wanted.plus(self.recorded.named)
            self._copies[wanted] = recount_designs(self.designs, both, Runs(workers=self.workers))
        return self._copies[wanted]

    @cached_property
    def _copies(self) -> dict[MetricSet, list[RunResult]]:
        return {}


def sweep(question: Question, runs: Runs) -> SweepResult:
    """Simulates every design of the question, and names the best if there is an objective."""
    if not question.designs:
        raise NoAnswer(advice.explain_miss(question, None))
    cautions = question.settle_warmup(runs)
    recording = counting.for_a_sweep(question.models, question.needed, question.shown)
    designs = []
    scored = {}
    for result, findings in run_designs(question, recording, runs):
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
        recorded=recording.metrics,
        workers=runs.scheduler.worker_count,
    )
    swept = _judge(question, swept, scored, runs)
    if swept.winner is None:
        return replace(swept, as_it_is=as_it_is(question, None, designs, runs))
    return swept


def _judge(
    question: Question, result: SweepResult, scored: dict[RunResult, Findings], runs: Runs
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
        both = pair_of(Studied(rival, scored[rival]), Studied(winner, scored[winner]))
        lead = both and both.difference().get(objective.name)
    today = as_it_is(question, winner.with_metrics(), result.designs, runs)
    sentence = advice.recommend(question, winner.with_metrics(), today, rival, lead)
    if winner.status == "meets?":
        sentence += f" {advice.NOT_SHOWN}"
    warnings = result.warnings + edge_warning(question, winner)
    result = replace(result, winner=winner, sentence=sentence, as_it_is=today)
    return replace(result, warnings=warnings, ranking=ranking)
