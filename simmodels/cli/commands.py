"""The commands. Each calls the Python interface, delivers the result and returns an exit status."""

import json
from argparse import Namespace
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from simmodels import api, limits
from simmodels.calibration.drafting.skeleton import skeleton_if_routings
from simmodels.cli.arguments import FIT_OPTIONS, LOG_OPTIONS
from simmodels.cli.outlets import Outlets
from simmodels.cli.progress import ProgressBar
from simmodels.errors import Deadlock, ModelError, NoAnswer, NotWritten, quote, suggest
from simmodels.loading.examples import examples, tables_of
from simmodels.loading.scenarios import scenario_models
from simmodels.loading.schema import model_schema
from simmodels.loading.settings import load
from simmodels.measure.metrics.choosing import (
    ALL,
    named_by,
    usual_metrics,
)
from simmodels.model.fields import name_key
from simmodels.model.model import Model
from simmodels.output import formats
from simmodels.output.design import tables
from simmodels.output.design.steps import step_table
from simmodels.output.files import (
    DATA_SUFFIXES,
    PICTURE_SUFFIXES,
    REPORT_SUFFIXES,
    check_target,
    real_path,
    save_page,
    whole_file,
)
from simmodels.output.page import Page
from simmodels.output.pages import page_of
from simmodels.output.pages.run import RunPage
from simmodels.output.terminal import render_text
from simmodels.output.text_layout import paragraph
from simmodels.runs.runs import Runs
from simmodels.studies.decisions.question import with_most_channels
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult

_WORK = ("engine", "workers", "cluster")
_OF_A_SEARCH = ("tolerance", "max_jobs", "search", "uncertain")


def run(arguments: Namespace, outlets: Outlets) -> int:
    """Simulates one design."""
    model, metrics = _model_and_metrics(arguments)
    if (arguments.events or 0) > limits.STEPS:
        raise ModelError(f"--events is past the limit of {limits.STEPS:,}; use --log")
    if arguments.log and arguments.out and real_path(arguments.log) == real_path(arguments.out):
        raise ModelError("--log and --out name the same file; give each its own")
    _check_targets(arguments, model.files())
    options = _options(arguments, "log", "every", "uncertain", *_WORK)
    options |= {"histograms": arguments.histogram, "metrics": _to_count(arguments, model, metrics)}
    try:
        with ProgressBar() as progress:
            result = api.simulate(model, progress=progress, **options)
        if arguments.log:
            outlets.written.append(arguments.log)
    except Deadlock:
        if arguments.events and arguments.format == "table":  # they show how it came about
            outlets.show(step_table(model, Runs().first_steps(model, arguments.events)))
        raise
    except NotWritten as failure:
        if failure.result is None:
            raise
        outlets.failures.append(str(failure))
        result = failure.result
    page = RunPage(result, metrics)
    page.steps = Runs().first_steps(result.model, arguments.events or 0)
    text = None
    if arguments.format == "table":
        text = render_text(RunPage(result, _to_print(arguments, result, metrics)))
        text = f"{step_table(result.model, page.steps)}\n\n{text}" if page.steps else text
    _deliver(arguments, outlets, page, text)
    return 0


def sweep(arguments: Namespace, outlets: Outlets) -> int:
    """Simulates every design of a grid."""
    return _status(_study_designs(api.sweep, arguments, outlets))


def compare(arguments: Namespace, outlets: Outlets) -> int:
    """Sets changes against the line as it is."""
    model, metrics = _model_and_metrics(arguments)
    _check_targets(arguments, model.files())
    options = _options(arguments, "require", "uncertain", *_WORK)
    wanted = _to_count(arguments, model, metrics)
    with ProgressBar() as progress:
        result = api.compare(model, metrics=wanted, progress=progress, **options)
    _deliver(arguments, outlets, page_of(result, metrics))
    return _status(result)


def _status(result: StudyResult) -> int:
    """The status is 1 if all designs are ruled out, unless overload is the answer."""
    if not all(design.is_ruled_out for design in result.designs):
        return 0
    has_overload = any(design.status in ("overloaded", "overloaded?") for design in result.designs)
    return 0 if has_overload and not result.requirements else 1


def optimize(arguments: Namespace, outlets: Outlets) -> int:
    """Searches for the best design. The status is 1 if there is none."""
    result = _study_designs(api.optimize, arguments, outlets, *_OF_A_SEARCH)
    return 0 if result.winner else 1


