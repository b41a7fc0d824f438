"""Time and memory of `new --from` on long logs: python benchmarks/logs.py [ROWS ...]"""

import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Process
from pathlib import Path

STATIONS = ["cut", "weld", "paint", "pack"]
COLUMNS = ["--job", "case", "--phase", "station", "--start", "start", "--end", "end"]
STAMPS = {
    "iso": "%Y-%m-%d %H:%M:%S",
    "dotted": "%d.%m.%Y %H:%M:%S",
    "us": "%m/%d/%Y %H:%M:%S",
    "am_pm": "%d %b %Y %I:%M:%S %p",
    "zoned": "%Y-%m-%dT%H:%M:%S+01:00",
}


def write_logs(folder: Path, rows: int) -> None:
    """Writes the same visits as our own log, and as exports with each kind of stamp."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    jobs = rows // len(STATIONS)
    work = random.gamma(4, 60, (jobs, len(STATIONS)))
    ends = random.exponential(120, (jobs, 1)).cumsum(axis=0) + work.cumsum(axis=1)
    start, end = (ends - work).ravel(), ends.ravel()
    job, phase = np.arange(jobs).repeat(len(STATIONS)), STATIONS * jobs
    own = {"replication": 1, "job": job, "phase": phase, "channel": job % 9 + 1}
    own |= {"entered": start, "started": start, "finished": end, "left": end, "outcome": "done"}
    pd.DataFrame(own).to_csv(folder / "own.csv", index=False)
    export = pd.DataFrame({"case": job, "station": phase})
    for name, seconds in (("start", start), ("end", end)):
        export[name] = pd.to_datetime(seconds.round(), unit="s", origin="2025-01-13")
    for name, pattern in STAMPS.items():
        export.to_csv(folder / f"{name}.csv", index=False, date_format=pattern)
    export.to_csv(
        folder / "packed.csv.gz", index=False, compression={"compresslevel": 1, "method": "gzip"}
    )
    write_log_with_waits(folder, jobs)
    (folder / "titled.csv").write_text("Visits\n\n" + (folder / "iso.csv").read_text())
    export["day"] = export.start.dt.date
    export.to_csv(folder / "clocks.csv", index=False, date_format="%H:%M:%S")


def write_log_with_waits(folder: Path, jobs: int) -> None:
    """A line that closes at night, with delays and with time lost between jobs, to be tuned."""
    import pandas as pd

    import simmodels

    phases = []
    for name in STATIONS:
        delay = {"dist": "lognormal", "mean": 20, "cv": 1}
        phases.append({"name": f"hidden {name}", "channels": "unlimited", "service": delay})
        work = {"dist": "gamma", "mean": 4, "cv": 0.5}
        phases.append({"name": name, "channels": 6, "service": work, "cleanup": 1})
    line = {"time_unit": "min", "shifts": {"Mon-Fri": "6:00-22:00"}, "phases": phases}
    line["arrivals"] = {"rate": {"Mon-Fri": {"6:00": 1, "20:00": 0}}, "count": jobs}
    simmodels.simulate(line | {"run": {"replications": 1}}, log=folder / "waits.csv")
    log = pd.read_csv(folder / "waits.csv").query("phase in @STATIONS")
    export = pd.DataFrame({"case": log.job, "station": log.phase})
    for name, minutes in (("start", log.started), ("end", log.finished)):
        export[name] = pd.to_datetime((minutes * 60).round(), unit="s", origin="2025-01-06")
    export.to_csv(folder / "waits.csv", index=False)


def main() -> None:
    for rows in map(int, sys.argv[1:] or (30_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak of memory starts at its parent's, so this process stays small.
            writer = Process(target=write_logs, args=(Path(folder), rows))
            writer.start()
            writer.join()
            for name in ("own", *STAMPS, "titled", "clocks", "packed", "waits"):
                words = [
                    "new",
                    "--from",
                    str(next(Path(folder).glob(f"{name}.*"))),
                    *COLUMNS * (name != "own"),
                ]
                began = time.perf_counter()
                command = [sys.executable, "-m", "simmodels", *words]
                child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
                taken = time.perf_counter() - began
                cost = (
                    f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MiB"
                )
                print(f"{rows:>9,} rows, {name:6}: {taken:.1f} s, {cost}", "FAILED" * bool(status))


if __name__ == "__main__":
    main()
