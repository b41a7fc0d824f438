"""A phase: channels, and a queue of waiting places in front of them."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from simmodels import limits
from simmodels.model.distributions import AnyDistribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED, Name, Time, read_by, whole
from simmodels.model.sections import Section

Channels = Annotated[float, read_by(whole(1, limits.CHANNELS, or_unlimited=True))]
Places = Annotated[float, read_by(whole(0, 10**18, or_unlimited=True))]


class Phase(Section):
    name: Name = Field(description="a name for the phase, such as main")
    channels: Channels = Field(1, description="how many jobs it works on at once, or unlimited")
    queue: Places = Field(UNLIMITED, description="waiting places, channels not counted")
    service: AnyDistribution = Field(description="the time a job takes, such as 20 ± 5")
    wait_target: Time | None = Field(None, description="the longest wait that is on time")

    @property
    def is_delay(self) -> bool:
        return self.channels == UNLIMITED

    def distributions(self) -> Iterator[Distribution]:
        yield self.service

    def constants(self) -> Iterator[Fraction]:
        if self.wait_target:
            yield self.wait_target
