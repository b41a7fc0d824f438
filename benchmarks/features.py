"""Times held units, stocks, steps, setups, crews, batches and joins beside hand-written SimPy.

Needs Linux or macOS, and an otherwise idle machine. Prints Markdown tables.
"""

import argparse
import json
import math
import sys
import time
from pathlib import Path
from typing import NamedTuple

from measuring import measure, row, table

BY_HAND = Path(__file__).parent / "peers" / "plants_simpy.py"
HORIZON = 25_000
BACKLOG = 10_000


class Plant(NamedTuple):
    title: str
    model: dict
    figure: str  # the metric that shows the feature at work
    is_total: bool = False  # whether the figure grows with the run


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def phase(name, mean, channels=1, **keys):
    return {"name": name, "service": exponential(mean), "channels": channels, **keys}


def line(*phases, **sections):
    return {"arrivals": {"rate": 1}, "phases": list(phases), **sections}


HANDLING = {"service": exponential(0.25), "needs": {"operator": 1}}
FAILURES = {"uptime": exponential(8), "repair": exponential(1.5), "needs": {"fitter": 1}}
PLANTS = {
    "held": Plant(
        "takes and gives",
        line(
            phase("moor", 1, "unlimited", takes={"berth": 1}),
            phase("load", 2, "unlimited", gives={"berth": 1}),
            resources={"berth": 4},
        ),
        "berth.busy_mean",
    ),
    "stock": Plant(
        "a stock",
        line(
            phase("feed", 0.6, gives={"bolts": 2}, next="exit"),
            phase("bench", 0.6, takes={"bolts": 2}),
            arrivals=[
                {"type": "part", "saturated": True},
                {"type": "order", "rate": 1, "at": "bench"},
            ],
            stocks={"bolts": {"capacity": 6}},
        ),
        "feed.blocked_share",
    ),
    "steps": Plant(
        "steps with an operator",
        line(
            {
                "name": "mill",
                "channels": 4,
                "steps": [HANDLING, {"service": exponential(2)}, HANDLING],
            },
            resources={"operator": 1},
        ),
        "operator.busy_share",
    ),
    "setups": Plant(
        "setups with a mix of types",
        line(
            phase("mill", 0.5, setup=0.5),
            arrivals={"rate": 1, "type": {"gear": "30%", "shaft": "70%"}},
        ),
        "mill.setups",
        is_total=True,
    ),
    "crew": Plant(
        "a repair crew",
        line(phase("mill", 2, 4, breakdowns=FAILURES), resources={"fitter": 1}),
        "mill.failures",
        is_total=True,
    ),
    "batch": Plant(
        "a batch",
        line(phase("oven", 2.5, batch={"size": 5, "wait": 3})),
        "oven.batches",
        is_total=True,
    ),
    "fork": Plant(
        "split and join",
        line(
            phase("cut", 0.6, next={"all": ["left", "right"]}),
            phase("left", 0.6, next="fit"),
            phase("right", 0.6),
            phase("fit", 0.6, join=True),
        ),
        "fit.join_wait_mean",
    ),
}


def time_simmodels(model, figure):
    """The public `simulate`, on one core, with every metric."""
    # Imported here, because a child's peak memory is never less than its parent's.
    import simmodels

    # Like the hand-written plants' figures, ours leave out imports.
    simmodels.simulate(model | {"run": {"duration": 9, "replications": 1}}, workers=1)
    started = time.process_time()
    result = simmodels.simulate(model, workers=1)
    return {
        "seconds": time.process_time() - started,
        "served": result["served"].mean,
        "time": result["time_in_system_mean"].mean,
        "figure": result[figure].mean,
    }


def run_simmodels(model, figure, **run):
    """In a process of its own. Gives the answer, with the peak memory."""
    task = json.dumps([model | {"run": {"replications": 1, **run}}, figure])
    measured = measure(__file__, "--child", task)
    return json.loads(measured.output) | {"mebibytes": measured.mebibytes}


def microseconds(answers):
    """CPU time for each served job, in the best round."""
    return min(answer["seconds"] / answer["served"] * 1e6 for answer in answers)


def check_agreement(name, ours, theirs):
    """Within what chance allows. Times in busy queues vary the most."""
    noise = 1 / math.sqrt(HORIZON)
    for key, allowed in {"served": 5 * noise, "figure": 12 * noise, "time": 20 * noise}.items():
        if not math.isclose(ours[key], theirs[key], rel_tol=allowed):
            sys.exit(f"{name}: SimPy by hand disagrees on {key}:\n{ours}\n{theirs}")


def speed(rounds):
    table("feature", "simmodels, µs a job", "SimPy by hand", "SimPy ÷ simmodels")
    for name, plant in PLANTS.items():
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(run_simmodels(plant.model, plant.figure, duration=HORIZON))
            theirs.append(json.loads(measure(BY_HAND, name, HORIZON).output))
        figure = ours[0]["figure"] / (HORIZON if plant.is_total else 1)
        check_agreement(name, ours[0] | {"figure": figure}, theirs[0])
        our_time, their_time = microseconds(ours), microseconds(theirs)
        row(plant.title, f"{our_time:.1f}", f"{their_time:.1f}", f"**{their_time / our_time:.2f}**")


def run_backlog(waiting, jobs):
    """A closed loop keeps so many requests waiting for the crane, while a truck is in use too."""
    model = line(
        phase("lift", 1, "unlimited", needs={"crane": 1}),
        phase("haul", 0.5, "unlimited", needs={"truck": 1}),
        arrivals={"population": waiting},
        resources={"crane": 1, "truck": 1},
    )
    answer = run_simmodels(model, "crane.queue_mean", jobs=jobs)
    if not math.isclose(answer["figure"], waiting, rel_tol=0.01):
        sys.exit(f"{waiting:,} requests should be waiting:\n{answer}")
    return answer


def growth(_rounds):
    table("work", "µs a job", "at ten times", "MiB", "at ten times")
    jobs = 2 * BACKLOG
    base = run_backlog(BACKLOG, jobs)
    cases = {
        f"requests waiting, up to {BACKLOG:,}": (run_backlog(BACKLOG // 10, jobs), base),
        f"run length, with {BACKLOG:,} waiting": (base, run_backlog(BACKLOG, 10 * jobs)),
    }
    for title, answers in cases.items():
        times = (f"{microseconds([answer]):.1f}" for answer in answers)
        row(title, *times, *(f"{answer['mebibytes']:.0f}" for answer in answers))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {min(unknown)}; use {' or '.join(parts)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.child:
        print(json.dumps(time_simmodels(*arguments.child)))
    else:
        for name in arguments.parts or parts:
            parts[name](arguments.rounds)
