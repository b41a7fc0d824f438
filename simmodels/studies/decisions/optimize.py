"""`optimize`: the best design, with figures from replications that had no part in choosing it.

`Search` picks a leader. The leader and its runner-up are then run again on fresh jobs, since the
runs that chose them would flatter the leader. The fresh figures are the ones reported, but they
never change the ranking.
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
from simmodels.runs import counting
from simmodels.runs.runs import Runs, Sample
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.candidates import UNBUILDABLE, with_unbuilt
from simmodels.studies.decisions.cautions import edge_warning, gather_warnings
from simmodels.studies.decisions.contender import TOO_CLOSE, Contender
from simmodels.studies.decisions.local.neighbourhood import LocalSearch
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.decisions.search import EFFORT_FOR_A_RIVAL, Search
from simmodels.studies.decisions.today import as_it_is
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import result_of
from simmodels.wording.figures import plural
from simmodels.wording.glossary import in_a_sentence
from simmodels.workload.plan import FRESH_SERIES

Results = dict[Contender, RunResult]
_MOST_FINALISTS = 6
_EARLY = 2  # times fewer replications than the winner has
_MOST_FINALISTS_OF_A_CLIMB = 5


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
    measured_afresh: Sequence[RunResult] = ()  # on the same jobs; the others keep the search's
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
        finals = _search_and_rerun(search)
        result = _gather(question, search, finals, tolerance)
    except KeyboardInterrupt:
        if best := search.best_so_far():
            raise SearchStopped(advice.best_so_far(best), best) from None
        raise
    options = [*question.options, ("tolerance", tolerance)]
    if max_jobs:
        options.append(("max-jobs", str(max_jobs)))
    return replace(result, options=options, warnings=cautions + result.warnings)


def _search_and_rerun(search: Search) -> Results:
    """Runs the search, and returns the fresh results of its finalists.

    The first finalist is the leader or, with none, the nearest miss. A second is the runner-up.
    """
    while True:
        search.run()
        ranked = search.ranking()
        first = next((c for c in ranked if _is_presentable(search, c)), None)
        if first is None:
            return {}
        if finals := _rerun(search, first, _runner_up(search, ranked)):
            return finals


def _is_presentable(search: Search, contender: Contender) -> bool:
    """The leader or, with none, a design that could be the nearest miss."""
    is_leader = contender is search.leader
    return is_leader or (contender.is_near_miss and search.passes_overload_test(contender))


def _runner_up(search: Search, ranked: list[Contender]) -> Contender | None:
    """The design to set the leader against. A local search, or the least of a setting, has none."""
    objective = search.question.objective
    if search.question.space or not (search.leader and objective and objective.metric):
        return None
    rivals = (each for each in ranked[1:] if each.seems_feasible)
    return next((c for c in rivals if search.passes_overload_test(c, EFFORT_FOR_A_RIVAL)), None)


def _rerun(search: Search, first: Contender, rival: Contender | None) -> Results | None:
    """Runs the finalists on the same fresh jobs. Returns None if that rules one of them out."""
    question = search.question
    runs = search.runs
    recording = counting.in_full(question.model, question.needed)
    best = Sample(first.model, first.engine, recording, first=FRESH_SERIES)
    unreached: list[Caution] = []
    with suppress(Deadlock):  # the sample tells of it
        count = max(question.model.run.replications, first.count)
        _, unreached = runs.grow_to_precision(best, count)
    if first.rule_out_if_stuck(best, runs):
        return None
    samples = {first: best}
    if rival:
        samples[rival] = Sample(rival.model, rival.engine, recording, first=FRESH_SERIES)
        runs.grow({samples[rival]: best.count})
        if rival.rule_out_if_stuck(samples[rival], runs):
            return None
    finals = {}
    for each, sample in samples.items():
        requirements = question.on_metrics_in(each.model)
        finals[each] = result_of(
            sample.summary(), each.engine, runs, question.objective, requirements
        )
    finals[first] = replace(finals[first], warnings=finals[first].warnings + unreached)
    return finals


def _gather(question: Question, search: Search, finals: Results, tolerance: str) -> SearchResult:
    """Puts together the result of a finished search: its designs, its sentence and its promise."""
    finalists = _finalists(search, finals)
    listed = finalists if question.space else search.contenders
    ties = [each for each in search.ties() if not question.space or each in listed]
    beside = _beside(search, finalists, finals)
    results = {}
    summaries = summarise((each.model, beside.get(each, each.tallies)) for each in listed)
    for each, summary in zip(listed, summaries, strict=True):
        result = finals[each] if each in finals else _as_searched(each, summary)
        results[each] = replace(result, settings=each.settings, status=_status(search, each, ties))
    designs = with_unbuilt(list(results.values()), question.unbuilt, question.model)
    unbuilt = [design for design in designs if design.status == UNBUILDABLE]
    leading = [results[each] for each in finals]
    best = leading[0] if search.leader else None
    today = as_it_is(question, best, leading, search.runs) if question.designs else None
    winner = results[search.leader] if search.leader else None
    promise = _promise(search, tolerance, len(ties))
    afresh = [each for each in listed if each in finals or each in beside]
    return SearchResult(
        question.model,
        designs,
        _warnings(question, search, results),
        question.requirements,
        question.objective,
        winner,
        _sentence(question, search, leading, today),
        direction=question.direction,
        ties=[contender.settings for contender in ties],
        as_it_is=today,
        nearest_miss=leading[0] if leading and not winner else None,
        jobs_simulated=search.runs.jobs,
        promise=promise,
        ranking=[results[each] for each in search.ranking() if each in results] + unbuilt,
        search="local" if question.space else "exhaustive",
        designs_tried=search.designs_tried if isinstance(search, LocalSearch) else len(designs),
        measured_afresh=[results[each] for each in afresh],
        paired_objective={} if question.space else _paired_objective(search, results, afresh),
    )


def _sentence(
    question: Question, search: Search, finalists: list[RunResult], today: RunResult | None
) -> str:
    """The answer in words, from the fresh results of the finalists."""
    if not search.leader:
        sentence = advice.explain_miss(question, finalists[0] if finalists else None)
        return f"{sentence} {advice.LOCAL_MISS}" if question.space else sentence
    assert question.objective
    objective = question.objective.name
    winner = finalists[0]
    rival = lead = None
    if len(finalists) > 1:
        rival = finalists[1]
        lead = pair(rival.estimates(), winner.estimates(), [objective]).difference().get(objective)
        if rival.status == "tie":  # the search had the stricter test, and there is one verdict
            lead = Interval(0.0)
    sentence = advice.recommend(question, winner, today, rival, lead)
    if not search.leader.is_feasible:
        sentence += f" {advice.NOT_SHOWN}"
    if question.space:
        sentence += f" {advice.LOCAL}"
    return sentence


def _warnings(question: Question, search: Search, results: Results) -> list[Caution]:
    cautions = []
    if search.leader:
        winner = results[search.leader]
        cautions += winner.warnings + edge_warning(question, winner)
    # A local search lists only its finalists, but tells of the neighbours that it could not build.
    refused = [each.result(question.model, "") for each in search.question.unbuilt]
    cautions += gather_warnings([results[each] for each in results if each.cautions] + refused)
    if question.designs and not search.is_decided:
        cautions.append(_undecided(search))
    return cautions


def _paired_objective(
    search: Search, results: Results, afresh: list[Contender]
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
        if each.looks and each not in afresh
    }


def _finalists(search: Search, finals: Results) -> list[Contender]:
    """The few designs that are shown side by side, the best first."""
    most = _MOST_FINALISTS_OF_A_CLIMB if search.question.space else _MOST_FINALISTS
    ranking = [each for each in search.ranking() if each.looks or each.ruled_out]
    return [each for k, each in enumerate(ranking) if k < most or each in finals]


def _status(search: Search, contender: Contender, ties: Collection[Contender]) -> Status:
    if contender is search.leader:
        return "best"
    if contender in ties:
        return "tie"
    if not contender.looks and not contender.ruled_out:
        return "dearer"
    return contender.ruled_out or ("worse" if contender.seems_feasible else "misses?")


def _beside(search: Search, listed: list[Contender], finals: Results) -> dict[Contender, Tallies]:
    """Runs the other listed designs on the same fresh jobs, so that they can be compared.

    After a long search, those that fell out early are not worth so many runs.
    """
    if not finals:
        return {}
    count = next(iter(finals.values())).replication_count
    if count > _EARLY * search.question.model.run.replications and not search.question.space:
        listed = [each for each in listed if count <= _EARLY * each.count]
    samples = {
        each: Sample(each.model, each.engine, search.recording, first=FRESH_SERIES)
        for each in listed
        if each not in finals and (each.seems_feasible or each.is_near_miss)
    }
    search.runs.grow(dict.fromkeys(samples.values(), count))
    return {each: sample.tallies for each, sample in samples.items() if sample.tallies}


def _as_searched(contender: Contender, summary: Summary | None) -> RunResult:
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


def _promise(search: Search, tolerance: str, ties: int) -> str:
    """How sure the answer is, in words; nothing if the search could not make it sure."""
    if not (search.is_decided and search.leader) or search.leader.may_be_overloaded:
        return ""
    question = search.question
    is_tied = ties and not question.space
    tied = f" {plural(ties, 'other design')} cannot be told from it." if is_tied else ""
    confidence = f"With {question.model.run.confidence * 100:g}% confidence, the answer"
    designs = plural(len(question.designs), "design")
    name = search.tolerance.term.name
    within = f"{in_a_sentence(question.model, name)} is within {tolerance} of the best of {designs}"
    if not (question.on_metrics or question.space):
        return f"{confidence}'s {within}.{tied}"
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
    return promise + tied
