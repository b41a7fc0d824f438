"""One design, or every design of a grid, with all metrics."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simmodels.model.designs import Settings, build_designs, combinations, read_grid
from simmodels.model.model import Model
from simmodels.simulation.replicate import Observer, Request
from simmodels.simulation.tallies import Tallies
from simmodels.studies.results import RunResult, SweepResult
from simmodels.studies.runner import Runner
from simmodels.studies.summary import Summary


def simulate(model: Model, runner: Runner, observers: Sequence[Observer] = ()) -> RunResult:
    (tallies,) = runner.run([Request(model, range(model.run.replications), "simpy")], observers)
    return _result(model, tallies, {})


def sweep(model: Model, vary: Mapping[str, Iterable[Any] | str], runner: Runner) -> SweepResult:
    designs = combinations(read_grid(model, vary))
    models = build_designs(model, designs)
    runs = runner.run([Request(m, range(m.run.replications), "simpy") for m in models])
    results = [
        _result(*run).without_histograms() for run in zip(models, runs, designs, strict=True)
    ]
    return SweepResult(model, results)


def _result(model: Model, tallies: Tallies, settings: Settings) -> RunResult:
    summary = Summary(model, tallies)
    metrics = {name: summary.interval(name) for name in summary.names}
    return RunResult(model, "simpy", tallies, metrics, settings=settings)
