"""The textbook's symbols, such as N_out and Q3, and the metrics that they stand for."""

from simmodels.measure.metrics.catalog import catalog
from simmodels.model.model import Model

_OF_THE_LINE = {"arrived": "N_in", "served": "N_out", "time_in_system_total": "St_u"}
SYMBOLS = _OF_THE_LINE | {
    "no_wait": "N0",
    "queue_max": "Nq_max",
    "queue_end": "N_q, M1",
    "busy_end": "F",
    "service_total": "St_в",
    "wait_total": "St_w, Q2, Q5",
    "blocked_time": "Q3",
    "starved_time": "Q1, Q4",
}
_NUMBERED_SYMBOLS = {  # the phase, and its metric
    "q1": (0, "starved_time"),
    "q2": (0, "wait_total"),
    "q3": (0, "blocked_time"),
    "q4": (1, "starved_time"),
    "q5": (1, "wait_total"),
}


def textbook_metrics(model: Model, symbol: str) -> list[str]:
    """The metrics that a symbol such as N_out or Q3 stands for, if any."""
    symbol = symbol.casefold()
    prefixes = [f"{phase.name}." for phase in model.phases]
    if symbol in _NUMBERED_SYMBOLS:
        phase, metric = _NUMBERED_SYMBOLS[symbol]
        return [prefix + metric for prefix in prefixes[phase : phase + 1]]
    for metric, symbols in SYMBOLS.items():
        if symbol in symbols.casefold().split(", "):
            names = [prefix + metric for prefix in prefixes]
            return [metric] if metric in _OF_THE_LINE else [n for n in names if n in catalog(model)]
    return []
