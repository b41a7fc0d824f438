"""Each command: from its arguments to the Python interface, and from the result to text."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from simmodels import api, limits
from simmodels.cli.arguments import FIT_OPTIONS
from simmodels.cli.progress import ProgressBar
from simmodels.errors import Deadlock, ModelError, quote, suggest
from simmodels.model.fields import same_name
from simmodels.model.metrics import catalog, find_metric
from simmodels.model.model import Model
from simmodels.model.schema import model_schema
from simmodels.model.settings import load
from simmodels.output import data, sheets, terminal
from simmodels.output.layout import paragraph
from simmodels.output.saving import DATA_SUFFIXES, REPORT_SUFFIXES, Saver, saver
from simmodels.output.step_table import step_records, step_table
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.steps import Step, steps
from simmodels.studies.results import RunResult

Outcome = TypeVar("Outcome", bound=data.Result)


def run(arguments: Namespace) -> int:
    model, metrics = _model_and_metrics(arguments)
    if (arguments.events or 0) > limits.STEPS:
        raise ModelError(f"--events is past the limit of {limits.STEPS:,}; use --log")
    if arguments.log and arguments.out and arguments.log.resolve() == arguments.out.resolve():
        raise ModelError("--log and --out name the same file; give each its own")
    study = partial(
        api.simulate, model, log=arguments.log, every=arguments.every, **_work(arguments)
    )
    with _files(arguments, model.files()) as savers:
        try:
            with ProgressBar() as progress:
                result = study(progress=progress)
        except Deadlock:
            if arguments.events and arguments.format == "table":  # they show how it came about
                print(step_table(model, _first_steps(model, arguments.events)))
            raise
        listed = _first_steps(result.model, arguments.events)
        for write in savers:
            write(result, metrics, step_records(result.model, listed))
    _show(arguments, result, metrics, listed)
    return 0


def _first_steps(model: Model, count: int | None) -> list[Step]:
    return list(islice(steps(Plan(model)), count)) if count else []


def sweep(arguments: Namespace) -> int:
    model, metrics = _model_and_metrics(arguments)
    study = partial(api.sweep, model, **_question(arguments))
    result = _carry_out(study, arguments, metrics, model.files())
    _show(arguments, result, metrics)
    has_answer = (
        any(design.status == "overloaded" for design in result.designs) and not result.requirements
    )
    return 0 if has_answer or not all(design.is_ruled_out for design in result.designs) else 1


def optimize(arguments: Namespace) -> int:
    model, metrics = _model_and_metrics(arguments)
    effort = {"tolerance": arguments.tolerance, "max_jobs": arguments.max_jobs}
    study = partial(api.optimize, model, **effort, **_question(arguments))
    result = _carry_out(study, arguments, metrics, model.files())
    _show(arguments, result, metrics)
    return 0 if result.winner else 1


def theory(arguments: Namespace) -> int:
    model, metrics = _model_and_metrics(arguments)
    result = _carry_out(lambda progress: api.theory(model), arguments, metrics, model.files())
    _show(arguments, result, metrics)
    return 0


def fit(arguments: Namespace) -> int:
    study = partial(
        api.fit, arguments.data, **{key: getattr(arguments, key) for key in FIT_OPTIONS}
    )
    _show(arguments, _carry_out(lambda progress: study(), arguments, [], [arguments.data]), [])
    return 0


@contextmanager
def _files(arguments: Namespace, inputs: list[Path]) -> Iterator[list[Saver]]:
    """Files are opened first, so that a path that cannot be written wastes no work."""
    wanted = (arguments.out, DATA_SUFFIXES), (arguments.report, REPORT_SUFFIXES)
    with ExitStack() as stack:
        yield [stack.enter_context(saver(path, kinds, inputs)) for path, kinds in wanted if path]


def _carry_out(
    study: Callable[..., Outcome], arguments: Namespace, metrics: list[str], inputs: list[Path]
) -> Outcome:
    with _files(arguments, inputs) as savers:
        with ProgressBar() as progress:
            result = study(progress=progress)
        for write in savers:
            write(result, metrics)
    return result


def _show(
    arguments: Namespace, result: data.Result, metrics: list[str], listed: Sequence[Step] = ()
) -> None:
    if arguments.format != "table":
        events = step_records(result.model, listed) if isinstance(result, RunResult) else []
        text = data.render(arguments.format, result, metrics, events)
    else:
        text = terminal.render(result, metrics) + "\n"
        if listed and isinstance(result, RunResult):
            text = f"{step_table(result.model, listed)}\n\n{text}"
    print(text, end="", flush=True)
    for caution in getattr(result, "warnings", ()):
        print(paragraph(f"warning ({caution.kind}): {caution.message}", "  "), file=sys.stderr)


def new(arguments: Namespace) -> int:
    package = Path(__file__).parents[1]
    # A wheel carries the examples inside the package; a checkout has them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    examples = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    name = arguments.example.casefold().removesuffix(".yaml")
    if name not in examples:
        raise ModelError(f"there is no example {quote(name)}; {suggest(name, examples)}")
    sys.stdout.write(text := examples[name].read_text(encoding="utf-8"))
    for sheet in folder.glob("*.csv"):
        if sheet.name in text:
            print(f"This model reads a data file; copy it from {sheet}", file=sys.stderr)
    return 0


def schema(arguments: Namespace) -> int:
    print(json.dumps(model_schema(), indent=2))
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
    model = load(arguments.model, dict(arguments.set))
    chosen: list[str] = []
    for typed in filter(None, (part.strip() for part in ",".join(arguments.metrics).split(","))):
        pattern = "*" if typed.casefold() == "all" else same_name(typed)
        matches = [name for name in catalog(model) if fnmatchcase(same_name(name), pattern)]
        chosen += (
            matches or sheets.textbook_metrics(model, typed) or [find_metric(model, typed).name]
        )
    return model, list(dict.fromkeys(chosen))


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command for command in (run, sweep, optimize, theory, fit, new, schema)
}
