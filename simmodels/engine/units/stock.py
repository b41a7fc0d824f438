"""A stock, whose units are made and used up."""

from collections.abc import Callable

from simmodels.engine.recorder import PoolLog, Recorder, pack_hold
from simmodels.engine.units.claims import Allocator, Claim, Pool
from simmodels.model.clock import NEVER
from simmodels.model.line import pools


class Side(Pool):
    """A stock's contents, or its empty room. What is granted of one is added to the other."""

    def __init__(self, name: str, free: float, order: str, move: Callable[[int], None]) -> None:
        super().__init__(name, free, order)
        self.move = move

    def hand_out(self, units: int, claim: Claim) -> None:
        self.move(units)


class Stock:
    """It reads like a `simpy.Container`."""

    def __init__(
        self, name: str, settings: pools.Stock, allocator: Allocator, recorder: Recorder
    ) -> None:
        self.name = name
        self.capacity = settings.capacity
        self.allocator = allocator
        self.recorder = recorder
        self.log: PoolLog = recorder.pools[name]
        self.contents = Side(name, settings.start, settings.order, self._remove)
        self.room = Side(name, settings.capacity - settings.start, settings.order, self.add)
        self.since = 0  # its level last changed

    @property
    def level(self) -> int:
        """How many units it holds."""
        return int(self.contents.free)

    @property
    def put_queue(self) -> list[Claim]:
        """The requests that wait for room."""
        return self.allocator.waiting_for(self.room)

    @property
    def get_queue(self) -> list[Claim]:
        """The requests that wait for units."""
        return self.allocator.waiting_for(self.contents)

    def put(self, units: int = 1, priority: int = 0, *, amount: int | None = None) -> Claim:
        """The event that there was room for so many, and they were added. SimPy says `amount`."""
        units = units if amount is None else amount
        return self.allocator.request(self.room, units, self.capacity, priority)

    def get(self, units: int = 1, priority: int = 0, *, amount: int | None = None) -> Claim:
        """The event that so many were there, and were taken. SimPy says `amount`."""
        units = units if amount is None else amount
        return self.allocator.request(self.contents, units, self.capacity, priority)

    def add(self, units: int) -> None:
        """Adds units for which there is room."""
        self._change(units, "gifts")

    def _remove(self, units: int) -> None:
        self._change(-units, "takings")

    def _change(self, change: int, kind: str) -> None:
        now = self.allocator.env.ticks
        if now > self.since:
            self.log["levels"] += pack_hold(0, self.level, self.since, now)
            self.since = now
        self.recorder.mark(self.name, kind, now, abs(change))
        self.contents.free += change
        self.room.free -= change
        if self.contents.on_change:
            self.contents.on_change()

    def record_unfinished(self) -> None:
        """Writes down its present level."""
        self.log["levels"] += pack_hold(0, self.level, self.since, NEVER)
