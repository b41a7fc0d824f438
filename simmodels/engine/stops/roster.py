"""A resource whose units stop as channels do, for shifts, a gate and breakdowns.

Units that are not in use are only counted, so a large pool costs no more than a small one.
"""

from bisect import insort
from collections import Counter
from collections.abc import Callable

from simmodels.engine.recorder import Level, PoolLog
from simmodels.engine.stops.cause import Cause
from simmodels.engine.units.claims import Allocator, Claim
from simmodels.engine.units.resource import Hold, Resource
from simmodels.model.clock import NEVER
from simmodels.model.line import pools


class Unit:
    """One person or crane."""

    job = None  # unlike a channel, it brings no units of its own to a repair

    def __init__(self, roster: "Roster", number: int) -> None:
        self.env = roster.env
        self.roster = roster
        self.number = number
        self.hold: Hold | None = None
        self.stops: set[Cause] = set()  # its breakdowns; shifts and the gate are the roster's
        self.on_rest: list[Callable[[], None]] = []
        self.repair_claim: Claim | None = None

    @property
    def is_at_work(self) -> bool:
        """Whether it is out."""
        return self.hold is not None

    @property
    def is_off_shift(self) -> bool:
        """Whether the timetable has it off, whatever it is doing."""
        return self.number > self.roster.on_shift

    def stop(self, cause: Cause) -> None:
        """Takes it out of use for a repair."""
        self.stops.add(cause)
        if not cause.lets_job_finish:
            self.recall()
        self.update()

    def restart(self, cause: Cause) -> None:
        """Ends one cause of a stop."""
        self.stops.discard(cause)
        self.update()
        self.roster.allocator.review()

    def recall(self) -> None:
        """Stops the work that needs it. A job that has taken it keeps it."""
        if self.hold and self.hold.claim.on_recall and self.hold in self.hold.claim.borrowed:
            self.hold.claim.on_recall()

    def update(self) -> None:
        """Tells the roster that its state may have changed."""
        self.roster.recount([self])


class Roster(Resource):
    """Hands out the lowest numbers, which are the last to go off shift.

    A unit is *engaged* while it is held or has failed. Only those are looked at one by one.
    """

    def __init__(
        self, name: str, settings: pools.Resource, allocator: Allocator, log: PoolLog
    ) -> None:
        super().__init__(name, settings, allocator, log)
        self.pauses = bool(settings.shifts and settings.shifts.at_end == "pause")
        self.on_shift = settings.units  # the units up to this number are
        self.stops: set[Cause] = set()  # of its gate
        self.units: list[Unit] = []  # by number; one is made when it is first needed
        self.spare: list[int] = []  # the numbers of those that are not engaged, in order
        self.engaged: dict[Unit, str] = {}  # with the state of each
        self.in_state: Counter[str] = Counter()
        self.staying = 0  # of those on shift, how many are there after closing time
        self.levels = {
            kind: Level(self.env, log[kind])
            for kind in ("absences", "repairs", "idle_holds", "overtime")
        }

    def first_units(self, count: int) -> list[Unit]:
        """The units with the numbers 1 to `count`."""
        numbers = range(len(self.units) + 1, count + 1)
        self.units += (Unit(self, number) for number in numbers)
        self.spare += numbers
        return self.units[:count]

    @property
    def may_return_by_itself(self) -> bool:
        return not self.stops and self.free + self.count < self.most_on_shift

    def hand_out(self, units: int, claim: Claim) -> Hold:
        hold = super().hand_out(units, claim)
        if units > len(self.spare):
            self.first_units(len(self.engaged) + units)
        hold.members = [self.units[number - 1] for number in self.spare[:units]]
        for unit in hold.members:
            unit.hold = hold
        self.recount(hold.members)
        return hold

    def take_back(self, hold: Hold) -> None:
        super().take_back(hold)
        for unit in hold.members:
            unit.hold = None
        self.recount(hold.members)
        for unit in hold.members:
            for action in unit.on_rest:
                action()

    def change_shift(self, on: int, staying: int) -> None:
        """Has so many at work from now, of which `staying` are there after their shift."""
        leaving = [unit for unit in self.engaged if on < unit.number <= self.on_shift]
        self.on_shift = on
        self.staying = staying
        self.recount(list(self.engaged))
        if self.pauses:
            for unit in sorted(leaving, key=lambda unit: unit.number):
                unit.recall()
        self.allocator.review()

    def stop(self, cause: Cause) -> None:
        """Closes its gate. Work under way goes on."""
        self.stops.add(cause)
        self.recount(list(self.engaged))

    def restart(self, cause: Cause) -> None:
        """Opens its gate."""
        self.stops.discard(cause)
        self.recount(list(self.engaged))
        self.allocator.review()

    def recount(self, changed: list[Unit]) -> None:
        """Works out how many units are free, off and down, after a change to these."""
        on = 0 if self.stops else self.on_shift
        for unit in changed:
            self._set_state(unit, self._state_of(unit, is_on=unit.number <= on))
        in_state = self.in_state
        self.free = on - in_state["held"] - in_state["down"]
        finishing = in_state["in overtime"] + in_state["behind its gate"]
        self.levels["absences"].set(self.capacity - on - finishing)
        self.levels["repairs"].set(in_state["down"])
        self.levels["idle_holds"].set(in_state["held while off"])
        self.levels["overtime"].set(self.staying + in_state["in overtime"])
        if self.on_change:
            self.on_change()

    def _state_of(self, unit: Unit, is_on: bool) -> str | None:
        """None if it is not engaged."""
        if unit.hold is None:
            return ("down" if is_on else "down while off") if unit.stops else None
        if is_on:
            return "held"
        if not unit.is_off_shift:
            return "behind its gate"
        return "held while off" if unit.hold.is_idle else "in overtime"

    def _set_state(self, unit: Unit, state: str | None) -> None:
        before = self.engaged.pop(unit, None)
        if before:
            self.in_state[before] -= 1
        if state:
            self.in_state[state] += 1
            self.engaged[unit] = state
        if state and not before:
            self.spare.remove(unit.number)
        elif before and not state:
            insort(self.spare, unit.number)

    def record_unfinished(self) -> None:
        super().record_unfinished()
        for level in self.levels.values():
            level.record(NEVER)
