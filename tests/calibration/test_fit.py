"""`fit` finds the law that made a sample, and says when it cannot."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from lines import line, phase

import simmodels
from simmodels import ModelError
from simmodels.cautions import Caution
from simmodels.cli.main import main

SIZE = 4000
# Each law as NumPy draws it, and its parameters from theory.
LAWS = {
    "exponential": (lambda r: r.exponential(5, SIZE), {"mean": 5}),
    "erlang": (lambda r: r.gamma(3, 2, SIZE), {"mean": 6, "k": 3}),
    "gamma": (lambda r: r.gamma(2.5, 2, SIZE), {"mean": 5, "sd": 2 * math.sqrt(2.5)}),
    "lognormal": (
        lambda r: r.lognormal(1, 0.5, SIZE),
        {"mean": math.exp(1.125), "sd": math.exp(1.125) * math.sqrt(math.expm1(0.25))},
    ),
    "weibull": (
        lambda r: 4 * r.weibull(2, SIZE),
        {"mean": 2 * math.sqrt(math.pi), "sd": 4 * math.sqrt(1 - math.pi / 4)},
    ),
    "normal": (lambda r: r.normal(20, 3, SIZE), {"mean": 20, "sd": 3}),
    "uniform": (lambda r: r.uniform(3, 7, SIZE), {"min": 3, "max": 7}),
    "triangular": (lambda r: r.triangular(2, 4, 10, SIZE), {"min": 2, "mode": 4, "max": 10}),
    "hyperexponential": (
        lambda r: r.exponential(np.where(r.random(SIZE) < 0.8, 2.5, 10)),
        {"mean": 4, "sd": math.sqrt(2 * (0.8 * 2.5**2 + 0.2 * 10**2) - 4**2)},
    ),
}


@pytest.fixture
def chance():
    return np.random.default_rng(1)


def kinds(result):
    return [warning.kind for warning in result.warnings]


def service_of(law, **model):
    return simmodels.load(line({"times": [0]}, phase(law)) | model).phases[0].service


@pytest.mark.parametrize("name", LAWS)
def test_the_law_is_recovered(name, chance):
    draw, parameters = LAWS[name]
    result = simmodels.fit(draw(chance))
    found = next(c for c in result.candidates if c.distribution["dist"] == name)
    assert found.fits
    assert result.best["dist"] in (name, "gamma" if name == "erlang" else name)  # it is a gamma
    recovered = {key: found.distribution[key] for key in parameters}
    assert recovered == pytest.approx(parameters, rel=0.08)
    assert kinds(result) == []
    for candidate in result.candidates:
        service_of(candidate.distribution)


def test_count_mean_and_sd():
    result = simmodels.fit([2, 4, 4, 4, 5, 5, 7, 9])
    assert (result.count, result.mean, result.sd) == pytest.approx((8, 5, math.sqrt(32 / 7)))
    assert "few" in kinds(result)


@pytest.mark.parametrize("count", [1, 50])
def test_equal_times_are_a_constant(count):
    assert service_of(simmodels.fit([2.5] * count).best).moments() == (2.5, 0)


def test_two_humps_fit_nothing(chance):
    result = simmodels.fit(chance.normal(chance.choice([5, 20], 500), 1))
    assert result.best["dist"] == "empirical"
    assert kinds(result) == ["no_fit"]


def test_a_trend_is_told(chance):
    assert "trend" in kinds(simmodels.fit(chance.gamma(9, np.linspace(1, 0.6, 200))))


def test_rounding_is_told_and_does_not_hide_the_law(chance):
    result = simmodels.fit(chance.exponential(3, 1000).round())
    assert result.best["dist"] == "exponential"
    assert "rounded" in kinds(result)


def test_a_column_of_half_zeros_is_told(chance):
    result = simmodels.fit(chance.gamma(4, 1, 400) * chance.integers(0, 2, 400))
    assert kinds(result) == ["no_fit", "zeros"]


@pytest.mark.parametrize(
    "values",
    [[0, 1], [0] * 40 + [1], [1e-9, 1e9], [1000.001, 1000.002, 1000.004], [1] * 50 + [1e6]],
)
def test_odd_samples_give_laws_that_load(values):
    result = simmodels.fit(values)
    for law in [result.best, *(candidate.distribution for candidate in result.candidates)]:
        service_of(law)


@pytest.mark.parametrize("data", [[], [1, -1], [math.nan], [1, math.inf], ["a"], [[1, 2]], 5, None])
def test_what_is_not_a_sample_is_refused(data):
    with pytest.raises(ModelError):
        simmodels.fit(data)


@pytest.mark.parametrize("centres", [[120], [60, 180]], ids=["a law", "the data"])
@pytest.mark.parametrize("option", ["--unit", "--time-unit"])
def test_what_is_printed_can_be_pasted(tmp_path, monkeypatch, capsys, chance, centres, option):
    seconds = chance.normal(np.resize(centres, 300), 10)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a, b.csv").write_text("job;took: all\n" + "".join(f"1;{s}\n" for s in seconds))
    assert main(["fit", "a, b.csv", "--column", "took: all", option, "s"]) == 0
    pasted = capsys.readouterr().out.strip().splitlines()[-1]
    model = f"time_unit: min\narrivals: {{times: [0]}}\nphases:\n- name: a\n  service: {pasted}"
    (tmp_path / "model.yaml").write_text(model)
    service = simmodels.load("model.yaml").phases[0].service
    assert service.expected == pytest.approx(2, rel=0.02)
    assert (service.dist == "empirical") == (len(centres) == 2)


def test_json_gives_the_figures_in_the_unit_asked_for(tmp_path, capsys):
    (path := tmp_path / "log.csv").write_text("in,out\n9:00,9:01\n9:05,9:08\n9:10,9:12\n")
    words = "--start in --end out --time-unit s --format json"
    assert main(["fit", str(path), *words.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found.items() >= {"count": 3, "mean": 120, "sd": 60, "time_unit": "s"}.items()
    assert {"best", "candidates", "warnings"} <= found.keys()


def test_a_unit_in_the_heading_becomes_the_unit_of_the_result(tmp_path):
    (path := tmp_path / "t.csv").write_text("part;Cycle time, min\n1;4\n2;5\n3;9\n")
    result = simmodels.fit(path, "Cycle time")
    assert (result.mean, result.time_unit) == (6, "min")


def test_a_column_of_timedeltas_with_a_gap_can_be_fitted():
    frame = pd.DataFrame({"took": pd.to_timedelta([240, None, 300, 540], unit="s")})
    result = simmodels.fit(frame, "took", time_unit="min")
    assert (result.count, result.mean) == (3, pytest.approx(6))
    assert result.warnings[0] == Caution("data", "left out 1 missing value, the first being item 2")
