"""The Python interface. A model may be a Model, the path of a YAML file, or a dict."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from simmodels.model.loading import ModelSource
from simmodels.model.settings import load
from simmodels.output.visit_log import open_visit_log
from simmodels.studies import simulate as studies
from simmodels.studies.results import RunResult, SweepResult
from simmodels.studies.runner import Progress, Runner

FilePath = str | PathLike[str]
Vary = Mapping[str, Iterable[Any] | str]


def simulate(
    model: ModelSource, *, log: FilePath | None = None, progress: Progress | None = None
) -> RunResult:
    """Simulates one design. `log` names a CSV file to get a row for every visit."""
    model = load(model)
    with ExitStack() as stack:
        observers = [stack.enter_context(open_visit_log(Path(log)))] if log else []
        return studies.simulate(model, Runner(progress=progress), observers)


def sweep(model: ModelSource, vary: Vary, *, progress: Progress | None = None) -> SweepResult:
    """Simulates every combination of values, as in `{"auxiliary.channels": range(1, 7)}`."""
    return studies.sweep(load(model), vary, Runner(progress=progress))
