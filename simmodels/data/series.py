"""A long list of times, held exactly in one array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from simmodels.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Series:
    """Times as whole numbers of one small step: time `i` is `steps[i] * step`."""

    steps: Integers
    step: Fraction
    file: Path | None = None  # that they were read from
    notes: tuple[str, ...] = ()  # on rows of the file that were left out

    def __post_init__(self) -> None:
        self.steps.flags.writeable = False

    @classmethod
    def of(cls, times: Sequence[Fraction]) -> "Series":
        """Holds exact times, rounding them only if their common step would overflow."""
        finest = Fraction(10) ** math.floor(math.log10(2**62 / (max(times) or 1)))
        scale = Fraction(1)
        for denominator in {time.denominator for time in times}:
            scale = min(Fraction(math.lcm(int(scale), denominator)), finest)
            if scale == finest:
                break
        top, bottom = scale.as_integer_ratio()
        steps = [(2 * t.numerator * top // (t.denominator * bottom) + 1) // 2 for t in times]
        return cls(np.array(steps, dtype=np.int64), 1 / scale)

    @classmethod
    def rounded(cls, times: Floats) -> "Series":
        """Rounds floats to 15 digits of the largest, which recovers the typed decimals."""
        digits = min(15 - math.ceil(math.log10(np.abs(times).max(initial=0) or 1)), 22)
        return cls(np.rint(times * 10.0**digits).astype(np.int64), Fraction(10) ** -digits)

    def __len__(self) -> int:
        return len(self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Series) and np.array_equal(self.floats(), other.floats())

    def __hash__(self) -> int:
        return len(self)

    def floats(self) -> Floats:
        """The times as floating-point numbers."""
        return self.steps * float(self.step.numerator) / float(self.step.denominator)

    @cached_property
    def divisor(self) -> Fraction:
        """The longest time that divides all of these."""
        return int(np.gcd.reduce(self.steps)) * self.step
