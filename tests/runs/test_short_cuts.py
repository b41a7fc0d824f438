"""What makes large studies fast must change nothing: each short cut is checked by the long way."""

import pickle

import pytest
from lines import exponential, line, phase

import simmodels
from simmodels.cli.main import main
from simmodels.errors import ModelError
from simmodels.estimates.summary import Summary
from simmodels.loading.resizing import Designer
from simmodels.loading.settings import load_design
from simmodels.measure.metrics.catalog import catalog, listed_metrics
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.model.flow.size import clock_for, expected_size
from simmodels.runs import counting
from simmodels.runs.replicate import Recording, Request
from simmodels.runs.runs import Runs

FAILS = {"uptime": exponential(9), "repair": 2, "clock": "busy"}
PHASES = phase(exponential(3), 3, 2, wait_target=1), phase("2 ± 1", 2, 1)
OPEN = line({"rate": 1}, *PHASES, duration=40, replications=4)
FAILING = line({"rate": 1}, PHASES[0], phase(2, 2, 1, breakdowns=FAILS), duration=40)
SATURATED = line({"saturated": True}, *PHASES, jobs=30, replications=3)
PRICED = OPEN | {"costs": {"a.3.started": 1, "lost": 2}}


def test_each_metric_is_the_same_when_it_alone_is_counted():
    settings = {"time_target": 6, "costs.lost": 2, "run.warmup": 5, "run.replications": 4}
    for model in (simmodels.load(FAILING, settings), simmodels.load(OPEN)):
        whole = simmodels.simulate(model, engine="simpy")
        for name in listed_metrics(model):
            only_it = Recording(MetricSet((name,)))
            tallies = Runs(workers=1).run(Request(model, range(4), "compiled", only_it))
            assert Summary(model, tallies).interval(name) == whole[name], name
            assert len(tallies.names) < len(whole.tallies.names) / 2


@pytest.mark.parametrize("source", [OPEN, FAILING, SATURATED, PRICED])
def test_a_copied_design_is_the_one_that_reading_gives(source):
    model = simmodels.load(source)
    designer = Designer(model)
    sizes = (3, 1), (3, 4), (5, 2), (5, 0), (4, 0), (3, "unlimited"), (3, 2)
    for channels, places in sizes:
        settings = {"a.channels": channels, "b.channels": channels - 2, "b.queue": places}
        built = pickle.loads(pickle.dumps(copy := designer.build(settings, "this")))
        read = load_design(model, settings, "this")
        assert copy.document == read.document
        for fact in (expected_size, clock_for, catalog):
            assert fact(copy) == fact(built) == fact(read)
        assert [(p.channels, p.queue) for p in copy.phases] == [
            (p.channels, p.queue) for p in read.phases
        ]
    with pytest.raises(ModelError, match="channels"):
        designer.build({"a.channels": -1, "b.channels": 1, "b.queue": 1}, "this")


@pytest.mark.parametrize(
    "change",
    [{"a.speed": 2}, {"demand": 2}, {"run.seed": 2}, {"b.name": "c"}, {"arrivals.until": 9}],
)
def test_designs_share_only_the_draws_that_are_the_same(change):
    simmodels.simulate(OPEN, engine="compiled")
    model = simmodels.load(OPEN, change)
    shared, own = (simmodels.simulate(model, engine=engine) for engine in ("compiled", "simpy"))
    assert shared.metrics == own.metrics


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(counting, "MOST_DESIGNS_IN_DETAIL", 2)


def test_a_brief_sweep_gives_all_that_a_full_one_does(small_is_large):
    model = simmodels.load(OPEN, {"run.warmup": 1})
    grid = {"a.queue": [0, 2, "unlimited"], "b.channels": [1, 3]}
    goal = {"minimize": "time_in_system_mean", "require": "loss_share < 35%"}
    brief, full = (simmodels.sweep(model, grid, engine=e, **goal) for e in ("compiled", "simpy"))
    assert all("b.queue_max" not in design.metrics for design in brief.designs)
    assert (brief.best, brief.sentence, brief.warnings) == (full.best, full.sentence, full.warnings)
    assert [d.status for d in brief.designs] == [d.status for d in full.designs]
    assert brief.compare("b.wait_p90").equals(full.compare("b.wait_p90"))
    for name in ("b.queue_max", "b.wait_sd"):
        assert brief.designs[3][name] == full.designs[3][name]
    for frame in ("summary", "replications", "differences"):
        assert getattr(brief, frame).equals(getattr(full, frame))


def test_the_csv_of_a_sweep_needs_no_second_run(small_is_large, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr("simmodels.studies.decisions.sweep.recount_designs")
    path = tmp_path / "line.yaml"
    path.write_text("{arrivals: {rate: 1}, phases: [{name: a, service: 1}], run: {duration: 9}}")
    main(["sweep", str(path), "--vary", "a.queue=0..3", "--engine", "compiled", "--format", "csv"])
    assert "a.wait_p95" in capsys.readouterr().out


def test_a_long_run_counts_the_metrics_named_and_can_give_the_others(monkeypatch):
    monkeypatch.setattr(counting, "_VISITS_THAT_MAKE_DETAILS_DEAR", 0)
    brief = simmodels.simulate(OPEN, engine="compiled", metrics="b.wait_mean")
    full = simmodels.simulate(OPEN, engine="simpy")
    assert list(brief.metrics) == ["b.wait_mean"]
    assert brief["a.wait_p95"] == full["a.wait_p95"]
    assert brief.summary.sort_index().equals(full.summary.sort_index())


def test_listing_the_metrics_of_a_design_simulates_nothing(small_is_large, monkeypatch):
    design = simmodels.sweep(OPEN, {"a.queue": [0, 1, 2]}, engine="compiled").designs[0]
    monkeypatch.delattr(Runs, "recount")
    assert list(design) == listed_metrics(design.model)


def test_a_routing_function_with_a_memory_is_run_only_once():
    """It sends the first four jobs that it ever sees to b, so a second run would send none."""
    seen = []

    def first_four(job):
        seen.append(job.number)
        return "b" if len(seen) <= 4 else "exit"

    model = line(
        {"interval": 1, "count": 6}, phase(1, next=first_four), phase(2, 2, 9), replications=1
    )
    (design,) = simmodels.sweep(model, {"b.queue": [9]}, workers=1).designs
    assert design["b.started"].mean == design["b.1.started"].mean + design["b.2.started"].mean == 4
    assert len(seen) == 6


def test_a_design_that_a_search_dropped_can_give_any_metric():
    grid = {"b.channels": range(1, 8)}
    found = simmodels.optimize(OPEN, grid, minimize="lost", tolerance=1, engine="compiled")
    dropped = found.designs[0]
    alone = simmodels.load(dropped.model, {"run.replications": dropped.replication_count})
    assert "b.wait_p90" not in dropped.metrics
    assert dropped["b.wait_p90"] == simmodels.simulate(alone)["b.wait_p90"]
