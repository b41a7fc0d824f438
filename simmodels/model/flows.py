"""Where the work goes, from means alone."""

import math

from simmodels.model.fields import UNLIMITED
from simmodels.model.model import Model


def loads(model: Model) -> list[float]:
    """The share of each phase's capacity that the arrivals would take if none were lost."""
    rate = model.arrivals.mean_rate
    return [
        0.0 if p.is_delay or not p.service.expected else rate * p.service.expected / p.channels
        for p in model.phases
    ]


def keeps_every_job(model: Model) -> bool:
    return model.places(0) == UNLIMITED and model.arrivals.mean_rate < math.inf


def can_block(model: Model, index: int) -> bool:
    return index + 1 < len(model.phases) and model.places(index + 1) < UNLIMITED
