"""Experiments beside a run keep to a measure of work that counts steps, claims and stops."""

import pytest
from plants import plant

import simmodels
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.bottleneck import find_limits
from simmodels.studies.diagnosis.warmup import settle_warmup

EACH_MINUTE = {"interval": 1}
QUICK = {"service": 0.1}
TENDED = QUICK | {"needs": {"hand": 1}}
STOPS = {"uptime": 9, "clock": "calendar", "repair": 1}


def shop(*phases, **run):
    run = {"duration": 1000} | run
    return simmodels.load(plant(EACH_MINUTE, *phases, run=run, resources={"hand": 1}))


@pytest.mark.parametrize(
    ("phases", "work"),
    [
        ([QUICK, QUICK], 2000),
        ([{"steps": [TENDED, QUICK, TENDED]}], 1000 * (3 + 2 * 1.5)),
        ([QUICK | {"next": {"b": "10%", "exit": "90%"}}, TENDED], 1000 + 100 * 2.5),
        ([QUICK | {"breakdowns": STOPS}], 1000 + 100 * 3),
        ([QUICK | {"breakdowns": STOPS | {"needs": {"hand": 1}}}], 1000 + 100 * 6),
    ],
)
def test_the_work_of_a_thousand_jobs(phases, work):
    assert effort.work(shop(*phases), 1) == pytest.approx(work, rel=0.01)


def test_an_experiment_beside_a_long_run_takes_no_more_than_the_run():
    assert effort.side_work(shop(TENDED, duration=10**6)) == pytest.approx(2.5e6)


def test_a_run_with_a_long_warm_up_is_not_repeated_thirty_times(monkeypatch):
    phases = [QUICK | {"service": "0.1 +- 0.05"}, *[TENDED] * 4]
    short = simmodels.simulate(shop(*phases, duration=20))
    long = shop(*phases, warmup=50_000, replications=5)
    monkeypatch.setattr(Runs, "grow", lambda *_: pytest.fail("it was run"))
    assert find_limits(long, short.tallies, False, Runs()).bottleneck.names == ()


class CountingRuns(Runs):
    spent = 0.0

    def experiment(self, model, replications, *others):
        self.spent += effort.work(model, len(replications))
        return super().experiment(model, replications, *others)


def test_pilots_keep_to_their_limit_where_stops_far_outnumber_jobs(monkeypatch):
    monkeypatch.setattr(effort, "_MOST_SIDE_WORK_IN_SIMPY", 10_000)
    often = STOPS | {"uptime": 0.09, "repair": 0.01}
    runner = CountingRuns(workers=1)
    model = shop(QUICK | {"breakdowns": often}, duration=10, warmup="auto")
    _, cautions = settle_warmup([model], runner)
    assert [caution.kind for caution in cautions] == ["warmup"]
    assert 0 < runner.spent <= 1.1 * 10_000