def _study_designs(
    study: Callable[..., StudyResult], arguments: Namespace, outlets: Outlets, *more_options: str
) -> StudyResult:
    """Carries out a sweep or a search, and delivers its result."""
    model, metrics = _model_and_metrics(arguments)
    vary = _by_path(arguments, "vary")
    _check_targets(arguments, model.files())
    options = _options(arguments, "require", "minimize", "maximize", *_WORK, *more_options)
    wanted = _to_count(arguments, model, metrics)
    with ProgressBar() as progress:
        result = study(model, vary, metrics=wanted, progress=progress, **options)
    _deliver(arguments, outlets, page_of(result, metrics))
    return result


def staff(arguments: Namespace, outlets: Outlets) -> int:
    """Finds the staff for each period. The status is 1 if the plan is not shown to do."""
    model = load(arguments.model, dict(arguments.set))
    _check_targets(arguments, model.files())
    options = _options(arguments, "require", "every", "shifts", *_WORK)
    with ProgressBar() as progress:
        result = api.staff(model, getattr(arguments, "for"), progress=progress, **options)
    _deliver(arguments, outlets, page_of(result))
    return 0 if result.is_shown else 1


def theory(arguments: Namespace, outlets: Outlets) -> int:
    """Gives a model's exact steady-state values."""
    model, metrics = _model_and_metrics(arguments)
    _check_targets(arguments, model.files())
    result = api.theory(model)
    if metrics and result.metrics.keys().isdisjoint(metrics):
        raise NoAnswer(result.why_not(metrics[0]))
    _deliver(arguments, outlets, page_of(result, metrics))
    return 0


def fit(arguments: Namespace, outlets: Outlets) -> int:
    """Fits distributions to the times in a data file."""
    _check_targets(arguments, [arguments.data])
    result = api.fit(arguments.data, **_options(arguments, *FIT_OPTIONS, "uptime"))
    _deliver(arguments, outlets, page_of(result))
    return 0


def check(arguments: Namespace, outlets: Outlets) -> int:
    """Sets an event log beside a model. The status is 1 if they disagree."""
    model = load(arguments.model, dict(arguments.set), must_end=False)
    _check_targets(arguments, [*model.files(), arguments.data])
    columns = _options(arguments, *LOG_OPTIONS)
    with ProgressBar() as progress:
        result = api.check(model, arguments.data, progress=progress, **columns)
    _deliver(arguments, outlets, page_of(result))
    return 0 if result.agrees else 1


def _check_targets(arguments: Namespace, inputs: list[Path]) -> None:
    """Refuses an --out or a --report that cannot be written, before any work is wasted."""
    if arguments.out:
        pictures = () if arguments.command == "theory" else PICTURE_SUFFIXES
        check_target(arguments.out, DATA_SUFFIXES + pictures, inputs)
    if arguments.report:
        check_target(arguments.report, REPORT_SUFFIXES, inputs)


def _deliver(
    arguments: Namespace, outlets: Outlets, page: Page[Any], text: str | None = None
) -> None:
    """Saves the page and then prints it, or this text, since a pager can hold up printing."""
    try:
        for path in filter(None, (arguments.out, arguments.report)):
            try:
                save_page(page, path)
            except NotWritten as failure:
                outlets.failures.append(str(failure))
            else:
                outlets.written.append(path)
                outlets.has_saved_result = True
    finally:  # whatever stops the saving, the result is not lost
        if arguments.format == "json":
            text = formats.to_json(page.document())
        elif arguments.format == "csv":
            text = formats.to_csv(page.rows())
        outlets.show(text or render_text(page))
        for caution in page.warnings:
            outlets.tell(paragraph(f"warning ({caution.kind}): {caution.message}", "  "))


def _to_print(arguments: Namespace, result: RunResult, metrics: list[str]) -> list[str]:
    """The metrics, less those that a pattern found of types at phases that they never visit."""
    if not metrics:
        return metrics
    typed = set(map(name_key, _typed_metrics(arguments)))
    empty = tables.unvisited(result)
    return [n for n in metrics if name_key(n) in typed or not n.startswith(empty)] or metrics


