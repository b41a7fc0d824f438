"""Many times, held exactly in one array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Series:
    """The times `steps * step`."""

    steps: Integers
    step: Fraction

    def __post_init__(self) -> None:
        self.steps.flags.writeable = False

    @classmethod
    def of(cls, times: Sequence[Fraction]) -> "Series":
        finest = Fraction(10) ** math.floor(math.log10(2**62 / (max(times) or 1)))
        scale = Fraction(1)
        for denominator in {time.denominator for time in times}:
            scale = min(Fraction(math.lcm(int(scale), denominator)), finest)
            if scale == finest:
                break
        top, bottom = scale.numerator, scale.denominator
        steps = [(2 * t.numerator * top // (t.denominator * bottom) + 1) // 2 for t in times]
        return cls(np.array(steps, dtype=np.int64), 1 / scale)

    def __len__(self) -> int:
        return len(self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Series) and np.array_equal(self.floats(), other.floats())

    def __hash__(self) -> int:
        return len(self)

    def floats(self) -> Floats:
        return self.steps * float(self.step.numerator) / float(self.step.denominator)

    def divisor(self) -> Fraction:
        """The longest time that divides all of these."""
        return int(np.gcd.reduce(self.steps)) * self.step
