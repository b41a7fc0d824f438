"""Exact theory against textbook answers, against itself by a second method, and simulation."""

import math
import random

import pytest
from pytest import approx

import simmodels
from simmodels.analytic.chain import count_states, list_states
from simmodels.analytic.phases import plain_phase
from simmodels.analytic.theory import solve
from simmodels.measure.metrics.catalog import catalog

UNLIMITED = "unlimited"
SATURATED = {"saturated": True}


def exp(mean):
    return {"dist": "exponential", "mean": mean}


def phase(service, channels=1, queue=UNLIMITED, **more):
    entries = {"service": service, "channels": channels, **more}
    return entries if queue == UNLIMITED else {**entries, "queue": queue}


def line(arrivals, *phases, **run):
    """The phases are named a, b, c and so on. A number for `arrivals` is a Poisson rate."""
    return simmodels.load(
        {
            "arrivals": arrivals if isinstance(arrivals, dict) else {"rate": arrivals},
            "phases": [{"name": chr(ord("a") + k), **p} for k, p in enumerate(phases)],
            "run": {"duration": 100, **run},
        }
    )


def exact(arrivals, *phases):
    return solve(line(arrivals, *phases)).metrics


def random_line(seed, /, **run):
    chance = random.Random(seed)
    phases = []
    for _ in range(chance.randint(2, 4)):
        channels = chance.randint(1, 3)
        mean = round(channels * chance.uniform(0.6, 1.3), 2)
        phases.append(phase(exp(mean), channels, chance.randint(0, 3), wait_target=1))
    if seed % 2:
        del phases[0]["queue"]
    return line(SATURATED if seed % 2 else 1, *phases, **run)


def test_one_exponential_channel():
    metrics = exact(0.9, phase(exp(1), wait_target=10))
    assert metrics["a.wait_mean"] == approx(9)
    assert metrics["a.queue_mean"] == approx(8.1)
    assert metrics["a.no_wait_share"] == approx(0.1)
    assert metrics["a.wait_p90"] == approx(10 * math.log(9))
    assert metrics["a.on_time_share"] == approx(1 - 0.9 / math.e)


def test_two_phases_with_blocking():
    metrics = exact(1, phase(exp(3), 4, 10), phase(exp(2), 3, 0))
    assert metrics["loss_share"] == approx(0.02099, abs=5e-6)
    assert metrics["a.wait_mean"] == approx(2.3625, abs=5e-5)
    assert metrics["a.blocked_share"] == approx(0.09894, abs=5e-6)


@pytest.mark.parametrize(("count", "throughput"), [(1, 1), (2, 2 / 3), (3, 22 / 39)])
def test_saturated_lines_without_queues(count, throughput):
    metrics = exact(SATURATED, phase(exp(1)), *[phase(exp(1), 1, 0)] * (count - 1))
    assert metrics["throughput"] == approx(throughput)
    assert metrics["a.starved_share"] == approx(0)


def test_cost_of_auxiliary_channels():
    designs = [
        solve(line(5, phase(exp(0.5), 3, 4), phase(exp(0.4), channels, 0)))
        for channels in range(1, 6)
    ]
    prices = {"b.channel_time": 20, "a.blocked_time": 60, "lost": 50}
    costs = [sum(price * d.flows[name] for name, price in prices.items()) for d in designs]
    assert costs == approx([257.129, 138.247, 100.939, 104.749, 120.749], abs=5e-4)
    assert designs[0].metrics["a.busy_share"] == approx(0.4, abs=0.01)
    assert designs[0].metrics["a.blocked_share"] == approx(0.6, abs=0.01)


@pytest.mark.parametrize(("first", "throughput"), [(2, 1.8606), (3, 1.8705), (4, 1.8596)])
def test_sharing_six_waiting_places(first, throughput):
    metrics = exact(2.5, phase(exp(0.25), 1, first), phase(exp(0.5), 1, 6 - first))
    assert metrics["throughput"] == approx(throughput, abs=5e-5)


@pytest.mark.parametrize(("channels", "cost"), [(1, 520), (2, 61.01), (3, 62.66), (4, 80.35)])
def test_cost_of_waiting_callers(channels, cost):
    metrics = exact(20, phase({"rate": 24}, channels))
    assert 20 * channels + 120 * metrics["a.queue_mean"] == approx(cost, abs=5e-3)


