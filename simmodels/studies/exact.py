"""Theory's values, with the model's prices on them."""

import math

import numpy as np

from simmodels.goals import costs
from simmodels.measure.metrics.catalog import catalog
from simmodels.model.model import Model
from simmodels.studies.results import TheoryResult


def theory(model: Model) -> TheoryResult:
    """Solves a model exactly and adds its costs, or raises NoAnswer."""
    from simmodels.analytic.theory import solve

    exact = solve(model)
    metrics = dict(exact.metrics)
    if items := costs.cost_items(model):
        window = float(model.run.duration or (model.run.jobs or 1) / (metrics["throughput"] or 1))
        metrics["investment"] = costs.investment(model)

        def metric(name: str) -> float:
            flow = exact.flows.get(name)
            return np.float64(metrics.get(name, math.nan) if flow is None else flow * window)

        with np.errstate(all="ignore"):  # a loop with no exit has no cost per job
            totals = costs.totals(costs.itemise(model, items, metric), metric)
        metrics |= {name: float(value) for name, value in totals.items() if name != "cost"}
    known = {name: metrics[name] for name in catalog(model) if name in metrics}
    return TheoryResult(model, exact.method, {n: v for n, v in known.items() if math.isfinite(v)})
