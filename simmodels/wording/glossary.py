"""The plain words for metrics, for a reader who does not know their names."""

import re

from simmodels.model.model import Model

_TIMES = {
    "time_in_system": "lead time",
    "wait": "wait",
    "service": "work time",
    "lateness": "lateness",
}

_STATISTICS = {
    "mean": "mean",
    "sd": "standard deviation of the",
    "max": "longest",
    "total": "total",
}
_WORDS = {
    "arrived": "jobs arrived",
    "served": "jobs finished",
    "started": "jobs started",
    "lost": "jobs lost",
    "loss_share": "share lost",
    "abandoned": "jobs that gave up",
    "abandon_share": "share that gave up",
    "scrapped": "jobs scrapped",
    "yield_share": "yield",
    "joined": "joined to others",
    "throughput": "output",
    "duration": "length of the run",
    "time_in_system": "mean lead time",
    "in_system_mean": "work in progress",
    "on_time_share": "on time",
    "late": "jobs late",
    "pieces": "pieces finished",
    "busy_share": "working",
    "blocked_share": "blocked",
    "starved_share": "starved",
    "setup_share": "setup",
    "down_share": "down",
    "resource_wait_share": "waiting for a resource",
    "off_share": "off shift",
    "busy_mean": "mean number at work",
    "busy_time": "time working",
    "blocked_time": "time blocked",
    "starved_time": "time starved",
    "idle_time": "time not working",
    "repair_wait_time": "time waiting for repair",
    "overtime": "overtime",
    "closed_wait_mean": "mean wait through closed hours",
    "batch_mean": "mean batch size",
    "join_wait_mean": "mean wait to join",
    "no_wait": "jobs that did not wait",
    "queue_mean": "mean queue",
    "queue_max": "longest queue",
    "queue_end": "queue at the end",
    "hold_mean": "mean time held",
    "level_mean": "mean level",
    "level_max": "highest level",
    "level_end": "level at the end",
    "empty_share": "time empty",
    "given": "units added",
    "taken": "units used",
    "cost_rate": "cost",
    "cost_per_job": "cost per job",
}


def in_a_sentence(model: Model, name: str) -> str:
    """A metric as a noun, such as `mean wait at saw`; any other name as it is."""
    owner, _, words = plain_words(model, name).rpartition(": ")
    if not words or (owner and not words.startswith(("mean", "longest", "total", "share"))):
        return name
    words = f"number of {words}" if words.startswith("jobs ") else words
    return f"{words} {'at' if owner in model.phases_by_name else 'of'} {owner}" if owner else words


def plain_words(model: Model, metric: str) -> str:
    """A metric in words, as `saw: mean wait`; nothing if its name says as much."""
    if metric in model.measures:
        return ""
    owner, _, name = metric.rpartition(".")
    time, _, statistic = name.rpartition("_")
    words = _WORDS.get(name, "")
    if time in _TIMES and statistic in _STATISTICS:
        words = f"{_STATISTICS[statistic]} {_TIMES[time]}"
    elif time in _TIMES and re.fullmatch(r"p\d\d", statistic):
        words = f"{_TIMES[time]}, {statistic[1:]}% within"
    return f"{', '.join(model.steps_of(owner))}: {words}" if owner and words else words
