"""Reads `scenarios:`, in which each name stands for some changed settings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from simmodels.errors import Clash, ModelError, Problem, quote
from simmodels.loading.designs import Settings, check_design_count, is_amount, with_numbers
from simmodels.loading.settings import load_design
from simmodels.model.model import Model
from simmodels.model.paths import locate, problem_at
from simmodels.model.typed_tree import entry
from simmodels.model.wildcards import has_wildcard, paths_of, spread_out
from simmodels.text.documents import Document, Location, keyword

AS_IT_IS = "as it is"  # the name of the line with no change
_EXAMPLE = "{main.channels: 4}"
_SHARED_KEYS = ("time_unit", "scenarios")


class Scenario(NamedTuple):
    """A changed line, with a name."""

    name: str
    settings: Settings
    model: Model


class Unbuildable(NamedTuple):
    """A scenario whose changes could each be right, but do not fit the rest of the line."""

    name: str
    settings: Settings
    error: Clash


def read_scenarios(model: Model) -> list[Scenario | Unbuildable]:
    """Builds the model's scenarios, or raises ModelError with the mistakes of them all."""
    document = model.document
    typed = entry(document.tree, "scenarios") or {}
    if not isinstance(typed, dict):
        message = f"write a line for each scenario, such as 'bigger: {_EXAMPLE}'"
        raise ModelError(problem_at(document, ("scenarios",), message))
    check_design_count(len(typed))
    scenarios = []
    problems: list[Problem] = []
    for name, settings in typed.items():
        try:
            scenarios.append(_read(model, name, settings))
        except ModelError as error:
            problems += error.problems
    if problems:
        raise ModelError(*problems)
    return scenarios


def scenario_models(model: Model) -> Iterator[Model]:
    """The models of the scenarios, which are built only if they are asked for."""
    with suppress(ModelError):  # `compare` itself reports any mistake
        yield from (each.model for each in read_scenarios(model) if isinstance(each, Scenario))


def _read(model: Model, name: str, settings: Any) -> Scenario | Unbuildable:
    document = model.document
    if keyword(name) in ("", keyword(AS_IT_IS)):
        message = f"choose another name; the line with no change is always run, as '{AS_IT_IS}'"
        raise ModelError(problem_at(document, ("scenarios", name), message))
    if not isinstance(settings, dict):
        message = f"write its changes as PATH: VALUE, such as {_EXAMPLE}"
        raise ModelError(problem_at(document, ("scenarios", name), message))
    paths: dict[Location, str] = {}
    problems = []
    usable = dict(settings)
    # Wildcards come first, since a path that is named in full keeps its own value.
    for path in sorted(settings, key=lambda path: not has_wildcard(document, path)):
        try:
            paths |= dict.fromkeys(_locations(model, path, paths), path)
        except ModelError as error:
            del usable[path]
            problems.append(problem_at(document, ("scenarios", name, path), str(error)))
    try:
        changed = load_design(
            model, spread_out(document, usable, model), f"the scenario {quote(name)}"
        )
    except ModelError as error:
        if isinstance(error, Clash) and not problems and not _has_a_wrong_name(model, settings):
            return Unbuildable(name, with_numbers(settings), error)
        problems += (_placed(document, name, paths, problem) for problem in error.problems)
    if problems:
        raise ModelError(*sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0))
    return Scenario(name, with_numbers(settings), changed)


def _has_a_wrong_name(model: Model, settings: Settings) -> bool:
    """A number may only be too small for the rest. A name that fails alone is mistyped."""
    try:
        for path, value in settings.items():
            if not is_amount(value):
                load_design(model, spread_out(model.document, {path: value}, model), "")
    except ModelError:
        return True
    return False


def _locations(model: Model, path: str, earlier: dict[Location, str]) -> list[Location]:
    document = model.document
    if has_wildcard(document, path):
        return [locate(document, each_path) for each_path in paths_of(document, path, model)]
    location = locate(document, path)
    if location[0] in _SHARED_KEYS:
        raise ModelError("is the same for all scenarios; set it at the top of the model")
    if location in earlier and not has_wildcard(document, earlier[location]):
        raise ModelError(f"is the same setting as {earlier[location]}; remove one")
    return [location]


def _placed(document: Document, name: str, paths: dict[Location, str], problem: Problem) -> Problem:
    """A mistake in the changed model, at the line of the change that made it."""
    where: Location = ("scenarios", name)
    with suppress(ModelError):
        found = locate(document, problem.setting or "")
        if found in paths:
            return problem_at(document, (*where, paths[found]), problem.message)
        around = (path for location, path in paths.items() if found[: len(location)] == location)
        where += tuple(around)[:1]
    return problem_at(document, where, str(replace(problem, file=None, line=None)))
