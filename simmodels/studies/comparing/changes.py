"""The changes to compare: a model's scenarios or, if it has none, one thing at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from simmodels.errors import ModelError, Problem
from simmodels.loading.scenarios import Scenario, Unbuildable, read_scenarios
from simmodels.loading.settings import load_design
from simmodels.measure.tallies import Tallies
from simmodels.model.fields import UNLIMITED
from simmodels.model.model import Model
from simmodels.model.paths import problem_at
from simmodels.model.typed_tree import entry, typed_at
from simmodels.studies.decisions.candidates import Unbuilt
from simmodels.studies.diagnosis.reliefs import faster_work, more_supply, more_units
from simmodels.text.documents import keyword

_KEYS_THAT_CHOOSE_THE_JOBS = ("seed", "duration", "warmup", "jobs")
_NO_COUNTS = ("period", "sheet", "count", "column")  # keys of shifts that may hold a number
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


def single_changes(model: Model, tallies: Tallies | None) -> list[Scenario]:
    """The line with each thing faster, or with one more of it. A run tells what is waited for."""
    reliefs = []
    if tallies:
        cards = (each for each in more_units(model, tallies) if each.name in model.stocks)
        reliefs = [*faster_work(model, tallies), *cards, *more_supply(model, tallies)]
    scenarios = [Scenario(each.words, each.settings, each.applied_to(model)) for each in reliefs]
    return scenarios + _one_more_of_each(model)


def _one_more_of_each(model: Model) -> list[Scenario]:
    """The line with one more channel, place or unit, wherever it could be used."""
    scenarios = []
    for name, path, count in _counts(model):
        with suppress(ModelError):  # for example, by_channel does not say what a new one is like
            settings: dict[str, Any] = {path: int(count) + 1, **_on_every_shift(model, path)}
            changed = load_design(model, settings, name)
            if _never_on_shift(changed) <= _never_on_shift(model):
                scenarios.append(Scenario(name, settings, changed))
    return scenarios


def _on_every_shift(model: Model, path: str) -> dict[str, Any]:
    """The setting that adds a phase's new channel to each shift that was typed with a number."""
    paths = [f"{phase.name}.channels" for phase in model.phases]
    if path not in paths:
        return {}

    def one_more(typed: Any) -> Any:
        if isinstance(typed, dict):
            return {k: v if keyword(k) in _NO_COUNTS else one_more(v) for k, v in typed.items()}
        return str(int(typed) + 1) if str(typed).isdecimal() and int(typed) else typed

    typed = typed_at(model.document.tree, ("phases", paths.index(path), "shifts"))
    more = one_more(typed)
    return {path.removesuffix("channels") + "shifts": more} if more != typed else {}


def _counts(model: Model) -> Iterator[tuple[str, str, float]]:
    """Each limited number of things: the name of one more, its path, and its present value."""
    for k, phase in enumerate(model.phases):
        if not phase.is_delay:
            yield f"one more channel at {phase.name}", f"{phase.name}.channels", phase.channels
        if model.places(k) != UNLIMITED and not model.is_saturated(k):
            yield f"one more place at {phase.name}", f"{phase.name}.queue", phase.queue
    for name, resource in model.resources.items():
        yield f"one more unit of {name}", f"resources.{name}", resource.units
    for name, stock in model.stocks.items():
        if stock.capacity != UNLIMITED:
            yield f"one more place in {name}", f"{name}.capacity", stock.capacity


def _never_on_shift(model: Model) -> float:
    channels = sum(phase.channels - phase.most_on_shift for phase in model.phases if phase.shifts)
    return channels + sum(pool.units - pool.most_on_shift for pool in model.resources.values())
