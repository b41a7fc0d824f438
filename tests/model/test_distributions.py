"""Each distribution's draws against its law in scipy.stats."""

import math

import numpy as np
import pytest
from lines import exponential, line, phase, sequence
from scipy import optimize, stats

import simmodels
from simmodels.model.clock import Clock
from simmodels.workload.draws import service_draws
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream


def draws(law, *sizes, replications=(0,), seed=1, name="a"):
    """Times taken in blocks of these sizes, with a row for each replication."""
    plan = Plan(simmodels.load(line({"times": [0]}, phase(law, name=name), seed=seed)))
    source = service_draws(plan, plan.model.phases[0], replications)
    return plan.clock.times(np.hstack([source.take(size) for size in sizes]))


def weibull(mean, sd):
    def excess(shape):
        return stats.weibull_min.std(shape) / stats.weibull_min.mean(shape) - sd / mean

    shape = optimize.brentq(excess, 0.3, 10)
    return stats.weibull_min(shape, scale=mean / stats.weibull_min.mean(shape))


class TwoExponentials:
    """Branches of chance 0.8 and 0.2 that each make up half of a mean of 4."""

    def cdf(self, x):
        return 0.8 * stats.expon.cdf(x, scale=2.5) + 0.2 * stats.expon.cdf(x, scale=10)

    def stats(self):
        return 4, 2 * (0.8 * 2.5**2 + 0.2 * 10**2) - 4**2


BINS = stats.rv_histogram(([3, 0, 1], [0, 5, 8, 20]), density=False)
LAWS = [
    ("5 ± 2", stats.uniform(3, 4)),
    ("5+-5", stats.uniform(0, 10)),
    ({"dist": "uniform", "min": 1, "max": 4}, stats.uniform(1, 3)),
    (exponential(5), stats.expon(scale=5)),
    ({"dist": "exponential", "rate": 4}, stats.expon(scale=0.25)),
    ({"dist": "triangular", "min": 1, "mode": 2, "max": 6}, stats.triang(0.2, 1, 5)),
    ({"dist": "triangular", "min": 1, "mode": 6, "max": 6}, stats.triang(1, 1, 5)),
    ({"dist": "erlang", "mean": 6, "k": 3}, stats.erlang(3, scale=2)),
    ({"dist": "gamma", "mean": 6, "sd": 3}, stats.gamma(4, scale=1.5)),
    ({"dist": "gamma", "mean": 6, "cv": 1.25}, stats.gamma(0.64, scale=9.375)),
    ({"dist": "lognormal", "mean": 7.4, "sd": 8.6}, stats.lognorm(0.9245, 0, math.exp(1.5741))),
    ({"dist": "weibull", "mean": 5, "sd": 2}, weibull(5, 2)),
    ({"dist": "weibull", "mean": 5, "cv": "150%"}, weibull(5, 7.5)),
    ({"dist": "hyperexponential", "mean": 4, "sd": math.sqrt(34)}, TwoExponentials()),
    ({"dist": "hyperexponential", "mean": 4, "cv": 1}, stats.expon(scale=4)),
    ({"dist": "normal", "mean": 9, "sd": 3}, stats.truncnorm(-3, math.inf, 9, 3)),
    ({"dist": "normal", "mean": 2, "sd": 2, "min": 1}, stats.truncnorm(-0.5, math.inf, 2, 2)),
    ({"dist": "histogram", "edges": [0, 5, 8, 20], "weights": [3, 0, 1]}, BINS),
    ({"dist": "scipy", "name": "beta", "a": 2, "b": 5, "scale": 10}, stats.beta(2, 5, scale=10)),
]
TABLE = {"dist": "table", "values": [5, 7, 10], "weights": ["30%", "0%", "70%"]}


def label(law):
    return law["dist"] if isinstance(law, dict) else law if isinstance(law, str) else "law"


@pytest.mark.parametrize(("typed", "law"), LAWS, ids=label)
def test_draws_and_moments_follow_the_law(typed, law):
    assert stats.kstest(draws(typed, 40_000)[0], law.cdf).pvalue > 1e-4
    service = simmodels.load(line({"times": [0]}, phase(typed))).phases[0].service
    assert service.moments() == pytest.approx(tuple(map(float, law.stats())), rel=1e-3)


