"""Variants of a model for the test of overload, above all the one whose arrivals never end."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from simmodels.data.series import Series
from simmodels.loading.building import build_model
from simmodels.model.flow.size import expected_size
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.model import Model
from simmodels.model.paths import entry, with_keywords

_NEARLY = 0.05  # of the run


def endless(model: Model) -> Model | None:
    """The model with its arrivals going on for ever; None if all stop before the run does.

    Arrivals that last the run lose their end. Any that stop earlier bring only one job.
    """
    if all(source.is_endless for source in model.streams):
        return model
    lasting = [_lasts_the_run(model, index) for index in range(len(model.streams))]
    if not any(lasting):
        return None
    typed = entry(model.document.tree, "arrivals")
    sections = typed if isinstance(typed, list) else [typed]
    sources = [
        _without_end(model, source, keys) if lasts else with_keywords(keys) | {"count": "1"}
        for source, keys, lasts in zip(model.streams, sections, lasting, strict=True)
    ]
    return _with_section(model, "arrivals", sources)


def without_breakdowns(model: Model, names: list[str]) -> Model:
    """The model in which the channels of these phases never fail."""
    phases = list(map(with_keywords, entry(model.document.tree, "phases")))
    for phase, typed in zip(model.phases, phases, strict=True):
        if phase.name in names:
            del typed["breakdowns"]
    return _with_section(model, "phases", phases)


def _with_section(model: Model, key: str, typed: Any) -> Model:
    tree = with_keywords(model.document.tree) | {key: typed}
    return build_model(replace(model.document, tree=tree))


def _horizon(model: Model) -> float:
    """When the run would end if the line kept up, which is the same for every design."""
    run = model.run
    rate = sum(source.mean_rate for source in model.streams)
    if run.jobs and rate < math.inf:
        return float(run.warmup_time) + (1 + _NEARLY) * run.jobs / rate
    return expected_size(model).length


def _lasts_the_run(model: Model, index: int) -> bool:
    source = model.streams[index]
    if source.is_endless:
        return True
    if not (model.run.duration or model.run.jobs):
        return False
    horizon = _horizon(model)
    if source.until is not None and source.until < horizon:
        return False
    if source.times is not None:
        # A day's log that is run for that day ends a gap or so before the run does.
        times = source.times.floats()[: source.count]
        slack = min(_NEARLY * horizon, 2 * np.diff(times).max(initial=0))
        return bool(times[0] < horizon <= times[-1] + slack)
    if source.is_open:
        return source.mean_rate * (horizon - float(source.first or 0)) <= source.most_jobs
    return expected_size(model).jobs_by_type[index] < source.most_jobs


def _without_end(model: Model, source: Arrivals, typed: dict[str, Any]) -> dict[str, Any]:
    """The keys of these arrivals as typed, changed so that jobs never stop coming."""
    keys = with_keywords(typed)
    for key in ("count", "until", "times"):
        keys.pop(key, None)
    if source.times is not None:  # the stretch of the log that the run meets, over and over
        length = _horizon(model)
        if model.period:
            length = float(np.ceil(length / model.period) * model.period)
        times = source.times.floats()
        times = times[times < length]
        gaps = Series.rounded(np.diff(times, append=times[0] + length))
        keys |= {"first": str(times[0]), "interval": {"dist": "sequence", "values": gaps}}
    return keys
