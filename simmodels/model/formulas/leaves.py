"""What the numbers and names of a formula stand for, once they are looked up."""

from dataclasses import dataclass, field
from fractions import Fraction

OF_A_PHASE = ("waiting", "busy", "blocked", "down", "free", "present")
OF_A_JOB = ("type", "age", "work", "visit")
OF_AN_ORDER = ("size", "due", "work_left")  # an attribute with such a name is meant instead


@dataclass(frozen=True)
class Constant:
    """A number, or a numeric setting. A time is in the model's unit."""

    value: Fraction


@dataclass(frozen=True)
class TypeOfJob:
    """The name of a type, which `job.type` is compared with."""

    name: str


@dataclass(frozen=True)
class Reading:
    """A part of the present state."""

    subject: str  # line, job, attribute, phase, resource or stock
    quantity: str  # such as waiting; of an attribute, its name
    owner: str = ""  # the name of the phase, resource or stock
    job_type: str | None = None  # of the jobs present that it counts
    text: str = field(default="", compare=False)  # as it was typed

    @property
    def needs_a_job(self) -> bool:
        return self.subject in ("job", "attribute")

    @property
    def is_time(self) -> bool:
        """Whether it is kept in ticks, as attributes are too. The others are whole numbers."""
        times = ("now", "age", "work", "due", "work_left")
        return self.subject == "attribute" or self.quantity in times

    @property
    def changes_in_a_queue(self) -> bool:
        """Whether it may change while a job waits."""
        return not self.needs_a_job or self == JOB_AGE


NOW = Reading("line", "now", text="now")
IN_SYSTEM = Reading("line", "in_system", text="in_system")
JOB_TYPE = Reading("job", "type")
JOB_AGE = Reading("job", "age")
JOB_WORK = Reading("job", "work")
JOB_VISIT = Reading("job", "visit")
JOB_SIZE = Reading("job", "size")
JOB_DUE = Reading("job", "due")
JOB_WORK_LEFT = Reading("job", "work_left")
# A setting that is not known yet, because the model is being read for the first time.
UNREAD = Reading("line", "setting")
