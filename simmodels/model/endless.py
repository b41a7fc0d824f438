"""The model as it would be if its arrivals went on for ever, which is where overload shows."""

from dataclasses import replace
from typing import Any

import numpy as np

from simmodels.model.arrivals import Arrivals
from simmodels.model.loading import build_model
from simmodels.model.model import Model
from simmodels.model.paths import entry
from simmodels.model.size import expected_size
from simmodels.reading.documents import keyword
from simmodels.reading.series import Series


def endless(model: Model) -> Model | None:
    """None if all arrivals stop before the run does. Those that do stop bring one job."""
    if all(source.is_endless for source in model.arrivals):
        return model
    lasting = [_lasts_the_run(model, index) for index in range(len(model.arrivals))]
    if not any(lasting):
        return None
    typed = entry(model.document.tree, "arrivals")
    sources = [
        _without_end(model, source, keys) if lasts else _spelled(keys) | {"count": "1"}
        for source, keys, lasts in zip(
            model.arrivals, typed if isinstance(typed, list) else [typed], lasting, strict=True
        )
    ]
    tree = _spelled(model.document.tree) | {"arrivals": sources}
    return build_model(replace(model.document, tree=tree))


def _spelled(section: dict[str, Any]) -> dict[str, Any]:
    return {keyword(key): value for key, value in section.items()}


def _lasts_the_run(model: Model, index: int) -> bool:
    source = model.arrivals[index]
    size = expected_size(model)
    if source.is_endless:
        return True
    if not (model.run.duration or model.run.jobs):
        return False
    if source.until is not None and source.until < size.length:
        return False
    if source.times is None:
        return size.jobs_by_type[index] < source.most_jobs
    times = source.times.floats()[: source.count]
    return bool(times[0] < size.length <= times[-1])


def _without_end(model: Model, source: Arrivals, typed: dict[str, Any]) -> dict[str, Any]:
    keys = _spelled(typed)
    for key in ("count", "until", "times"):
        keys.pop(key, None)
    if source.times is not None:  # the stretch of the log that the run meets, over and over
        length = expected_size(model).length
        if model.period:
            length = float(np.ceil(length / model.period) * model.period)
        times = source.times.floats()
        times = times[times < length]
        gaps = Series.rounded(np.diff(times, append=times[0] + length))
        keys |= {"first": str(times[0]), "interval": {"dist": "sequence", "values": gaps}}
    return keys
