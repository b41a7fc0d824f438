"""`theory`: exact steady-state values, with the model's prices on them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simmodels.errors import listing
from simmodels.goals import costs
from simmodels.measure.metrics.catalog import COSTS, catalog, unit_of
from simmodels.model.model import Model
from simmodels.studies.frames import Records, frame, notebook_view
from simmodels.studies.results import ByMetric

if TYPE_CHECKING:
    import pandas as pd

# Other totals have a rate or a share that says the same, as `served` has `throughput`.
_TOTALS = ("failures", "repair_wait_time", "batches")


@dataclass(frozen=True, eq=False, repr=False)
class TheoryResult(ByMetric[float]):
    """Exact steady-state values. `result["main.wait_mean"]` is a number.

    Attributes:
        method: The name of the method that gave them, such as M/M/c.
    """

    model: Model
    method: str
    metrics: dict[str, float]

    def why_not(self, metric: str) -> str:
        """Says why a metric has no exact value here."""
        text = f"Theory ({self.method}) gives no {metric}"
        priced = (item.term for item in costs.cost_items(self.model))
        measures = [term.name for term in priced if term.name in self.model.measures]
        if catalog(self.model)[metric] in COSTS and measures:
            text += f", since it has no value for {listing(measures)}, which has a price"
        return f"{text}. Simulate the model instead."

    def rows(self) -> Records:
        """A record for each metric, with its value and unit."""
        return [
            {"metric": name, "mean": value, "unit": unit_of(self.model, name)}
            for name, value in self.metrics.items()
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each metric: mean and unit."""
        return frame(self.rows()).set_index("metric")

    def __repr__(self) -> str:
        return f"{self.method}\n{self.summary.to_string()}"

    def _repr_html_(self) -> str:
        return notebook_view(f"{self.model.name}: {self.method}", [], self.summary)


def solve_exactly(model: Model) -> TheoryResult:
    """Solves a model exactly and adds its costs, or raises NoAnswer."""
    from simmodels.analytic.theory import solve

    exact = solve(model)
    metrics = exact.metrics | _totals(model, exact.flows)
    if items := costs.cost_items(model):
        window = float(model.run.duration or (model.run.jobs or 1) / (metrics["throughput"] or 1))
        metrics["investment"] = costs.investment(model)

        def metric(name: str) -> float:
            flow = exact.flows.get(name)
            return np.float64(metrics.get(name, math.nan) if flow is None else flow * window)

        with np.errstate(all="ignore"):  # a loop with no exit has no cost per job
            totals = costs.totals(costs.itemise(model, items, metric), metric)
        metrics |= {name: float(value) for name, value in totals.items() if name != "cost"}
    names = (*catalog(model), *filter(catalog(model).unlisted, metrics))
    known = {name: metrics[name] for name in names if name in metrics}
    return TheoryResult(model, exact.method, {n: v for n, v in known.items() if math.isfinite(v)})


def _totals(model: Model, flows: dict[str, float]) -> dict[str, float]:
    """The mean totals in a steady window as long as the run's; none if it has no duration."""
    if not model.run.duration:
        return {}
    names = (f"{phase.name}.{total}" for phase in model.phases for total in _TOTALS)
    return {name: flows[name] * float(model.run.duration) for name in names if name in flows}
