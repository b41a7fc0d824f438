"""Builds a valid model from a file or a dict, or reports every mistake at once."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simmodels import limits
from simmodels.errors import Clash, ModelError, Problem
from simmodels.loading.checks.routes import Mistakes
from simmodels.loading.checks.sections import check_model
from simmodels.loading.names import check_names, scope_of
from simmodels.loading.replayed_columns import with_replays
from simmodels.loading.time_unit import ASK_FOR_A_UNIT, in_minutes
from simmodels.loading.timetables import with_orders_on_the_calendar, with_plant_shifts
from simmodels.model import fields
from simmodels.model.line.arrivals import typed_names
from simmodels.model.model import Model
from simmodels.model.parameters import REFERENCE, written_out
from simmodels.model.paths import problem_at
from simmodels.model.sections import Mistake, means_key, mistakes_in
from simmodels.model.setting_values import settings_of
from simmodels.model.shop_tables import data_of, with_tables
from simmodels.model.typed_tree import as_typed, entry, streams_in, typed_at, with_keywords
from simmodels.startup import collector_paused
from simmodels.text.documents import Document, Location, from_python, keyword, read_document
from simmodels.text.quantities import NO_TIME_UNIT

ModelSource = Model | Mapping[str, Any] | str | os.PathLike[str]
_MOST_PROBLEMS = 100
_NAME_OF_STATE = r"\bjob\.\w|\.(waiting|busy|blocked|down|free|present|level)\b|\b(now|in_system)\b"
_SERVICE_KEYS = ("service", "each", "steps", "by_type", "by_channel")


def open_document(source: ModelSource) -> Document:
    """The document of a model, a dict or the file at a path."""
    if isinstance(source, Model):
        return source.document
    if isinstance(source, Mapping):
        return Document(from_python({k: _keeping_removals(k, v) for k, v in source.items()}))
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.parent.name == "configs" and not path.parent.exists():  # as the docs name examples
            advice = f"without a clone, save what 'simmodels new {path.stem}' prints"
            message = f"cannot be read: there is no such folder; {advice}"
            raise ModelError(Problem(message, str(path)))
        return read_document(path)
    advice = "; give its .model" if hasattr(source, "model") else ""
    raise ModelError(f"a model is a file's path or a dict, not {type(source).__name__}{advice}")


def _keeping_removals(key: Any, section: Any) -> Any:
    """None leaves a key out of a model, but in a scenario it asks for a setting's removal."""
    if keyword(str(key)) != "scenarios" or not isinstance(section, Mapping):
        return section
    return {
        name: {path: "null" if value is None else value for path, value in changes.items()}
        if isinstance(changes, Mapping)
        else changes
        for name, changes in section.items()
    }


def build_model(
    document: Document, unchanged: Mapping[str, Any] | None = None, *, must_end: bool = True
) -> Model:
    """Reads a model, which without `must_end` may be one that only theory can answer.

    `unchanged` holds sections that are already read, to stand in for their text.
    """
    build = partial(_build, must_end=must_end)
    if document.has_implied_unit and document.design:  # the values of a design need units too
        if model := in_minutes(document, build):
            return model
        raise _refusal(document, [(document.overridden[-1], ASK_FOR_A_UNIT)])
    try:
        return build(document, unchanged)
    except ModelError as refusal:
        if any(NO_TIME_UNIT in problem.message for problem in refusal.problems):
            with suppress(ModelError):
                if model := in_minutes(document, build):
                    return model
        raise


