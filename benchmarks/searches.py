"""How near the local search comes to the best design, beside Optuna and differential evolution.

    python benchmarks/searches.py time --machines 12 --places 110 --seeds 20
    python benchmarks/searches.py time --machines 20 --places 400 --seeds 1 --finer 0.5%
    python benchmarks/searches.py peers --machines 12 --places 110 --seeds 1

The question is how to share the places along a line of unlike machines that fail. Nobody knows the
best design, so the highest throughput that any search here found stands for it; one of them has
a finer tolerance. All answers are judged on the same long runs, which no search saw.

The peers use the same simulator and the same jobs for all their designs, as `optimize` does. They
choose a weight for each queue, so every design of theirs has the right total, and they start from
equal shares. Their jobs all go to searching. Those of `optimize` include its test of the
neighbours and its final runs.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

import simmodels
from simmodels.estimates.summary import Summary
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.runs.replicate import Recording, Request
from simmodels.runs.runs import Runs

JUDGING_SEED = 1_000
JUDGING_REPLICATIONS = 100
Places = tuple[int, ...]


def failing_line(machines: int, seed: int) -> simmodels.Model:
    """The same line for every seed. A replication has about 4,000 jobs."""
    random = np.random.default_rng(machines)
    phases = [
        {
            "name": f"m{number}",
            "service": round(random.uniform(0.6, 1.1), 2),
            "breakdowns": {
                "uptime": {"dist": "exponential", "mean": int(random.integers(60, 200))},
                "repair": {"dist": "exponential", "mean": int(random.integers(4, 16))},
            },
        }
        for number in range(1, machines + 1)
    ]
    run = {"duration": 5_000, "warmup": 500, "seed": seed}
    return simmodels.load({"arrivals": {"saturated": True}, "phases": phases, "run": run})


def throughput(model: simmodels.Model, replications: int, places: Places) -> tuple[float, int]:
    """A design's throughput, and the jobs that it took to find it."""
    design = simmodels.load(model, {f"m{k}.queue": n for k, n in enumerate(places, start=2)})
    request = Request(
        design, range(replications), "compiled", Recording(MetricSet(("throughput",)))
    )
    tallies = Runs(workers=1).run(request)
    return Summary(design, tallies).estimate("throughput").value, int(tallies["simulated"].sum())


def shared_out(weights: Sequence[float], total: int) -> Places:
    """Whole numbers with this total, as near as can be in proportion to the weights."""
    shares = np.array(weights) + 1e-9
    return tuple(
        np.diff(np.rint(np.cumsum([0, *shares]) / shares.sum() * total)).astype(int).tolist()
    )


def asked(places: int) -> dict:
    require = f"sum(*.queue) = {places}"
    return {"vary": {"*.queue": range(places + 1)}, "require": require, "maximize": "throughput"}


def ours(model: simmodels.Model, places: int, **options: object) -> tuple[Places, int]:
    result = simmodels.optimize(model, **asked(places), **options)
    return tuple(result.best.values()), result.jobs_simulated


class OutOfJobs(Exception):
    """A peer has simulated all the jobs that it may."""


def peer(
    method: Callable, model: simmodels.Model, places: int, budgets: Sequence[int], replications: int
) -> list[Places]:
    """The best design that a peer has seen when it has spent each of the budgets."""
    seen: dict[Places, float] = {}
    answers: list[Places] = []
    spent = 0

    def loss(weights: Sequence[float]) -> float:
        nonlocal spent
        design = shared_out(weights, places)
        if design not in seen:  # a design that is asked for again costs nothing
            seen[design], jobs = throughput(model, replications, design)
            spent += jobs
        while spent >= budgets[len(answers)]:
            answers.append(max(seen, key=seen.__getitem__))
            if len(answers) == len(budgets):
                raise OutOfJobs
        return -seen[design]

    with suppress(OutOfJobs):
        method(loss, len(model.phases) - 1, model.run.seed)
    return answers + [max(seen, key=seen.__getitem__)] * (len(budgets) - len(answers))


def with_optuna(loss: Callable, count: int, seed: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    names = [str(k) for k in range(count)]
    study.enqueue_trial(dict.fromkeys(names, 0.5))
    for _ in range(10_000):
        trial = study.ask()
        study.tell(trial, loss([trial.suggest_float(name, 0, 1) for name in names]))


def with_evolution(loss: Callable, count: int, seed: int) -> None:
    from scipy.optimize import differential_evolution

    # The default population of 15 for each setting would leave it only a few generations.
    options = {"popsize": 3, "tol": 0, "polish": False, "x0": [0.5] * count}
    differential_evolution(loss, [(0, 1)] * count, seed=seed, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("time", "peers"))
    parser.add_argument("--machines", type=int, default=12)
    parser.add_argument("--places", type=int, default=110)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--replications", type=int, default=6, help="of each design of a peer")
    parser.add_argument("--finer", default="0.25%", help="the tolerance of the finer search")
    arguments = parser.parse_args()
    machines = arguments.machines
    places = arguments.places
    found: dict[str, list[tuple[Places, int]]] = {
        "equal shares": [(shared_out([1] * (machines - 1), places), 0)]
    }
    seconds = []
    for seed in range(1, arguments.seeds + 1):
        model = failing_line(machines, seed)
        start = time.perf_counter()
        design, jobs = ours(model, places)
        seconds.append(time.perf_counter() - start)
        print(f"seed {seed}: {seconds[-1]:.1f} s, {jobs:,} jobs, {design}", flush=True)
        found.setdefault("optimize", []).append((design, jobs))
        if arguments.what == "peers":
            budgets = {"equal": jobs, "twice the": 2 * jobs}
            for name, method in (("Optuna", with_optuna), ("evolution", with_evolution)):
                answers = peer(
                    method, model, places, list(budgets.values()), arguments.replications
                )
                for (words, budget), answer in zip(budgets.items(), answers, strict=True):
                    found.setdefault(f"{name}, {words} jobs", []).append((answer, budget))
    finer = ours(failing_line(machines, 0), places, tolerance=arguments.finer)
    found[f"optimize, to {arguments.finer}"] = [finer]
    report(
        found,
        cache(partial(throughput, failing_line(machines, JUDGING_SEED), JUDGING_REPLICATIONS)),
    )
    print(f"optimize took {np.median(seconds):.1f} s (median), and {max(seconds):.1f} s at most.")


def report(found: dict[str, list[tuple[Places, int]]], judge: Callable) -> None:
    best = max(judge(design)[0] for answers in found.values() for design, _ in answers)
    print(f"{'':36}{'jobs':>12}{'mean gap':>10}{'worst':>8}  within 1%")
    for name, answers in found.items():
        gaps = np.array([1 - judge(design)[0] / best for design, _ in answers])
        jobs = np.mean([jobs for _, jobs in answers])
        within = f"{(gaps <= 0.01).sum()} of {len(gaps)}"
        print(f"{name:36}{jobs:12,.0f}{gaps.mean():10.2%}{gaps.max():8.2%}  {within}")


if __name__ == "__main__":
    main()
