"""Whole numbers that may vary by chance: the jobs in an arrival, or the units that a job takes."""

from typing import Annotated, Any

import numpy as np

from simmodels import limits
from simmodels.arrays import Floats
from simmodels.model.distributions import read_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Constant
from simmodels.model.distributions.tabular import Empirical, Listed, Sequence, Table
from simmodels.model.fields import read_by, whole
from simmodels.model.sections import Scope


def possible_values(law: Distribution) -> Floats:
    """The values of a constant, a table or a list. Other laws have none to list."""
    if isinstance(law, Table | Listed):
        return law.values.floats()
    return np.array([law.expected] if isinstance(law, Constant) else [])


def _read_amount(raw: Any, scope: Scope) -> int | Distribution:
    if not isinstance(raw, dict):
        return whole(0, limits.AMOUNT)(raw)
    law = read_distribution(raw, Scope(folder=scope.folder))
    values = possible_values(law)
    if not len(values) or (values % 1).any():
        raise ValueError("write a whole number, 0 or more, or a table of such numbers")
    if values.max() > limits.AMOUNT:
        raise ValueError(f"is past the limit of {limits.AMOUNT:,}")
    return law


Units = Annotated[int, read_by(whole(0, limits.AMOUNT))]
Amount = Annotated[
    int | Distribution, read_by(_read_amount, Units | Constant | Table | Sequence | Empirical)
]


def least(amount: int | Distribution) -> int:
    """The smallest that an amount can be."""
    return amount if isinstance(amount, int) else int(possible_values(amount).min())


def most(amount: int | Distribution) -> int:
    """The largest that an amount can be."""
    return amount if isinstance(amount, int) else int(possible_values(amount).max())


def mean_amount(amount: int | Distribution) -> float:
    """The mean of an amount."""
    return amount if isinstance(amount, int) else amount.expected
