"""The states of an exponential line with finite queues.

A state lists each phase's backlog: the jobs whose next service is there, those blocked in the
phase before it included. A finish then only moves one job from a backlog to the next, however many
hand-overs it sets off, and who is blocked follows from the backlogs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simmodels.analytic.phases import PlainPhase
from simmodels.arrays import Integers


@dataclass(frozen=True)
class States:
    """Every state of a line, as tables with a row for each phase and a column for each state.

    States are in order of their backlogs, the first phase's counting most.
    """

    backlog: Integers
    present: Integers
    blocked: Integers

    def __len__(self) -> int:
        return self.backlog.shape[1]

    def after_move(self, states: Integers, source: int | None, target: int | None) -> Integers:
        """Where each of `states` goes when a job moves between backlogs. None is the outside."""
        backlog = self.backlog[:, states]
        if source is not None:
            backlog[source] -= 1
        if target is not None:
            backlog[target] += 1
        shape = self.backlog.max(axis=1) + 1
        codes = np.ravel_multi_index(tuple(self.backlog), shape)
        return np.searchsorted(codes, np.ravel_multi_index(tuple(backlog), shape))

    def cross_section(self) -> tuple[int, int]:
        """How many states, on average, share the longest backlog, and share the two longest."""
        second, longest = np.sort(self.backlog.max(axis=1) + 1)[-2:].tolist()
        return len(self) // longest, len(self) // (longest * second)


def count_states(phases: Sequence[PlainPhase], saturated: bool) -> int:
    """Counts the states without listing them, so that a huge line is refused at once."""
    total = 1  # the states of the later phases
    blocked_total = 0  # their blocked jobs, summed over those states
    for index in reversed(range(1 if saturated else 0, len(phases))):
        blockable = _channels_before(phases, index)
        backlogs = _room(phases[index]) + blockable + 1
        later = total
        total = later * backlogs - blocked_total
        blocked_total = later * blockable * (blockable + 1) // 2
    return total


def list_states(phases: Sequence[PlainPhase], saturated: bool) -> States:
    """Lists every state of the line."""
    # Built from the last phase back, since the jobs blocked in a phase take up room in it.
    tables = np.zeros((3, 0, 1), dtype=np.int64)
    blocked = np.zeros(1, dtype=np.int64)
    for index in reversed(range(len(phases))):
        if index == 0 and saturated:  # always full, so its backlog needs no counting
            room = int(phases[0].channels)
            parent = np.arange(len(blocked))
            backlog = np.zeros_like(blocked)
            wanting = np.full_like(blocked, room)
        else:
            room = _room(phases[index])
            most = room + _channels_before(phases, index) - blocked
            backlog, parent = np.nonzero(np.arange(most.max() + 1)[:, None] <= most)
            wanting = backlog + blocked[parent]
        present = np.minimum(wanting, room)
        rows = np.stack([backlog, present, blocked[parent]])
        tables = np.concatenate([rows[:, None], tables[:, :, parent]], axis=1)
        blocked = wanting - present
    return States(*tables)


def _room(phase: PlainPhase) -> int:
    return int(phase.channels + phase.queue)


def _channels_before(phases: Sequence[PlainPhase], index: int) -> int:
    return int(phases[index - 1].channels) if index else 0
