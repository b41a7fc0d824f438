"""Whole numbers that may vary: the jobs in an arrival, or the units that a job takes."""

import math
from functools import partial
from typing import Annotated, Any

import numpy as np

from simmodels import limits
from simmodels.arrays import Floats
from simmodels.errors import quote
from simmodels.model.distributions import read_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Constant
from simmodels.model.distributions.tabular import Empirical, Listed, Sequence, Table
from simmodels.model.fields import Arithmetic, Priority, Scalar, read_by, whole
from simmodels.model.formulas.formula import Formula, looks_like_a_formula, read_arithmetic
from simmodels.model.keys import Role
from simmodels.model.sections import Scope

AnyAmount = int | Distribution | Formula


def possible_values(law: Distribution) -> Floats:
    """The values of a constant, a table or a list. Other laws have none to list."""
    if isinstance(law, Table | Listed):
        return law.values.floats()
    return np.array([law.expected] if isinstance(law, Constant) else [])


def read_whole_or_formula(lowest: int, highest: int, raw: Any, scope: Scope) -> int | Formula:
    """Reads a whole number within these bounds, or a formula that is to give one."""
    try:
        return whole(lowest, highest)(raw)
    except ValueError:
        if not looks_like_a_formula(raw, scope):
            raise
    formula = read_arithmetic(raw, scope)
    value = formula.value
    if value is None:
        return formula
    if value.denominator > 1 or not lowest <= value <= highest:
        wanted = f"a whole number from {lowest:,} to {highest:,}"
        raise ValueError(f"{quote(raw)} is {float(value):g}, but must be {wanted}")
    return int(value)


def _read_amount(raw: Any, scope: Scope) -> AnyAmount:
    if not isinstance(raw, dict):
        return read_whole_or_formula(0, limits.AMOUNT, raw, scope)
    law = read_distribution(raw, Scope(data=scope.data))
    values = possible_values(law)
    if not len(values) or (values % 1).any():
        raise ValueError("write a whole number, 0 or more, or a table of such numbers")
    if values.max() > limits.AMOUNT:
        raise ValueError(f"is past the limit of {limits.AMOUNT:,}")
    return law


Units = Annotated[int, read_by(whole(0, limits.AMOUNT))]
Amount = Annotated[
    AnyAmount, read_by(_read_amount, Scalar | Constant | Table | Sequence | Empirical), Role.AMOUNT
]


AnyPriority = Annotated[
    int | Formula,
    read_by(
        partial(read_whole_or_formula, -limits.PRIORITY, limits.PRIORITY), Priority | Arithmetic
    ),
]


def least(amount: AnyAmount) -> int:
    """The smallest that an amount can be."""
    if isinstance(amount, Formula):
        return 0
    return amount if isinstance(amount, int) else int(possible_values(amount).min())


def most(amount: AnyAmount) -> float:
    """The largest that an amount can be. Nothing is known to limit a formula."""
    if isinstance(amount, Formula):
        return math.inf
    return amount if isinstance(amount, int) else int(possible_values(amount).max())


def usual_most(amount: AnyAmount) -> int:
    """The largest that an amount can be; of a formula, a guess at what is usual."""
    return math.ceil(mean_amount(amount)) if isinstance(amount, Formula) else int(most(amount))


def mean_amount(amount: AnyAmount) -> float:
    """The mean of an amount; of a formula, a guess."""
    if isinstance(amount, Formula):
        return max(float(amount.guess), 1)
    return amount if isinstance(amount, int) else amount.expected
