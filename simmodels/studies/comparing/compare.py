"""Runs the line as it is and each change to it on the same jobs, and says what each gains."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from simmodels.errors import ModelError, Problem, quote
from simmodels.goals import costs
from simmodels.goals.requirements import Requirement, read_requirements
from simmodels.loading.scenarios import AS_IT_IS, Scenario
from simmodels.measure.metrics.choosing import Details, has_metric
from simmodels.model.model import Model
from simmodels.runs.runner import Runner
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.comparing import pairs
from simmodels.studies.comparing.changes import admit_scenarios, faster_work, one_more_of_each
from simmodels.studies.comparing.payback import has_one_off_prices, weigh
from simmodels.studies.comparing.result import CompareResult, Outcome
from simmodels.studies.comparing.sentences import CANNOT_COPE, conclude
from simmodels.studies.decisions.cautions import gather_warnings
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.sweep import sweep
from simmodels.studies.diagnosis import bottleneck
from simmodels.studies.diagnosis.bottleneck import Bottleneck
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import jobs_pile_up
from simmodels.studies.results import RunResult, mean_of
from simmodels.studies.simulate import unused_setting_warnings

_FEWEST_JOBS = 500
_DESIGNS_AT_ONCE = 50  # a larger sweep does not keep all that differences are worked out from


def compare(
    model: Model, require: Iterable[str] | str, details: Details, runner: Runner
) -> CompareResult:
    """Compares the model's scenarios or, if it has none, one change at a time."""
    scenarios, unbuilt = admit_scenarios(model)
    has_scenarios = bool(scenarios or unbuilt)
    requirements = read_requirements(model, require)
    question = _question([Scenario(AS_IT_IS, {}, model), *scenarios], requirements, details)
    cautions = question.settle_warmup(runner)
    base, *changed = _run(question, runner)
    names = [scenario.name for scenario in scenarios]
    faster: dict[str, Scenario] = {}
    if not has_scenarios:  # the first run tells which resources are waited for
        faster = faster_work(base.model, base.tallies) if base.tallies else {}
        singles = [*faster.values(), *one_more_of_each(base.model)]
        names = [single.name for single in singles]
        changed = _run(_question(singles, requirements, details), runner) if singles else []
    for name, refused in unbuilt.items():
        names.insert(refused.position, name)
        changed.insert(refused.position, refused.result(base.model, base.engine))
    metric = _metric(base)
    designs = {name: _set_against(each, base) for name, each in zip(names, changed, strict=True)}
    gains = {n: pairs.gain(each, base, metric) for n, each in designs.items() if each.difference}
    limits = {name: pairs.gain_interval(designs[name], base, metric) for name in gains}
    ranked = _rank(gains)
    order = names if has_scenarios else list(dict.fromkeys((*ranked, *names)))
    named = {AS_IT_IS: base} | {name: designs[name] for name in order}
    result = CompareResult(
        question.model,
        list(named.values()),
        cautions + _warnings(named),
        requirements,
        options=[("require", requirement.text) for requirement in requirements],
        outcomes=[_outcome(name, each, base, limits.get(name)) for name, each in named.items()],
        metric=metric,
        has_scenarios=has_scenarios,
        bottleneck=None if has_scenarios else _bottleneck(base, faster, gains, limits, metric),
    )
    if has_scenarios:
        result = replace(result, winner=_cheapest(result.designs))
        return replace(result, sentence=conclude(result, []))
    usable = (name for name in ranked if _may_lead(designs[name]))
    leaders = _leaders(base.model, {name: gains[name] for name in usable}, limits)
    winner = designs[leaders[0]] if leaders else None
    return replace(result, winner=winner, sentence=conclude(result, leaders))


def _run(question: Question, runner: Runner) -> list[RunResult]:
    results: list[RunResult] = []
    for first in range(0, len(question.models), _DESIGNS_AT_ONCE):
        part = slice(first, first + _DESIGNS_AT_ONCE)
        some = replace(question, designs=question.designs[part], models=question.models[part])
        results += sweep(some, runner).designs
    return results


def _question(
    scenarios: Sequence[Scenario], requirements: list[Requirement], details: Details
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
        asked=details,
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
    return bottleneck.gain_metric(base.model, base.tallies, jobs_pile_up(base.warnings))


def _set_against(design: RunResult, base: RunResult) -> RunResult:
    have_run = design.tallies and base.tallies
    return replace(design, difference=pairs.changes(design, base) if have_run else None)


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


def _rank(gains: dict[str, Estimate]) -> list[str]:
    """The names, the largest gain first."""
    defined = (name for name, gain in gains.items() if not math.isnan(gain.value))
    return sorted(defined, key=lambda name: -gains[name].value)


def _may_lead(design: RunResult) -> bool:
    """More throughput is real even if the line is still overloaded."""
    return not design.is_ruled_out or design.status in ("overloaded", "overloaded?")


def _leaders(model: Model, gains: dict[str, Estimate], limits: dict[str, Interval]) -> list[str]:
    """The largest clear gain, if there is one, and then those that cannot be told from it."""
    ranked = _rank(gains)
    clear = [name for name in ranked if gains[name].value > bottleneck.margin(model, gains[name])]
    clear = [name for name in clear if pairs.clear_sign(limits[name]) > 0]
    if not clear:
        return []
    lags = {name: gains[clear[0]] - gains[name] for name in (clear[0], *ranked)}
    return [name for name, lag in lags.items() if lag.value <= bottleneck.margin(model, lag)]


def _bottleneck(
    base: RunResult,
    faster: dict[str, Scenario],
    gains: dict[str, Estimate],
    limits: dict[str, Interval],
    metric: str,
) -> Bottleneck | None:
    if base.tallies and _is_too_coarse(base, metric):
        found = base.bottleneck  # it makes runs of its own
        return found if found and found.names else None
    owners = {own.name: owner for owner, own in faster.items() if own.name in gains}
    leaders = _leaders(base.model, {name: gains[name] for name in owners}, limits)
    if not leaders:
        return None
    return Bottleneck(tuple(owners[name] for name in leaders), metric, limits[leaders[0]], 0)


def _is_too_coarse(base: RunResult, metric: str) -> bool:
    """Whether luck, or one job more or less, could pass for what a little more speed gains."""
    if base.model.is_random:
        return base.replication_count == 1
    return metric == "throughput" and mean_of(base, "served") < _FEWEST_JOBS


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
