"""Helpers for models that go beyond the plain line."""

import pytest
from lines import logged

import simmodels

SIMPY = {"engine": "simpy", "workers": 1}


def jobs(name, *times, **more):
    return {"type": name, "times": list(times), **more}


def steady(duration, replications=8):
    """Run settings whose intervals all but surely cover the truth."""
    run = {"duration": duration, "warmup": duration // 10, "replications": replications}
    return run | {"confidence": "99.9%", "seed": 1}


def simulate(model, **options):
    return simmodels.simulate(model, **SIMPY, **options)


def column(model, name, field):
    """One column of a phase's log, in the order of the jobs."""
    return [getattr(row, field) for row in logged(model, **SIMPY)[1] if row.phase == name]


def assert_near(interval, truth, within):
    """The interval covers the truth, and is narrow enough for that to mean something."""
    assert interval.low <= truth <= interval.high
    assert interval.mean == pytest.approx(truth, rel=within)


def assert_refused(model, words):
    with pytest.raises(simmodels.ModelError, match=words):
        simmodels.load(model)
