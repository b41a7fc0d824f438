"""What the meter found, a value for each replication. Metrics are estimated from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from simmodels.reading.series import Floats
from simmodels.simulation.histogram import Histogram


@dataclass(frozen=True)
class Tallies:
    names: dict[str, int]
    values: Floats  # a row for each name; times are in the model's unit; NaN where undefined
    histograms: dict[str, Histogram]
    tick: float  # in the model's unit

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names[name]]

    def __len__(self) -> int:
        return self.values.shape[1]

    @classmethod
    def join(cls, parts: Sequence["Tallies"]) -> "Tallies":
        """Successive replications of one model."""
        first = parts[0]
        histograms = {
            name: reduce(add, (part.histograms[name] for part in parts))
            for name in first.histograms
        }
        return cls(first.names, np.hstack([part.values for part in parts]), histograms, first.tick)
