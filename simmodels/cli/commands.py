"""Each command: from its arguments to the Python interface, and from the result to text."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from simmodels import api, limits
from simmodels.cli.progress import ProgressBar
from simmodels.errors import ModelError, quote, suggest
from simmodels.model.fields import same_name
from simmodels.model.metrics import catalog, find_metric
from simmodels.model.model import Model
from simmodels.model.schema import model_schema
from simmodels.model.settings import load
from simmodels.output import data, terminal
from simmodels.output.step_table import step_records, step_table
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.steps import steps


def run(arguments: Namespace) -> int:
    model = load(arguments.model, dict(arguments.set))
    metrics = _chosen_metrics(model, arguments.metrics)
    if (arguments.events or 0) > limits.STEPS:
        raise ModelError(f"--events is past the limit of {limits.STEPS:,}; use --log")
    listed = list(islice(steps(Plan(model)), arguments.events)) if arguments.events else []
    with ProgressBar() as progress:
        result = api.simulate(model, log=arguments.log, progress=progress)
    events = step_records(model, listed)
    if arguments.format == "json":
        text = data.to_json(data.document(result, metrics) | ({"events": events} if events else {}))
    elif arguments.format == "csv":
        text = data.to_csv(events or data.rows(result, metrics))
    else:
        text = terminal.run_table(result, metrics) + "\n"
        text = f"{step_table(model, listed)}\n\n{text}" if listed else text
    sys.stdout.write(text)
    return 0


def sweep(arguments: Namespace) -> int:
    model = load(arguments.model, dict(arguments.set))
    metrics = _chosen_metrics(model, arguments.metrics)
    with ProgressBar() as progress:
        result = api.sweep(model, _varied(arguments), progress=progress)
    if arguments.format == "json":
        text = data.to_json(data.document(result, metrics))
    elif arguments.format == "csv":
        text = data.to_csv(data.rows(result, metrics))
    else:
        text = terminal.sweep_table(result, metrics) + "\n"
    sys.stdout.write(text)
    return 0


def new(arguments: Namespace) -> int:
    package = Path(__file__).parents[1]
    # A wheel carries the examples inside the package; a checkout has them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    examples = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    name = arguments.example.casefold().removesuffix(".yaml")
    if name not in examples:
        raise ModelError(f"there is no example {quote(name)}; {suggest(name, examples)}")
    sys.stdout.write(examples[name].read_text(encoding="utf-8"))
    return 0


def schema(arguments: Namespace) -> int:
    print(json.dumps(model_schema(), indent=2))
    return 0


def _varied(arguments: Namespace) -> dict[str, str]:
    varied = dict(arguments.vary)
    if len(varied) < len(arguments.vary):
        raise ModelError("a setting is in --vary twice; give all its values at once")
    return varied


def _chosen_metrics(model: Model, options: list[str]) -> list[str]:
    chosen: list[str] = []
    for typed in filter(None, (part.strip() for part in ",".join(options).split(","))):
        pattern = "*" if typed.casefold() == "all" else same_name(typed)
        matches = [name for name in catalog(model) if fnmatchcase(same_name(name), pattern)]
        chosen += matches or [find_metric(model, typed).name]
    return list(dict.fromkeys(chosen))


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command for command in (run, sweep, new, schema)
}
