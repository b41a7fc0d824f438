"""What rests on an event that was seen rarely or never is not taken for certain."""

import math

import pytest
from decisions import FAST, covers, kinds, poisson
from lines import exponential, phase

import simmodels

NONE_SEEN = -math.log(0.025)  # the Poisson mean at which none is seen 2.5% of the time
ROOMY = poisson(phase(exponential(0.1), 1, 30), duration=100)


@pytest.mark.parametrize("price", [2, -2])
def test_a_cost_reaches_as_far_as_its_unseen_event(price):
    result = simmodels.simulate(ROOMY | {"costs": {"a.channel_time": 1, "lost": price}})
    limits = sorted([0, price * NONE_SEEN / 20])
    assert result.costs["lost"] == pytest.approx((0, *limits))
    assert result["cost"] == pytest.approx([100 + each for each in (0, *limits)])


def test_two_designs_that_never_lose_may_still_differ():
    _, larger = simmodels.sweep(ROOMY, {"a.queue": [30, 40]}).designs
    assert larger.difference["lost"] == pytest.approx((0, -NONE_SEEN / 20, NONE_SEEN / 20))


def dear_waits(seed):
    model = poisson(phase(exponential(0.5), 5), duration=8, warmup=2, seed=seed)
    return model | {"costs": {"a.channel_time": 1, "a.queue_time": 500_000}}


@pytest.mark.parametrize("seed", range(3))
def test_a_dear_wait_that_was_never_seen_is_allowed_for(seed):
    # By Erlang C, 1.95e-5 jobs wait on average at five channels: 14.75 in all, against 6.65 at six.
    result = simmodels.simulate(dear_waits(seed))
    assert covers(result["cost_rate"], 14.75) and "rare" in kinds(result)
    search = simmodels.optimize(dear_waits(seed), {"a.channels": "5..9"}, max_jobs=50_000, **FAST)
    assert search.best == {"a.channels": 6} or "undecided" in kinds(search)


def test_a_percentile_that_few_replications_reach_may_lie_beyond_them():
    # In M/M/1 at load 0.5, P(wait > t) = 0.5 exp(-t), and with no queue nobody waits.
    own = paired = 0
    for seed in range(100):
        model = poisson(phase(exponential(0.5)), duration=15, warmup=30, seed=seed)
        _, design = simmodels.sweep(model, {"a.queue": [0, "unlimited"]}, **FAST).designs
        assert design["a.wait_p99"].high is design.difference["a.wait_p99"].high is None
        own += design["a.wait_p99"].low <= math.log(50)
        paired += design.difference["a.wait_p99"].low <= math.log(50)
    assert min(own, paired) >= 87


BRIEF = poisson(phase(exponential(0.5)), duration=15, warmup=30)


@pytest.mark.parametrize("price", [1, -1])
def test_a_cost_is_open_where_a_priced_percentile_is(price):
    result = simmodels.simulate(BRIEF | {"costs": {"a.wait_p99": price}})
    for cost in (result["cost"], result.costs["a.wait_p99"]):
        assert (cost.low is None, cost.high is None) == (price < 0, price > 0)


def test_a_free_percentile_leaves_the_cost_certain():
    result = simmodels.simulate(BRIEF | {"costs": {"a.channel_time": 1, "a.wait_p99": 0}})
    assert result["cost"] == (15, 15, 15)


def test_precision_adds_replications_until_an_open_limit_closes():
    result = simmodels.simulate(simmodels.load(BRIEF, {"run.precision": {"a.wait_p99": "25%"}}))
    mean, _, high = result["a.wait_p99"]
    assert high <= 1.25 * mean and not result.warnings
    assert mean == pytest.approx(math.log(50), rel=0.25)


def test_a_search_does_not_take_an_open_limit_for_a_met_requirement():
    # With a mean service of m, wait_p99 is m ln(100 m) / (1 - m): 2.46, 3.91 and 6.14.
    vary = {"a.service.mean": [0.4, 0.5, 0.6]}
    options = {"maximize": "a.service.mean", **FAST}
    search = simmodels.optimize(BRIEF, vary, require=["a.wait_p99 <= 5"], **options)
    assert search.best == {"a.service.mean": 0.5} and search.promise
    easy = simmodels.optimize(BRIEF, vary, require=["a.wait_p99 <= 500"], **options)
    assert easy.winner["a.wait_p99"].high is not None


def test_a_search_can_minimize_a_percentile():
    search = simmodels.optimize(BRIEF, {"a.channels": [1, 2]}, minimize="a.wait_p99", **FAST)
    assert search.best == {"a.channels": 2} and search.promise