def test_constant_service_halves_the_wait():
    assert exact(0.9, phase(1))["a.wait_mean"] == approx(4.5)


def test_loss_without_a_queue_depends_only_on_the_mean():
    assert exact(1, phase("2 ± 1", 2, 0))["loss_share"] == approx(2 / (1 + 2 + 2))


def test_unlimited_queues_and_delays_add_up():
    metrics = exact(0.5, phase(exp(1)), phase("7 ± 3", UNLIMITED), phase(exp(1.5)))
    assert metrics["time_in_system_mean"] == approx(2 + 7 + 6)
    assert metrics["b.busy_mean"] == approx(3.5)
    assert "b.busy_share" not in metrics


def test_saturated_exponential_phase_is_a_poisson_source():
    assert exact(SATURATED, phase(exp(4), 2), phase(exp(1)))["b.wait_mean"] == approx(1)


@pytest.mark.parametrize(
    "law",
    [
        {"dist": "erlang", "mean": 0.3, "k": 1},
        {"dist": "gamma", "mean": 0.3, "cv": 1},
        {"dist": "weibull", "mean": 0.3, "sd": 0.3},
        {"dist": "hyperexponential", "mean": 0.3, "cv": 1},
        {"dist": "scipy", "name": "expon", "scale": 0.3},
    ],
)
def test_exponential_in_disguise(law):
    # M/M/2 with a load of 1/2 has a mean queue of 1/3.
    assert exact({"interval": law}, phase(law, 2))["a.queue_mean"] == approx(1 / 3)


@pytest.mark.parametrize("places", [1, 1000, 10**15])
def test_load_of_one_makes_every_state_equally_likely(places):
    metrics = exact(10, phase(exp(0.1), 1, places))
    assert metrics["loss_share"] == approx(1 / (places + 2), rel=1e-9, abs=0)
    assert metrics["in_system_mean"] == approx((places + 1) / 2)


def test_huge_queue_is_nearly_empty_or_nearly_full():
    assert exact(0.9, phase(exp(1), 1, 10**18))["a.wait_p90"] == approx(10 * math.log(9))
    metrics = exact(2, phase(exp(1), 1, 10**9))
    assert metrics["loss_share"] == approx(0.5)
    assert metrics["a.queue_mean"] == approx(10**9 - 1, abs=1e-3)


def test_many_channels_match_the_erlang_recursion():
    channels, offered, loss = 100_000, 99_700, 1
    for count in range(1, channels + 1):
        loss = offered * loss / (count + offered * loss)
    delayed = loss / (1 - offered / channels * (1 - loss))
    assert exact(offered, phase(1, channels, 0))["loss_share"] == approx(loss)
    assert exact(offered, phase(exp(1), channels))["a.no_wait_share"] == approx(1 - delayed)
    assert exact(1, phase(exp(1), channels))["a.no_wait_share"] == 1


@pytest.mark.parametrize("rate", [0.4, 2.9999, 3, 3.001, 8])
@pytest.mark.parametrize("places", [0, 1, 25])
def test_chain_matches_the_formulas(rate, places):
    only = phase(exp(1), 3, places, wait_target=2)
    # A second phase that is all but instant leaves the first as if it were alone.
    tied = exact(rate, only, phase(exp(1e-10), 1, 0))
    formula = exact(rate, only)
    shared = formula.keys() & tied.keys()
    assert {k: tied[k] for k in shared} == approx({k: formula[k] for k in shared}, abs=1e-7)


def test_saturated_pair_matches_a_finite_queue():
    # The blocked channel is one more waiting place, though time spent there is not a wait.
    pair = exact(SATURATED, phase(exp(0.5)), phase(exp(1.2), 3, 4))
    assert pair["throughput"] == approx(exact(2, phase(exp(1.2), 3, 5))["throughput"])


def test_long_thin_chain():
    places = 100_000
    metrics = exact(SATURATED, phase(exp(1)), phase(exp(1), 1, places))
    assert metrics["a.blocked_share"] == approx(1 / (places + 3))


