"""Times simmodels beside Cimba, salabim, SimPy and Ciw, and checks that the answers agree.

Needs the `bench` extra, Linux or macOS, and an otherwise idle machine. Prints Markdown tables.
"""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from measuring import TWO_PHASE, measure, row, table

HERE = Path(__file__).parent
PLAIN = ("mm1", "two_phase", "line10", "wide")
FEW = "compiled, few metrics"  # only those that the peers keep
ALL = "compiled, all metrics"  # as for JSON
HORIZONS = {
    "compiled": 8e6,
    FEW: 8e6,
    ALL: 8e6,
    "cimba": 4e6,
    "simpy engine": 1.5e5,
    "salabim": 6e4,
    "simpy": 5e4,
    "ciw": 3e4,
}


def peer(name, workload, horizon, replications=1):
    ours = {"compiled": "compiled", FEW: "compiled", ALL: "compiled", "simpy engine": "simpy"}
    script = HERE / "peers" / f"peer_{'simmodels' if name in ours else name}.py"
    metrics = {FEW: "few", ALL: "all"}.get(name, "usual")
    how = {"PEER_ENGINE": ours.get(name, ""), "PEER_METRICS": metrics}
    return measure(script, workload, horizon, replications, **how)


def nanoseconds(names, workload, rounds, horizon=None, replications=1):
    """CPU time for each arrived job: the best of some rounds, in which the peers take turns."""
    best, answers = dict.fromkeys(names, math.inf), {}
    for _ in range(rounds):
        for name in names:
            length = horizon or HORIZONS[name] / (5 if workload == "line10" else 1)
            answers[name] = answer = json.loads(peer(name, workload, length, replications).output)
            best[name] = min(best[name], answer["seconds"] / answer["arrived"] * 1e9)
    for name in names[1:]:
        check_agreement(answers[names[0]], answers[name])
    return best


def check_agreement(ours, theirs):
    """Within what chance allows the shorter run. The waits of busy queues vary the most."""
    noise = 1 / math.sqrt(min(ours["arrived"], theirs["arrived"]))
    figures = {
        "served": (lambda a: a["served"] / a["arrived"], 5 * noise),
        "lost": (lambda a: a["lost"] / a["arrived"], 2 * noise),
        "blocked": (lambda a: a["blocked_share"][0], 3 * noise),
        "wait": (lambda a: a["mean_wait"][0], (150 * noise + 0.02) * ours["mean_wait"][0]),
    }
    for name, (figure, allowed) in figures.items():
        if abs(figure(ours) - figure(theirs)) > allowed:
            sys.exit(f"{theirs['peer']} disagrees on {name}:\n{ours}\n{theirs}")


def plain(rounds):
    names = [name for name in HORIZONS if name not in (FEW, ALL)]
    table("workload", *names, "Cimba ÷ compiled", "SimPy ÷ simpy engine", "Ciw ÷ simpy engine")
    for workload in PLAIN:
        ns = nanoseconds(names, workload, rounds)
        ratios = (
            ns["cimba"] / ns["compiled"],
            *(ns[n] / ns["simpy engine"] for n in ("simpy", "ciw")),
        )
        row(workload, *(f"{ns[n]:,.0f}" for n in names), *(f"**{r:.1f}**" for r in ratios))


def long_runs(rounds):
    names = ["compiled", FEW, ALL, "cimba"]
    table("workload", *names, "Cimba ÷ compiled", "Cimba ÷ few metrics", "Cimba ÷ all metrics")
    for workload in PLAIN:
        *ours, theirs = nanoseconds(names, workload, rounds).values()
        ratios = (f"**{theirs / ns:.1f}**" for ns in ours)
        row(workload, *(f"{ns:,.0f}" for ns in (*ours, theirs)), *ratios)


def sweeps(rounds):
    """Whole studies of 1,500 short designs, beside Cimba's bare replications of one of them."""
    table("1,500 designs × 20 replications × 480 jobs", "ns a job", "Cimba", "Cimba ÷ simmodels")
    for form in ("table", "optimize", "csv", "json", "frame"):
        ours = theirs = math.inf
        for _ in range(rounds if form in ("table", "optimize") else 1):
            answer = json.loads(measure(HERE / "short_designs.py", form, 1_500, 1).output)
            ours = min(ours, answer["seconds"] / answer["jobs"] * 1e9)
            theirs = min(theirs, nanoseconds(["cimba"], "two_phase", 1, 480, 5000)["cimba"])
        row(form, f"{ours:.0f}", f"{theirs:.0f}", f"**{theirs / ours:.1f}**")


