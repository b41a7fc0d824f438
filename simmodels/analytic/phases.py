"""Phases as the formulas see them: one service law each, whatever the type of job."""

from collections.abc import Sequence
from dataclasses import dataclass

from simmodels.analytic.coverage import not_covered
from simmodels.analytic.laws import mix
from simmodels.errors import quote
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model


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
    types = [(s.type, share) for s, share in zip(model.arrivals, type_shares, strict=True) if share]
    services = [(phase.service_for(name) or phase.work[0].time, share) for name, share in types]
    patiences = [(law, share) for name, share in types if (law := phase.patience_for(name))]
    if phase.is_delay or not places:
        patiences = []  # nobody waits
    if 0 < len(patiences) < len(types):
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
