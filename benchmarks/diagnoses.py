"""Measures how often the bottleneck and overload are told rightly, and prints Markdown tables.

python benchmarks/diagnoses.py [--lines N] [bottleneck] [overload]

The lines are random and exponential, so theory has the exact answers.
"""

import argparse
import random
import time
from collections import Counter

from measuring import row, table

import simmodels

# `pick: first` changes no figure here, but only the SimPy engine knows it.
ENGINES = {"compiled": {}, "SimPy": {"pick": "first"}}
LOADS = (0.8, 0.95, 0.98, 1.02, 1.05, 1.2)


def random_phases(dice, extra):
    phases = []
    for name in "abcde"[: dice.randint(3, 5)]:
        channels = dice.choice([1, 1, 2])
        service = {"dist": "exponential", "mean": round(channels * dice.uniform(0.7, 1.1), 2)}
        places = dice.choice([0, 0, 1, 2, 5])
        phases.append({"name": name, "channels": channels, "queue": places, "service": service})
    phases[0] |= extra
    return phases


def random_line(dice, extra):
    phases = random_phases(dice, extra)
    arrivals = dice.choice([{"saturated": True}, {"rate": 1}, {"rate": 0.8}])
    if arrivals == {"rate": 0.8}:  # nobody is lost, so the time in the line decides
        phases = [phase | {"queue": "unlimited"} for phase in phases]
    return {"arrivals": arrivals, "phases": phases, "run": {"duration": 500, "warmup": 200}}


def exact_gains(model):
    loses_none = model["phases"][0]["queue"] == "unlimited"
    metric, sign = ("time_in_system_mean", -1) if loses_none else ("throughput", 1)
    before = simmodels.theory(model)[metric]
    names = [phase["name"] for phase in model["phases"]]
    faster = {name: simmodels.load(model, {f"{name}.speed": "105%"}) for name in names}
    return {name: sign * (simmodels.theory(faster[name])[metric] - before) for name in names}


def bottleneck(lines):
    table("engine", "named first", "among those named", "share of the best gain", "busiest phase")
    for engine, extra in ENGINES.items():
        totals = Counter()
        for seed in range(lines):
            model = random_line(random.Random(seed), extra)
            gains = exact_gains(model)
            best = max(gains, key=gains.get)
            result = simmodels.simulate(model, workers=1)
            names = result.bottleneck.names if result.bottleneck else [None]
            totals["first"] += names[0] == best
            totals["among"] += best in names
            totals["gain"] += gains.get(names[0], 0) / gains[best]
            totals["busiest"] += best == max(gains, key=lambda n: result[f"{n}.busy_share"].mean)
        row(engine, *(f"{total / lines:.1%}" for total in totals.values()))


def overload(lines):
    table("engine", "load", "overloaded", "cannot tell", "no warning", "most seconds")
    for engine, extra in ENGINES.items():
        for load in LOADS:
            verdicts, longest = Counter(), 0
            for seed in range(lines // 2):
                phases = random_phases(random.Random(seed), extra)
                run = {"duration": 100, "seed": seed}
                saturated = {"arrivals": {"saturated": True}, "phases": phases, "run": run}
                rate = load * simmodels.theory(saturated)["throughput"]
                model = simmodels.load(saturated, {"arrivals.rate": rate, "a.queue": "unlimited"})
                started = time.process_time()
                kinds = [warning.kind for warning in simmodels.simulate(model, workers=1).warnings]
                longest = max(longest, time.process_time() - started)
                verdicts[next((k for k in ("overload", "undecided") if k in kinds), None)] += 1
            shares = (verdicts[kind] / (lines // 2) for kind in ("overload", "undecided", None))
            row(engine, f"{load:.0%}", *(f"{share:.0%}" for share in shares), f"{longest:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bottleneck, overload)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--lines", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.lines)
