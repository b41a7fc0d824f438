"""`optimize`: the best design, with figures from replications that had no part in choosing it.

`Search` picks a leader. `_decide` runs it and its rival again on fresh jobs, since the runs that
chose it would flatter it. `_answer` gathers the results, and `advice.recommend` words the sentence.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from simmodels.cautions import Caution, Status
from simmodels.errors import Deadlock, ModelError, Problem, SearchStopped
from simmodels.estimates.differences import pair
from simmodels.estimates.summary import Summary, summarise
from simmodels.goals.requirements import MARGIN
from simmodels.goals.terms import read_allowance
from simmodels.measure.tallies import Tallies
from simmodels.runs import counting, effort
from simmodels.runs.runs import Runs, Sample
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.candidates import UNBUILDABLE, with_unbuilt
from simmodels.studies.decisions.cautions import edge_warning, gather_warnings
from simmodels.studies.decisions.contender import TOO_CLOSE, Contender
from simmodels.studies.decisions.local.neighbourhood import LocalSearch
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.decisions.search import Search
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import measure
from simmodels.wording.figures import plural

Finals = dict[Contender, RunResult]  # from fresh runs
_MOST_FINALISTS = 5


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(StudyResult):
    """What `optimize` returns. Designs that fell out early have only a few metrics in its tables.

    Attributes:
        ties: The settings of the designs that cannot be told from the best.
        nearest_miss: If no design will do, the one that comes nearest.
        jobs_simulated: The effort of the search.
        promise: How sure the answer is, in words; empty if the search was not decided.
        search: "exhaustive" or "local". After a local one, `designs` holds only the finalists.
    """

    ties: list[dict[str, Any]] = field(default_factory=list)
    nearest_miss: RunResult | None = None
    jobs_simulated: int = 0
    promise: str = ""
    search: str = "exhaustive"
    designs_tried: int = 0
    measured_afresh: Sequence[RunResult] = ()  # the others have the search's figures
    # The objective of those others: the winner's, plus their difference from it on the same jobs.
    paired_objective: Mapping[RunResult, float] = field(default_factory=dict)

    @property
    def featured(self) -> RunResult | None:
        """The design that a report shows in full: the best, or the nearest miss."""
        return self.winner or self.nearest_miss


def optimize(question: Question, tolerance: str, max_jobs: int | None, runs: Runs) -> SearchResult:
    """Searches for the best design, measures it afresh, and words the answer."""
    objective = question.objective
    if objective is None:
        raise ModelError(
            question.why_no_objective
            or "say what is best: add costs: to the model, or use --minimize or --maximize"
        )
    try:
        allowance = read_allowance(question.model, objective, tolerance)
    except ValueError as error:
        raise ModelError(Problem(str(error), setting="the tolerance")) from None
    if max_jobs is not None and not (isinstance(max_jobs, Real) and max_jobs >= 1):
        raise ModelError("max_jobs must be a number of at least 1")
    cautions = question.settle_warmup(runs)
    if question.space:
        search: Search = LocalSearch(question, question.space, allowance, max_jobs, runs)
    else:
        search = Search(question, allowance, max_jobs, runs)
    try:
        result = _answer(question, search, tolerance, cautions)
    except KeyboardInterrupt:
        if best := search.best_so_far():
            raise SearchStopped(advice.best_so_far(best), best) from None
        raise
    options = [*question.options, ("tolerance", tolerance)]
    if max_jobs:
        options.append(("max-jobs", str(max_jobs)))
    return replace(result, options=options)


def _answer(
    question: Question, search: Search, tolerance: str, cautions: list[Caution]
) -> SearchResult:
    objective = question.objective
    assert objective
    first, rival, finals = _decide(search)
    is_local = isinstance(search, LocalSearch)
    listed = _finalists(search, finals) if is_local else search.contenders
    ties = [each for each in search.ties() if not is_local or each in listed]
    results = {}
    fresh = _beside(search, finals[first], listed, finals) if is_local and first else {}
    summaries = summarise((each.model, fresh.get(each, each.tallies)) for each in listed)
    for each, summary in zip(listed, summaries, strict=True):
        result = finals[each] if each in finals else _result_of(each, summary)
        results[each] = replace(result, settings=each.settings, status=_status(search, each, ties))
    winner = results[search.leader] if search.leader else None
    nearest = results[first] if first and not winner else None
    if first and winner:
        lead = None
        if rival:
            both = pair(finals[rival].estimates(), winner.estimates(), [objective.name])
            lead = both.difference().get(objective.name)
        sentence = advice.recommend(question, winner, results[rival] if rival else None, lead)
        if not first.is_feasible:
            sentence += f" {advice.NOT_SHOWN}"
        cautions += winner.warnings + edge_warning(question, winner)
    else:
        sentence = advice.explain_miss(question, nearest)
    designs = with_unbuilt(list(results.values()), question.unbuilt, question.model)
    unbuilt = [design for design in designs if design.status == UNBUILDABLE]
    # A local search lists only its finalists, but tells of the neighbours that it could not build.
    refused = [each.result(question.model, "") for each in search.question.unbuilt]
    cautions += gather_warnings([results[c] for c in listed if c.cautions] + refused)
    if question.designs and not search.is_decided:
        cautions.append(_undecided(search))
    is_promised = search.is_decided and search.leader and not search.leader.may_be_overloaded
    tied = f" {plural(len(ties), 'other design')} cannot be told from it." if ties else ""
    promise = _promise(search, tolerance) + ("" if is_local else tied) if is_promised else ""
    if is_local:
        caveat = advice.LOCAL if promise else advice.LOCAL_UNDECIDED
        sentence += f" {caveat if winner else advice.LOCAL_MISS}"
    return SearchResult(
        question.model,
        designs,
        cautions,
        question.requirements,
        objective,
        winner,
        sentence,
        direction=question.direction,
        ties=[contender.settings for contender in ties],
        nearest_miss=nearest,
        jobs_simulated=search.runs.jobs,
        promise=promise,
        ranking=[results[each] for each in search.ranking() if each in results] + unbuilt,
        search="local" if is_local else "exhaustive",
        designs_tried=search.designs_tried if isinstance(search, LocalSearch) else len(designs),
        measured_afresh=[results[each] for each in listed if each in finals or each in fresh],
        paired_objective=_paired_objective(search, results, finals) if not is_local else {},
    )


def _paired_objective(
    search: Search, results: dict[Contender, RunResult], finals: Finals
) -> dict[RunResult, float]:
    """Means over different runs can be out of order, so a chart goes by these."""
    leader = search.leader
    objective = search.question.objective
    if not (leader and objective and objective.metric):
        return {}
    best = results[leader][objective.name].mean or 0
    return {
        result: best + search.question.direction * search.gap(each, leader)
        for each, result in results.items()
        if each.looks and each not in finals
    }


def _finalists(search: Search, finals: Finals) -> list[Contender]:
    """The few designs that the result of a local search lists, the best first."""
    ranking = [each for each in search.ranking() if each.looks or each.ruled_out]
    return [each for k, each in enumerate(ranking) if k < _MOST_FINALISTS or each in finals]


def _decide(search: Search) -> tuple[Contender | None, Contender | None, Finals]:
    """The leader or the nearest miss, the runner-up, and fresh runs of both."""
    while True:
        search.run()
        ranked = search.ranking()
        rival = None
        first = next((c for c in ranked if _is_presentable(search, c)), None)
        objective = search.question.objective
        if search.leader and objective and objective.metric and not search.question.space:
            rival = next(
                (c for c in ranked[1:] if c.seems_feasible and search.is_stable(c, 1)), None
            )
        finalists = [contender for contender in (first, rival) if contender]
        finals = _final_runs(search, finalists)
        if len(finals) == len(finalists):  # otherwise its fresh runs ruled one out
            return first, rival, finals


def _status(search: Search, contender: Contender, ties: Collection[Contender]) -> Status:
    if contender is search.leader:
        return "best"
    if contender in ties:
        return "tie"
    if not contender.looks and not contender.ruled_out:
        return "dearer"
    return contender.ruled_out or ("worse" if contender.seems_feasible else "misses?")


def _is_presentable(search: Search, contender: Contender) -> bool:
    """The leader or, with none, a design that could be the nearest miss."""
    return contender is search.leader or (contender.is_near_miss and search.is_stable(contender))


def _final_runs(search: Search, finalists: list[Contender]) -> Finals:
    """Runs the finalists afresh, since figures from the search would flatter its choice."""
    question = search.question
    finals: Finals = {}
    count = max([question.model.run.replications] + [each.count for each in finalists[:1]])
    recording = counting.in_full(question.model, question.needed)
    for contender in finalists:
        sample = Sample(contender.model, contender.engine, recording, effort.FRESH)
        unreached: list[Caution] = []
        if finals:  # paired with the winner, however many replications its precision took
            search.runs.grow({sample: count})
        else:
            with suppress(Deadlock):  # the sample tells of it
                _, unreached = search.runs.grow_to_precision(sample, count)
        if contender.rule_out_if_stuck(sample, search.runs):
            break
        count = sample.count
        requirements = question.on_metrics_in(contender.model)
        result = measure(
            sample.summary(), sample.engine, search.runs, question.objective, requirements
        )
        finals[contender] = replace(result, warnings=result.warnings + unreached)
    return finals


def _beside(
    search: Search, first: RunResult, finalists: list[Contender], finals: Finals
) -> dict[Contender, Tallies]:
    """Runs the other finalists on the jobs of the first, so that their figures can be compared."""
    samples = {
        each: Sample(each.model, each.engine, search.recording, effort.FRESH)
        for each in finalists
        if each not in finals and (each.seems_feasible or each.is_near_miss)
    }
    search.runs.grow(dict.fromkeys(samples.values(), first.replication_count))
    return {each: sample.tallies for each, sample in samples.items() if sample.tallies}


def _result_of(contender: Contender, summary: Summary | None) -> RunResult:
    """A design with the few figures that the search has of it."""
    names = contender.recording.metrics.named
    metrics = summary.intervals(names) if summary else dict.fromkeys(names, Interval(None))
    tallies = summary.tallies.lightened() if summary else None
    return RunResult(contender.model, contender.engine, tallies, metrics, contender.cautions)


def _undecided(search: Search) -> Caution:
    if search.leader and search.leader.is_unprovable:
        return Caution(
            "undecided",
            "No number of replications can show that a chance event never happens, so there is no "
            "promise. Give the requirement a bound that leaves some room, such as 0.1%.",
        )
    most = max(contender.count for contender in search.contenders)
    return Caution(
        "undecided",
        f"The effort limit ended the search at {plural(most, 'replication')}, so this is the "
        "answer so far and not a promise. Raise --max-jobs, give a wider --tolerance (an amount, "
        "if the objective is near 0), or lengthen the run.",
    )


def _promise(search: Search, tolerance: str) -> str:
    question = search.question
    confidence = f"With {question.model.run.confidence * 100:g}% confidence, the answer"
    designs = plural(len(question.designs), "design")
    within = f"{search.tolerance.term.name} is within {tolerance} of the best of {designs}"
    if not (question.on_metrics or question.space):
        return f"{confidence}'s {within}."
    met = "; ".join(requirement.text for requirement in question.on_metrics)
    promise = f"{confidence} meets {met}, and its {within} among those that do."
    if question.space:
        promise = (
            f"{confidence} {f'meets {met}, and ' if met else ''}has no neighbour "
            f"{'that does so and ' if met else 'that '}is better by more than {tolerance}. A "
            "neighbour has one unit added, removed or moved, and there are "
            f"{len(question.designs) - 1:,}."
        )
    if close := sum(contender.ruled_out == TOO_CLOSE for contender in search.contenders):
        promise += (
            f" That leaves aside {plural(close, 'design')} too near a bound to tell (meets?), "
            f"with less than {MARGIN:.1%} to spare."
        )
    return promise
