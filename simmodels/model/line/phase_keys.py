"""The keys that a user may write in a phase."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from simmodels import limits
from simmodels.model.distributions import AnyDistribution
from simmodels.model.fields import UNLIMITED, Flag, Name, Time, choice, read_by, whole
from simmodels.model.line.becoming import AnyBecomes
from simmodels.model.line.breakdowns import Causes
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.gates import Gated
from simmodels.model.line.groups import AnyBatch, AnySplit
from simmodels.model.line.overrides import ForChannel, ForType
from simmodels.model.line.references import TypeName
from simmodels.model.line.routes import AnyOneWay, AnyRoute
from simmodels.model.line.schedules import Shifts
from simmodels.model.line.steps import AnyCleanup, AnySetup, Step, Work
from simmodels.model.sections import Mistake

Channels = Annotated[float, read_by(whole(0, limits.CHANNELS, or_unlimited=True))]
Places = Annotated[float, read_by(whole(0, 10**18, or_unlimited=True))]


class PhaseKeys(Gated, Work):
    """They are read and checked one by one. `Phase` checks that they go together."""

    name: Name = Field(description="a name for the phase, such as main")
    channels: Channels = Field(1, description="how many jobs it works on at once, or unlimited")
    queue: Places = Field(UNLIMITED, description="waiting places, channels not counted")
    wait_target: Time | None = Field(None, description="the longest wait that is on time")
    next: AnyRoute | None = Field(None, description="where jobs go; default the following phase")
    when_full: Annotated[str, read_by(choice("block", "lose"))] = Field(
        "block", description="what becomes of a job sent here when there is no room: block or lose"
    )
    discipline: Annotated[str, read_by(choice(*DISCIPLINES))] = Field(
        "fifo", description="the order in which jobs of one priority are served"
    )
    preempt: Annotated[str, read_by(choice("resume", "restart"))] | None = Field(
        None, description="urgent jobs take channels from others, which resume or restart"
    )
    patience: AnyDistribution | None = Field(None, description="a job not started by then leaves")
    when_impatient: AnyOneWay | None = Field(None, description="where a job that gave up goes")
    becomes: AnyBecomes | None = Field(None, description="the type that a finished job turns into")
    by_type: dict[TypeName, ForType] = Field({}, description="overrides for some types of job")
    by_channel: tuple[ForChannel, ...] = Field((), description="overrides for each channel")
    pick: Annotated[str, read_by(choice("longest_free", "first"))] = Field(
        "longest_free", description="which free channel a job takes: longest_free or first"
    )
    breakdowns: Causes = ()
    shifts: Shifts | None = None
    steps: tuple[Step, ...] = Field((), description="a job's work in parts, instead of service")
    setup: AnySetup | None = Field(None, description="work before a job of another type")
    cleanup: AnyCleanup | None = Field(None, description="work after each job has left")
    batch: AnyBatch | None = Field(None, description="a channel takes so many jobs at once")
    split: AnySplit | None = Field(None, description="a finished job goes on as so many copies")
    join: Flag = Field(
        False, description="the copies of a job wait for each other, and enter as one"
    )

    @model_validator(mode="after")
    def _count_channels(self) -> Self:
        named = len(self.by_channel) or (self.shifts.most_named if self.shifts else 0)
        if named > limits.CHANNELS:
            raise ValueError(f"has more channels than the limit of {limits.CHANNELS:,}")
        if named and "channels" not in self.model_fields_set:
            self.__dict__["channels"] = named
        if self.by_channel and self.channels not in (0, len(self.by_channel)):
            message = (
                f"by_channel lists {len(self.by_channel)}; make them agree, or remove this key"
            )
            raise Mistake(message, "channels")
        if self.shifts and self.shifts.most_named > self.channels > 0:
            message = (
                f"asks for more than the {self.channels} channels; write 'all' for all of them"
            )
            raise Mistake(message, "shifts", "from")
        return self
