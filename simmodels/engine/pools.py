"""The resources that phases share, and requests for their units.

SimPy's own Resource gives out one unit of one kind. A job here needs several kinds at once, and
holds none of them while it waits for the rest.
"""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, Self

import simpy

from simmodels.engine.environment import Environment
from simmodels.engine.instant import RESTART, Alarm
from simmodels.engine.recorder import pack_hold
from simmodels.errors import ModelError


class Pool:
    """The units of one resource. It reads like a `simpy.Resource`."""

    def __init__(self, env: Environment, name: str, capacity: int, log: bytearray) -> None:
        self.env = env
        self.name = name
        self.capacity = capacity
        self.log = log
        self.count = 0  # the units in use
        self.users: dict[Request, None] = {}  # the requests that hold them
        self.queue: OrderedDict[Request, None] = OrderedDict()  # those that wait, oldest first

    def request(self, units: int = 1) -> "Request":
        """The event that the units are granted. As a context, it releases them at the end."""
        if not (isinstance(units, int) and 1 <= units <= self.capacity):
            raise ModelError(f"ask for 1 to {self.capacity} units of {self.name}, not {units}")
        return Request({self: units})

    def release(self, request: "Request") -> simpy.Event:
        """Gives the units back. The event needs no waiting for."""
        request.release()
        return self.env.event().succeed()

    def record_hold(self, request: "Request", end: int) -> None:
        """Writes down that a request held units from its grant until `end`."""
        self.log += pack_hold(request.job, request.needs[self], request.granted, end)


Needs = Mapping[Pool, int]


class Request(simpy.Event):
    """Units of one or more pools, granted all at once and in order of request."""

    def __init__(self, needs: Needs, job: int = 0) -> None:
        self.environment = next(iter(needs)).env
        super().__init__(self.environment)
        self.needs = needs
        self.job = job  # its number, if the units are for one
        self.granted = 0  # when
        for pool in needs:
            pool.queue[self] = None
        _grant(needs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is not GeneratorExit:  # which means that the replication is over
            self.release()

    def release(self) -> None:
        """Gives the units back, or stops waiting for them."""
        for pool, units in self.needs.items():
            pool.queue.pop(self, None)
            if self in pool.users:
                del pool.users[self]
                pool.count -= units
                pool.record_hold(self, self.environment.ticks)
        if any(pool.queue for pool in self.needs):
            # Not at once, since the next in line may be going out of use at this very instant.
            Alarm(self.env).call(lambda: _grant(self.needs), 0, RESTART)

    def can_be_granted(self) -> bool:
        """Whether it is first in line at each of its pools, and each has the units."""
        return all(
            next(iter(pool.queue)) is self and pool.count + units <= pool.capacity
            for pool, units in self.needs.items()
        )


def _grant(changed: Needs) -> None:
    """Looks only at the first request of each pool that changed, so a backlog costs nothing."""
    pools = list(changed)
    for pool in pools:
        request = next(iter(pool.queue), None)
        if request and request.can_be_granted():
            for each, units in request.needs.items():
                del each.queue[request]
                each.users[request] = None
                each.count += units
                pools.append(each)  # it has a new first request
            request.granted = pool.env.ticks
            request.succeed()
