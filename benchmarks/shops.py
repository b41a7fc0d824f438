"""Times shops that are read from tables: the load, the engine alone, and a whole run.

    python benchmarks/shops.py

The tables are made at random. A centre has the number of channels that is nearest to a load of 85%.
"""

import argparse
import csv
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

# Parts, work centres, operations of a part, orders, replications, and the discipline.
SHOPS = [
    (25, 12, 5, 650, 20, "earliest_due"),
    (100, 100, 10, 500, 1, "fifo"),
    (2_000, 50, 10, 5_000, 1, "earliest_due"),
    (2_000, 50, 10, 20_000, 1, "earliest_due"),
    (2_000, 12, 10, 20_000, 1, "least_slack"),
    (2_000, 50, 10, 50_000, 1, "earliest_due"),
]
MODEL = """time_unit: min
types: {{file: routings.csv, type: Part, order: Op, at: Centre, setup: Setup (h), each: Run (min),
  spread: 20%}}
arrivals: {{file: orders.csv, id: Order, type: Part, time: Release, due: Due, size: Qty}}
shifts: {{Mon-Fri: 6:00-22:00, at_end: pause}}
run: {{replications: {replications}}}
phases:
"""
MINUTES_OF_AN_OPERATION = 30 + 3 * 30
ORDERS_OF_A_DAY = 60  # at the most


def write_shop(folder, parts, centres, operations, orders, replications, discipline):
    """Writes the two tables and the model, and returns the model's path."""
    chance = random.Random(parts + orders)
    with (folder / "routings.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Part", "Op", "Centre", "Setup (h)", "Run (min)"])
        for part in range(parts):
            for step in range(operations):
                times = round(chance.uniform(0.1, 0.9), 2), round(chance.uniform(0.5, 5.5), 2)
                rows.writerow(
                    [f"P-{part}.A", 10 * step + 10, f"C{chance.randrange(centres)}", *times]
                )
    daily = min(orders / 60, ORDERS_OF_A_DAY)
    with (folder / "orders.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Order", "Part", "Qty", "Release", "Due"])
        for order in range(orders):
            weeks, day = divmod(int(order / daily), 5)
            release = date(2027, 1, 4) + timedelta(7 * weeks + day)
            due = release + timedelta(chance.randint(4, 14))
            part = order if order < parts else chance.randrange(parts)
            rows.writerow([f"WO{order}", f"P-{part}.A", chance.randint(10, 50), release, due])
    busy = daily * operations * MINUTES_OF_AN_OPERATION / centres / (16 * 60)
    channels = max(round(busy / 0.85), 1)
    phases = (
        f"  - {{name: C{k}, channels: {channels}, discipline: {discipline}}}\n"
        for k in range(centres)
    )
    (folder / "shop.yaml").write_text(MODEL.format(replications=replications) + "".join(phases))
    return folder / "shop.yaml"


def measure(path):
    """Prints the seconds of the load, the engine and the run, and the megabytes of this process."""
    import simmodels
    from simmodels.engine.run import run
    from simmodels.workload.plan import Plan

    started = time.perf_counter()
    model = simmodels.load(path)
    loaded = time.perf_counter()
    result = simmodels.simulate(model, workers=1)
    assert len(result.outlooks) == result["served"].mean
    simulated = time.perf_counter()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for _ in run(Plan(model), range(model.run.replications)):
        pass
    print(loaded - started, time.perf_counter() - simulated, simulated - loaded, megabytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", type=Path, help="time only this model")
    if path := parser.parse_args().measure:
        return measure(path)
    print("| parts | centres | orders | runs | load (s) | engine (s) | µs an operation ", end="")
    print("| run / engine | command (s) | MB |\n" + "| --- " * 10 + "|")
    for shop in SHOPS:
        parts, centres, operations, orders, replications, _ = shop
        with tempfile.TemporaryDirectory() as folder:
            path = write_shop(Path(folder), *shop)
            printed = subprocess.check_output([sys.executable, __file__, "--measure", path])
            load, engine, whole, megabytes = map(float, printed.split())
            started = time.perf_counter()
            subprocess.check_output([sys.executable, "-m", "simmodels", path, "--workers", "1"])
            command = time.perf_counter() - started
        each = 1e6 * engine / (orders * operations * replications)
        print(
            f"| {parts:,} | {centres} | {orders:,} | {replications} | {load:.1f} | {engine:.1f} "
            f"| {each:.0f} | {whole / engine:.2f} | {command:.1f} | {megabytes:.0f} |"
        )
    return None


if __name__ == "__main__":
    main()
