"""The records of the stretch that is replayed: from the warm-up on, as far as a page can hold."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.errors import Deadlock
from simmodels.measure.records import Block, RecordTable
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.workload.plan import Plan

# A change is the beginning or the end of a record. Each takes up to 30 bytes of the page.
_MOST_CHANGES = 45_000
_FEWEST_CHANGES = 15_000
_FEWEST_INSTANTS = 30  # however much happens in each
_CHANGES_PER_PHASE = 5_000
_CHANGES_PER_CHANNEL = 60

JOBS = ("", "jobs")
LOSSES = ("", "losses")
Key = tuple[int | str, Any]  # a phase's index with "visits", "queue" or a state; or a pool's holds


@dataclass(frozen=True)
class Stretch:
    """Every record that touches the ticks from `start` to `end`, once."""

    plan: Plan
    end: int
    is_to_the_end: bool  # of the replication
    records: dict[Key, Any]  # the columns of each kind that occurs

    @property
    def start(self) -> int:
        return self.plan.warmup


def first_stretch(model: Model) -> Stretch | None:
    """Runs the first replication again, but only so far. None if it never gets past the warm-up."""
    plan = Plan(model)
    channels = sum(int(phase.channels) for phase in model.phases if not phase.is_delay)
    wanted = _CHANGES_PER_PHASE * len(model.phases) + _CHANGES_PER_CHANNEL * channels
    wanted = min(max(wanted, _FEWEST_CHANGES), _MOST_CHANGES)
    share_of_warmup = float(model.run.warmup_time) / (plan.size.length or 1)
    blocks = Runs().first_records(plan, effort.visits(model, 1) * share_of_warmup)
    closed: dict[Key, list[Any]] = defaultdict(list)
    last = None
    ends: list[Integers] = []
    with suppress(Deadlock):  # a search judges its winner on other replications
        for block in blocks:
            if block.watermark[0] < plan.warmup:
                continue
            last = block
            since = max(int(block.since[0]), plan.opening)
            for key, table in _tables(model, block):
                _, end = table.columns.stretch()
                has_ended = (end > since) & (end <= block.watermark[0])
                closed[key].append(table.where(has_ended).columns)
                ends.append(end[has_ended & (end > plan.warmup)])
            ticks = np.concatenate(ends)
            if 2 * len(ticks) >= wanted and len(np.unique(ticks)) >= _FEWEST_INSTANTS:
                break
    return _cut(plan, last, closed, wanted) if last else None


def _cut(plan: Plan, last: Block, parts: dict[Key, list[Any]], wanted: int) -> Stretch:
    """Adds the records that outlast the last block, and ends after so many changes."""
    reached = int(last.watermark[0])
    for key, table in _tables(plan.model, last):
        begin, end = table.columns.stretch()
        parts[key].append(table.where((begin <= reached) & (end > reached)).columns)
    tables = {key: _joined(pieces) for key, pieces in parts.items()}
    changes = np.concatenate(
        [times for table in tables.values() for times in table.columns.stretch()]
    )
    changes = np.sort(changes[(changes > plan.warmup) & (changes <= reached)])
    end = reached
    if len(changes) > wanted:
        instants = np.unique(changes)
        count = max(int(instants.searchsorted(changes[wanted])), _FEWEST_INSTANTS)
        end = int(instants[count - 1]) if count < len(instants) else reached
    touching = {
        k: table.where(table.columns.stretch()[0] <= end).columns for k, table in tables.items()
    }
    return Stretch(plan, end, last.is_last and end == reached, touching)


def _tables(model: Model, block: Block) -> Iterator[tuple[Key, RecordTable[Any]]]:
    yield JOBS, block.jobs.of_types([job_type.counted for job_type in model.job_types])
    for k, records in enumerate(block.phases):
        yield (k, "visits"), records.visits
        yield (k, "queue"), records.queue
        yield from (((k, state), spans) for state, spans in records.states.items())
    losses = [block.losses, *(records.losses for records in block.phases)]
    yield from ((LOSSES, table) for table in losses if table)
    yield from (item for item in block.holds.items() if item[0][1] not in ("values", "overtime"))


def _joined(parts: list[Any]) -> RecordTable[Any]:
    columns = zip(*parts, strict=True)
    records = type(parts[0])(
        *(None if pieces[0] is None else np.concatenate(pieces) for pieces in columns)
    )
    return RecordTable(records, np.array([0, len(records[0])]))
