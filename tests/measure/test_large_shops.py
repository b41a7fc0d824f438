"""Names with dots, and the metrics that a large shop counts only if they are named."""

import pytest
from lines import exponential, line, phase, sequence

import simmodels


def shop(types):
    """A job of each type comes at 0, so type k waits for k at `M.1`."""
    names = [f"P{k}.A" for k in range(types)]
    model = line({"type": sequence(*names), "times": [0] * types}, phase(1), phase(0), phase(0))
    model["phases"][0]["name"] = "M.1"
    return model


@pytest.mark.parametrize(("types", "has_pairs", "has_types"), [(9, 1, 1), (70, 0, 1), (101, 0, 0)])
def test_what_is_not_listed_can_still_be_named(types, has_pairs, has_types):
    result = simmodels.simulate(shop(types))
    assert ("M.1.P7.A.wait_mean" in result.metrics) == has_pairs
    assert ("P7.A.served" in result.metrics) == has_types
    assert result["m.1.p7.a.Wait_Mean"].mean == 7
    assert result["M.1.P8.A.wait_p50"].mean == pytest.approx(8, rel=0.02)
    assert result["P7.A.time_in_system_max"].mean == 8
    assert result["M.1.1.started"].mean == types


def test_patterns_prices_and_histograms_reach_what_is_not_listed():
    model = shop(101) | {"costs": {"M.1.P7.A.wait_total": 10, "P3.A.served": 2}}
    histograms = {"M.1.P5.A.wait": "0..10:5"}
    result = simmodels.simulate(
        model, metrics=["M.1.*.wait_mean", "*.served"], histograms=histograms
    )
    assert result.metrics["M.1.P100.A.wait_mean"].mean == 100
    assert result.metrics["P100.A.served"].mean == 1
    assert result["cost"].mean == 72
    assert result.histograms["M.1.P5.A.wait"]["count"].tolist() == [0, 0, 1, 0]


def test_paths_formulas_and_requirements_take_the_longest_name():
    model = shop(3)
    model["phases"][1] |= {"name": "Insp.", "service": "(job.type = P1.A) * M.1.channels"}
    model["measures"] = {"first": "M.1.P0.A.present + Insp..busy"}
    result = simmodels.simulate(simmodels.load(model, {"M.1.channels": 2, "P2.A.priority": -1}))
    assert [result[name].mean for name in ("P1.A.time_in_system_max", "first")] == [4, 0.75]
    required = "sum(M*.wait_total) + M.1.P2.A.wait_mean <= 2"
    best = simmodels.optimize(
        model, {"M*.channels": "1..3"}, minimize="M.1.channels", require=required
    )
    assert best.best == {"M.1.channels": 2}


@pytest.mark.parametrize("name", ["b.2", "b.queue", "b.P0.A", "run.seed", "P0.A.route"])
def test_a_name_with_two_readings_is_refused(name):
    model = shop(2)
    model["phases"][2]["name"] = name
    with pytest.raises(simmodels.ModelError, match="also reads as a part of"):
        simmodels.load(model)


def test_theory_and_studies_reach_what_is_not_listed():
    arrivals = {"type": {f"t{k}": "1/70" for k in range(70)}, "rate": 1}
    model = line(arrivals, *[phase(exponential(0.5))] * 3) | {
        "run": {"duration": 200, "replications": 3}
    }
    assert simmodels.theory(model)["a.t0.wait_mean"] == pytest.approx(0.5)
    result = simmodels.optimize(model, {"a.channels": [1, 9]}, minimize="a.t0.wait_mean")
    assert result.winner.model.phases[0].channels == 9


def test_a_line_with_a_process_lists_all_its_types():
    def process(line):
        yield line.env.timeout(1)

    assert simmodels.simulate(shop(101), processes=[process])["M.1.P7.A.wait_mean"].mean == 7