def new(arguments: Namespace, outlets: Outlets) -> int:
    """Writes an example model, or one that is made from a log or a routing table."""
    columns = _options(arguments, *LOG_OPTIONS)
    if log := getattr(arguments, "from"):
        if arguments.example:
            raise ModelError("give an example or --from, but not both")
        _check_model_target(arguments.out, [log, arguments.orders or log])
        text = skeleton_if_routings(log, arguments.orders, columns)
        with ProgressBar() as progress:
            hours = arguments.open and ", ".join(arguments.open)
            text = text or api.model_from_log(log, open=hours, progress=progress, **columns).text
        _deliver_model(text, arguments.out, outlets)
        return 0
    if arguments.orders:
        raise ModelError("--orders goes with a routing table; name that with --from")
    if any(columns.values()) or arguments.open:
        raise ModelError("the columns are those of a log; name it with --from LOG")
    known = examples()
    name = (arguments.example or "two_phase").casefold().removesuffix(".yaml")
    if name not in known:
        raise ModelError(f"there is no example {quote(name)}; {suggest(name, known)}")
    _check_model_target(arguments.out, [])
    _deliver_model(known[name].read_text(encoding="utf-8"), arguments.out, outlets)
    for table in tables_of(known[name]):
        outlets.tell(f"This model reads a data file; copy it from {table}")
    return 0


def _check_model_target(path: Path | None, inputs: list[Path]) -> None:
    if path:
        check_target(path, (".yaml", ".yml"), inputs)
        if path.exists():  # a result can be made again, but the edits in a model cannot
            raise ModelError(f"{path} exists, and may hold your edits; remove it, or name another")


def _deliver_model(text: str, path: Path | None, outlets: Outlets) -> None:
    """Saves a model file and prints its first comment; or else prints it all."""
    try:
        if path:
            with whole_file(path) as draft:
                draft.write_text(text, encoding="utf-8")
            outlets.written.append(path)
            text = "".join(takewhile(lambda line: line[0] == "#", text.splitlines(keepends=True)))
            text += f"The model is in {path}."
    finally:
        outlets.show(text)


def open_page(arguments: Namespace, outlets: Outlets) -> int:
    """Serves the live page until Ctrl-C."""
    from simmodels.live.server import serve  # no other command need load a web server

    serve(arguments.model, arguments.port, not arguments.no_browser, outlets.show)
    return 0


def schema(arguments: Namespace, outlets: Outlets) -> int:
    """Prints the JSON Schema of a model file."""
    outlets.show(json.dumps(model_schema(), indent=2))
    return 0


def _options(arguments: Namespace, *names: str) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in names}
    return options | (
        {"uncertain": _by_path(arguments, "uncertain")} if "uncertain" in names else {}
    )


def _by_path(arguments: Namespace, option: str) -> dict[str, str]:
    pairs = getattr(arguments, option)
    if len(dict(pairs)) < len(pairs):
        raise ModelError(f"a setting is in --{option} twice; give all its values at once")
    return dict(pairs)


def _model_and_metrics(arguments: Namespace) -> tuple[Model, list[str]]:
    model = load(arguments.model, dict(arguments.set), must_end=arguments.command != "theory")
    widest = with_most_channels(model, dict(arguments.vary)) if "vary" in arguments else model
    variants = scenario_models(model) if arguments.command == "compare" else ()
    return model, named_by(_typed_metrics(arguments), widest, variants)


def _typed_metrics(arguments: Namespace) -> list[str]:
    return list(filter(None, (part.strip() for part in ",".join(arguments.metrics).split(","))))


def _to_count(arguments: Namespace, model: Model, metrics: list[str]) -> list[str]:
    """The metrics that the output will show, since a large study counts no others."""
    forms = {arguments.format, arguments.out.suffix.lower()[1:] if arguments.out else "table"}
    is_a_run = arguments.command == "run"
    if typed := _typed_metrics(arguments):
        if [word.casefold() for word in typed] == [ALL]:
            return [ALL]
        shows_more = is_a_run and (arguments.report or "xlsx" in forms)
        return metrics + usual_metrics(model) if shows_more else metrics
    if forms <= {"table", "png", "svg"}:
        return []
    return [ALL] if is_a_run or "json" in forms else usual_metrics(model)


COMMANDS: dict[str, Callable[[Namespace, Outlets], int]] = {
    command.__name__: command
    for command in (run, sweep, optimize, compare, staff, theory, fit, check, new, schema)
} | {"open": open_page}
