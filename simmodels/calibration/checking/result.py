"""What `check` found: each figure of a log beside the model's, and the verdict."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from simmodels.calibration.measuring.figures import kind_of
from simmodels.cautions import Caution
from simmodels.errors import listing
from simmodels.model.model import Model
from simmodels.studies.frames import frame, notebook_view
from simmodels.text.units import Unit, unit_for_rate, unit_for_time
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.04  # the share of a true model's logs that are said to disagree with it
_MOST_NAMED = 3


class Comparison(NamedTuple):
    """One figure of the log, beside its mean and its range over the replications."""

    metric: str
    observed: float
    mean: float
    low: float
    high: float
    outside: bool
    distance: float  # from the model: in standard deviations, or with no chance in tolerances

    @property
    def side(self) -> str:
        """Whether the log is `above` or `below` the model's range; nothing if it is within."""
        if not self.outside:
            return ""
        return "above" if self.observed > self.high else "below"


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """What `check` returns: a log's figures beside a model's.

    Attributes:
        sentence: The verdict in words, with the likeliest cause if they disagree.
        p_value: The share of replications that are as extreme as the log; None with no chance.
        warnings: What was left out of the comparison, and why.
    """

    model: Model
    log_name: str
    visits: int  # of the log, that were compared
    length: float  # of the period that they cover
    replications: int
    comparisons: list[Comparison]
    cause: str  # of a disagreement
    p_value: float | None  # None if the model has no chance
    warnings: list[Caution]
    files: list[Path]

    @property
    def agrees(self) -> bool:
        """Whether the log could be one of the model's own."""
        return not self.outside if self.p_value is None else self.p_value > LEVEL

    @property
    def outside(self) -> list[str]:
        """The figures that lie outside the model's range, the furthest first."""
        ordered = sorted(self.comparisons, key=lambda each: -each.distance)
        return [each.metric for each in ordered if each.outside]

    @property
    def sentence(self) -> str:
        """The answer in words."""
        count = len(self.comparisons)
        outside = self.outside
        where = "the range that 95% of replications span"
        if self.p_value is None:
            where = "1% either side of the model, which has no chance"
        verdict = f"The model and the log {'agree' if self.agrees else 'disagree'}."
        if not outside and self.agrees:
            return f"{verdict} All {plural(count, 'figure')} are within {where}."
        names = outside[:_MOST_NAMED]
        names += [f"{len(outside) - len(names)} more"] if len(outside) > len(names) else []
        verb = "is" if len(outside) == 1 else "are"
        found = f"Of {plural(count, 'figure')}, {listing(names) or 'none'} {verb} outside {where}."
        if self.agrees:
            return f"{verdict} {found} Among so many figures, chance can explain that."
        return " ".join(filter(None, (verdict, self.cause, found)))

    def rows(self) -> list[dict[str, Any]]:
        """A record for each figure."""
        return [each._asdict() for each in self.comparisons]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each figure, by its name."""
        return frame(self.rows()).set_index("metric")

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.summary.to_string()}"

    def _repr_html_(self) -> str:
        return notebook_view(self.sentence, self.warnings, self.summary)


def figure_unit(result: CheckResult, comparison: Comparison) -> Unit:
    """The unit in which a person would give a figure."""
    kind = kind_of(comparison.metric)
    if kind == "count":
        return Unit("", 1)
    choose = unit_for_rate if kind == "rate" else unit_for_time
    return choose(result.model.time_unit, max(comparison.observed, comparison.mean))
