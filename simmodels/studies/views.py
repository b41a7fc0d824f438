"""The ways in which results can be read: by a metric's name, as frames, and in a notebook."""

from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from simmodels.errors import ModelError
from simmodels.estimates.differences import MissingMetric
from simmodels.measure.metrics.choosing import metric_or_symbol
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.caution import Caution

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")
# What a notebook shows of a design. Output is built on studies, so `api.py` fills this in.
design_views: list[Callable[[Model], str]] = []


class ByMetric(Generic[Value]):
    """Lets a result be used as a dict from a metric's name, in any letter case, to its value."""

    model: Model
    metrics: Mapping[str, Value]
    warnings: Sequence[Caution] = ()

    def __getitem__(self, metric: str) -> Value:
        name = metric_or_symbol(self.model, str(metric))
        if (value := self._value(name)) is None:
            raise MissingMetric(f"this result has no value for {name}. {self._why_empty()}".strip())
        return value

    def _why_empty(self) -> str:
        """Why there are no figures at all, or nothing if there are some."""
        if any(value != Interval(None) for value in self.metrics.values()):
            return ""
        return " ".join(caution.message for caution in self.warnings) or "It was not simulated."

    def _value(self, name: str) -> Value | None:
        return self.metrics.get(name)

    def _can_give(self, name: str) -> bool:
        return name in self.metrics

    def __contains__(self, metric: object) -> bool:
        try:
            return self._can_give(metric_or_symbol(self.model, str(metric)))
        except ModelError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> KeysView[str]:
        return self.metrics.keys()


def metric_frame(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    """A frame of these records of metrics. With none, it still has its columns."""
    return frame(rows or {column: [] for column in ("metric", *Interval._fields, "unit")})


def frame(data: Any) -> "pd.DataFrame":
    """A pandas frame of the data, in which undefined means and limits are NaN."""
    import pandas as pd  # a third of a second that the command line does not need

    table = pd.DataFrame(data)
    return table.astype({column: float for column in Interval._fields if column in table})


def notebook_view(
    title: str, warnings: list[Caution], table: "pd.DataFrame", design: Model | None = None
) -> str:
    """The HTML with which a notebook shows a result, and the design that it features."""
    from html import escape

    notes = "".join(f"<p>Warning: {escape(warning.message)}</p>" for warning in warnings)
    # Merely looking at a result must not run the user's processes again.
    views = (
        "".join(view(design) for view in design_views) if design and not design.processes else ""
    )
    shown = table.to_html(float_format="{:.5g}".format, na_rep="", max_rows=200)
    return f"<p><b>{escape(title)}</b></p>{notes}{views}{shown}"
