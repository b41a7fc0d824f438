"""A figure of a log beside the model's, and what a difference in it points to."""

from collections.abc import Sequence
from typing import NamedTuple

_CLEAR = 3  # a distance that chance seldom gives, even among many figures
_BETWEEN = "Look first at the routes, and at time that jobs spend between phases."
# Causes come before their effects. `{}` is the phase.
_ADVICE = {
    "throughput": "Look first at the arrivals, and at jobs that are lost or give up.",
    "{}.service_mean": "Look first at the time of the work at {}.",
    "{}.throughput": "Look first at the routes that lead to {}.",
    "{}.wait_mean": (
        "Jobs wait longer at {} than in the model. Look for a channel too many in the model, or "
        "for breaks, shifts, shared staff, travel, or jobs that come in bunches."
    ),
    "{}.most_at_work": "Look first at the number of channels at {}.",
    "{}.busy_mean": "Look first at how much work comes to {}.",
    "time_in_system_mean": _BETWEEN,
    "time_in_system_p95": _BETWEEN,
}
_SHORTER_WAITS = (
    "Jobs wait less at {} than in the model. Look for a channel too few in the model, for help "
    "at busy times, or for jobs that give up or come by appointment."
)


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


def where_to_look(comparisons: Sequence[Comparison]) -> str:
    """A sentence on the likeliest cause of a disagreement, or nothing."""
    outside = sorted((own for own in comparisons if own.outside), key=lambda own: -own.distance)
    clear = [own for own in outside if own.distance >= _CLEAR] or outside
    for pattern, advice in _ADVICE.items():
        for own in clear:
            phase = own.metric.rpartition(".")[0]
            if own.metric == pattern.format(phase):
                is_shorter = pattern.endswith("wait_mean") and own.observed < own.mean
                return (_SHORTER_WAITS if is_shorter else advice).format(phase)
    return ""
