"""The states of a channel. Metrics, tables, charts and the step table all follow from `STATES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.model import Model
from simmodels.model.routing.network import network


@dataclass(frozen=True, eq=False)
class State:
    """It gives each phase the metrics NAME_time and NAME_share."""

    name: str
    words: str  # for legends and sentences
    colour: str  # these differ in lightness too, for print and for colour-blind readers
    mark: str  # in the step table
    symbol: str  # in the replay, for those who cannot go by colour
    # Whether a time of 0 at the phase with this index may be mere luck, which widens its interval.
    can_occur: Callable[[Model, int], object]
    is_by_type: bool = False  # each type of job has the time too
    is_channel_time: bool = True  # the shares of these states add up to 1

    @property
    def ink(self) -> str:
        """A colour for text on its own."""
        return "#ffffff" if sum(bytes.fromhex(self.colour[1:])) < 357 else "#1c2733"


def _can_be_blocked(model: Model, k: int) -> bool:
    stocks = (model.stocks.get(name) for name in model.phases[k].pools("gives"))
    return network(model).can_block(k) or any(s and s.capacity < math.inf for s in stocks)


BUSY = State("busy", "working", "#1d6fb8", "", "►", lambda model, k: True, is_by_type=True)
BLOCKED = State("blocked", "blocked", "#f08c2e", "*", "■", _can_be_blocked, True)
STARVED = State(
    "starved",
    "starved",
    "#dfe4e9",
    ".",
    "○",
    lambda model, k: not model.is_saturated(k) or model.phases[k].work[0].takes,
)
DOWN = State("down", "under repair", "#7a1f2b", "!", "✕", lambda model, k: model.phases[k].causes)
RESOURCE_WAIT = State(
    "resource_wait",
    "waiting for a resource",
    "#b79ad6",
    "?",
    "?",
    lambda model, k: model.phases[k].asks_for_units,
)
SETUP = State(
    "setup", "setting up or cleaning", "#5fb3a1", "~", "↻", lambda model, k: model.phases[k].setup
)
OFF = State(
    "off",
    "off shift or closed",
    "#98a3ae",
    "_",
    "–",
    lambda model, k: model.phases[k].has_gates,
    is_channel_time=False,
)

# In the order of tables and charts. A channel with several stops is in the last of their states.
STATES = (BUSY, BLOCKED, STARVED, SETUP, DOWN, RESOURCE_WAIT, OFF)

# Starved time is what the others leave, so engines do not record it.
RECORDED = tuple(state for state in STATES if state is not STARVED)
HINDRANCES = tuple(state for state in RECORDED if state is not BUSY and state.is_channel_time)
USUAL = (BUSY, BLOCKED, STARVED)  # tables show the others only if they occurred


def state_named(name: str) -> State:
    """A state that a user's process may stop a channel in."""
    known = {state.name: state for state in STATES if state not in (*USUAL, SETUP)}
    if name not in known:
        raise ModelError(
            f"a channel cannot be stopped as {quote(name)}; {suggest(str(name), known)}"
        )
    return known[name]
