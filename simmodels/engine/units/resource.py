"""A resource, whose units are borrowed and given back."""

import math
from typing import Any

import simpy

from simmodels.engine.recorder import PoolLog, pack_hold
from simmodels.engine.units.claims import Allocator, Claim, Pool
from simmodels.model.clock import NEVER
from simmodels.model.line import pools


class Hold:
    """Units of one resource that are out."""

    __slots__ = ("claim", "keeper", "members", "resource", "since", "units")

    def __init__(self, resource: "Resource", units: int, claim: Claim, since: int) -> None:
        self.resource = resource
        self.units = units
        self.claim = claim  # that got them
        self.since = since
        self.members: Any = ()  # which units, if they can stop and so differ
        self.keeper: Any = None  # the `Holdings` of the job that has taken them
        resource.holds[self] = None

    @property
    def is_idle(self) -> bool:
        """Whether a job keeps them, and is not being worked on."""
        return self.keeper is not None and not self.keeper.workers

    def note_change(self) -> None:
        """Tells its units that `is_idle` may have changed, which matters only after their shift."""
        for member in self.members:
            if member.is_off_shift:
                member.update()

    def split_off(self, units: int) -> "Hold":
        """Makes some of its units a hold of their own."""
        part = Hold(self.resource, units, self.claim, self.since)
        self.units -= units
        part.members = self.members[self.units :]
        self.members = self.members[: self.units]
        for member in part.members:
            member.hold = part
        return part

    def give_back(self) -> None:
        """Ends the hold."""
        self.resource.take_back(self)


class Resource(Pool):
    """It reads like a `simpy.Resource`."""

    def __init__(
        self, name: str, settings: pools.Resource, allocator: Allocator, log: PoolLog
    ) -> None:
        super().__init__(name, settings.units, settings.order)
        self.capacity = settings.units
        self.most_on_shift = settings.most_on_shift
        self.allocator = allocator
        self.env = allocator.env
        self.log = log
        self.holds: dict[Hold, None] = {}

    @property
    def count(self) -> int:
        """The units that are out."""
        return sum(hold.units for hold in self.holds)

    @property
    def users(self) -> list[Claim]:
        """The request behind each unit that is out, those of jobs and repairs too."""
        return [hold.claim for hold in self.holds for _ in range(hold.units)]

    @property
    def queue(self) -> list[Claim]:
        """The requests that wait."""
        return self.allocator.waiting_for(self)

    put_queue = queue

    @property
    def may_return_by_itself(self) -> bool:
        """Whether a unit that nobody holds is out of use for now."""
        return False

    def request(self, units: int = 1, priority: int = 0) -> Claim:
        """The event that the units are granted. As a context, it releases them at the end."""
        return self.allocator.request(self, units, self.capacity or math.inf, priority)

    def release(self, request: Claim) -> simpy.Event:
        """Gives the units back. The event needs no waiting for."""
        request.release()
        self.allocator.grant()
        return self.env.event().succeed()

    def hand_out(self, units: int, claim: Claim) -> Hold:
        self.free -= units
        if self.on_change:
            self.on_change()
        return Hold(self, units, claim, self.env.ticks)

    def take_back(self, hold: Hold) -> None:
        """Ends a hold. Whoever calls this has the claims reviewed."""
        del self.holds[hold]
        self.free += hold.units
        if self.on_change:
            self.on_change()
        self._record(hold, self.env.ticks)

    def record_wait(self, units: int, claim: Claim, end: int, was_granted: bool) -> None:
        self.log["requests"] += pack_hold(claim.job, units if was_granted else 0, claim.asked, end)

    def record_unfinished(self) -> None:
        """Writes down what is still going on."""
        for hold in self.holds:
            self._record(hold, NEVER)

    def _record(self, hold: Hold, end: int) -> None:
        self.log["holds"] += pack_hold(hold.claim.job, hold.units, hold.since, end)
