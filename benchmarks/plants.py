"""Times of plants, for `shapes.py`: recipes from the docs, and large models of each kind."""

import gc
import json
import os
import re
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from measuring import measure, row, table

import simmodels
from simmodels.compiled import run as compiled_engine
from simmodels.engine import run as simpy_engine
from simmodels.runs.replicate import Request, replicate
from simmodels.workload.plan import Plan

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
SMALL = {  # a recipe, and a setting of it with three values to try
    "operator.yaml": ("resources.operator", [1, 2, 3]),
    "conwip.yaml": ("resources.card", [4, 5, 6]),
}
BARE_REPLICATIONS = 2


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def recipes():
    """The text of each model in the guides, by the name of its file."""
    text = "".join(page.read_text(encoding="utf-8") for page in GUIDES.glob("*.md"))
    return dict(re.findall(r"```yaml (\S+)\n(.*?)```", text, re.S))


def plant(phases, arrivals, duration, **sections):
    return {
        "arrivals": arrivals,
        "phases": [{"name": f"p{k}", **phase} for k, phase in enumerate(phases)],
        "run": {"duration": duration, "warmup": duration / 10, "replications": 5},
        **sections,
    }


def large_plants():
    """Those that SimPy runs have about 8,000 to 30,000 visits."""
    breakdowns = {"uptime": exponential(100), "repair": exponential(5)}
    machine = {"service": exponential(0.8), "queue": 8, "breakdowns": breakdowns}
    yield "20 machines that fail", plant([machine] * 20, {"saturated": True}, 20_000)

    tended = machine | {"breakdowns": breakdowns | {"needs": {"fitter": 1}}}
    crew = {"fitter": 2}
    yield "20 machines and a crew", plant([tended] * 20, {"saturated": True}, 400, resources=crew)

    routes = {
        f"t{t}": {"route": [f"p{(t + step * (1 + t % 3)) % 20}" for step in range(6)]}
        for t in range(40)
    }
    arrivals = [{"type": name, "rate": 0.05} for name in routes]
    shop = [{"service": exponential(1)}] * 20
    yield "a job shop of 40 types", plant(shop, arrivals, 200, types=routes)

    steps = [{"service": exponential(1), "needs": {"operator": 1}}, {"service": exponential(30)}]
    hall = [{"channels": 500, "steps": steps}]
    operators = {"operator": 20}
    yield "500 tended channels", plant(hall, {"saturated": True}, 100, resources=operators)

    rules = [{"if": f"p{k}.present < 2", "then": f"p{k}"} for k in range(30)]
    lanes = [{"service": f"1 + p{k}.waiting / 10", "next": "exit"} for k in range(30)]
    yield "30 lanes with rules", plant(lanes, {"rate": 15, "at": [*rules, "lost"]}, 100)


