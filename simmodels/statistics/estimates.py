"""Many estimates at once, a row for each. A sweep has millions, too many to take one by one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.statistics import limits
from simmodels.statistics.estimate import Estimate

_ROUNDING = 1e-15


@dataclass
class Estimates:
    """The parts of `Estimate` as arrays. All rest on the same number of replications."""

    values: Floats
    errors: Floats
    freedom: Integers

    @classmethod
    @np.errstate(all="ignore")
    def ratio(cls, tops: Floats, bottoms: Floats) -> "Estimates":
        """The ratio of each row's sums. A mean of each replication's ratio would be biased."""
        bottom = bottoms.sum(axis=1)
        is_defined = bottom > 0
        values = np.where(is_defined, tops.sum(axis=1) / bottom, np.nan)
        errors = (tops - values[:, None] * bottoms) / bottom[:, None]
        is_exact = np.abs(errors).max(axis=1) <= _ROUNDING * np.abs(values)  # and not chance
        exact = np.flatnonzero(is_exact)
        most = bottoms[exact].argmax(axis=1)
        values[exact] = tops[exact, most] / bottoms[exact, most]
        errors[is_exact | ~is_defined] = 0
        return cls(values, errors, (np.count_nonzero(bottoms, axis=1) - 1) * is_defined)

    @cached_property
    def standard_errors(self) -> Floats:
        """As `Estimate.standard_error`."""
        return limits.standard_error(self.values, self.errors, self.freedom)

    def margins(self, risk: float) -> Floats:
        """As `Estimate.margin`."""
        error = self.standard_errors
        t = limits.student(np.where(error > 0, self.freedom, 0), risk)
        return np.where(error > 0, t * error, error)

    def reaches(self, risk: float) -> tuple[Floats, Floats]:
        """As `Estimate.reach`: all the reaches down, and all up."""
        return limits.reach(self.standard_errors, self.errors, self.freedom, risk)

    def __getitem__(self, row: int) -> Estimate:
        return Estimate(float(self.values[row]), self.errors[row], int(self.freedom[row]))

    def __setitem__(self, rows: Integers, others: "Estimates") -> None:
        self.values[rows] = others.values
        self.errors[rows] = others.errors
        self.freedom[rows] = others.freedom

    def __sub__(self, others: "Estimates") -> "Estimates":
        freedom = np.minimum(self.freedom, others.freedom)
        return Estimates(self.values - others.values, self.errors - others.errors, freedom)
