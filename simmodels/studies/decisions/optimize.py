"""The best design, with figures from replications that had no part in choosing it."""

from dataclasses import replace
from numbers import Real

from simmodels.errors import Deadlock, ModelError, Problem, SearchStopped
from simmodels.estimates.differences import Pair
from simmodels.estimates.summary import Summary, summarise
from simmodels.goals.requirements import MARGIN
from simmodels.goals.terms import read_allowance
from simmodels.measure.tallies import Tallies
from simmodels.runs import effort
from simmodels.runs.replicate import Request
from simmodels.runs.runner import Runner
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions import advice
from simmodels.studies.decisions.candidates import UNBUILDABLE, with_unbuilt
from simmodels.studies.decisions.cautions import edge_warning, gather_warnings
from simmodels.studies.decisions.contender import TOO_CLOSE, Contender
from simmodels.studies.decisions.local.neighbourhood import LocalSearch
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.search import Search
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.stranded import CutShort, stranded_warning
from simmodels.studies.headline import headline
from simmodels.studies.precision import run_to_precision
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import measure
from simmodels.studies.sweep_results import SearchResult
from simmodels.wording.figures import plural

Finals = dict[Contender, tuple[RunResult, Summary]]
_MOST_FINALISTS = 5


def optimize(
    question: Question, tolerance: str, max_jobs: int | None, runner: Runner
) -> SearchResult:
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
    cautions = question.settle_warmup(runner)
    if question.space:
        search: Search = LocalSearch(question, question.space, allowance, max_jobs, runner)
    else:
        search = Search(question, allowance, max_jobs, runner)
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
    names = headline(question.model, list(question.grid), objective, question.requirements)
    names += (name for name in question.asked.named if name not in names)
    ties = [each for each in search.ties() if not is_local or each in listed]
    status = {search.leader: "best"} | dict.fromkeys(ties, "tie")
    results = {}
    fresh = _beside(search, finals[first][0], listed, finals) if is_local and first else {}
    summaries = summarise((each.model, fresh.get(each, each.tallies)) for each in listed)
    for each, summary in zip(listed, summaries, strict=True):
        result = finals[each][0] if each in finals else _result_of(search, each, summary, names)
        standing = status.get(each) or _status(each)
        results[each] = replace(result, settings=each.settings, status=standing)
    winner = results[search.leader] if search.leader else None
    nearest = results[first] if first and not winner else None
    if first and winner:
        lead = None
        if rival:
            name = objective.name
            theirs, ours = (finals[c][1].findings([name]) for c in (rival, first))
            lead = Pair(theirs, ours, question.model.run.confidence).difference()[name]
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
        jobs_simulated=search.jobs,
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


def _status(contender: Contender) -> str:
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
    unreached: list[Caution]
    count = max([question.model.run.replications] + [c.replication_count for c in finalists[:1]])
    for contender in finalists:
        engine = search.engine(contender)
        fresh = range(effort.FRESH, effort.FRESH + count)
        request = Request(contender.model, fresh, engine, trace="queues", details=question.details)
        try:
            if finals:  # paired with the winner, however many replications its precision took
                summary = Summary(contender.model, *search.runner.run([request]))
                unreached = []
            else:
                summary, unreached = run_to_precision(request, search.runner)
        except Deadlock as deadlock:
            contender.rule_out("deadlock", Caution("deadlock", str(deadlock)))
            break
        if isinstance(stranded := stranded_warning(contender.model, summary.tallies), CutShort):
            contender.rule_out("stranded", stranded)
            break
        count = len(summary.tallies)
        search.jobs += int(summary.tallies["simulated"].sum())
        requirements = question.on_metrics_in(contender.model)
        result = measure(summary, engine, search.runner, question.objective, requirements)
        finals[contender] = replace(result, warnings=result.warnings + unreached), summary
    return finals


def _beside(
    search: Search, first: RunResult, finalists: list[Contender], finals: Finals
) -> dict[Contender, Tallies]:
    """Runs the other finalists on the jobs of the first, so that their figures can be compared."""
    others = [
        each
        for each in finalists
        if each not in finals and (each.seems_feasible or each.is_near_miss)
    ]
    fresh = range(effort.FRESH, effort.FRESH + first.replication_count)
    requests = [
        Request(c.model, fresh, search.engine(c), search.extremes, details=search.details)
        for c in others
    ]
    results = dict(zip(others, search.runner.run(requests), strict=True))
    search.jobs += sum(int(tallies["simulated"].sum()) for tallies in results.values())
    return {each: tallies for each, tallies in results.items() if not tallies.deadlock}


def _result_of(
    search: Search, contender: Contender, summary: Summary | None, names: list[str]
) -> RunResult:
    metrics = summary.intervals(names) if summary else dict.fromkeys(names, Interval(None))
    tallies = summary.tallies.lightened() if summary else None
    return RunResult(
        contender.model, search.engine(contender), tallies, metrics, contender.cautions
    )


def _undecided(search: Search) -> Caution:
    if search.leader and search.leader.is_unprovable:
        return Caution(
            "undecided",
            "No number of replications can show that a chance event never happens, so there is no "
            "promise. Give the requirement a bound that leaves some room, such as 0.1%.",
        )
    most = max(contender.replication_count for contender in search.contenders)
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
