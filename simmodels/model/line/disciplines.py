"""The orders in which a queue can serve the jobs of one priority. A new one is a new row."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from simmodels.model import fields
from simmodels.model.formulas.formula import Formula, read_arithmetic
from simmodels.model.formulas.leaves import JOB_WORK_LEFT
from simmodels.model.keys import declare
from simmodels.model.sections import Scope, Section


class Waiting(NamedTuple):
    """What a discipline knows about a waiting job. Times are in ticks."""

    entry: int  # rises with each job that enters
    arrived: int  # when it came into the line
    due: int  # later than any other time, if it has no due date
    value: Any  # of the discipline's formula; with `uses_service`, the job's service time here
    chance: float  # a random turn, which makes every waiting job as likely as another to be next


class Discipline(NamedTuple):
    """The job with the lowest key goes first. Equal keys, or no key, keep the order of entry."""

    key: Callable[[Waiting], float] | None
    words: str  # for a report
    uses_service: bool = False  # then the time must not depend on the channel
    uses_chance: bool = False
    uses_due: bool = False
    formula: Formula | None = None

    @property
    def dispatches(self) -> bool:
        """Whether a free channel chooses only after all that finds a place at that instant."""
        return self.uses_due or self.formula is not None


DISCIPLINES = {
    "fifo": Discipline(None, "the first job in is served first"),
    "lifo": Discipline(lambda job: -job.entry, "the last job in is served first"),
    "random": Discipline(lambda job: job.chance, "jobs are served at random", uses_chance=True),
    "shortest": Discipline(
        lambda job: job.value, "the shortest job is served first", uses_service=True
    ),
    # It has no key, since each channel looks for its own present type.
    "same_type": Discipline(None, "jobs of the type in hand are served first"),
    "earliest_due": Discipline(
        lambda job: job.due, "the job that is due first is served first", uses_due=True
    ),
    # Slack is also less the present time, but that is the same for every job.
    "least_slack": Discipline(
        lambda job: job.due - job.value,
        "the job with the least time to spare is served first",
        uses_due=True,
        formula=Formula("job.work_left", JOB_WORK_LEFT),
    ),
}


class Lowest(Section):
    """A discipline of the user's own."""

    lowest: Annotated[Formula, fields.read_by(read_arithmetic, str)] = declare(
        about="a formula, such as job.due - job.work_left",
        says="the job with the lowest {} is served first",
    )


def discipline_of(typed: str | Lowest) -> Discipline:
    """The discipline that the key of a phase stands for."""
    if isinstance(typed, str):
        return DISCIPLINES[typed]
    return Discipline(lambda job: job.value, "", formula=typed.lowest)


_read_name = fields.choice(*DISCIPLINES)


def _read_discipline(raw: Any, scope: Scope) -> str | Lowest:
    return Lowest.model_validate(raw, context=scope) if isinstance(raw, dict) else _read_name(raw)


_Named = Annotated[str, fields.read_by(_read_name)]
AnyDiscipline = Annotated[str | Lowest, fields.read_by(_read_discipline, _Named | Lowest)]
