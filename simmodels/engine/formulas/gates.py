"""Puts channels or units on and off as conditions on the state come to hold."""

from collections.abc import Sequence

from simmodels.engine.channel import Channel
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.instant import RESTART, Alarm
from simmodels.engine.stops.cause import Cause
from simmodels.engine.stops.roster import Roster
from simmodels.measure.states import OFF
from simmodels.model.line.gates import Gate
from simmodels.model.routing.stages import OUTSIDE

_MOST_SWINGS = 100_000  # in one instant


class Gatekeeper:
    """It is no process, which would wake only after a channel had taken its next job."""

    def __init__(
        self, gate: Gate, members: Sequence[Channel | Roster], evaluator: Evaluator
    ) -> None:
        self.gate = gate
        self.members = members
        self.evaluator = evaluator
        self.opens = evaluator.value(gate.opens)
        self.closes = gate.closes and evaluator.value(gate.closes)
        self.cause = Cause(gate, OFF, lets_job_finish=True, lets_job_start=True)
        self.is_open = False
        self.swung = 0  # when it last opened or closed
        self.swings = 0  # at that instant
        for member in members:
            member.stop(self.cause)

    def start(self) -> None:
        """A gate with a memory waits until the shifts and the other gates have been set."""
        if self.closes:
            Alarm(self.evaluator.env).call(self._watch, 0, RESTART)
        else:
            self._watch()

    def _watch(self) -> None:
        for condition in filter(None, self.gate):
            self.evaluator.state.follow(condition, self.look)
        self.look()

    def look(self) -> None:
        """Reads the conditions. If both hold, it is closed."""
        if self.closes:
            should_be_open = not self.closes(None) and (self.is_open or self.opens(None))
        else:
            should_be_open = self.opens(None)
        if should_be_open == self.is_open:
            return
        self._count_swing()
        self.is_open = should_be_open
        for member in self.members:
            if should_be_open:
                member.restart(self.cause)
            else:
                member.stop(self.cause)

    def _count_swing(self) -> None:
        now = self.evaluator.env.ticks
        self.swings = self.swings + 1 if now == self.swung else 1
        self.swung = now
        if self.swings > _MOST_SWINGS:
            fault = "keeps changing with its own effect, so time cannot advance"
            raise self.evaluator.failure(self.gate.opens, OUTSIDE, None, fault)
