"""Measures the statistical promises on problems with exact answers, and prints Markdown tables.

python benchmarks/promises.py [--seeds N] [optimize] [effort] [warnings]
"""

import argparse
import math
from statistics import median
from typing import NamedTuple

import simmodels

WORK = {"engine": "compiled", "workers": 1}
DEAR = 20  # large searches get this many times fewer


def line(interval, *phases, costs=None, **run):
    """Poisson arrivals into exponential phases a, b, c..., each as (mean, channels, queue)."""
    return {
        "arrivals": {"interval": {"dist": "exponential", "mean": interval}},
        "phases": [
            {"name": name, "service": {"dist": "exponential", "mean": m}, "channels": c, "queue": q}
            for name, (m, c, q) in zip("abc", phases, strict=False)
        ],
        "run": run,
        **({"costs": costs} if costs else {}),
    }


def single(**run):
    return line(1, (0.8, 1, "unlimited"), **run)


def small_room(**run):
    return line(1, (0.9, 1, 3), **run)


def sections(costs=None, **run):
    prices = {"b.channel_time": 20, "a.blocked_time": 60, "lost": 50, **(costs or {})}
    return line(0.2, (0.5, 3, 4), (0.4, 3, 0), costs=prices, duration=240, warmup=24, **run)


def calls(**run):
    prices = {"a.channels": "20/h", "a.queue_mean": "120/h"}
    model = line(3, (2.5, 2, "unlimited"), costs=prices, duration="100 h", warmup="10 h", **run)
    return model | {"time_unit": "min"}


def shared_room():
    return line(0.4, (0.25, 1, 3), (0.5, 1, 3), duration=500, warmup=50)


def seeded(model, seeds):
    model = simmodels.load(model)
    return (simmodels.load(model, {"run.seed": seed}) for seed in range(1, seeds + 1))


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


class Problem(NamedTuple):
    title: str
    model: dict
    vary: dict
    objective: str = "cost_rate"
    goal: str = "minimize"
    tolerance: float = 0.01
    rule: tuple[str, ...] = ()  # on settings
    limit: tuple[str, float] | None = None  # a metric and the most that it may be

    def search(self, model):
        require = [*self.rule, *([f"{self.limit[0]} <= {self.limit[1]}"] if self.limit else [])]
        options = {self.goal: self.objective, "tolerance": f"{self.tolerance * 100:g}%"}
        return simmodels.optimize(model, self.vary, require=require, **options, **WORK)

    def right_answers(self, designs):
        """The settings that keep the promise, by exact theory."""
        scores, values, sign = [], [], 1 if self.goal == "minimize" else -1
        name, bound = self.limit or (None, 0)
        for design in designs:
            try:
                exact = simmodels.theory(simmodels.load(self.model, design)).metrics | design
            except simmodels.NoAnswer:  # overloaded
                exact = {self.objective: sign * math.inf}
            scores.append(sign * exact[self.objective])
            values.append(exact.get(name, 0))
        # A design that meets the bound by under 0.5% may be passed over.
        best = min(s for s, value in zip(scores, values, strict=True) if value <= 0.995 * bound)
        return [
            design
            for design, score, value in zip(designs, scores, values, strict=True)
            if score <= best + self.tolerance * abs(best) and value <= bound
        ]

    def outcomes(self, seeds):
        """Each search's result, and whether its answer is right."""
        right = None
        for model in seeded(self.model, seeds):
            result = self.search(model)
            right = right or self.right_answers([dict(d.settings) for d in result.designs])
            yield result, result.best in right


def least_room(title, bound):
    model = small_room(duration=2000, warmup=60)
    return Problem(title, model, {"a.queue": range(1, 6)}, "a.queue", limit=("loss_share", bound))


