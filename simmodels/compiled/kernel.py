"""The recursion for a first-in-first-out line, which needs no event list.

With c channels and b waiting places at a phase, and r counting its jobs from 1:

    start[r]  = max(entered[r], left[r - c])
    finish[r] = the earliest not yet used among the first r + c - 1 starts
    left[r]   = max(finish[r], next.left[r - next.c - next.b]) = next.entered[r]

The arrival that would be the mth let in is lost if first.left[m - c - b] is later.

A failure on the busy clock adds its repair to finish[r]. If it comes just as the work ends, the job
leaves but the channel stays down, so other channels may be free before it.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit

from simmodels.arrays import Integers

# Numba's cache notices changes to this file alone, so it imports no values.
_NEVER = 2**62
_JOB, _CHANNEL, _ENTERED, _STARTED, _FINISHED, _LEFT, _WORK, _LIFE_AT_START = range(8)
_LIFE, _NEXT_DRAW, _LAST_DRAW, _REPAIRED, _UNKNOWN_FROM = range(5)
_FEW_PHASES = 3
_AHEAD = np.uint64(256)
_ONE = np.uint64(1)  # unsigned indices spare Numba its test for negative ones


@njit(inline="always")
def _before(finish: Any, row: Any, other: Any, other_row: Any) -> Any:
    return finish - (row < other_row) < other


@njit(inline="always")
def _ordered(finish: Any, row: Any, other: Any, other_row: Any) -> Any:
    """The earlier job and then the later, chosen without a branch."""
    swap = (row ^ other_row) * np.uint64(_before(other, other_row, finish, row))
    return min(finish, other), row ^ swap, max(finish, other), other_row ^ swap


def _pass_through(
    arrivals: Integers,  # [replication, slot]; a slot is a job's place in this call
    services: Integers,  # [phase, replication, slot]
    numbers: Integers,  # [slot]
    inside: Integers,  # (phase, slot, entered) of the jobs in the first slots, last phase first
    channels: Integers,  # [phase]
    places: Integers,  # [phase]
    saturated: bool,
    last_arrival: int,
    freed: Integers,  # [time or channel, phase, turn]: given for the first c turns, then filled in
    visits: Integers,  # out: [column, phase, row]
    jobs: Integers,  # out: [arrived, left, served or waited, row]; waited is added to
    losses: Integers,  # out: [job or time, row]
    offsets: Integers,  # out: [visits of each phase, then jobs, then losses; replication + 1]
    # The rest is for lines with breakdowns. Numba compiles a version without it for the others.
    wear: Any = None,  # [column, machine], kept up to date; a machine is a channel in a replication
    first_machines: Any = None,  # [phase]; negative if the phase never fails
    cycles: Any = None,  # [uptime or repair, draw]
    failures: Any = None,  # out: [row of the visit, time or end of the repair; failure]
    next_failures: Any = None,  # [phase]: where its next failure is written; kept up to date
) -> None:
    phases = len(channels)
    entered, left, held = np.zeros((3, phases), np.uint64)
    # For each phase, a heap of the jobs whose turn to leave is not known yet.
    due = np.empty((phases, channels.max() + 1), np.int64)
    rows = np.empty((phases, channels.max() + 1), np.uint64)

    last_late_repair = np.zeros(1, np.int64)  # when it ends; a late one begins as its job ends

    def exchange(k: Any, finish: Any, row: Any) -> Any:
        """Puts a job on the heap and takes off the earliest, which may be the same."""
        size = held[k]
        if size == 0:
            return finish, row
        earliest, earliest_row, finish, row = _ordered(finish, row, due[k, 0], rows[k, 0])
        at = np.uint64(0)
        child = _ONE
        while child < size:  # always to the bottom: a test for stopping early is hard to predict
            other = min(child + _ONE, size - _ONE)
            child += np.uint64(
                _before(due[k, other], rows[k, other], due[k, child], rows[k, child])
            )
            due[k, at], rows[k, at], finish, row = _ordered(
                finish, row, due[k, child], rows[k, child]
            )
            at = child
            child = child + child + _ONE
        due[k, at] = finish
        rows[k, at] = row
        return earliest, earliest_row

    def hold(k: Any, finish: Any, row: Any) -> None:
        at = held[k]
        held[k] += _ONE
        while at and finish < due[k, (at - _ONE) >> _ONE]:
            parent = (at - _ONE) >> _ONE
            due[k, at] = due[k, parent]
            rows[k, at] = rows[k, parent]
            at = parent
        due[k, at] = finish
        rows[k, at] = row

    def machine_of(run: Any, k: Any, channel: Any) -> Any:
        return np.uint64(first_machines[k] + np.int64(run) * channels[k] + channel - 1)

    def work_and_fail(k: Any, row: Any, machine: Any, time: Any, work: Any) -> Any:
        """When the work that starts at this time is finished."""
        life = wear[_LIFE, machine]
        while life <= work:
            work -= life
            time = min(time + life, _NEVER)
            draw = wear[_NEXT_DRAW, machine]
            if draw == wear[_LAST_DRAW, machine]:
                wear[_UNKNOWN_FROM, machine] = min(wear[_UNKNOWN_FROM, machine], time)
                time = _NEVER
                work = 0
                break
            wear[_NEXT_DRAW, machine] = draw + 1
            wear[_REPAIRED, machine] = repaired = min(time + cycles[1, draw], _NEVER)
            life = cycles[0, draw + 1]
            failures[0, next_failures[k]] = row
            failures[1, next_failures[k]] = time
            failures[2, next_failures[k]] = repaired
            next_failures[k] += 1
            if work == 0:
                last_late_repair[0] = max(last_late_repair[0], repaired)
                break
            time = repaired
        wear[_LIFE, machine] = life - work
        return min(time + work, _NEVER)

    def free_in_turn(run: Any, k: Any, last: Any, time: Any) -> None:
        """Sorts the channel just freed in among those that are still down."""
        channel = freed[1, k, last]
        repaired = wear[_REPAIRED, machine_of(run, k, channel)]
        is_late = repaired > time
        time = max(time, repaired)
        turn = np.int64(last)
        while turn > np.int64(entered[k]) and (
            freed[0, k, turn - 1] > time
            or (is_late and freed[0, k, turn - 1] == time and freed[1, k, turn - 1] > channel)
        ):
            freed[0, k, turn] = freed[0, k, turn - 1]
            freed[1, k, turn] = freed[1, k, turn - 1]
            turn -= 1
        freed[0, k, turn] = time
        freed[1, k, turn] = channel

    def move(run: Any, first: Any, slot: Any, time: Any, draining: bool) -> None:
        """A job enters a phase. That settles which job leaves it next, which enters the next..."""
        for k in range(np.uint64(first), np.uint64(phases)):
            if draining and k == np.uint64(first):
                held[k] -= _ONE
                finish = due[k, held[k]]
                row = rows[k, held[k]]
            else:
                turn = entered[k]
                entered[k] += _ONE
                row = np.uint64(offsets[k, run]) + turn
                start = max(time, freed[0, k, turn])
                work = services[k, run, slot]
                finish = min(start + work, _NEVER)
                channel = freed[1, k, turn]
                visits[_JOB, k, row] = slot
                visits[_CHANNEL, k, row] = channel
                visits[_ENTERED, k, row] = time
                visits[_STARTED, k, row] = start
                if wear is not None and first_machines[k] >= 0:
                    machine = machine_of(run, k, channel)
                    visits[_WORK, k, row] = work
                    visits[_LIFE_AT_START, k, row] = life = wear[_LIFE, machine]
                    if work < life:
                        wear[_LIFE, machine] = life - work
                    else:
                        finish = work_and_fail(k, row, machine, start, work)
                visits[_FINISHED, k, row] = finish
                jobs[3, np.uint64(offsets[phases, run]) + slot] += start - time
                if np.int64(held[k]) + 1 < channels[k] and (held[k] == 0 or due[k, 0] > start):
                    hold(k, finish, row)
                    time = _NEVER  # until a later move takes the job to the end of the line
                    break  # with a return here, Numba counts references for each job
            time, row = exchange(k, finish, row)
            after = k + _ONE
            if after < np.uint64(phases) and np.int64(entered[after]) >= places[after]:
                time = max(time, freed[0, after, entered[after] - np.uint64(places[after])])
            turn = np.uint64(channels[k]) + left[k]
            left[k] += _ONE
            freed[0, k, turn] = time
            freed[1, k, turn] = visits[_CHANNEL, k, row]
            if wear is not None and last_late_repair[0] > time and first_machines[k] >= 0:
                free_in_turn(run, k, turn, time)
            slot = np.uint64(visits[_JOB, k, row])
            visits[_JOB, k, row] = numbers[slot]
            visits[_LEFT, k, row] = time
        jobs[1, np.uint64(offsets[phases, run]) + slot] = time

    def settle(run: Any, closed: Any) -> None:
        """Moves on the jobs that may free a channel sooner than the next in turn is repaired.

        The first `closed` phases get no more jobs, so all theirs move on.
        """
        k = phases - 1
        while k >= 0:
            if held[k] and (k < closed or due[k, 0] < freed[0, k, entered[k]]):
                move(run, k, np.uint64(0), 0, True)
                k = phases
            k -= 1

    def fetch_ahead(run: Any) -> None:
        """The processor cannot follow so many arrays at once, but can clear a stretch of each."""
        for k in range(phases):
            row = offsets[k, run] + np.int64(entered[k])
            turn = channels[k] + np.int64(left[k])
            for column in range(len(visits)):
                visits[column, k, row : row + np.int64(_AHEAD)] = 0
            for column in range(len(freed)):
                freed[column, k, turn : turn + np.int64(_AHEAD)] = 0

    slot: Any
    for run in range(np.uint64(len(arrivals))):
        entered[:] = 0
        left[:] = 0
        if wear is not None:
            last_late_repair[0] = wear[_REPAIRED].max() if len(arrivals) == 1 else 0
        fed = np.uint64(offsets[phases, run])
        lost = offsets[phases + 1, run]
        for index in range(np.uint64(arrivals.shape[1])):
            if phases > _FEW_PHASES and not index & (_AHEAD - _ONE):
                fetch_ahead(run)
            k = 0
            slot = index
            time = arrivals[run, index]
            jobs[0, fed] = time
            jobs[2, fed] = 1
            if index < np.uint64(len(inside)):
                k = inside[index, 0]
                slot = np.uint64(inside[index, 1])
                time = inside[index, 2]
            else:
                ahead = np.int64(entered[0]) - places[0]
                room_at = freed[0, 0, np.uint64(ahead)] if ahead >= 0 else 0
                if saturated:
                    jobs[0, fed] = time = max(time, room_at)
                if time > last_arrival:
                    break
                if room_at > time:
                    jobs[1, fed] = time
                    jobs[2, fed] = 0
                    losses[0, lost] = numbers[slot]
                    losses[1, lost] = time
                    fed = fed + _ONE
                    lost = lost + 1
                    continue
            fed += _ONE
            move(run, k, slot, time, False)
            if wear is not None and last_late_repair[0]:
                settle(run, 0)
        for k in range(phases):
            if wear is not None:
                settle(run, k + 1)
            else:
                while held[k]:
                    move(run, k, np.uint64(0), 0, True)
            offsets[k, run + _ONE] = offsets[k, run] + np.int64(entered[k])
        offsets[phases, run + _ONE] = fed
        offsets[phases + 1, run + _ONE] = lost


def _split_work(visits: Integers, failures: Integers, spans: Integers) -> None:
    """Writes the stretches of work, of which each failure makes one more, in the visits' order."""
    first = 0
    for earlier in range(failures.shape[1] + 1):
        is_failure = earlier < failures.shape[1]
        end = failures[0, earlier] + 1 if is_failure else visits.shape[1]
        for row in range(np.uint64(first), np.uint64(end)):
            span = row + np.uint64(earlier)
            spans[0, span] = visits[_CHANNEL, row]
            spans[1, span] = visits[_JOB, row]
            spans[2, span] = visits[_STARTED, row]
            spans[3, span] = visits[_FINISHED, row]
        if earlier:
            resumed = min(failures[2, earlier - 1], visits[_FINISHED, first])
            spans[2, first + earlier] = resumed
        if is_failure:
            first = end - 1
            spans[3, first + earlier] = failures[1, earlier]


def _compiled(function: Any) -> Any:
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Numba found no folder that it may write its cache to
        return njit(nogil=True)(function)


pass_through = _compiled(_pass_through)
split_work = _compiled(_split_work)
