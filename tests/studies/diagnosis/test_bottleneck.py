"""The bottleneck is what gains the most from more speed, and `speed` itself."""

import re

import pytest
from decisions import covers, poisson
from lines import exponential, line, means, phase, sequence
from printed import about_the_bottleneck

import simmodels


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_speed_divides_the_service_times(engine):
    model = line({"times": [0, 0]}, phase(sequence(11, 22), speed="110%"))
    assert simmodels.simulate(model, engine=engine)["duration"].mean == 30


def test_speed_covers_types_and_channels():
    sources = [{"type": "x", "times": [0]}, {"type": "y", "times": [0]}]
    by_type = phase(4, by_type={"x": {"service": 8}}, speed=2)
    by_channel = {"by_channel": [{"service": 3}], "speed": "50%"}
    found = means(line(sources, by_type, by_channel))
    assert (found["a.service_total"], found["b.service_total"]) == (6, 12)


def test_theory_knows_speed():
    exact = simmodels.theory(poisson(phase(exponential(1), speed=2), duration=1))
    assert (exact.method, exact["a.wait_mean"]) == ("M/M/1", pytest.approx(0.5))


@pytest.mark.parametrize(("speed", "advice"), [(0, "more than 0"), (110, "110%")])
def test_a_bad_speed_is_refused(speed, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        simmodels.load(line({"times": [0]}, phase(1, speed=speed)))


def test_the_slowest_phase_need_not_be_the_bottleneck(tmp_path):
    # By the Markov chain, 5% more speed gains 0.01%, 1.48%, 1.80% and 1.48%.
    phases = [phase(exponential(m), 1, b) for m, b in ((1.1, 0), (1, 10), (1, 0), (1, 0))]
    model = line({"saturated": True}, *phases, duration=1000, warmup=100, replications=20)
    result = simmodels.simulate(simmodels.load(model, {"run.confidence": "99.9%"}))
    assert (result.bottleneck.names, result.bottleneck.metric) == (("c",), "throughput")
    assert covers(result.bottleneck.gain, 0.018)
    simmodels.save(result, tmp_path / "report.html")
    assert "The bottleneck is c:" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_where_no_job_is_lost_it_is_what_saves_the_most_time():
    # M/M/1 at 0.8 takes 4, and 3.2 when 5% faster. The delay of 10 would save only 0.48.
    model = poisson(phase(10, "unlimited"), phase(exponential(0.8)), duration=500, warmup=300)
    found = simmodels.simulate(model).bottleneck
    assert (found.names, found.metric) == (("b",), "time_in_system_mean")


@pytest.mark.parametrize(("cranes", "name", "gain"), [(1, "crane", 0.05), (9, "c", 0.05)])
def test_a_resource_can_be_the_bottleneck(cranes, name, gain):
    # One crane makes a job take 4, against 3 at the last phase.
    phases = [phase(2, 1, 1, needs={"crane": 1})] * 2 + [phase(3, 1, 1)]
    model = line({"saturated": True}, *phases, duration=2000, warmup=50)
    found = simmodels.simulate(model | {"resources": {"crane": cranes}}).bottleneck
    assert (found.names, found.gain.mean) == ((name,), pytest.approx(gain, abs=0.003))


def test_whole_jobs_in_a_short_run_without_chance_do_not_distort_the_gain():
    model = line({"saturated": True}, phase(20), phase(45, 1, 0), phase(20, 1, 0), duration=480)
    found = simmodels.simulate(model).bottleneck
    assert (found.names, found.gain.mean) == (("b",), pytest.approx(0.05, abs=0.002))


def test_mirror_images_are_named_together():
    phases = [phase(exponential(1), 1, 0)] * 2
    model = line({"saturated": True}, *phases, duration=200, warmup=20, replications=5)
    assert set(simmodels.simulate(model).bottleneck.names) == {"a", "b"}


def test_there_is_none_if_no_one_phase_gains_anything():
    model = line({"saturated": True}, phase(1), phase(1, 1, 0), duration=100, warmup=10.5)
    assert simmodels.simulate(model).bottleneck is None


UNEVEN = phase(exponential("3 min")), phase(exponential("4 min"))
WITH_UNITS = {
    "lengthened": line({"interval": "5 min"}, phase("7 min"), phase("4 min"), duration="8 h"),
    "shortened": line({"interval": exponential("5 min")}, *UNEVEN, duration="30000 d"),
    "warmed up": line({"interval": exponential("5 min")}, *UNEVEN, duration="2 h", warmup="auto"),
}


@pytest.mark.parametrize("name", WITH_UNITS)
def test_the_time_unit_does_not_change_the_finding(name):
    results = [simmodels.simulate(WITH_UNITS[name] | {"time_unit": u}) for u in ("s", "d")]
    (sentence,) = {re.sub(r"\(about .*?\)", "", about_the_bottleneck(each)) for each in results}
    assert sentence.startswith("The bottleneck is")