def test_a_lognormal_is_given_by_the_moments_of_its_times_not_of_their_logarithms():
    logs = np.log(draws({"dist": "lognormal", "mean": 7.4, "sd": 8.6}, 400_000))
    assert (logs.mean(), logs.std()) == pytest.approx((1.5741, 0.9245), abs=0.005)


@pytest.mark.parametrize("weights", [["30%", "0%", "70%"], [3, 0, 7], [0.3, 0, 0.7]])
def test_a_table_gives_its_values_exactly_and_as_often_as_weighted(weights):
    times = draws(TABLE | {"weights": weights}, 20_000)[0]
    assert set(times) == {5, 10}
    assert stats.binomtest(int((times == 5).sum()), len(times), 0.3).pvalue > 1e-4


def test_a_discrete_scipy_law_gives_whole_times():
    times = draws({"dist": "scipy", "name": "binom", "n": 2, "p": 0.5}, 20_000)[0]
    values, counts = np.unique(times, return_counts=True)
    assert list(values) == [0, 1, 2]
    assert stats.chisquare(counts, [5000, 10_000, 5000]).pvalue > 1e-4


def test_a_sequence_repeats_in_order():
    assert draws(sequence(4, 0.1, 3), 2, 5).tolist() == [[4, 0.1, 3, 4, 0.1, 3, 4]]


@pytest.mark.parametrize("kind", ["gamma", "lognormal", "weibull", "normal"])
def test_no_spread_makes_a_constant(kind):
    assert set(draws({"dist": kind, "mean": 0.3, "sd": 0}, 10)[0]) == {0.3}


@pytest.mark.parametrize("typed", [typed for typed, _ in LAWS] + [TABLE], ids=label)
def test_neither_block_size_nor_other_replications_change_a_draw(typed):
    together = draws(typed, 1, 7, 2, 90, replications=(0, 1, 2))
    assert together[2].tolist() == draws(typed, 100, replications=(2,))[0].tolist()


def test_seeds_replications_and_phases_have_unrelated_draws():
    others = [{}, {"seed": 2}, {"replications": (1,)}, {"name": "b"}]
    others.append({"seed": 0, "replications": (1,)})
    correlations = np.corrcoef([draws("5 ± 5", 10_000, **other)[0] for other in others])
    assert np.abs(correlations - np.eye(len(others))).max() < 0.04  # four standard errors


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("2 ± 5", "negative"),
        ({"dist": "uniform", "min": 4, "max": 1}, "less than min"),
        ({"dist": "triangular", "min": 1, "mode": 7, "max": 6}, "mode"),
        ({"dist": "normal", "mean": 5, "sd": 3}, "min: 0"),
        ({"dist": "hyperexponential", "mean": 5, "cv": 0.5}, "cv >= 1"),
        ({"dist": "gamma", "mean": 5, "sd": 1, "cv": 1}, "sd"),
        ({"dist": "erlang", "mean": 5, "k": 1.5}, "whole"),
        ({"dist": "table", "values": [1, 2], "weights": ["30%", "30%"]}, "60%"),
        ({"dist": "table", "values": [1, 2], "weights": [1]}, "weights"),
        ({"dist": "histogram", "edges": [0, 5, 5], "weights": [1, 1]}, "edges"),
        ({"dist": "scipy", "name": "norm"}, "negative"),
        ({"dist": "scipy", "name": "beta", "a": 2}, "needs b"),
        ({"dist": "exponental", "mean": 1}, "'exponential'"),
    ],
)
def test_an_impossible_distribution_is_refused(typed, complaint):
    with pytest.raises(simmodels.ModelError, match=complaint):
        simmodels.load(line({"times": [0]}, phase(typed)))


@pytest.mark.parametrize("law", [stats.beta(2, 5), stats.pareto(1.5), stats.triang(0.3, 2, 5)])
def test_a_scipy_law_is_drawn_through_its_inverse_to_five_digits(law):
    model = simmodels.load({"arrivals": {"times": [0]}, "phases": [{"name": "a", "service": law}]})
    drawn = model.phases[0].service.sampler(Clock(10**12))(Stream(1, [0], "x"), 20_000) / 1e12
    assert drawn == pytest.approx(law.ppf(Stream(1, [0], "x").uniform(20_000)), rel=2e-5)
