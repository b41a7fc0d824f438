"""What the meter found, a value for each replication. Metrics are estimated from these."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simmodels.reading.series import Floats
from simmodels.simulation.histogram import Histogram
from simmodels.simulation.trace import Trace


@dataclass(frozen=True)
class Tallies:
    names: dict[str, int]
    values: Floats  # a row for each name; times are in the model's unit; NaN where undefined
    histograms: dict[str, Histogram]
    tick: float  # in the model's unit
    trace: Trace | None = None

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names[name]]

    def __len__(self) -> int:
        return self.values.shape[1]

    @classmethod
    def join(cls, parts: Iterable["Tallies"]) -> "Tallies":
        """Successive replications of one model."""
        parts = iter(parts)
        first = next(parts)
        values, histograms, trace = [first.values], first.histograms, first.trace
        for part in parts:
            values.append(part.values)
            histograms = {name: own + part.histograms[name] for name, own in histograms.items()}
            trace = trace + part.trace if trace and part.trace else trace
        return cls(first.names, np.hstack(values), histograms, first.tick, trace)

    def first(self, count: int) -> "Tallies":
        """The first replications. Histograms cannot be taken apart, so they are left out."""
        return Tallies(self.names, self.values[:, :count], {}, self.tick)
