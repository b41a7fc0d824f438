"""Sorts the scenarios into those that can be compared, the unbuildable, and mistakes."""

from collections.abc import Iterator
from dataclasses import replace

from simmodels.errors import ModelError, Problem
from simmodels.loading.scenarios import Scenario, Unbuildable, read_scenarios
from simmodels.model.model import Model
from simmodels.model.paths import entry
from simmodels.model.problems import problem_at
from simmodels.studies.decisions.unbuilt import Unbuilt

_KEYS_THAT_CHOOSE_THE_JOBS = ("seed", "duration", "warmup", "jobs")
_WORDS_FOR_A_PRICE = ("investment", "price", "cost")
_HOW_TO_PRICE = (
    "a purchase is priced under costs:, as in 'main.channels: 500'. For a lump sum, add "
    "'parameters: {outlay: 0}', price it with 'parameters.outlay: 1' under costs:, and write "
    "'parameters.outlay: 500' here"
)


def admit_scenarios(model: Model) -> tuple[list[Scenario], dict[str, Unbuilt]]:
    """The scenarios to run, and by name those that cannot be built. Mistakes raise ModelError."""
    try:
        read = read_scenarios(model)
    except ModelError as error:
        typed = entry(model.document.tree, "scenarios")
        names = list(typed) if isinstance(typed, dict) else []
        raise ModelError(*(_with_advice(problem, names) for problem in error.problems)) from None
    scenarios = [each for each in read if isinstance(each, Scenario)]
    unbuilt = {
        each.name: Unbuilt(position, each.settings, each.error)
        for position, each in enumerate(read)
        if isinstance(each, Unbuildable)
    }
    if problems := [problem for each in scenarios for problem in _other_jobs(model, each)]:
        raise ModelError(*problems)
    return scenarios, unbuilt


def _with_advice(problem: Problem, names: list[str]) -> Problem:
    prices = {f"scenarios.{n}.{word}".casefold() for n in names for word in _WORDS_FOR_A_PRICE}
    is_a_price = (problem.setting or "").casefold() in prices
    return replace(problem, message=_HOW_TO_PRICE) if is_a_price else problem


def _other_jobs(model: Model, scenario: Scenario) -> Iterator[Problem]:
    for key in _KEYS_THAT_CHOOSE_THE_JOBS:
        if getattr(scenario.model.run, key) != getattr(model.run, key):
            message = (
                f"changes run.{key}, so it would not meet the same jobs as the line as it is; "
                "set that under run:, for all scenarios"
            )
            yield problem_at(model.document, ("scenarios", scenario.name), message)
