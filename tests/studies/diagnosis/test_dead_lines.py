"""Lines that stop for good: their warning, their place in a decision, and runs that cannot end."""

import pytest
from plants import at, delay, plant

import simmodels
from simmodels.engine import progress
from simmodels.studies.diagnosis import overload_probe

EACH_MINUTE = {"interval": 1}
TAKES = {"service": 0.5, "takes": {"s": 1}}
FIVE = {"s": {"start": 5}}
TIMED = {"duration": 60}
DEAD = {
    "more of the stock s": (TAKES, FIVE),
    "room in the stock s": ({"service": 0.5, "gives": {"s": 1}}, {"s": {"capacity": 5}}),
    "the gate 'now < 5'": ({"service": 0.5, "open_when": "now < 5"}, {}),
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(overload_probe, "_FEWEST_JOBS", 12)
    monkeypatch.setattr(progress, "MOST_FUTILE_EVENTS", 100)
    monkeypatch.setattr(simmodels.engine.run.run, "__defaults__", (500,))


def warnings(model):
    return dict(simmodels.simulate(model).warnings)


@pytest.mark.parametrize("cause", DEAD)
def test_a_line_that_has_stopped_is_not_also_called_overloaded(cause):
    phase, stocks = DEAD[cause]
    assert list(warnings(plant(EACH_MINUTE, phase, stocks=stocks, run=TIMED))) == ["stranded"]


def test_nor_is_one_that_stops_only_in_a_longer_run():
    # Each job takes 2 and gives 1 back, so the 70 units last for 69 jobs.
    phases = {"service": 0.5, "takes": {"s": 2}}, delay(0, gives={"s": 1})
    phases[0]["next"] = [{"if": "s.level >= 0", "then": "b"}, "exit"]  # keeps means from a proof
    found = warnings(plant(EACH_MINUTE, *phases, stocks={"s": {"start": 70}}, run=TIMED))
    assert list(found) == ["stranded"]
    assert found["stranded"].startswith("A longer run comes to a halt")


def test_jobs_that_strand_beside_a_type_that_never_arrives_do_not_rule_the_design_out():
    # Five units last for one of the two rush jobs. No more of them come, and the parts go on.
    streams = [EACH_MINUTE | {"type": "blank"}, at(0, 1) | {"type": "rush", "at": "b"}]
    phases = {"service": 0.5, "becomes": "part", "next": "exit"}, TAKES | {"takes": {"s": 3}}
    model = plant(streams, *phases, stocks=FIVE, run=TIMED)
    assert "at b they wait for the stock s" in warnings(model)["stranded"]
    assert simmodels.sweep(model, {"a.channels": [1]}, minimize="wait_mean").best


def lots(arrivals, **run):
    """With room for 5, a second lot of 3 never fits, so a lot of 4 is never there. With 6 it is."""
    streams = [arrivals | {"type": "order"}, {"type": "part", "at": "b", "saturated": True}]
    orders = {"service": 0.1, "queue": 1, "takes": {"s": 4}, "next": "exit"}
    phases = orders, {"service": 0.1, "gives": {"s": 3}}
    types = {"part": {"counted": False}}
    return plant(streams, *phases, stocks={"s": {"capacity": 5}}, types=types, run=TIMED | run)


@pytest.mark.parametrize("arrivals", [EACH_MINUTE, at(*range(60))], ids=["endless", "a log"])
@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_it_cannot_win_in_a_timed_run(study, arrivals):
    result = study(lots(arrivals), {"stocks.s.capacity": [5, 6]}, minimize="s.level_mean")
    assert result.best == {"stocks.s.capacity": 6}
    assert result.designs[0].status == "stranded"


def test_unless_overload_is_allowed():
    model = lots(EACH_MINUTE, allow_overload=True)
    result = simmodels.optimize(model, {"stocks.s.capacity": [5, 6]}, minimize="s.level_mean")
    assert result.best == {"stocks.s.capacity": 5}


ENDS_WITH_THE_RUN = {
    "a fixed lot": plant(at(0, 1, 2), {"service": 1, "batch": 2}),
    "a log": plant(at(*range(59)), {"service": 1, "batch": 2}),
    "a stock for one run": plant({"rate": 1}, TAKES, stocks={"s": {"start": 61}}),
    "opening hours": plant(EACH_MINUTE, {"service": 0.5, "open_when": "now < 58"}),
}


@pytest.mark.parametrize("what", ENDS_WITH_THE_RUN)
def test_jobs_left_over_at_the_end_of_a_timed_run_rule_nothing_out(what):
    model = ENDS_WITH_THE_RUN[what] | {"run": TIMED | {"replications": 8}}
    result = simmodels.sweep(model, {"a.channels": [1]})
    assert "stranded" in dict(result.warnings)
    assert result.designs[0].status is None


@pytest.mark.parametrize("cause", DEAD)
def test_a_run_that_cannot_serve_its_jobs_names_the_cause(cause):
    phase, stocks = DEAD[cause]
    model = plant(EACH_MINUTE, phase, stocks=stocks, run={"jobs": 20})
    with pytest.raises(simmodels.NoAnswer, match=f"stranded at a: .*{cause}"):
        simmodels.simulate(model)


@pytest.mark.parametrize(
    ("phase", "words"),
    [
        (TAKES | {"patience": 2}, "held up: they wait for more of the stock s"),
        ({"service": 1, "open_when": "in_system < 0"}, "'in_system < 0' stays closed"),
    ],
)
def test_so_does_one_where_no_job_is_shown_to_be_stranded(phase, words):
    with pytest.raises(simmodels.NoAnswer, match=words):
        simmodels.simulate(plant(EACH_MINUTE, phase, stocks=FIVE, run={"jobs": 20}))


@pytest.mark.parametrize(
    ("lack", "words"), [({"channels": 0}, "a channel at a"), ({"needs": {"r": 1}}, "a unit of r")]
)
def test_a_run_with_nothing_to_serve_its_jobs_is_stopped_at_once(lack, words, monkeypatch):
    monkeypatch.setattr(progress, "MOST_FUTILE_EVENTS", 10_000)
    resources = {"r": 0} if "needs" in lack else {}
    model = plant(EACH_MINUTE, {"service": 1} | lack, resources=resources, run={"jobs": 20})
    # A job comes each minute, so the first 500 events take no more than 500 minutes.
    with pytest.raises(simmodels.NoAnswer, match=rf"served for [1-5]?\d?\d\b[^,].*for {words}"):
        simmodels.simulate(model)


def test_jobs_are_stranded_once_the_users_processes_have_ended():
    def deliver(line):
        yield line.stocks["s"].put(1)

    model = plant(at(*range(8)), TAKES, stocks=FIVE)
    result = simmodels.simulate(model, processes=[deliver])
    assert result["served"].mean == 6
    assert list(dict(result.warnings)) == ["stranded"]
