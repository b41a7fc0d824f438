"""Runs the line as it is and each change to it on the same jobs, and says what each gains."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from simmodels.cautions import OVERLOADED, Caution, jobs_pile_up
from simmodels.errors import ModelError, Problem, SearchStopped, quote
from simmodels.estimates.differences import clear_sign, gain, gain_interval, pair
from simmodels.goals import costs
from simmodels.goals.requirements import Requirement
from simmodels.loading.scenarios import AS_IT_IS, Scenario
from simmodels.measure.metrics.choosing import MetricSet, has_metric
from simmodels.model.model import Model
from simmodels.runs import counting
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.comparing.changes import admit_scenarios, single_changes
from simmodels.studies.comparing.payback import has_one_off_prices, weigh
from simmodels.studies.comparing.result import CompareResult, Outcome
from simmodels.studies.comparing.sentences import conclude
from simmodels.studies.decisions.candidates import Unbuilt
from simmodels.studies.decisions.cautions import gather_warnings
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.series import run_designs
from simmodels.studies.diagnosis.bottleneck import Limits
from simmodels.studies.diagnosis.experiment import gain_metric, is_clear, ranked, ties
from simmodels.studies.effects import CANNOT_COPE
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import unused_setting_warnings

_RUNS_OF_AN_EXPERIMENT = 2  # about, for the progress


def compare(
    model: Model,
    requirements: list[Requirement],
    asked: MetricSet,
    runs: Runs,
    guess: Callable[[Model], Model] | None = None,
) -> CompareResult:
    """Compares the model's scenarios or, if it has none, one change at a time.

    A `guess` is a further change to every design, with which no bottleneck is sought.
    After Ctrl-C it raises SearchStopped, with what the changes that were finished gain.
    """
    scenarios, unbuilt = admit_scenarios(model)
    has_scenarios = bool(scenarios or unbuilt)
    if guess:
        model = guess(model)
        scenarios = [each._replace(model=guess(each.model)) for each in scenarios]
    question = _question([Scenario(AS_IT_IS, {}, model), *scenarios], requirements, asked)
    cautions = question.settle_warmup(runs)
    # Single changes are known only after the first run. About three for each part will follow.
    changes = len(scenarios) if has_scenarios else 3 * (len(model.phases) + len(model.pools))
    runs.expect_runs(question.model, 1 + changes)
    done: list[RunResult] = []
    limits = Limits()
    try:
        _run(question, runs, done)
        if not has_scenarios:
            scenarios = single_changes(done[0].model, done[0].tallies)
            runs.expect_runs(question.model, len(scenarios) + _RUNS_OF_AN_EXPERIMENT)
            if scenarios:
                _run(_question(scenarios, requirements, asked), runs, done)
            limits = limits if guess else done[0].limits(runs.beside(model))
    except KeyboardInterrupt:
        if len(done) < 2:
            raise
        names = [scenario.name for scenario in scenarios[: len(done) - 1]]
        so_far = _compared(question, done, names, {}, None)
        raise SearchStopped(
            f"Of the changes so far:\n{so_far.sentence}", so_far.best or {}
        ) from None
    names = [scenario.name for scenario in scenarios]
    result = _compared(question, done, names, unbuilt, None if has_scenarios else limits)
    return replace(result, warnings=cautions + result.warnings)


def _compared(
    question: Question,
    results: list[RunResult],
    names: list[str],
    unbuilt: dict[str, Unbuilt],
    found: Limits | None,
) -> CompareResult:
    """Sets each result against the first. What was `found` comes with single changes only."""
    base, *changed = results
    has_scenarios = found is None
    requirements = question.requirements
    for name, refused in unbuilt.items():
        names.insert(refused.position, name)
        changed.insert(refused.position, refused.result(base.model, base.engine))
    bottleneck = found.bottleneck if found and found.bottleneck and found.bottleneck.names else None
    metric = bottleneck.metric if bottleneck else _metric(base)
    if base.model.has_dues and base.mean("late") and not jobs_pile_up(base.warnings):
        metric = "late"
    designs = {name: _set_against(each, base) for name, each in zip(names, changed, strict=True)}
    compared = (name for name, each in designs.items() if metric in (each.difference or {}))
    summaries = {name: designs[name].estimates() for name in compared}
    gains = ranked(
        {name: gain(summary, base.estimates(), metric) for name, summary in summaries.items()}
    )
    limits = {
        name: gain_interval(summary, base.estimates(), metric)
        for name, summary in summaries.items()
    }
    order = names if has_scenarios else list(dict.fromkeys((*gains, *names)))
    named = {AS_IT_IS: base} | {name: designs[name] for name in order}
    result = CompareResult(
        question.model,
        list(named.values()),
        _warnings(named),
        requirements,
        options=[("require", requirement.text) for requirement in requirements],
        outcomes=[_outcome(name, each, base, limits.get(name)) for name, each in named.items()],
        metric=metric,
        has_scenarios=has_scenarios,
        bottleneck=bottleneck,
    )
    if has_scenarios:
        result = replace(result, winner=_cheapest(result.designs))
        return replace(result, sentence=conclude(result, [], None))
    usable = {name: share for name, share in gains.items() if _may_lead(designs[name])}
    leaders = _leaders(base.model, usable, limits)
    result = replace(result, winner=designs[leaders[0]] if leaders else None)
    return replace(result, sentence=conclude(result, leaders, found))


def _run(question: Question, runs: Runs, done: list[RunResult]) -> None:
    """Adds each result as soon as it is there, so that Ctrl-C loses none."""
    recording = counting.in_full(question.model, question.needed)
    done += (result for result, _ in run_designs(question, recording, runs))


def _question(
    scenarios: Sequence[Scenario], requirements: list[Requirement], asked: MetricSet
) -> Question:
    for requirement in requirements:
        for scenario in scenarios:
            _check_requirement(requirement, scenario)
    return Question(
        model=scenarios[0].model,
        grid={},
        requirements=requirements,
        objective=None,
        direction=1,
        designs=[scenario.settings for scenario in scenarios],
        models=[scenario.model for scenario in scenarios],
        options=[],
        asked=asked,
    )


def _check_requirement(requirement: Requirement, scenario: Scenario) -> None:
    setting = f"the requirement {quote(requirement.text)}"
    if not requirement.metrics:
        raise ModelError(Problem("names no metric, so there is nothing to check", setting=setting))
    for name in requirement.metrics:
        if not has_metric(scenario.model, name):
            raise ModelError(Problem(f"{quote(scenario.name)} has no {name}", setting=setting))
    try:
        requirement.in_design(scenario.model)
    except ArithmeticError:
        message = f"cannot be worked out for {quote(scenario.name)}"
        raise ModelError(Problem(message, setting=setting)) from None


def _metric(base: RunResult) -> str:
    if not base.tallies:
        return "throughput"
    return gain_metric(base.model, base.tallies, jobs_pile_up(base.warnings))


def _set_against(design: RunResult, base: RunResult) -> RunResult:
    if not (design.tallies and base.tallies):
        return replace(design, difference=None)
    names = (name for name in design.metrics if name in base.metrics)
    return replace(
        design, difference=pair(design.estimates(), base.estimates(), names).difference()
    )


def _outcome(name: str, design: RunResult, base: RunResult, gain: Interval | None) -> Outcome:
    if gain is None or not (design.model.costs and base.model.costs):
        return Outcome(name, gain)
    # The costs of a line that cannot cope depend on the length of the run.
    if design.status in CANNOT_COPE:
        return Outcome(name, gain)
    if base.status in CANNOT_COPE:
        return Outcome(name, gain, costs.investment(design.model) - costs.investment(base.model))
    return Outcome(name, gain, *weigh(design, base))


def _warnings(named: dict[str, RunResult]) -> list[Caution]:
    words = {
        replace(design, warnings=design.warnings + unused_setting_warnings(design.model)): (
            f"the line {name}" if name == AS_IT_IS else quote(name)
        )
        for name, design in named.items()
    }
    return gather_warnings(list(words), words.__getitem__)


def _may_lead(design: RunResult) -> bool:
    """More throughput is real even if the line is still overloaded."""
    return not design.is_ruled_out or design.status in OVERLOADED


def _leaders(model: Model, gains: dict[str, Estimate], limits: dict[str, Interval]) -> list[str]:
    """The largest clear gain, if there is one, and then those that cannot be told from it."""
    gains = ranked(gains)
    clear = (name for name, share in gains.items() if is_clear(model, share))
    best = next((name for name in clear if clear_sign(limits[name]) > 0), None)
    return list(ties(model, gains[best], {best: gains[best]} | gains)) if best else []


def _cheapest(designs: Sequence[RunResult]) -> RunResult | None:
    """The design with the lowest mean cost, if costs can rank these designs."""
    models = [design.model for design in designs]
    if not all(model.costs for model in models) or any(map(has_one_off_prices, models)):
        return None
    if len(set(map(costs.investment, models))) > 1 and not all(map(costs.has_life, models)):
        return None
    cost = costs.main_cost(models[0])
    means = {design: design[cost].mean for design in designs if not design.is_ruled_out}
    defined = {design: mean for design, mean in means.items() if mean is not None}
    return min(defined, key=defined.__getitem__, default=None)