def seconds_of(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def bare_seconds_per_job(path, setting, values):
    """What the engine alone takes over these designs, with nothing measured and no diagnosis."""
    seconds = jobs = 0
    for value in values:
        # A seed of its own, so that the commands find no draws kept for them.
        model = simmodels.load(path, {setting: value, "run.seed": 1000 + value})
        engine = simpy_engine if model.simpy_features else compiled_engine
        plan = Plan(model)
        next(engine.run(plan, range(1)))  # what is worked out once for a model is not simulation
        gc.collect()  # or the garbage of the plant before is charged to this one
        started = time.process_time()
        for block in engine.run(plan, range(1, 1 + BARE_REPLICATIONS)):
            arrived = block.jobs.columns.arrived
            sizes = np.diff(block.jobs.offsets)
            since, until = (np.repeat(edge, sizes) for edge in (block.since, block.watermark))
            jobs += np.count_nonzero((since < arrived) & (arrived <= until))
        seconds += time.process_time() - started
    return seconds / jobs


def jobs_in(result):
    """The jobs behind a result. Those of experiments on the side are not among them."""
    if hasattr(result, "jobs_simulated"):
        return result.jobs_simulated
    return sum(each.tallies["simulated"].sum() for each in getattr(result, "designs", [result]))


def seconds_of_command(*words):
    before = os.times()
    measure("-m", "simmodels", *words, "--workers=1")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the user and system time of child processes


def commands(path, setting, values, is_reported):
    """Each command as it is typed, and as a Python function."""
    vary = {setting: values}
    typed = f"--vary={setting}={values[0]}..{values[-1]}"
    goal = {"maximize": "throughput", "tolerance": "5%"}

    def report(**options):
        result = simmodels.simulate(path, **options)
        simmodels.save(result, path.with_suffix(".python.html"))
        return result

    if is_reported:
        yield ["run", path, "--report", path.with_suffix(".html")], report
        return
    yield ["run", path], partial(simmodels.simulate, path)
    yield ["sweep", path, typed], partial(simmodels.sweep, path, vary)
    flags = [f"--{name}={value}" for name, value in goal.items()]
    yield ["optimize", path, typed, *flags], partial(simmodels.optimize, path, vary, **goal)
    yield ["compare", path], partial(simmodels.compare, path)


def time_plant(path, setting, values, is_reported):
    """The bare seconds of one run, and each command's ratios. Its two forms run side by side."""
    per_job = bare_seconds_per_job(path, setting, values)
    cells = []
    with ThreadPoolExecutor(1) as other_core, warnings.catch_warnings(action="ignore"):
        for words, function in commands(path, setting, values, is_reported):
            typed = other_core.submit(seconds_of_command, *words)
            started = time.process_time()
            result = function(workers=1)
            seconds = time.process_time() - started
            bare = per_job * jobs_in(result)
            cells += [] if cells else [f"{bare:.2f}"]
            cells.append(f"{typed.result() / bare:.1f} / {seconds / bare:.1f}")
    return cells


def load_libraries(folder):
    """So that no Python figure includes the first use of Numba or Matplotlib."""
    model = next(large_plants())[1]
    model = {**model, "phases": model["phases"][:2], "run": {"duration": 100}}
    with warnings.catch_warnings(action="ignore"):
        simmodels.save(simmodels.simulate(model, engine="compiled"), folder / "first.html")


def time_plants(wanted, is_reported=False):
    """Processor time, over that of the engine alone for as many jobs as the result rests on."""
    plants = [(f"small: {n}", yaml.safe_load(recipes()[n]), *own) for n, own in SMALL.items()]
    for title, model in large_plants():
        tried = (
            ("resources.operator", [20, 21, 22])
            if "tended" in title
            else ("p1.channels", [1, 2, 3])
        )
        plants.append((f"large: {title}", model, *tried))
    names = ["run with a report"] if is_reported else ["run", "sweep of 3", "optimize", "compare 3"]
    table("× the bare engine: command / Python", "bare run, s", *names)
    with tempfile.TemporaryDirectory() as folder:
        load_libraries(Path(folder))
        for number, (title, model, setting, values) in enumerate(plants):
            if all(word in title for word in wanted):
                scenarios = {f"with {value}": {setting: value} for value in values[1:]}
                path = Path(folder) / f"{number}.yaml"
                path.write_text(json.dumps(model | {"scenarios": scenarios}), encoding="utf-8")
                row(title, *time_plant(path, setting, values, is_reported))


def time_breakdowns():
    """The processor time of a line that fails, over that of the same line when it does not."""
    table("line", "ns a visit, plain", "× with a failure in 125 jobs", "× with one in 12")
    for phases, channels, jobs, replications in (
        (1, 1, 2e6, 1),
        (12, 1, 2e5, 1),
        (2, 3, 1e6, 1),
        (1, 200, 2e6, 1),
        (12, 1, 5000, 40),
        (2, 2, 480, 2000),
    ):
        plain = {"channels": channels, "queue": 8, "service": exponential(0.8 * channels)}
        kinds = [plain]
        for uptime in (100 * channels, 10 * channels):
            breakdowns = {"uptime": exponential(uptime), "repair": exponential(uptime / 20)}
            kinds.append(plain | {"breakdowns": breakdowns})
        rounds = []
        for seed in range(7):  # a new seed each time, so that no draws are kept
            run = {"duration": jobs, "seed": seed}
            models = (plant([kind] * phases, {"rate": 1}, jobs, run=run) for kind in kinds)
            requests = (Request(simmodels.load(m), range(replications), "compiled") for m in models)
            rounds.append([seconds_of(replicate, request) for request in requests])
        base, *others = map(min, zip(*rounds, strict=True))
        title = f"{phases} × {channels} channels, {replications:,} × {jobs:,.0f} jobs"
        each = 1e9 * base / (phases * jobs * replications)
        row(title, f"{each:.0f}", *(f"{seconds / base:.2f}" for seconds in others))
