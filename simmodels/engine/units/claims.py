"""Claims on units, and the one order in which they are granted.

SimPy's Resource and Container give out one kind of unit. A job here may need several kinds at
once, and holds none of them while it waits for the rest.
"""

import math
from collections import OrderedDict
from collections.abc import Callable
from itertools import count
from numbers import Real
from operator import attrgetter
from typing import Any, Self

import simpy

from simmodels.engine.instant import GRANT, Alarm, Environment
from simmodels.errors import ModelError

_POSITION = attrgetter("position")


class Pool:
    """Something that can be claimed: a resource, the contents of a stock, or its empty room."""

    number = 0  # its place in `Model.pools`, from 1; a wait for it is recorded with this

    def __init__(self, name: str, free: float, order: str) -> None:
        self.name = name
        self.free = free
        self.holds_back = order != "first_fit"  # a claim that is short of it keeps later ones off
        self.on_change: Callable[[], None] | None = None  # of `free`

    def hand_out(self, units: int, claim: "Claim") -> Any:
        """Grants units. If they are to come back, it returns the `Hold` that gives them back."""
        raise NotImplementedError

    def join_line(self, claim: "Claim") -> None:
        """Hears that a claim begins to wait for it."""

    def leave_line(self, claim: "Claim") -> None:
        """Hears that a claim has stopped waiting for it, without being granted."""

    def record_wait(self, units: int, claim: "Claim", end: int, was_granted: bool) -> None:
        """Writes down that a claim waited until `end`."""


Amounts = tuple[tuple[Pool, int], ...]


class Claim(simpy.Event):
    """The event that some amounts are granted, all at once. As a context, it gives them back."""

    asked: int  # when it joined the line
    position: tuple[int, int]  # in the order in which claims are served
    kind: Any  # what claims that are alike have in common
    proc: simpy.Process | None = None  # the user's process that made it, as in SimPy
    amount: int  # that such a process asked for
    only_if: Callable[[], object] | None = None  # while this is false, the claim is passed over
    on_recall: Callable[[], None] | None = None  # called if a unit stops in the middle of the work
    on_wait: Callable[[Pool], None] | None = None  # called with `awaited` as it joins a line

    def __init__(self, allocator: "Allocator", priority: int, job: int = 0) -> None:
        super().__init__(allocator.env)
        self.allocator = allocator
        self.priority = priority
        self.job = job  # its number, if the units are for one
        self.amounts: Amounts = ()  # while it waits for them
        self.borrowed: list[Any] = []

    def ask(self, amounts: Amounts) -> Self:
        """Joins the line for these amounts."""
        if amounts:
            self.amounts = amounts
            self.allocator.add(self)
            if self.on_wait:
                self.on_wait(self.awaited)
        else:
            self.receive([])
        return self

    @property
    def awaited(self) -> Pool:
        """The first pool that has too few units for it. With none, it waits its turn for all."""
        for pool, units in self.amounts:
            if pool.free < units:
                return pool
        return self.amounts[0][0]

    def receive(self, holds: list[Any]) -> None:
        """The allocator calls this with what it has granted."""
        self.borrowed = holds
        self.succeed()

    def release(self) -> None:
        """Gives back what was borrowed, or stops waiting for it."""
        if self.amounts:
            self.allocator.remove(self, was_granted=False)
        while self.borrowed:
            self.borrowed.pop().give_back()
        self.allocator.review()

    def cancel(self) -> None:
        """Stops waiting. As in SimPy, what has been granted stays granted."""
        if self.amounts:
            self.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is not GeneratorExit:  # which means that the replication is over
            self.release()


class Allocator:
    """Grants claims by priority, and then in order of request.

    It waits for its turn of the instant, so that all who ask at one instant compete fairly.
    """

    def __init__(self, env: Environment) -> None:
        self.env = env
        # Claims that are alike stand in one line. Only its first is looked at, so that a
        # backlog costs nothing.
        self.lines: dict[Any, OrderedDict[Claim, None]] = {}
        self.order = count()
        self.alarm = Alarm(env)
        self.is_due = False

    def add(self, claim: Claim) -> None:
        """Puts a claim in line."""
        claim.asked = self.env.ticks
        claim.position = (claim.priority, next(self.order))
        claim.kind = (claim.priority, claim.amounts, claim.only_if)
        line = self.lines.get(claim.kind)
        if line is None:
            line = self.lines[claim.kind] = OrderedDict()
        line[claim] = None
        for pool, _ in claim.amounts:
            pool.join_line(claim)
        self.review()

    def remove(self, claim: Claim, was_granted: bool) -> None:
        """Takes a claim out of line."""
        line = self.lines[claim.kind]
        del line[claim]
        if not line:
            del self.lines[claim.kind]
        now = self.env.ticks
        for pool, units in claim.amounts:
            pool.record_wait(units, claim, now, was_granted)
            if not was_granted:
                pool.leave_line(claim)
        claim.amounts = ()

    def review(self) -> None:
        """Has the claims looked at again at this instant, since something has changed."""
        if self.lines and not self.is_due:
            self.is_due = True
            self.alarm.after(0, GRANT).callbacks.append(self._take_turn)

    def _take_turn(self, _: simpy.Event) -> None:
        self.grant()
        self.is_due = False

    def grant(self) -> None:
        """Grants all that can be granted now."""
        while self.lines and (claim := self._next_to_grant()):
            amounts = claim.amounts
            self.remove(claim, was_granted=True)
            holds = []
            for pool, units in amounts:
                if hold := pool.hand_out(units, claim):
                    holds.append(hold)
            claim.receive(holds)

    def request(self, pool: Pool, units: Any, most: float, priority: int) -> Claim:
        """The claim of a user's process. As in SimPy, what is free is granted at once."""
        is_whole = isinstance(units, Real) and units % 1 == 0
        if not (is_whole and 1 <= units <= most):
            limit = f"1 to {most}" if most < math.inf else "1 or more"
            wanted = f"{limit} units of {pool.name}, as a whole number"
            raise ModelError(f"in a process: ask for {wanted}, not {units}")
        claim = Claim(self, priority).ask(((pool, int(units)),))
        claim.proc = self.env.active_process
        claim.amount = int(units)
        self.grant()
        return claim

    def waiting_for(self, pool: Pool) -> list[Claim]:
        """The claims that wait for a pool, in the order in which they are served."""
        claims = (claim for line in self.lines.values() for claim in line)
        return sorted((claim for claim in claims if pool in dict(claim.amounts)), key=_POSITION)

    def firsts(self) -> list[Claim]:
        """The first claim of each line, in the order in which they are served."""
        return sorted(map(next, map(iter, self.lines.values())), key=_POSITION)

    def _next_to_grant(self) -> Claim | None:
        """A claim that does not fit holds back later ones, but only for what it is short of."""
        held_back = []
        for claim in self.firsts():
            if claim.only_if and not claim.only_if():
                continue
            fits = True
            for pool, units in claim.amounts:
                if pool in held_back:
                    fits = False
                elif pool.free < units:
                    fits = False
                    if pool.holds_back:
                        held_back.append(pool)
            if fits:
                return claim
        return None

    def record_waiting(self, end: int) -> None:
        """Writes down the claims that still wait."""
        for line in self.lines.values():
            for claim in line:
                for pool, units in claim.amounts:
                    pool.record_wait(units, claim, end, False)