SEARCHES = [
    Problem("Two sections; the runner-up costs 3.8% more", sections(), {"b.channels": range(1, 6)}),
    Problem("Call centre; the runner-up costs 2.7% more", calls(), {"a.channels": range(1, 5)}),
    Problem(
        "Shared room; the runner-up is 0.53% slower, tolerance 0.5%",
        shared_room(),
        {"a.queue": range(7), "b.queue": range(7)},
        "throughput",
        "maximize",
        0.005,
        ("a.queue + b.queue = 6",),
    ),
    # With three places the loss share is 0.16022.
    least_room("Least room; the best design meets the bound by 0.1%", 0.1604),
    least_room("Least room; a smaller design misses the bound by 0.1%", 0.16006),
    # At a mean of 0.8 the 99th percentile of waits is 17.53.
    Problem(
        "Slowest machine; a slower one misses a bound on `wait_p99` by 10%",
        single(duration=400, warmup=300),
        {"a.service.mean": [0.7, 0.75, 0.8]},
        "a.service.mean",
        "maximize",
        limit=("a.wait_p99", 15.9),
    ),
    Problem(
        "Waits are dear and so rare that most runs see none; the runner-up costs 5.8% more",
        line(
            1,
            (0.5, 5, "unlimited"),
            costs={"a.channel_time": 1, "a.queue_time": 5e5},
            duration=200,
            warmup=2,
        ),
        {"a.channels": range(5, 10)},
    ),
]


def optimize(seeds):
    columns = "right", "undecided", "promised and wrong"
    table(f"Searches, {seeds} seeds", "problem", *columns)
    for problem in SEARCHES:
        right = undecided = broken = 0
        for result, is_right in problem.outcomes(seeds):
            right += is_right
            undecided += not result.promise
            broken += bool(result.promise) and not is_right
        shares = (f"{count / seeds:.1%}" for count in (right, undecided, broken))
        row(problem.title, *shares)


LARGE = [
    Problem(
        "Two sections: channels of both, and room",
        sections({"a.channel_time": 25, "a.queue": 240, "life": 240}),
        {"a.channels": range(2, 6), "b.channels": range(1, 6), "a.queue": range(0, 10, 2)},
    ),
    Problem(
        "Fewest losses with at most 9 places",
        shared_room(),
        {"a.queue": range(10), "b.queue": range(10)},
        "loss_share",
        rule=("a.queue + b.queue <= 9",),
    ),
    Problem(
        "Cheapest with at most 2% lost",
        line(
            1, (3, 4, 2), costs={"a.channel_time": 10, "a.queue_mean": 8}, duration=1000, warmup=100
        ),
        {"a.channels": range(1, 9), "a.queue": range(8)},
        limit=("loss_share", 0.02),
    ),
]


def effort(seeds):
    seeds = max(seeds // DEAR, 1)
    columns = "designs", "finalist's replications", "saving", "range", "right"
    table(f"Effort, {seeds} seeds", "problem", *columns)
    for problem in LARGE:
        savings, counts, kept = [], [], 0
        for result, is_right in problem.outcomes(seeds):
            each = result.winner.tallies["simulated"].mean()  # every design meets the same arrivals
            once = each * sum(bool(d.tallies) or d.status == "dearer" for d in result.designs)
            counts.append(result.winner.replication_count)
            savings.append(once * counts[-1] / result.jobs_simulated)
            kept += is_right
        row(
            problem.title,
            len(result.designs),
            f"{median(counts):g}",
            f"{median(savings):.1f}",
            f"{min(savings):.1f}–{max(savings):.1f}",
            f"{kept} of {seeds}",
        )


HEALTHY = [
    ("M/M/1 at load 0.8", single(duration=2000, warmup=300)),
    ("M/M/1 at load 0.8, `warmup: auto`", single(duration=2000, warmup="auto")),
    ("M/M/1 at load 0.95", line(1, (0.95, 1, "unlimited"), duration=2000, warmup=4000)),
    ("Two sections", sections()),
    ("Two sections, 3 replications", sections(replications=3)),
    (
        "Blocking, at 93% of the line's capacity",
        line(1.3, (0.7, 1, "unlimited"), (0.9, 1, 0), duration=1000, warmup=2000),
    ),
]


def warnings(seeds):
    table(f"False alarms, {seeds} seeds", "healthy model", "runs with a warning", "kinds")
    for title, model in HEALTHY:
        alarms = [simmodels.simulate(each, **WORK).warnings for each in seeded(model, seeds)]
        kinds = sorted({f"`{warning.kind}`" for found in alarms for warning in found})
        row(title, f"{sum(map(bool, alarms)) / seeds:.1%}", ", ".join(kinds) or "none")


def main():
    parts = {part.__name__: part for part in (optimize, effort, warnings)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    if arguments.seeds < 1 or not set(arguments.parts) <= set(parts):
        parser.error(f"give at least one seed, and parts from {', '.join(parts)}")
    for name in arguments.parts or parts:
        parts[name](arguments.seeds)


if __name__ == "__main__":
    main()
