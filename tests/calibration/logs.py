"""Logs for the tests of drafts: typed by hand, or exported from a known line."""

import pandas as pd
import yaml

import simmodels

COLUMNS = {"job": "case", "phase": "step", "arrived": "came", "start": "start", "end": "end"}
ONE_PHASE = {"arrived": "came", "start": "start", "end": "end"}
NO_ARRIVALS = {key: name for key, name in COLUMNS.items() if key != "arrived"}
MONDAY = pd.Timestamp("2025-03-03")


def drafted(log, **columns):
    return yaml.load(simmodels.model_from_log(log, **columns).text, yaml.BaseLoader)


def stamped(rows):
    """A frame with stamps, from rows of a case, a step and three times in minutes."""
    log = pd.DataFrame(rows, columns=list(COLUMNS.values()))
    minutes = {name: pd.to_timedelta(log[name], "min").dt.round("s") for name in ONE_PHASE.values()}
    return log.assign(**{name: MONDAY + time for name, time in minutes.items()})


def journeys(count, gap, steps):
    """Jobs that come evenly and never wait. `steps` gives a job's steps and their lengths."""
    for job in range(count):
        now = job * gap
        for name, length in steps(job):
            yield job, name, now, now, now + length
            now += length


def exported(line, folder):
    """The finished visits of one run, but for those to a phase called `hidden`."""
    line = simmodels.load({"time_unit": "min"} | line, {"run.replications": 1})
    simmodels.simulate(line, log=folder / "log.csv")
    log = pd.read_csv(folder / "log.csv").dropna(subset="finished").query("phase != 'hidden'")
    return stamped(log[["job", "phase", "entered", "started", "finished"]].to_numpy().tolist())
