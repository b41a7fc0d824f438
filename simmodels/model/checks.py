"""Mistakes that lie between the sections of a model."""

import math
from collections.abc import Iterator

from simmodels import limits
from simmodels.model.model import Model
from simmodels.model.size import clock_for, expected_size
from simmodels.reading.documents import Location

Findings = Iterator[tuple[Location, str]]


def check_model(model: Model) -> Findings:
    mistakes = list(_check_ending(model))
    yield from mistakes or _check_size(model)


def _check_ending(model: Model) -> Findings:
    run, arrivals = model.run, model.arrivals
    if not run.duration and not run.jobs and arrivals.is_endless:
        yield ("run",), "the run never ends; add run.duration, run.jobs or arrivals.count"
    if run.jobs and run.jobs > arrivals.most_jobs:
        message = f"only {arrivals.most_jobs:,} jobs arrive; lower it, or remove it to serve all"
        yield ("run", "jobs"), message


def _check_size(model: Model) -> Findings:
    size = expected_size(model)
    if size.jobs == math.inf:
        message = (
            "jobs would come without end at one instant, so time cannot advance; add 'count:', "
            "or give the first phase a limited number of channels and a service time above 0"
        )
        yield ("arrivals", "saturated"), message
    elif size.jobs > limits.EXPECTED_JOBS:
        message = (
            f"about {size.jobs:.2g} jobs would arrive in one replication, past the limit of "
            "10^10; check the units, or shorten the run"
        )
        yield ("run", "jobs" if model.run.jobs else "duration"), message
    elif clock_for(model, size) is None:
        message = "the run is past the limit of 10^14 times the shortest mean time; check the units"
        yield ("run",), message
