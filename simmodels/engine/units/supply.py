"""What one step takes, needs and gives."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap

from simmodels.engine.job import Job
from simmodels.engine.units.claims import Allocator, Amounts, Claim, Pool
from simmodels.engine.units.holdings import Holdings
from simmodels.engine.units.resource import Hold
from simmodels.engine.units.stock import Stock


class Wants:
    """The amounts under one key of a step. Some may be drawn for the job, or given by a formula."""

    def __init__(
        self, fixed: Mapping[Pool, int], varying: Mapping[Pool, Callable[[Job], int]]
    ) -> None:
        self.fixed = tuple((pool, units) for pool, units in fixed.items() if units)
        self.varying = varying

    def of(self, job: Job) -> Amounts:
        """The amounts for one job, at this moment."""
        if not self.varying:
            return self.fixed
        amounts = ((pool, amount(job)) for pool, amount in self.varying.items())
        return self.fixed + tuple(amount for amount in amounts if amount[1])


@dataclass(eq=False)
class Supply:
    """A step's dealings with resources and stocks. A key that it does not use is None."""

    allocator: Allocator
    takes: Wants | None
    needs: Wants | None
    gives: Wants | None
    priority: Callable[[Job], int]  # of a job's claims
    stocks: Mapping[Pool, Stock]  # those that it gives to, by their room

    def give(self, job: Job) -> Claim | None:
        """Gives what the job gives. If a stock has no room, it returns the claim to wait for."""
        assert self.gives
        to_stocks = []
        for pool, units in self.gives.of(job):
            if pool in self.stocks:
                to_stocks.append((pool, units))
            elif job.held:
                job.held.give(pool, units)
        if not to_stocks:
            return None
        if not all(starmap(self._has_room, to_stocks)):
            claim = Claim(self.allocator, self.priority(job), job.number)
            return claim.ask(tuple(to_stocks))
        for pool, units in to_stocks:
            self.stocks[pool].add(units)
        self.allocator.review()
        return None

    def _has_room(self, room: Pool, units: int) -> bool:
        if room.free < units:
            return False
        if not room.holds_back or self.stocks[room].capacity == float("inf"):
            return True
        lines = self.allocator.lines
        return not (lines and any(room in dict(each.amounts) for each in self.allocator.firsts()))

    def fits(self, job: Job) -> bool:
        """Whether all that a job takes and needs is free."""
        takes = dict(self.takes.of(job)) if self.takes else {}
        needs = self.needs.of(job) if self.needs else ()
        needs = job.held.to_ask_for(needs) if job.held else needs
        return all(pool.free >= units for pool, units in (*takes.items(), *needs))


class StepClaim(Claim):
    """First all that a job takes, and then, before anyone else is served, all that it needs."""

    shares: dict[Job, dict[Pool, int]]  # what the rest of a batch takes, each job for itself
    on_granted: Callable[[Job], None] | None = None  # called before the event is processed

    def __init__(self, supply: Supply, job: Job, companions: Sequence[Job] = ()) -> None:
        """A batch has its first job's needs."""
        super().__init__(supply.allocator, supply.priority(job), job.number)
        self.supply = supply
        self.first = job
        self.companions = companions
        self.is_taking = False

    def begin(self) -> "StepClaim":
        """Joins the line. A job that was interrupted has kept what it took."""
        takes = self.supply.takes
        if not takes or self.first.taken_for is self.supply:
            return self.ask_for_needs()
        self.is_taking = True
        if not self.companions:
            return self.ask(takes.of(self.first))
        self.shares = {job: dict(takes.of(job)) for job in self.companions}
        totals = Counter(dict(takes.of(self.first)))
        for share in self.shares.values():
            totals.update(share)
        return self.ask(tuple(totals.items()))

    def ask_for_needs(self) -> "StepClaim":
        """Units that the job holds already serve its needs."""
        job = self.first
        needs = self.supply.needs.of(job) if self.supply.needs else ()
        return self.ask(job.held.to_ask_for(needs) if needs and job.held else needs)

    def receive(self, holds: list[Hold]) -> None:
        if self.is_taking:
            self.is_taking = False
            self._keep(holds)
            self.ask_for_needs()
            return
        self.borrowed = holds
        self.succeed()
        if self.on_granted:
            self.on_granted(self.first)

    def _keep(self, holds: list[Hold]) -> None:
        self.first.taken_for = self.supply
        for hold in holds:
            for job in self.companions:
                units = self.shares[job].get(hold.resource, 0)
                if 0 < units < hold.units:
                    holdings(job).add(hold.split_off(units))
                elif units:
                    holdings(job).add(hold)
                    break
            else:
                holdings(self.first).add(hold)


class EntryClaim(StepClaim):
    """Only what a saturated job takes, which it must have before it arrives."""

    def ask_for_needs(self) -> StepClaim:
        return self.ask(())


def holdings(job: Job) -> Holdings:
    """What a job holds. Most jobs never hold anything, so it is made when first needed."""
    if job.held is None:
        job.held = Holdings()
    return job.held
