"""Each command: from its arguments to the Python interface, and from the result to text."""

import json
from argparse import Namespace
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from simmodels import api, limits
from simmodels.cli.arguments import FIT_OPTIONS
from simmodels.cli.outlets import Outlets
from simmodels.cli.progress import ProgressBar
from simmodels.engine.walkthrough import Step, steps
from simmodels.errors import Deadlock, ModelError, NotWritten, quote, suggest
from simmodels.loading.schema import model_schema
from simmodels.loading.settings import load
from simmodels.measure.metrics.catalog import catalog, find_metric
from simmodels.model.fields import same_name
from simmodels.model.model import Model
from simmodels.output import formats, tables, terminal
from simmodels.output.files import check_target, real_path
from simmodels.output.layout import paragraph
from simmodels.output.saving import DATA_SUFFIXES, REPORT_SUFFIXES, save_result
from simmodels.output.step_table import step_records, step_table
from simmodels.studies.results import RunResult
from simmodels.workload.plan import Plan

Outcome = TypeVar("Outcome", bound=formats.Result)


def run(arguments: Namespace, outlets: Outlets) -> int:
    model, metrics = _model_and_metrics(arguments)
    if (arguments.events or 0) > limits.STEPS:
        raise ModelError(f"--events is past the limit of {limits.STEPS:,}; use --log")
    if arguments.log and arguments.out and real_path(arguments.log) == real_path(arguments.out):
        raise ModelError("--log and --out name the same file; give each its own")
    study = partial(
        api.simulate, model, log=arguments.log, every=arguments.every, **_work(arguments)
    )
    try:
        result = _carry_out(study, arguments, model.files())
        if arguments.log:
            outlets.written.append(arguments.log)
    except Deadlock:
        if arguments.events and arguments.format == "table":  # they show how it came about
            outlets.show(step_table(model, _first_steps(model, arguments.events)))
        raise
    except NotWritten as failure:
        if failure.result is None:
            raise
        outlets.failures.append(str(failure))
        result = failure.result
    _deliver(arguments, outlets, result, metrics, _first_steps(result.model, arguments.events))
    return 0


def _first_steps(model: Model, count: int | None) -> list[Step]:
    return list(islice(steps(Plan(model)), count)) if count else []


def sweep(arguments: Namespace, outlets: Outlets) -> int:
    model, metrics = _model_and_metrics(arguments)
    study = partial(api.sweep, model, **_question(arguments))
    result = _carry_out(study, arguments, model.files())
    _deliver(arguments, outlets, result, metrics)
    has_answer = (
        any(design.status in ("overloaded", "overloaded?") for design in result.designs)
        and not result.requirements
    )
    return 0 if has_answer or not all(design.is_ruled_out for design in result.designs) else 1


def optimize(arguments: Namespace, outlets: Outlets) -> int:
    model, metrics = _model_and_metrics(arguments)
    effort = {"tolerance": arguments.tolerance, "max_jobs": arguments.max_jobs}
    study = partial(api.optimize, model, **effort, **_question(arguments))
    result = _carry_out(study, arguments, model.files())
    _deliver(arguments, outlets, result, metrics)
    return 0 if result.winner else 1


def theory(arguments: Namespace, outlets: Outlets) -> int:
    model, metrics = _model_and_metrics(arguments)
    result = _carry_out(lambda progress: api.theory(model), arguments, model.files())
    _deliver(arguments, outlets, result, metrics)
    return 0


def fit(arguments: Namespace, outlets: Outlets) -> int:
    study = partial(
        api.fit, arguments.data, **{key: getattr(arguments, key) for key in FIT_OPTIONS}
    )
    result = _carry_out(lambda progress: study(), arguments, [arguments.data])
    _deliver(arguments, outlets, result, [])
    return 0


def _carry_out(study: Callable[..., Outcome], arguments: Namespace, inputs: list[Path]) -> Outcome:
    """The files are checked first, so that a path that cannot be written wastes no work."""
    for path, suffixes in ((arguments.out, DATA_SUFFIXES), (arguments.report, REPORT_SUFFIXES)):
        if path:
            check_target(path, suffixes, inputs)
    with ProgressBar() as progress:
        return study(progress=progress)


def _deliver(
    arguments: Namespace,
    outlets: Outlets,
    result: formats.Result,
    metrics: list[str],
    listed: Sequence[Step] = (),
) -> None:
    """Files come first, since a pager can hold up printing for any length of time."""
    events = step_records(result.model, listed) if isinstance(result, RunResult) else []
    try:
        for path in filter(None, (arguments.out, arguments.report)):
            try:
                save_result(result, path, metrics, events)
            except NotWritten as failure:
                outlets.failures.append(str(failure))
            else:
                outlets.written.append(path)
                outlets.has_saved_result = True
    finally:  # whatever stops the saving, the result is not lost
        if arguments.format != "table":
            text = formats.render(arguments.format, result, metrics, events)
        else:
            text = terminal.render(result, metrics) + "\n"
            if listed and isinstance(result, RunResult):
                text = f"{step_table(result.model, listed)}\n\n{text}"
        outlets.show(text)
        for caution in getattr(result, "warnings", ()):
            outlets.tell(paragraph(f"warning ({caution.kind}): {caution.message}", "  "))


def new(arguments: Namespace, outlets: Outlets) -> int:
    package = Path(__file__).parents[1]
    # A wheel carries the examples inside the package; a checkout has them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    examples = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    name = arguments.example.casefold().removesuffix(".yaml")
    if name not in examples:
        raise ModelError(f"there is no example {quote(name)}; {suggest(name, examples)}")
    text = examples[name].read_text(encoding="utf-8")
    outlets.show(text)
    for sheet in folder.glob("*.csv"):
        if sheet.name in text:
            outlets.tell(f"This model reads a data file; copy it from {sheet}")
    return 0


def schema(arguments: Namespace, outlets: Outlets) -> int:
    outlets.show(json.dumps(model_schema(), indent=2))
    return 0


def _work(arguments: Namespace) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in ("engine", "workers", "cluster")}


def _question(arguments: Namespace) -> dict[str, Any]:
    varied = dict(arguments.vary)
    if len(varied) < len(arguments.vary):
        raise ModelError("a setting is in --vary twice; give all its values at once")
    asked = {key: getattr(arguments, key) for key in ("require", "minimize", "maximize")}
    return {"vary": varied, **asked, **_work(arguments)}


def _model_and_metrics(arguments: Namespace) -> tuple[Model, list[str]]:
    model = load(arguments.model, dict(arguments.set), must_end=arguments.command != "theory")
    chosen: list[str] = []
    for typed in filter(None, (part.strip() for part in ",".join(arguments.metrics).split(","))):
        pattern = "*" if typed.casefold() == "all" else same_name(typed)
        matches = [name for name in catalog(model) if fnmatchcase(same_name(name), pattern)]
        chosen += (
            matches or tables.textbook_metrics(model, typed) or [find_metric(model, typed).name]
        )
    return model, list(dict.fromkeys(chosen))


COMMANDS: dict[str, Callable[[Namespace, Outlets], int]] = {
    command.__name__: command for command in (run, sweep, optimize, theory, fit, new, schema)
}
