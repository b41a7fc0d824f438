"""An exponential line with finite queues and blocking after service, as a Markov chain.

Its states are listed, their moves are put in a sparse matrix, and the balance equations are solved.

A state lists each phase's backlog: the jobs whose next service is there, those blocked in the
phase before it included. A finish then only moves one job from a backlog to the next, however many
hand-overs it sets off, and who is blocked follows from the backlogs.

The unknowns are how often each state is entered, not how long it lasts. Every job makes one move
at each phase, so these equations are as well scaled for very unequal rates as for equal ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, gcrotmk, splu

from simmodels import limits
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.steady import SteadyState, WaitLaw, erlang_mixture_wait
from simmodels.arrays import Floats, Integers
from simmodels.errors import NoAnswer

_SHIFT = 1e-13  # above rounding, and far below the slowest rate of mixing
_LARGEST_RESIDUAL = 1e-10


def solve_chain(phases: Sequence[PlainPhase], arrival_rate: float) -> tuple[int, list[SteadyState]]:
    """Returns the number of states and each phase's steady state. An infinite rate saturates."""
    saturated = arrival_rate == math.inf
    count = count_states(phases, saturated)
    if count > limits.CHAIN_STATES:
        shown = f"{count:,}" if count < 10**15 else f"about {Decimal(count):.1e}"
        raise NoAnswer(
            f"the Markov chain of this line has {shown} states, "
            f"past the limit of {limits.CHAIN_STATES:,}"
        )
    states = list_states(phases, saturated)
    finishing = [
        (np.minimum(present, phase.channels) - blocked) / phase.service.expected
        for phase, present, blocked in zip(phases, states.present, states.blocked, strict=True)
    ]
    has_room = states.present[0] < phases[0].channels + phases[0].queue
    admitting = np.zeros(count) if saturated else has_room * arrival_rate
    chances = _chances(states, admitting, finishing, saturated)
    loss_rate = 0.0 if saturated else arrival_rate * chances[~has_room].sum()
    throughput = float(chances @ finishing[-1])
    results = []
    for index, (phase, coming) in enumerate(zip(phases, [admitting, *finishing], strict=False)):
        waiting = np.maximum(states.present[index] - phase.channels, 0)
        # With no queue, a job that finds the channels taken is lost or blocked, and never waits.
        delayed = chances * coming * (states.present[index] >= phase.channels) * (phase.queue > 0)
        is_last = index == len(phases) - 1
        results.append(
            SteadyState(
                phase,
                throughput,
                loss_rate=0.0 if index else loss_rate,
                no_wait_share=1 - delayed.sum() / (chances * coming).sum() if delayed.any() else 1,
                queue_mean=chances @ waiting,
                blocked_mean=chances @ states.blocked[index],
                delayed_wait=_last_wait(phase, waiting, delayed) if is_last else None,
            )
        )
    return count, results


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


def _chances(states: States, admitting: Floats, finishing: list[Floats], saturated: bool) -> Floats:
    """The share of time in each state, given the rates of admitting and finishing in each."""
    from scipy.sparse import csc_array

    backlogs = [None if saturated else 0, *range(1, len(finishing))]
    moves = zip([admitting, *finishing], [None, *backlogs], [*backlogs, None], strict=True)
    rates = csc_array((len(states), len(states)))
    for rate, source, target in moves:
        before = np.flatnonzero(rate)
        after = states.after_move(before, source, target)
        rates += csc_array((rate[before], (after, before)), shape=rates.shape)
    # Factoring is cheap for a chain that is narrow or flat. Any other is short, so it mixes fast.
    width, thickness = states.cross_section()
    return stationary(rates, eliminate=width <= 400 or width * thickness <= 8_000)


def _last_wait(phase: PlainPhase, waiting: Integers, delayed: Floats) -> WaitLaw | None:
    """The law of the wait at the last phase. It is never blocked, so its queue moves steadily."""
    # A blocked job takes the last place when that is freed.
    weights = np.bincount(np.minimum(waiting + 1, int(phase.queue)), delayed).astype(float)
    finish_rate = phase.channels / phase.service.expected
    return erlang_mixture_wait(np.arange(len(weights), dtype=float), weights, finish_rate)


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


def stationary(rates: sparse.csc_array, eliminate: bool) -> Floats:
    """The share of time in each state, where `rates[j, i]` is the rate from state i to j."""
    leaving = rates.sum(axis=0)
    jumps = sparse.csc_array(rates @ sparse.diags_array(1 / leaving))
    for method in (_eliminate,) if eliminate else (_iterate, _eliminate):
        visits = method(jumps)
        visits = np.maximum(visits / visits.sum(), 0)
        residual = np.abs(jumps @ visits - visits).sum()
        if residual <= _LARGEST_RESIDUAL:
            times = visits / leaving
            return times / times.sum()
    raise NoAnswer(
        f"the Markov chain could not be solved accurately: its residual is {residual:.1e}, "
        f"past the limit of {_LARGEST_RESIDUAL:.0e}"
    )


def _factor(jumps: sparse.csc_array, diagonal: float, order: str) -> Any:
    """Factors diagonal * I - jumps. Its diagonal dominates, so it needs no pivoting."""
    matrix = sparse.csc_array(diagonal * sparse.eye_array(jumps.shape[0]) - jumps)
    return splu(matrix, permc_spec=order, diag_pivot_thresh=0, options={"SymmetricMode": True})


def _eliminate(jumps: sparse.csc_array) -> Floats:
    """Solves by inverse iteration. Fixing one state's weight would overflow if it is rare."""
    factors = _factor(jumps, 1 + _SHIFT, "MMD_AT_PLUS_A")
    visits = np.ones(jumps.shape[0])
    for _ in range(8):
        visits = factors.solve(visits / visits.sum())
    return visits


def _iterate(jumps: sparse.csc_array) -> Floats:
    """Solves by Gauss-Seidel sweeps, accelerated by a Krylov method.

    Only a new job moves the line to a later state, so one sweep carries it exactly from one new job
    to the next.
    """
    entries = sparse.tril(jumps, format="csr")
    until_entry = _factor(sparse.triu(jumps, format="csc"), 1, "NATURAL")

    def sweep(visits: Floats) -> Floats:
        return entries @ until_entry.solve(visits)

    guess = np.full(jumps.shape[0], 1 / jumps.shape[0])
    for _ in range(50):
        guess = (guess + sweep(guess)) / 2
    # The last term makes the solution sum to 1, and the system regular.
    system = LinearOperator(jumps.shape, lambda x: x - sweep(x) + guess * x.sum(), dtype=float)
    solution, _ = gcrotmk(system, guess, guess, rtol=1e-13, atol=0, m=20, k=10, maxiter=200)
    return until_entry.solve(solution)