def large_sweeps(rounds):
    """Wall times of whole processes, and the peak memory of the largest. There is one round."""
    table("30,000 designs", "one core, s", "two cores, s", "ratio", "MiB, one core", "MiB, two")
    for form in ("table", "optimize"):
        one, two = (measure(HERE / "short_designs.py", form, 30_000, count) for count in (1, 2))
        if json.loads(one.output)["checksum"] != json.loads(two.output)["checksum"]:
            sys.exit("the number of workers changed the result")
        times = (f"{run.seconds:.1f}" for run in (one, two))
        sizes = (f"{run.mebibytes:.0f}" for run in (one, two))
        row(form, *times, f"**{one.seconds / two.seconds:.1f}**", *sizes)


def features(rounds):
    table("workload", "simpy engine", "ciw", "Ciw ÷ simpy engine")
    for workload in ("priority", "rework", "patience", "shifts", "baulking", "changes"):
        ours, theirs = nanoseconds(["simpy engine", "ciw"], workload, rounds).values()
        row(workload, f"{ours:,.0f}", f"{theirs:,.0f}", f"**{theirs / ours:.1f}**")


def studies(rounds):
    table("work", "simmodels", "against", "ratio")
    ours, theirs = nanoseconds(["compiled", "cimba"], "two_phase", rounds, 480, 5000).values()
    row(
        "5,000 replications of 480 jobs",
        f"{ours:.0f} ns a job",
        f"Cimba, {theirs:.0f}",
        f"**{theirs / ours:.1f}**",
    )
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "two_phase.yaml")
        model.write_text(TWO_PHASE + "run: {duration: 2000, replications: 10}\n")
        turns = [
            (measure("-m", "simmodels", model).seconds, peer("ciw", "two_phase", 2000, 10).seconds)
            for _ in range(2 * rounds)
        ]
        ours, theirs = map(min, zip(*turns, strict=True))
        row(
            "cold start, 10 × 2,000 jobs",
            f"{ours:.2f} s",
            f"Ciw, {theirs:.2f} s",
            f"**{theirs / ours:.1f}**",
        )
        sweep = [
            "-m",
            "simmodels",
            "sweep",
            model,
            "--vary",
            "a.queue=1..40",
            "--vary",
            "b.queue=0..4",
        ]
        sweep += ["--set", "run.duration=80000", "--set", "run.replications=20", "--format", "json"]
        one, two = (measure(*sweep, "--workers", count) for count in (1, 2))
        if one.output != two.output:
            sys.exit("the number of workers changed the result")
        ratio = f"**{one.seconds / two.seconds:.1f}**"
        row(
            "200 designs on two cores",
            f"{two.seconds:.1f} s",
            f"one core, {one.seconds:.1f} s",
            ratio,
        )


def growth(rounds):
    table("work", "ns a job", "at ten times", "MiB", "at ten times")
    cases = {
        "run length, compiled": ("compiled", "two_phase", (4e6, 1), (4e7, 1)),
        "run length, SimPy": ("simpy engine", "two_phase", (1e5, 1), (1e6, 1)),
        "run length, SimPy with rework": ("simpy engine", "rework", (4e4, 1), (4e5, 1)),
        "replications, compiled": ("compiled", "two_phase", (480, 5000), (480, 50_000)),
    }
    for title, (name, workload, *sizes) in cases.items():
        runs = [peer(name, workload, *size) for size in sizes]
        answers = [json.loads(run.output) for run in runs]
        times = (f"{a['seconds'] / a['arrived'] * 1e9:,.0f}" for a in answers)
        row(title, *times, *(f"{run.mebibytes:.0f}" for run in runs))


if __name__ == "__main__":
    every = (plain, long_runs, features, studies, sweeps, large_sweeps, growth)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.rounds)