@collector_paused()
def _build(
    document: Document, unchanged: Mapping[str, Any] | None = None, *, must_end: bool
) -> Model:
    plain, mistakes = written_out(document)
    if mistakes:
        raise _refusal(document, mistakes)
    data = data_of(plain)
    try:
        plain, routings = with_tables(replace(plain, data=data), data)
    except Mistake as mistake:
        raise _refusal(document, [(mistake.location, str(mistake))]) from None
    tree = plain.tree
    phases = entry(tree, "phases")
    if isinstance(phases, list) and len(phases) > limits.PHASES:
        message = f"there are {len(phases):,} phases, past the limit of {limits.PHASES:,}"
        raise _refusal(document, [(("phases",), message)])
    is_endless = never_ends(plain)
    mistakes = [*check_names(tree), *_check_services(tree)]
    if is_endless and must_end:
        message = "the run never ends; add run.duration, run.jobs or arrivals.count"
        mistakes.append((("run",), message))
    if phases == []:
        mistakes.append((("phases",), "list at least one phase"))
    if unchanged:
        tree = with_keywords(tree) | dict(unchanged)
    scope = replace(scope_of(plain), routings=routings)
    tree = with_orders_on_the_calendar(with_plant_shifts(tree, scope), scope)
    try:
        tree = with_replays(tree, plain.tree, scope)
    except Mistake as mistake:
        mistakes.append((mistake.location, str(mistake)))
    try:
        model = Model.read(tree, scope, document)
        if scope.settings.are_needed:
            model = Model.read(tree, replace(scope, settings=settings_of(model)), document)
    except ValidationError as error:
        refusal = _refusal(document, mistakes + mistakes_in(error))
        causes = (detail.get("ctx", {}).get("error") for detail in error.errors())
        is_clash = not mistakes and all(isinstance(cause, Mistake) for cause in causes)
        raise (Clash(*refusal.problems) if is_clash else refusal) from None
    if mistakes:
        raise _refusal(document, mistakes)
    mistakes = list(check_model(model, has_size=not is_endless))
    if document.problems:
        raise _refusal(document, mistakes)
    if mistakes:
        raise Clash(*_refusal(document, mistakes).problems)
    return model


def with_processes(source: ModelSource, processes: Iterable[Callable[..., Any]]) -> ModelSource:
    """The model with users' own SimPy processes beside it, which may be what fills a stock."""
    listed = tuple(processes) if isinstance(processes, Iterable) else (processes,)
    if not listed:
        return source
    if not all(map(callable, listed)):
        raise ModelError("processes takes a list of functions, each of which is given the line")
    return build_model(replace(open_document(source), processes=listed))


def never_ends(document: Document) -> bool:
    """Whether a run would go on for ever. The text tells, even if its values have mistakes."""
    tree = document.tree
    if not entry(tree, "arrivals") or _has_any(entry(tree, "run"), "duration", "jobs"):
        return False
    counted = (stream for stream in streams_in(tree) if _may_be_counted(tree, stream))
    return not all(_has_any(stream, "count", "until", "times", "file") for stream in counted)


def _may_be_counted(tree: Any, stream: Any) -> bool:
    names = typed_names(entry(stream, "type"))
    flags = (typed_at(tree, ("types", name, "counted")) for name in names)
    return not (names and all(fields.FLAGS.get(keyword(str(flag))) is False for flag in flags))


def _has_any(section: Any, *keys: str) -> bool:
    return any(entry(section, key) is not None for key in keys)


def _check_services(tree: Any) -> Mistakes:
    phases = None if entry(tree, "types") else entry(tree, "phases")  # a route may bring the time
    for k, phase in enumerate(phases if isinstance(phases, list) else ()):
        keys = map(keyword, phase) if isinstance(phase, dict) else ["service"]
        if not any(key in _SERVICE_KEYS or means_key(key, "service") for key in keys):
            message = "is missing; add 'service:' (the time a job takes, such as 20 ± 5)"
            yield ("phases", k, "service"), message


def _plainer(tree: Any, location: Location, message: str) -> str:
    """A better message, where a value was meant as a parameter or as a formula."""
    typed = typed_at(tree, as_typed(tree, location))
    if isinstance(typed, str) and REFERENCE.search(typed) and not entry(tree, "parameters"):
        return "names a parameter, but there are none; add a line under 'parameters:'"
    is_unread = re.search("is not a (number|time|distribution)", message)
    if is_unread and location[0] != "costs" and re.search(_NAME_OF_STATE, str(typed)):
        return (
            "a formula cannot stand here, but only for a whole time or number of a job, such as "
            "its service. For chance in a formula, give the arrivals an attribute"
        )
    return message


def _refusal(document: Document, mistakes: list[tuple[Location, str]]) -> ModelError:
    """The error that lists these mistakes and the document's own, in the order of the file."""
    file = str(document.file) if document.file else None
    problems = list(document.problems)
    document = replace(document, design="")  # a mistake that many designs share is listed once
    for location, message in mistakes[:_MOST_PROBLEMS]:
        problems.append(problem_at(document, location, _plainer(document.tree, location, message)))
    problems.sort(key=lambda problem: problem.line or 0)
    if len(mistakes) > _MOST_PROBLEMS:
        problems.append(Problem(f"and {len(mistakes) - _MOST_PROBLEMS:,} more mistakes", file))
    return ModelError(*problems)
