"""Phases as the formulas see them: one service law each, mixed over the types of job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from simmodels.analytic.coverage import not_covered
from simmodels.errors import quote
from simmodels.model.distributions import parametric, tabular
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.derived import as_typed
from simmodels.model.distributions.scipy_law import ScipyLaw
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model
from simmodels.model.routing.network import network

# Each of these families has one member whose sd equals its mean: the exponential law.
_FAMILIES = (
    parametric.Exponential,
    parametric.Erlang,
    parametric.Gamma,
    parametric.Weibull,
    parametric.Hyperexponential,
)
_SCIPY_FAMILIES = ("expon", "erlang", "gamma", "weibull_min", "chi2")


@dataclass(frozen=True)
class PlainPhase:
    """A phase with the laws of all its types of job mixed into one."""

    name: str
    channels: float
    queue: float
    service: Distribution
    patience: Distribution | None
    breakdowns: Breakdowns | None
    wait_target: float | None
    loses_when_full: bool

    @property
    def is_delay(self) -> bool:
        """Whether the channels are unlimited, so that no job waits for one."""
        return self.channels == UNLIMITED

    @property
    def label(self) -> str:
        """The phase as messages name it."""
        return f"phase {quote(self.name)}"

    @property
    def down_per_busy(self) -> float:
        """Repair time for each unit of working time."""
        breakdowns = self.breakdowns
        return breakdowns.repair.expected / breakdowns.uptime.expected if breakdowns else 0.0


def plain_phase(model: Model, index: int, type_shares: Sequence[float]) -> PlainPhase:
    """Makes a model's phase plain. `type_shares` says how its jobs divide among the types."""
    phase = model.phases[index]
    places = model.places(index)
    net = network(model)
    stages = [
        (net.ways.treatment(stage), share * count / visits[index])
        for share, visits, by_stage in zip(type_shares, net.visits, net.stage_visits, strict=True)
        for stage, count in by_stage.items()
        if share and count and stage.phase == index
    ]
    services = [
        (phase.service_of(treatment) or treatment.work[0].time, share)
        for treatment, share in stages
    ]
    patiences = [
        (treatment.visit.patience, share) for treatment, share in stages if treatment.visit.patience
    ]
    if phase.is_delay or not places:
        patiences = []  # nobody waits
    if 0 < len(patiences) < len(stages):
        raise not_covered("patience for only some types", f"phase {quote(phase.name)}")
    return PlainPhase(
        phase.name,
        phase.channels,
        places,
        mix(services),
        mix(patiences) if patiences else None,
        phase.causes[0] if phase.causes else None,  # several causes have been refused
        None if phase.wait_target is None else float(phase.wait_target),
        phase.when_full == "lose",
    )


class Mixture(Distribution):
    """The times of several types of job together."""

    parts: tuple[tuple[Distribution, float], ...]  # each law, with its share of the jobs

    def moments(self) -> tuple[float, float]:
        mean = sum(share * law.expected for law, share in self.parts)
        spreads = (
            share * (law.moments()[1] + (law.expected - mean) ** 2) for law, share in self.parts
        )
        return mean, sum(spreads)


def mix(parts: Sequence[tuple[Distribution, float]]) -> Distribution:
    """The law of all jobs together, from each type's law and share."""
    first = parts[0][0]
    if all(law is first or _are_one_exponential(law, first) for law, _ in parts):
        return first
    return Mixture.model_construct(parts=tuple(parts))


def _are_one_exponential(law: Distribution, other: Distribution) -> bool:
    same_mean = math.isclose(law.expected, other.expected, rel_tol=1e-14)
    return same_mean and is_exponential(law) and is_exponential(other)


def is_exponential(times: Distribution | None) -> bool:
    """Whether a law is exponential, under whatever name it was given."""
    times = times and as_typed(times)
    if isinstance(times, ScipyLaw):
        if times.law.dist.name not in _SCIPY_FAMILIES or times.law.support()[0] != 0:
            return False
    elif not isinstance(times, _FAMILIES):
        return False
    mean, variance = times.moments()
    return math.isclose(variance, mean**2, rel_tol=1e-12)


def is_independent(times: Distribution) -> bool:
    """Whether a time says nothing about the next one."""
    if isinstance(times, Mixture):
        return all(is_independent(law) for law, _ in times.parts)
    return not isinstance(as_typed(times), tabular.Sequence) or not times.moments()[1]
