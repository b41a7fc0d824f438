"""Sets the plans of `staff` beside Erlang C, and judges both by long runs of another simulator.

python benchmarks/staffing.py [--seeds N]

That simulator is written here, as a recursion over the calls, and shares no code with the package.
"""

import argparse
import math
import time
from statistics import mean
from typing import NamedTuple

import numpy as np
from measuring import row, table
from numba import njit

import simmodels

OPENING = 8  # o'clock
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")
CALLS_OF_A_LONG_RUN = 20_000_000


class Centre(NamedTuple):
    """Its times are in minutes. `calls` has a row for each day, and a column for each hour."""

    calls: np.ndarray
    talk: float
    talk_sd: float
    patience: float
    target: float
    level: float


_PEAK = np.array([39, 91, 143, 156, 130, 104, 110, 124, 117, 91, 58, 32])
_WEEK = np.rint(np.outer([1, 0.81, 0.77, 0.73, 0.66], _PEAK))
_TWO_PEAKS = np.array([[150, 420, 510, 380, 260, 340, 470, 300, 120]])
CENTRES = {
    "a day of 1,195 calls": Centre(_PEAK[None, :], 5, 4, 4, 1 / 3, 0.8),
    "a week of 4,744 calls": Centre(_WEEK, 5, 4, 4, 1 / 3, 0.8),
    "a day of 2,950 patient calls": Centre(_TWO_PEAKS, 6, 7, 20, 0.5, 0.9),
    "a day of 119 long visits": Centre(np.rint(_PEAK[None, :] / 10), 25, 12, 60, 10, 0.75),
}


def model_of(centre, seed):
    def hours(calls):
        rates = {f"{OPENING + hour}:00": f"{count}/h" for hour, count in enumerate(calls)}
        return rates | {f"{OPENING + len(calls)}:00": 0}

    names = DAYS if len(centre.calls) > 1 else ("daily",)
    agents = {
        "name": "agents",
        "service": {"dist": "lognormal", "mean": centre.talk, "sd": centre.talk_sd},
        "patience": {"dist": "exponential", "mean": centre.patience},
        "wait_target": f"{round(60 * centre.target)} s",
        "shifts": dict.fromkeys(names, f"{OPENING}:00-{OPENING + centre.calls.shape[1]}:00"),
    }
    rates = dict(zip(names, map(hours, centre.calls), strict=True))
    run = {"duration": "1 week", "seed": seed}
    return {"time_unit": "min", "arrivals": {"rate": rates}, "phases": [agents], "run": run}


@njit
def _answered_in_time(calls, staff, days, mu, sigma, patience, target):
    """For each hour of one day, the share of its calls. The highest numbers go off first."""
    np.random.seed(1)
    offered = np.zeros(len(calls))
    in_time = np.zeros(len(calls))
    for _ in range(days):
        free = np.zeros(staff.max())
        for hour in range(len(calls)):
            for arrival in 60 * (hour + np.sort(np.random.random(np.random.poisson(calls[hour])))):
                talk = np.random.lognormal(mu, sigma)
                gives_up = arrival + np.random.exponential(patience)
                taker, start, idle_since = -1, np.inf, np.inf
                for agent in range(len(free)):
                    later = int(max(free[agent], arrival) // 60)
                    while later < len(staff) and staff[later] <= agent:
                        later += 1
                    if later >= len(staff):
                        continue
                    came_on = later
                    while came_on and staff[came_on - 1] > agent:
                        came_on -= 1
                    since = max(free[agent], 60.0 * came_on)
                    if (max(since, arrival), since) < (start, idle_since):
                        taker, start, idle_since = agent, max(since, arrival), since
                offered[hour] += 1
                if start <= gives_up:
                    free[taker] = start + talk
                    in_time[hour] += start - arrival <= target
    return in_time / offered


def true_levels(centre, day, staff, calls=CALLS_OF_A_LONG_RUN):
    variance = math.log1p((centre.talk_sd / centre.talk) ** 2)
    law = math.log(centre.talk) - variance / 2, math.sqrt(variance)
    days = int(calls / centre.calls[day].sum())
    limits = centre.patience, centre.target
    return _answered_in_time(centre.calls[day], np.array(staff), days, *law, *limits)


def erlang_c(centre, calls):
    """The fewest agents for one hour, by the formula that planners use."""
    load = calls / 60 * centre.talk
    blocking = 1.0
    for agents in range(1, 10_000):
        blocking = load * blocking / (agents + load * blocking)
        if agents > load:
            waits = blocking / (1 - load / agents * (1 - blocking))
            if waits * math.exp((load - agents) * centre.target / centre.talk) <= 1 - centre.level:
                return agents
    raise ValueError("the load is too high")


def fewest_hours(centre, day, staff):
    """Descends from a plan that will do: takes one away, or moves one so that another can go."""

    def will_do(plan):
        is_near = true_levels(centre, day, plan, 3e5).min() > centre.level - 0.025
        return is_near and true_levels(centre, day, plan, 6e6).min() >= centre.level

    one = np.eye(len(staff), dtype=int)
    moves = [*-one, *(one[1:-1] - one[:-2] - one[2:]), *(one[:-2] - one[1:-1] - one[2:])]
    staff = np.array(staff)
    while (fewer := next((staff + m for m in moves if will_do(staff + m)), None)) is not None:
        staff = fewer
    return int(staff.sum())


def plan_of(centre, seed):
    """A row for each day, and the seconds that it took."""
    requirement = f"agents.on_time_share >= {centre.level:.0%}"
    began = time.perf_counter()
    result = simmodels.staff(model_of(centre, seed), "agents", require=requirement)
    counts = np.reshape([period["channels"] for period in result.plan], (-1, 24))
    days, hours = centre.calls.shape
    assert result.is_shown
    assert counts.sum() == counts[:days, OPENING : OPENING + hours].sum()
    return counts[:days, OPENING : OPENING + hours], time.perf_counter() - began


def judge(name, centre, seeds):
    plans, seconds = zip(*(plan_of(centre, seed) for seed in seeds), strict=True)
    days = {(day, tuple(staff)) for plan in plans for day, staff in enumerate(plan)}
    lowest = {key: true_levels(centre, *key).min() for key in days}
    kept = [all(lowest[d, tuple(s)] >= centre.level for d, s in enumerate(p)) for p in plans]
    best = min(plans, key=np.sum)
    fewest = sum(fewest_hours(centre, day, staff) for day, staff in enumerate(best))
    hours = [int(plan.sum()) for plan in plans]
    formula = [[erlang_c(centre, calls) for calls in day] for day in centre.calls]
    worst = min(true_levels(centre, day, staff).min() for day, staff in enumerate(formula))
    row(
        name,
        fewest,
        f"{min(hours)} to {max(hours)}",
        f"{mean(hours) / fewest - 1:.1%}",
        f"{sum(kept)} of {len(kept)}",
        f"{mean(seconds):.0f}",
        f"{np.sum(formula)} ({worst:.0%} for {centre.level:.0%})",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10, help="for a day; a week has a quarter")
    seeds = parser.parse_args().seeds
    headings = ("fewest hours", "staff", "over the fewest", "promise kept", "seconds")
    table("centre", *headings, "Erlang C (its worst hour)")
    for name, centre in CENTRES.items():
        judge(name, centre, range(seeds if len(centre.calls) == 1 else math.ceil(seeds / 4)))
