"""Measures whether a drafted model behaves like its line, and gives the line's advice.

python benchmarks/drafts.py [--lines N] [--handovers]  random lines whose truth is known
python benchmarks/drafts.py --public FOLDER            public logs; docs/background/accuracy.md
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import simmodels
from simmodels.data.logs.reading import read_event_log

COLUMNS = {"job": "job", "phase": "phase", "start": "start", "end": "end"}
MONDAY = pd.Timestamp("2025-03-03")
JOBS = 5_000
ROTAS = {  # the share of the most channels that is on from each hour, and the hours of arrivals
    "none": (None, None),
    "day and night": ({0: 0.5, 7: 1, 19: 0.5}, None),
    "opening hours": ({8: 1, 13: 0.7, 18: 0}, (8, 17)),
    "closed at night": ({6: 1, 22: 0}, None),
}
PUBLIC = {
    "production_log.csv": "job=caseid phase=task start=start_timestamp end=end_timestamp",
    "patients_log.csv": "job=patient phase=handling time=time event=registration_type",
    "purchasing_log.csv.gz": "job=job phase=phase start=start end=end",
    "outpatients_log.csv.gz": "arrived=arrived start=start end=end",
    "repairs_log.xes.gz": "",
    "helpdesk_log.xes.gz": "",
    "canteen_till.csv": "arrived=wk start=wmd end=wsd",
    "atm_week.csv": "arrived=Waktu_Masuk_Antrean end=Waktu_Selesai_Dilayani "
    "duration=Waktu_Pelayanan_menit unit=min",
}
FIGURES = ("throughput", "wait_mean", "time_in_system_mean")


def random_law(random, mean):
    kind = str(random.choice(["exponential", "gamma", "lognormal"]))
    spread = {} if kind == "exponential" else {"cv": round(random.uniform(0.3, 0.9), 2)}
    return {"dist": kind, "mean": round(mean, 3), **spread}


def random_line(seed, jobs=JOBS, has_handovers=False):
    """A quick desk and then one to three busy phases, most of them behind a delay.

    With handovers, a fifth of a channel's time for each job lies between jobs, and is not logged.
    """
    random = np.random.default_rng(seed)
    rota = list(ROTAS)[seed % len(ROTAS)]
    shares, hours = ROTAS[rota]
    per_hour = round(random.uniform(3, 15), 1)
    per_day = per_hour * (hours[1] - hours[0] if hours else 24)
    rate = f"{per_hour}/h"
    arrivals = {"rate": {"daily": {f"{hours[0]}:00": rate, f"{hours[1]}:00": 0}} if hours else rate}
    phases = [{"name": "desk", "channels": 2, "service": random_law(random, 20 / per_hour)}]
    for name in "abc"[: random.integers(1, 4)]:
        most = int(random.integers(1, 7))
        on = {hour: int(np.ceil(share * most)) for hour, share in (shares or {0: 1}).items()}
        channel_hours = np.diff([*on, next(iter(on)) + 24]) @ list(on.values())
        mean = random.uniform(0.65, 0.85) * channel_hours * 60 / per_day
        if random.random() < 0.75:
            delay = mean * random.uniform(0.5, 6)
            law = round(delay, 2) if random.random() < 0.3 else random_law(random, delay)
            phases.append({"name": f"hidden {name}", "channels": "unlimited", "service": law})
        phases.append({"name": name, "channels": most, "service": random_law(random, mean)})
        if has_handovers:
            phases[-1]["service"]["mean"] *= 0.8
            phases[-1]["cleanup"] = {"dist": "exponential", "mean": mean / 5}
        if shares:
            phases[-1]["shifts"] = {"daily": {f"{hour}:00": n for hour, n in on.items()}}
    run = {"duration": f"{round(jobs / per_day)} d", "replications": 1, "seed": seed}
    return {"time_unit": "min", "arrivals": arrivals, "phases": phases, "run": run}, rota


def exported(line, folder, step):
    """Its log as another system would give it: no arrivals, channels or delays, and rounded."""
    simmodels.simulate(line, log=folder / "log.csv")
    log = pd.read_csv(folder / "log.csv").dropna(subset="finished")
    log = log[~log.phase.str.startswith("hidden")]
    for name, column in (("start", "started"), ("end", "finished")):
        log[name] = (MONDAY + pd.to_timedelta(log[column], "min")).dt.floor(step)
    return log[list(COLUMNS)]


def with_one_more(line, name):
    """The line with one more channel at a phase, whenever that is open."""

    def more(value):
        if isinstance(value, dict):
            return {key: more(inner) for key, inner in value.items()}
        return int(value) + 1 if str(value).isdigit() and int(value) else value

    keys = ("channels", "shifts")
    phases = [
        phase | {key: more(phase[key]) for key in keys if key in phase and phase["name"] == name}
        for phase in line["phases"]
    ]
    return line | {"phases": phases}


def gains(line, names, replications=8):
    """By how many minutes one more channel at each phase shortens the lead time."""

    def lead_time(design):
        model = simmodels.load(design, {"run.replications": replications, "run.seed": 1})
        mean = simmodels.simulate(model, workers=1)["time_in_system_mean"].mean
        return mean * {"s": 1 / 60, "min": 1, "h": 60}[model.time_unit]

    today = lead_time(line)
    return {name: today - lead_time(with_one_more(line, name)) for name in names}


def known_line(seed, folder, **kind):
    """The rota, the drafted gain over the true one where that is largest, and the lead times."""
    line, rota = random_line(seed, **kind)
    log = exported(line, folder, "min" if seed // len(ROTAS) % 2 else "s")
    draft = simmodels.model_from_log(log, **COLUMNS)
    true = gains(line, [phase["name"] for phase in line["phases"] if len(phase["name"]) == 1])
    name = max(true, key=true.get)
    drafted = gains(yaml.load(draft.text, yaml.BaseLoader), [name])[name]
    seen, found = draft.nearness["time_in_system_mean"]
    return rota, drafted / true[name], found / seen


def known_lines(seeds, **kind):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            rows.append(known_line(seed, Path(folder), **kind))
            print(seed, rows[-1][0], *(f"{ratio:.2f}" for ratio in rows[-1][1:]), flush=True)
    table = pd.DataFrame(rows, columns=["rota", "gain", "lead"])
    print("| rota | lines | gain within 25% | median gain | lead time within 0.8 to 1.25 |")
    for rota, part in [*table.groupby("rota", sort=False), ("all", table)]:
        near = part.gain.between(0.75, 1.25).sum(), part.lead.between(0.8, 1.25).sum()
        print(f"| {rota} | {len(part)} | {near[0]} | {part.gain.median():.2f} | {near[1]} |")


def parts_of(path, options):
    """The visits of the first 80% of a log's jobs and of the rest, with their columns."""
    log = read_event_log(path, **options)
    visits = log.visits.dropna(subset=["start", "end"])
    midnight = pd.Timestamp(log.first_day or MONDAY)
    table = visits[["job", "phase"]].copy()
    for name in ("arrived", "start", "end"):
        table[name] = midnight + pd.to_timedelta(visits[name] + visits["shift"], "s")
    came = visits.ready.groupby(visits.job).transform("min")
    is_early = came <= came.groupby(visits.job).first().quantile(0.8)
    columns = COLUMNS | ({"arrived": "arrived"} if "arrived" in log.roles else {})
    return table[is_early], table[~is_early], columns | {"job_names": "unique"}


def public_logs(folder):
    print("| log | seconds | output, wait and lead time | of the last 20%, from the rest |")
    for name, typed in PUBLIC.items():
        options = dict(pair.split("=") for pair in typed.split())
        began = time.perf_counter()
        draft = simmodels.model_from_log(folder / name, **options)
        seconds = time.perf_counter() - began
        near = [drafted / seen for seen, drafted in draft.nearness.values()]
        early, late, columns = parts_of(folder / name, options)
        model = simmodels.model_from_log(early, **columns).model
        summary = simmodels.check(model, late, **columns).summary.loc[list(FIGURES)]
        ahead = summary["mean"] / summary.observed
        cells = (", ".join(f"{ratio:.2f}" for ratio in ratios) for ratios in (near, ahead))
        print(f"| {name} | {seconds:.1f} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1000, help="of the first line")
    parser.add_argument("--handovers", action="store_true", help="with time between jobs")
    parser.add_argument("--public", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.public:
        public_logs(arguments.public)
    else:
        seeds = range(arguments.seed, arguments.seed + arguments.lines)
        known_lines(seeds, has_handovers=arguments.handovers)