@pytest.mark.parametrize("means", [(1, 0.8, 1.3, 0.9, 1.1, 0.7), (1e-4, 1e4, 1, 1e4, 1e-3, 5e3)])
def test_wide_line_has_the_throughput_of_its_reverse(means):
    def throughput(first, *others):
        later = [phase(exp(mean), 1, 4) for mean in others]
        return exact(SATURATED, phase(exp(first)), *later)["throughput"]

    assert throughput(*means) == approx(throughput(*reversed(means)), rel=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_littles_law_and_the_count_of_states(seed):
    model = random_line(seed)
    saturated = model.arrivals[0].saturated
    phases = [plain_phase(model, k, [1]) for k in range(len(model.phases))]
    assert count_states(phases, saturated) == len(list_states(phases, saturated))
    answer = solve(model)
    metrics, flows = answer.metrics, answer.flows
    stay = sum(
        metrics[f"{p.name}.wait_mean"]
        + p.service.expected
        + flows[f"{p.name}.blocked_time"] / flows["served"]
        for p in model.phases
    )
    assert metrics["in_system_mean"] == approx(metrics["throughput"] * stay)
    assert saturated or flows["arrived"] == approx(1)
    assert metrics.keys() | flows.keys() <= catalog(model).keys()
    assert {type(value) for value in (metrics | flows).values()} == {float}


ORDERED = {"dist": "sequence", "values": [0.2, 0.6]}
HEAVY = {"dist": "scipy", "name": "pareto", "b": 1.5, "scale": 0.1}
NO_QUEUE = phase(exp(0.9), 1, 0)


@pytest.mark.parametrize(
    ("arrivals", "phases", "reason"),
    [
        ({"rate": 1, "count": 5}, [phase(0.5)], "arrivals end.*count"),
        ({"rate": 1, "until": 5}, [phase(0.5)], "arrivals end.*until"),
        ({"times": [1, 2]}, [phase(0.5)], "arrivals end.*times"),
        ({"interval": 1}, [phase(exp(0.5))], "intervals between arrivals are not exponential"),
        (10, [phase(exp(0.3), 3)], "'a' is overloaded"),
        (1, [phase(exp(0.5)), phase(2)], "'b' is overloaded.*at most 0.5"),
        (1, [phase(exp(0.7)), NO_QUEUE], "'a' is overloaded.*at most 0.829"),
        (0.5, [phase(exp(0.7)), NO_QUEUE], "'a' has an unlimited queue"),
        (1, [phase(exp(1), UNLIMITED), NO_QUEUE], "'a' has unlimited channels"),
        (1, [phase(1, 2)], "'a' are not exponential.*several channels"),
        (1, [phase({"dist": "lognormal", "mean": 1, "cv": 1}, 1, 2)], "a finite queue"),
        (1, [phase(0.5), phase(exp(0.5))], "'b'.*'a' are not exponential"),
        (1, [NO_QUEUE, phase(exp(0.5))], "'b'.*'a' has a finite queue"),
        (1, [NO_QUEUE, NO_QUEUE, phase(exp(0.5))], "'c'.*block each other"),
        (1, [NO_QUEUE, phase(1, 1, 0)], "'b' are not exponential"),
        (1, [phase(ORDERED)], "sequence"),
        (1, [phase(HEAVY)], "no finite variance"),
        (SATURATED, [phase(exp(1)), phase(exp(1), 1, 10**6)], "1,000,003 states.*150,000"),
        (1, [phase(exp(1), 1, 10**18)] * 20, r"about 1.0e\+360 states"),
    ],
)
def test_refusals(arrivals, phases, reason):
    model = line(arrivals, *phases)
    with pytest.raises(simmodels.NoAnswer, match=reason):
        solve(model)


@pytest.mark.parametrize("seed", range(6))
def test_simulation_agrees(seed):
    model = random_line(seed, duration=600, warmup=100, replications=16, seed=seed)
    answer, simulated = solve(model), simmodels.simulate(model)
    totals = {name: 600 * flow for name, flow in answer.flows.items()}
    for name, value in (answer.metrics | totals).items():
        interval = simulated[name]
        # Hundreds of figures are compared, so one 95% half-width would be too strict.
        slack = 2.5 * interval.half_width + (0.01 * value if "wait_p" in name else 1e-9)
        assert interval.mean == approx(value, abs=slack), name
