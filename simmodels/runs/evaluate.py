"""Runs designs for just the metrics that are wanted."""

from collections.abc import Iterator, Sequence

from simmodels.measure.metrics.choosing import Details
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.replicate import Request, choose_engine
from simmodels.runs.runner import Runner


def evaluate(
    models: Sequence[Model],
    replications: range,
    metrics: Sequence[str],
    runner: Runner,
    visits: float = 0,
) -> Iterator[Tallies]:
    """The tallies of each design, from which a `Summary` gives the metrics with these full names.

    They also serve the tests for overload, stranded jobs and a short warm-up. A deadlock is told
    in `Tallies.deadlock`. `visits` is the work of the whole study, which chooses the engine.
    """
    visits = max(visits, sum(effort.visits(model, len(replications)) for model in models))
    if not models:
        return iter(())
    details = Details().nothing_but(models[0], metrics)
    requests = []
    for model in models:
        engine = choose_engine(model, runner.engine, visits)
        requests.append(Request(model, replications, engine, details=details))
    return runner.run(requests)


def count_again(
    model: Model, engine: str, counted: Tallies, details: Details, *, extremes: bool
) -> Tallies:
    """The tallies of a second run of the same replications, for metrics that the first left out."""
    first = counted.first_replication
    request = Request(model, range(first, first + len(counted)), engine, extremes, details=details)
    (tallies,) = Runner(count=1).run([request])
    return tallies
