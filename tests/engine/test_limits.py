"""Runs that could never end or fit in memory stop, and large ones that can end do not."""

import pytest
from lines import line, means, phase

from simmodels import ModelError, fit, load, simulate

LOSING = phase(1, queue=0, when_full="lose")
STANDSTILLS = {
    "closed, no service": line({"population": 3}, phase(0), duration=1),
    "closed, lost at once": line({"population": 3}, phase(0), LOSING, duration=1),
    "saturated, lost at once": line({"saturated": True}, phase(0), LOSING, duration=1),
    "closed, no patience": line({"population": 3}, phase(1, patience=0), duration=1),
    "closed until late": line({"population": 3, "until": 1e8}, phase(1, patience=0), duration=1e8),
    "rework among many jobs to come": line(
        {"rate": 1, "count": 1e8}, phase(0, next={"shortest": ["a", "b"]}), phase(1)
    ),
}


@pytest.fixture
def short_instants(monkeypatch):
    monkeypatch.setattr("simmodels.engine.run.MOST_FUTILE_EVENTS", 1000)


@pytest.mark.usefixtures("short_instants")
@pytest.mark.parametrize("name", STANDSTILLS)
def test_a_run_stops_if_time_cannot_advance(name):
    with pytest.raises(ModelError, match="time cannot advance"):
        simulate(STANDSTILLS[name], workers=1)


@pytest.mark.usefixtures("short_instants")
def test_many_jobs_may_pass_at_one_instant():
    model = line({"interval": 0, "count": 30_000}, phase(0), duration=1)
    assert means(model)["served"] == 30_000


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_either_engine_stops_when_too_many_jobs_are_inside(monkeypatch, engine):
    monkeypatch.setattr("simmodels.limits.JOBS_INSIDE", 1000)
    with pytest.raises(ModelError, match="limit of 1,000 jobs"):
        simulate(line({"interval": 1}, phase(100), duration=200_000), engine=engine, workers=1)


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_a_run_that_is_bound_to_pass_the_limit_stops_early(monkeypatch, engine):
    monkeypatch.setattr("simmodels.limits.JOBS_INSIDE", 1_000_000)
    with pytest.raises(ModelError, match="would hold more than the limit of 1,000,000 jobs"):
        simulate(line({"interval": 1}, phase(100), duration=2e6), engine=engine, workers=1)


@pytest.mark.parametrize(("queue", "inside"), [("unlimited", 49_501), (30_000, 30_001)])
def test_an_overloaded_run_within_the_limit_goes_to_its_end(monkeypatch, queue, inside):
    monkeypatch.setattr("simmodels.limits.JOBS_INSIDE", 50_000)
    model = line({"interval": 1}, phase(100, queue=queue), duration=50_000)
    assert means(model)["in_system_end"] == inside


def test_a_population_past_the_limit_is_refused():
    with pytest.raises(ModelError, match="limit of 10,000,000"):
        load(line({"population": 10_000_001}, phase(1), duration=1))


def test_a_data_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "times.csv").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(ModelError, match="limit of 200 MB"):
        fit(path, 1)
