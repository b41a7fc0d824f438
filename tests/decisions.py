"""Equipment decisions whose exact answers are known."""

from lines import exponential, line, phase

import simmodels

FAST = {"engine": "compiled", "workers": 1}

AUXILIARY = {"auxiliary.channels": range(1, 6)}
SECTIONS_COST_PER_HOUR = [257.129, 138.247, 100.939, 104.749, 120.749]
CALLS_COST_PER_HOUR = [520, 61.01, 62.66, 80.35]
SHARED_ROOM = {"a.queue": range(7), "b.queue": range(7)}


def sections(**run):
    model = {
        "time_unit": "min",
        "arrivals": {"rate": "5/h"},
        "phases": [
            phase(exponential(30), 3, 4, name="main"),
            phase(exponential(24), 2, 0, name="auxiliary"),
        ],
        "run": {"duration": "240 h", "warmup": "24 h", "replications": 20, "seed": 1, **run},
        "costs": {"auxiliary.channel_time": "20/h", "main.blocked_time": "60/h", "lost": 50},
    }
    return simmodels.load(model)


def calls(**run):
    run = {"duration": "500 h", "warmup": "20 h", "replications": 20, **run}
    costs = {"a.channels": "20/h", "a.queue_mean": "120/h"}
    model = line({"rate": "20/h"}, phase(exponential(2.5)), **run)
    return model | {"time_unit": "min", "costs": costs}


def shared_room(**run):
    first, second = phase(exponential(0.25), 1, 3), phase(exponential(0.5), 1, 3)
    run = {"duration": 1000, "warmup": 50, "replications": 20, **run}
    return line({"interval": exponential(0.4)}, first, second, **run)


def poisson(*phases, **run):
    """One arrival per unit of time."""
    return line({"interval": exponential(1)}, *phases, **{"replications": 20, **run})


def clockwork(**costs):
    """A job each minute, each taking 2.5: three channels lose nobody, two lose a third."""
    model = line({"interval": 1}, phase(2.5, 1, 0), duration=60, warmup=30)
    return model | {"time_unit": "min"} | ({"costs": costs} if costs else {})


def kinds(result):
    return [warning.kind for warning in result.warnings]


def covers(interval, truth):
    return interval.low <= truth <= interval.high
