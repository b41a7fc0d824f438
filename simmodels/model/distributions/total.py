"""The sum of several independent times, such as the steps of a job."""

from simmodels.model.distributions.base import Distribution


class Total(Distribution):
    """It serves estimates only. An engine draws each of the parts."""

    parts: tuple[Distribution, ...]

    def moments(self) -> tuple[float, float]:
        means, variances = zip(*(part.moments() for part in self.parts), strict=True)
        return sum(means), sum(variances)


def total(parts: list[Distribution]) -> Distribution:
    """The law of their sum."""
    return parts[0] if len(parts) == 1 else Total.model_construct(parts=tuple(parts))
