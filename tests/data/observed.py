"""Shorthands for writing a column of times and reading it back."""

import pytest

from simmodels.data.observations import read_observations
from simmodels.data.source import Source

SPAN = {"start": "start", "end": "end"}


def read(path, **options):
    """The times in minutes, and what was said about the rows."""
    series = read_observations(Source(path, **options), "min").in_unit("min")
    return pytest.approx(series.floats().tolist()), " | ".join(series.notes)


def column(*cells):
    return "job;t\n" + "".join(f"{job};{cell}\n" for job, cell in enumerate(cells, 1))
