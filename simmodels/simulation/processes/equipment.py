"""The resources that phases share."""

from collections.abc import Callable
from typing import Any

import simpy
from simpy.resources.base import BaseResource, Get, Put

from simmodels.simulation.processes.events import RESTART, Timer


class Claim(Put["Equipment"]):
    def __init__(
        self, equipment: "Equipment", needs: dict[str, int], action: Callable[[], None]
    ) -> None:
        self.needs = needs
        self.action: Callable[[], None] | None = action
        super().__init__(equipment)
        self.callbacks.append(lambda _: self.action and self.action())


class Equipment(BaseResource[Claim, Get["Equipment"]]):
    """Units are granted all at once, and never to a claim while an earlier one wants the same."""

    def __init__(self, env: simpy.Environment, units: dict[str, int]) -> None:
        super().__init__(env, sum(units.values()))
        self.free = dict(units)
        self.wanted: set[str] = set()

    def claim(self, needs: dict[str, int], when_granted: Callable[[], None]) -> Claim:
        return Claim(self, needs, when_granted)

    def give_back(self, claim: Claim) -> None:
        claim.action = None
        claim.cancel()
        if claim.triggered:
            for name, units in claim.needs.items():
                self.free[name] += units
        if self.put_queue:  # not at once: the next in line may be going off at this very instant
            Timer(self._env, 0, RESTART, lambda: self._trigger_put(None))

    def _trigger_put(self, get_event: Any) -> None:
        self.wanted.clear()
        super()._trigger_put(get_event)

    def _do_put(self, event: Claim) -> bool:
        needs = event.needs
        if self.wanted.isdisjoint(needs) and all(
            self.free[n] >= units for n, units in needs.items()
        ):
            for name, units in needs.items():
                self.free[name] -= units
            event.succeed()
        else:
            self.wanted.update(needs)
        return len(self.wanted) < len(self.free)  # whether a later claim could still be granted
