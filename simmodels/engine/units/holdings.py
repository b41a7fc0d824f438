"""The resources that a job has taken and keeps."""

from typing import NamedTuple

from simmodels.engine.units.claims import Amounts, Claim, Pool
from simmodels.engine.units.resource import Hold, Resource


class Holdings:
    """A job's holds, oldest first. The copies of a job share them, and take turns with them."""

    def __init__(self) -> None:
        self.holds: list[Hold] = []
        self.turns: dict[Pool, Turns] | None = None  # by resource, once the job has copies
        self.workers = 0  # the channels at work on it, if that bears on any unit's paid time

    def add(self, hold: Hold) -> None:
        """Makes a hold the job's own."""
        self.holds.append(hold)
        hold.keeper = self
        hold.note_change()

    def share(self) -> "Holdings":
        """Returns itself, for a copy of the job."""
        self.turns = self.turns or {}
        return self

    def count_worker(self, change: int) -> None:
        """Notes that a channel starts work on the job (1), or stops (-1)."""
        self.workers += change
        for hold in self.holds:
            hold.note_change()

    def units(self, pool: Pool) -> int:
        """How many it holds of one resource, and has not given."""
        given = self.turns[pool].given if self.turns and pool in self.turns else 0
        return sum(hold.units for hold in self.holds if hold.resource is pool) - given

    def to_ask_for(self, needs: Amounts) -> Amounts:
        """What it must claim for these needs: the units that it lacks, and turns with the rest."""
        amounts: list[tuple[Pool, int]] = []
        for pool, units in needs:
            held = min(units, self.units(pool))
            if held < units:
                amounts.append((pool, units - held))
            if held and self.turns is not None:
                assert isinstance(pool, Resource)
                amounts.append((self.turns.setdefault(pool, Turns(self, pool)), held))
        return tuple(amounts)

    def give(self, pool: Pool, units: int) -> None:
        """Gives back so many units, or all that it holds if that is fewer."""
        if self.turns and pool in self.turns and self.turns[pool].claims:
            self.turns[pool].given += min(units, self.units(pool))
            return
        for hold in self.holds.copy():
            if hold.resource is not pool or not units:
                continue
            if hold.units > units:
                hold = hold.split_off(units)
            else:
                self.holds.remove(hold)
            units -= hold.units
            hold.give_back()
            hold.resource.allocator.review()

    def give_all(self) -> None:
        """Gives everything back, as the job leaves the line."""
        for hold in self.holds.copy():
            self.give(hold.resource, hold.units)

    def take_over(self, other: "Holdings") -> None:
        """Moves another job's holds to this one, but for those that its copies still use."""
        in_use = {pool for pool, turns in (other.turns or {}).items() if turns.claims}
        for hold in [hold for hold in other.holds if hold.resource not in in_use]:
            other.holds.remove(hold)
            self.add(hold)


class Turns(Pool):
    """The units of one resource that a job holds, as a pool from which its copies borrow.

    What the job gives meanwhile goes back only when no copy uses or awaits a turn. A wait for a
    turn is not in the resource's metrics, since more units would not shorten it.
    """

    def __init__(self, holdings: Holdings, resource: Resource) -> None:
        self.name = resource.name
        self.holds_back = resource.holds_back
        self.holdings = holdings
        self.resource = resource
        self.lent = 0
        self.given = 0
        self.claims: set[Claim] = set()  # that wait for a turn, or have one

    @property
    def free(self) -> int:  # type: ignore[override]
        return self.holdings.units(self.resource) + self.given - self.lent

    def join_line(self, claim: Claim) -> None:
        self.claims.add(claim)

    def leave_line(self, claim: Claim) -> None:
        self.claims.remove(claim)
        if not self.claims:
            given, self.given = self.given, 0
            self.holdings.give(self.resource, given)

    def hand_out(self, units: int, claim: Claim) -> "_Turn":
        self.lent += units
        return _Turn(self, units, claim)


class _Turn(NamedTuple):
    """A copy's use of units that its job holds."""

    turns: Turns
    units: int
    claim: Claim

    def give_back(self) -> None:
        self.turns.lent -= self.units
        self.turns.leave_line(self.claim)
