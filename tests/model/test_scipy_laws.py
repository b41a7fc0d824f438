"""Laws from scipy.stats: their moments, their bounds, and those that are made from data."""

import json
import math
import pickle

import pytest
import yaml
from lines import line, phase
from printed import as_json
from scipy import stats

import simmodels
from simmodels.output.repeating import to_yaml

INF = math.inf
BINS = stats.rv_histogram(([3, 0, 1], [0, 2, 4, 6]), density=False)
POINTS = stats.rv_discrete(values=([0.5, 2.5], [0.75, 0.25]))


class Ramp(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x

    def _cdf(self, x):
        return x**2

    def _ppf(self, q):
        return q**0.5


def model_with(law):
    return line({"rate": 0.1}, phase(law), duration=200)


def service(law):
    return simmodels.load(model_with(law)).phases[0].service


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        (stats.invweibull(1.5), math.gamma(1 / 3), INF),
        (stats.invweibull(2, scale=1e-6), 1e-6 * math.pi**0.5, INF),
        (stats.invweibull(4), math.gamma(0.75), math.gamma(0.5) - math.gamma(0.75) ** 2),
        (stats.gengamma(1, -1.2), math.gamma(1 / 6), INF),
        (stats.pareto(2.01), 2.01 / 1.01, 2.01 / 1.01**2 / 0.01),
        (stats.lognorm(3), math.exp(4.5), math.exp(18) - math.exp(9)),
        (stats.rice(100), 100.005, 1),  # nearly normal; scipy's formula overflows
        (stats.yulesimon(1.5), 3, INF),
        (stats.poisson(1e6), 1e6, 1e6),
        (stats.geom(1), 1, 0),
        (stats.expon, 1, 1),
        (Ramp(a=0, b=1), 2 / 3, 1 / 18),
        (BINS, 2, 3 + 1 / 3),
        (BINS(loc=1, scale=2), 5, 12 + 4 / 3),
        (POINTS, 1, 0.75),
    ],
)
def test_moments_are_those_of_the_law(law, mean, variance):
    assert service(law).moments() == pytest.approx((mean, variance), rel=1e-4)


@pytest.mark.parametrize(
    ("law", "complaint"),
    [
        (stats.invweibull(0.8), "no finite mean"),
        (stats.invweibull(0.4), "no finite mean"),  # scipy says 2.36
        (stats.gengamma(1, -0.4), "no finite mean"),
        (stats.pareto(1), "no finite mean"),
        (stats.zipf(1.5), "no finite mean"),
        (stats.uniform(-1e-6, 1), "negative"),
        (stats.norm, "negative"),
        (stats.gamma, "needs a"),
    ],
)
def test_a_law_that_cannot_give_times_is_refused(law, complaint):
    with pytest.raises(simmodels.ModelError, match=complaint):
        service(law)


def test_theory_gives_no_finite_wait_when_the_variance_is_infinite():
    with pytest.raises(simmodels.NoAnswer, match="variance"):
        simmodels.theory(model_with(stats.invweibull(1.5)))


@pytest.mark.parametrize(
    "law",
    [
        stats.truncnorm(-1.4 / 0.3, INF, loc=1.4, scale=0.3),
        *(
            {
                "dist": "scipy",
                "name": "truncnorm",
                "a": "-1.4/0.3",
                "b": b,
                "loc": 1.4,
                "scale": 0.3,
            }
            for b in ("inf", ".inf", INF)
        ),
    ],
)
def test_a_bound_below_zero_only_by_rounding_is_zero(law):
    assert service(law).moments() == pytest.approx((1.4, 0.09), rel=1e-4)


@pytest.mark.parametrize(
    "law", [BINS, BINS(loc=1, scale=2), POINTS, stats.truncnorm(-1.4 / 0.3, INF, 1.4, 0.3)]
)
def test_a_law_can_be_sent_to_a_worker_and_read_back_from_a_report(law):
    model = pickle.loads(pickle.dumps(simmodels.load(model_with(law))))
    printed = yaml.safe_load(to_yaml(model.document.tree))
    again = simmodels.load(printed).phases[0].service
    assert again.moments() == pytest.approx(model.phases[0].service.moments())


def test_laws_made_from_data_can_be_compared_in_json():
    result = simmodels.sweep(model_with(1), {"a.service": [BINS, POINTS]})
    designs = json.loads(as_json(result))["designs"]
    assert [design["set"]["a.service"] for design in designs] == [
        "{dist: histogram, edges: [0, 2, 4, 6], weights: [0.75, 0.0, 0.25]}",
        "{dist: table, values: [0.5, 2.5], weights: [0.75, 0.25]}",
    ]
