"""The first comment of a draft: how near it came to its log, and what it can advise on."""

from simmodels.calibration.drafting.phases import DraftPhase
from simmodels.calibration.drafting.writing import comment
from simmodels.errors import listing
from simmodels.text.units import unit_for_rate, unit_for_time
from simmodels.wording.figures import number

_LABELS = {"throughput": "output", "wait_mean": "wait per job", "time_in_system_mean": "lead time"}
_NEAR = 1.25  # times the log's figure, or over it
_SLIGHT = 0.01  # of the lead time


def nearness_lines(
    nearness: dict[str, tuple[float, float]], phases: list[DraftPhase], time_unit: str | None
) -> list[str]:
    """A table of the log's figures and the draft's, and what follows from it."""
    lines = ["#", f"#   {'first to last stamp':24}{'log':>9}{'draft':>9}{'ratio':>8}"]
    missed = []
    for name, (seen, drafted) in nearness.items():
        choose = unit_for_rate if name == "throughput" else unit_for_time
        unit = choose(time_unit, max(seen, drafted))
        label = _LABELS[name] + (f" ({unit.name})" if unit.name else "")
        figures = "".join(f"{number(x * unit.factor, 3):>9}" for x in (seen, drafted))
        lines.append(
            f"#   {label:24}{figures}{f'{drafted / seen:.2f}' if seen else '':>8}".rstrip()
        )
        slack = _SLIGHT * nearness["time_in_system_mean"][0] * (name == "wait_mean")
        if not seen / _NEAR - slack <= drafted <= seen * _NEAR + slack:
            missed.append(_LABELS[name])
    lines.append("#")
    if missed:
        text = f"The draft misses the log's {listing(missed)}, so do not decide anything on it yet."
        lines += comment(f"{text} 'simmodels check' says where to look.")
    waited = sum(phase.station.waits.sum() for phase in phases)
    if delayed := sum(phase.delay * len(phase.station.waits) for phase in phases):
        lines += comment(
            f"About {min(delayed / waited, 1):.0%} of the waiting is not explained by channels or "
            "their hours. It is in the delays 'before' the phases, and more channels will not "
            "shorten it."
        )
    return lines
