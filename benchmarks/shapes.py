"""Times whole commands on shapes that the engines were not tuned to. Prints Markdown tables.

Words after the command choose rows. `plants` sets each command on plants against the bare engine,
and `reports` their reports. `examples` times the report of each example. `breakdowns` gives the
cost of failures in the compiled engine.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import measure, row, table
from plants import time_breakdowns, time_plants

USUAL = {"dist": "exponential", "mean": 0.8}


def line(service=USUAL, phases=1, run=None, **keys):
    phase = {"service": service, "queue": 20, **keys}
    return {
        "arrivals": {"rate": 1},
        "phases": [{"name": f"p{k}", **phase} for k in range(phases)],
        "run": run or {"duration": 1e6 / phases},
    }


def commands(folder):
    def saved(model):
        path = folder / f"{len(list(folder.iterdir()))}.yaml"
        path.write_text(json.dumps(model))
        return path

    values = {"values": list(np.arange(1, 16) / 10)}
    yield "one phase, 2 × 10⁷ visits", saved(line())
    yield "50 phases, as many visits", saved(line(phases=50))
    yield "5,000 channels", saved(line({**USUAL, "mean": 4900}, channels=5000))
    yield "an overloaded queue", saved(line({**USUAL, "mean": 1.5}, queue="unlimited"))
    yield "a table of 15 values", saved(line({"dist": "table", **values}))
    yield "a truncated normal", saved(line({"dist": "normal", "mean": 0.7, "sd": 0.5, "min": 0}))
    yield "scipy's beta", saved(line({"dist": "scipy", "name": "beta", "a": 2, "b": 5, "scale": 3}))
    yield "`run.jobs`", saved(line(run={"jobs": 1e6}))
    yield "`--every`, 100 periods", saved(line()), "--every", 1e4
    yield "`--report`", saved(line()), "--report", folder / "report.html"
    yield "`--log`, 10⁶ rows", saved(line(run={"duration": 5e4})), "--log", folder / "log.csv"
    yield "1,000 phases, 10⁶ visits", saved(line(phases=1000, run={"duration": 50}))
    priced = line({**USUAL, "mean": 2}, phases=3, run={"duration": 1000, "warmup": 100})
    priced["costs"] = {"lost": 30, "life": 1000} | {
        f"p{k}.{key}": price
        for k in range(3)
        for key, price in (("channel_time", 1), ("queue", 150))
    }
    channels = [f"--vary=p{k}.channels=1..5" for k in range(3)]
    for rooms in ((2,), (6, 4), (12, 5, 4)):
        count = 125 * math.prod(rooms)
        vary = channels + [f"--vary=p{k}.queue=0..{room - 1}" for k, room in enumerate(rooms)]
        yield f"`optimize`, {count:,} designs of three phases", "optimize", saved(priced), *vary
        if count <= 3000:
            yield f"`sweep`, {count:,} designs", "sweep", saved(priced), *vary
    yield "`theory`, 75,000 states", "theory", saved(line(phases=3, queue=40))
    for rows in (10**5, 10**6):
        data = folder / f"{rows}.csv"
        np.savetxt(
            data, np.random.default_rng(1).gamma(3, 2, rows), "%.4f", header="time", comments=""
        )
        yield f"`fit`, {rows:,} rows", "fit", data


def time_shapes(wanted):
    table("work", "seconds", "MiB")
    with tempfile.TemporaryDirectory() as folder:
        for title, *words in commands(Path(folder)):
            if all(word in title for word in wanted):
                one_core = ("--workers", 1) if isinstance(words[0], Path) else ()
                run = measure("-m", "simmodels", *words, *one_core)
                row(title, f"{run.seconds:.1f}", f"{run.mebibytes:.0f}")


def time_examples():
    table("example", "run, s", "with `--report`", "more", "page, kB")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        for model in sorted((Path(__file__).parents[1] / "configs").glob("*.yaml")):
            bare, whole = (
                min(measure("-m", "simmodels", model, *words).seconds for _ in range(2))
                for words in ((), ("--report", page))
            )
            times = (f"{seconds:.1f}" for seconds in (bare, whole, whole - bare))
            row(model.stem, *times, f"{page.stat().st_size / 1000:.0f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["plants", *words]:
            time_plants(words)
        case ["reports", *words]:
            time_plants(words, is_reported=True)
        case ["examples"]:
            time_examples()
        case ["breakdowns"]:
            time_breakdowns()
        case words:
            time_shapes(words)
