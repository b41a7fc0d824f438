"""Measures how often the bottleneck of a random plant is named rightly, and what that costs.

python benchmarks/bottlenecks.py [--plants N] [--first SEED]

No theory fits these plants, so the truth comes from long runs of every relief, on other jobs. The
reliefs are written out here, and share no code with the experiment that is judged.
"""

import argparse
import math
import random
from copy import deepcopy
from statistics import mean, median

import simpy
from joblib import Parallel, delayed
from measuring import row, table

import simmodels

LONG_RUN = {"duration": 6000, "warmup": 1200, "replications": 6, "seed": 999}
METRICS = ("throughput", "time_in_system_mean")
NOTHING = 0.001  # a smaller gain is none


def law(dice, mean_time):
    return {"dist": "gamma", "mean": round(mean_time, 3), "cv": dice.choice([0.2, 0.5, 1])}


def random_plant(seed):
    """Three to five phases with a capacity near 1, and each feature with a chance of a half."""
    dice = random.Random(seed)
    kind = dice.choice(["saturated", "loses", "keeps"])
    rate = {"saturated": 0.8, "loses": 0.85, "keeps": 0.6}[kind]
    phases = []
    for name in "abcde"[: dice.randint(3, 5)]:
        channels = dice.choice([1, 1, 2])
        steps = [{"service": law(dice, channels * dice.uniform(0.5, 0.95))}]
        places = dice.choice([1, 2, 5, 10])
        phases.append({"name": name, "channels": channels, "queue": places, "steps": steps})
    if kind == "keeps":
        phases[0]["queue"] = "unlimited"
    phases[-1]["next"] = "exit"
    jobs = {"type": "job"} | ({"saturated": True} if kind == "saturated" else {"rate": rate})
    plant = {
        "arrivals": [jobs],
        "phases": phases,
        "resources": {},
        "run": {"duration": 480, "warmup": 96, "seed": seed},
    }
    for add in (add_operator, add_crew, add_pallets, add_scrap, add_shifts, add_stock):
        if dice.random() < 0.5:
            add(dice, plant, rate)
    return {key: value for key, value in plant.items() if value}


def add_operator(dice, plant, rate):
    plant["resources"]["operator"] = 1
    for phase in dice.sample(plant["phases"], 3):
        loading = {"service": law(dice, dice.uniform(0.15, 0.4)), "needs": {"operator": 1}}
        phase["steps"][0]["service"]["mean"] *= 0.7
        phase["steps"].insert(0, loading)


def add_crew(dice, plant, rate):
    plant["resources"]["fitter"] = 1
    for phase in dice.sample(plant["phases"], 2):
        uptime = {"dist": "exponential", "mean": 20}
        repair = law(dice, dice.uniform(1, 4))
        phase["breakdowns"] = {"uptime": uptime, "repair": repair, "needs": {"fitter": 1}}


def add_pallets(dice, plant, rate):
    plant["resources"]["pallet"] = len(plant["phases"]) + dice.randint(0, 5)
    plant["phases"][0]["steps"][0]["takes"] = {"pallet": 1}


def add_scrap(dice, plant, rate):
    k = dice.randrange(len(plant["phases"]) - 1)
    share = dice.choice([0.05, 0.1, 0.2])
    plant["phases"][k]["next"] = {plant["phases"][k + 1]["name"]: 1 - share, "scrap": share}


def add_shifts(dice, plant, rate):
    off = dice.choice([2, 4])
    dice.choice(plant["phases"])["shifts"] = {"period": 24, "from": {0: "all", 24 - off: 0}}


def add_stock(dice, plant, rate):
    lot = round(24 * rate * dice.uniform(0.7, 1.2))
    dice.choice(plant["phases"][1:])["steps"][-1]["takes"] = {"parts": 1}
    plant["stocks"] = {"parts": {"start": lot, "capacity": 3 * lot}}
    plant["types"] = {"refill": {"counted": False, "route": ["delivery"]}}
    plant["arrivals"].append({"type": "refill", "interval": 24})
    plant["phases"].append({"name": "delivery", "service": 0, "queue": 0, "gives": {"parts": lot}})


def reliefs(plant):
    """The name of each relief, the share of capacity that it adds, and the plant with it."""
    pools = [*plant.get("resources", ()), *plant.get("stocks", ())]
    for name in (*(p["name"] for p in plant["phases"] if "steps" in p), *pools):
        changed = deepcopy(plant)
        size = 0.05
        for phase in changed["phases"]:
            for step in phase.get("steps", ()):
                if phase["name"] == name or name in step.get("needs", ()):
                    step["speed"] = "105%"
            if name == "fitter" and "breakdowns" in phase:
                phase["breakdowns"]["repair"]["mean"] /= 1.05
            if name in phase.get("gives", ()):
                lot = phase["gives"][name]
                phase["gives"][name] = math.ceil(lot * 1.05)
                size = phase["gives"][name] / lot - 1
        if name == "pallet":
            size = 1 / plant["resources"][name]
            changed["resources"][name] += 1
        yield name, size, changed


def true_gains(plant):
    """For each relief, its size and the share that it gains in each metric."""

    def figures(model):
        result = simmodels.simulate(model | {"run": LONG_RUN}, workers=1, metrics=METRICS)
        return [result[metric].mean for metric in METRICS]

    output, lead_time = figures(plant)
    gains = {}
    for name, size, changed in reliefs(plant):
        after = figures(changed)
        shares = after[0] / output - 1, 1 - after[1] / lead_time
        gains[name] = {"size": size, **dict(zip(METRICS, shares, strict=True))}
    return gains


def count_events(action):
    """What an action returns, and the events of SimPy that it took."""
    step = simpy.Environment.step
    events = 0

    def counting_step(environment):
        nonlocal events
        events += 1
        step(environment)

    simpy.Environment.step = counting_step
    try:
        return action(), events
    finally:
        simpy.Environment.step = step


def judge(plant, gains):
    """How the bottleneck of a default run stands to the true gains."""
    result, of_the_run = count_events(lambda: simmodels.simulate(plant, engine="simpy", workers=1))
    found, of_the_search = count_events(lambda: result.bottleneck)
    is_saturated = "saturated" in plant["arrivals"][0]
    by_output = is_saturated or any(gain["throughput"] > 0.01 for gain in gains.values())
    metric = METRICS[not by_output]
    scores = {name: gain[metric] / gain["size"] for name, gain in gains.items()}
    best = max(scores, key=scores.get)
    names = found.names if found else [None]
    return {
        "the best is named first": names[0] == best,
        "the first gains 90% of the best or more": scores.get(names[0], 0) >= 0.9 * scores[best],
        "the best is among those named": best in names,
        "none is named": not found,
        "the first gains nothing": bool(found)
        and gains.get(names[0], {}).get(found.metric, 0) < NOTHING,
        "effort": 1 + of_the_search / of_the_run,
    }


def trial(seed):
    plant = random_plant(seed)
    return judge(plant, true_gains(plant))


def report(verdicts):
    efforts = [verdict.pop("effort") for verdict in verdicts]
    table("outcome", "share of the plants")
    for outcome in verdicts[0]:
        row(outcome, f"{mean(verdict[outcome] for verdict in verdicts):.0%}")
    print(f"\nEvents with the bottleneck, over those without: {median(efforts):.1f} in the median")
    print(f"and at most {max(efforts):.1f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plants", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="the seed of the first plant")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.plants)
    report(Parallel(-1)(map(delayed(trial), seeds)))
