"""Results as tables of text for people, which the terminal and the report both lay out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from simmodels.loading.designs import write_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.states import STATES, USUAL
from simmodels.model.distributions.scipy_law import is_frozen_law, law_entries
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.estimates.wording import figure, label, number, plural, shown, shown_unit
from simmodels.studies.fitting.fit import FitResult
from simmodels.studies.results import RunResult, SearchResult, SweepResult, TheoryResult
from simmodels.text.quantities import SECONDS, write_time

_LINE_ROWS = {
    "arrived": "N_in",
    "served": "N_out",
    "lost": "",
    "loss_share": "",
    "abandoned": "",
    "abandon_share": "",
    "throughput": "",
    "time_in_system_mean": "",
    "time_in_system_p95": "",
    "time_in_system_total": "St_u",
}
_PHASE_ROWS = {
    **{f"{state.name}_share": "" for state in STATES},
    "wait_mean": "",
    "wait_p95": "",
    "on_time_share": "",
    "no_wait": "N0",
    "queue_mean": "",
    "queue_max": "Nq_max",
    "queue_end": "N_q, M1",
    "service_total": "St_в",
    "wait_total": "St_w, Q2, Q5",
    "blocked_time": "Q3",
    "starved_time": "Q1, Q4",
    "idle_time": "",
}
_NUMBERED_SYMBOLS = {  # the phase, and its metric
    "q1": (0, "starved_time"),
    "q2": (0, "wait_total"),
    "q3": (0, "blocked_time"),
    "q4": (1, "starved_time"),
    "q5": (1, "wait_total"),
}
_ONLY_IF_SEEN = (
    "abandoned",
    "abandon_share",
    *(f"{state.name}_share" for state in STATES if state not in USUAL),
)
_LONG_LINE_COLUMNS = ("busy_share", "blocked_share", "starved_share", "wait_mean", "queue_max")
_TYPE_COLUMNS = ("served", "lost", "abandoned", "time_in_system_mean")
_MOST_PHASES_IN_FULL = 6
_MOST_TYPE_ROWS = 24


class Sheet(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    fixed: int = 1  # the first columns, which say what a row is


def textbook_metrics(model: Model, symbol: str) -> list[str]:
    """The metrics that a symbol such as N_out or Q3 stands for, if any."""
    symbol, phases = symbol.casefold(), [f"{phase.name}." for phase in model.phases]
    if symbol in _NUMBERED_SYMBOLS:
        phase, metric = _NUMBERED_SYMBOLS[symbol]
        return [prefix + metric for prefix in phases[phase : phase + 1]]
    known = catalog(model)
    return [
        prefix + metric
        for rows, prefixes in ((_LINE_ROWS, [""]), (_PHASE_ROWS | {"busy_end": "F"}, phases))
        for metric, symbols in rows.items()
        if symbol in symbols.casefold().split(", ")
        for prefix in prefixes
        if prefix + metric in known
    ]


def describe_run(model: Model, replications: int | None, engine: str) -> str:
    run = model.run
    if run.duration:
        length = f"of {write_time(run.duration, model.time_unit)}"
    else:
        length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    if run.warmup_time:
        length += f" after a warm-up of {write_time(run.warmup_time, model.time_unit)}"
    count = "Replications" if replications is None else plural(replications, "replication")
    text = f"{count} {length}; seed {run.seed}; {engine} engine."
    if model.is_random and replications != 1:
        text += f" Figures have their {run.confidence * 100:g}% confidence intervals."
    return text


def run_sheets(result: RunResult) -> list[Sheet]:
    model = result.model
    line_rows = _LINE_ROWS if model.run.duration else _LINE_ROWS | {"duration": ""}
    sheets = [_by_metric(result, "Whole line", line_rows, {"value": ""})]
    phases = {phase.name: f"{phase.name}." for phase in model.phases}
    if len(phases) <= _MOST_PHASES_IN_FULL:
        sheets.append(_by_metric(result, "Phases", _PHASE_ROWS, phases))
    else:
        sheets.append(_by_owner(result, "Phases", _LONG_LINE_COLUMNS, list(phases)))
    if model.types:
        sheets.append(_by_owner(result, "Types", _TYPE_COLUMNS, model.types))
        pairs = [f"{phase}.{name}" for phase in phases for name in model.types]
        met = [pair for pair in pairs if result.metrics[f"{pair}.started"].mean]
        if 1 < len(met) <= _MOST_TYPE_ROWS:
            sheets.append(
                _by_owner(result, "Waits by type", ("started", "wait_mean", "wait_p95"), met)
            )
    if model.resources:
        sheets.append(
            _by_owner(result, "Resources", ("busy_share", "busy_time"), list(model.resources))
        )
    return sheets + ([cost_sheet(result)] if result.costs else [])


def chosen_sheet(result: RunResult, metrics: Sequence[str]) -> Sheet:
    model = result.model
    rows = [[label(model, name), shown(model, name, result.metrics[name])] for name in metrics]
    return Sheet(["metric", "value"], rows)


def _by_metric(
    result: RunResult, title: str, symbols: dict[str, str], owners: dict[str, str]
) -> Sheet:
    model, rows = result.model, []
    for metric, symbol in symbols.items():
        names = [prefix + metric for prefix in owners.values()]
        known = [name for name in names if name in result.metrics]
        if known and (metric not in _ONLY_IF_SEEN or any(result.metrics[n].mean for n in known)):
            cells = [shown(model, known[0], result.metrics.get(name)) for name in names]
            rows.append([label(model, known[0], metric), symbol, *cells])
    return Sheet([title, "textbook", *owners], rows, 2)


def _by_owner(
    result: RunResult, title: str, metrics: Sequence[str], owners: Sequence[str]
) -> Sheet:
    model = result.model
    header = [label(model, f"{owners[0]}.{metric}", metric) for metric in metrics]
    rows = [
        [owner, *(shown(model, f"{owner}.{m}", result.metrics[f"{owner}.{m}"]) for m in metrics)]
        for owner in owners
    ]
    return Sheet([title, *header], rows)


def cost_sheet(result: RunResult) -> Sheet:
    model = result.model
    rows = [
        [
            name,
            price,
            figure(result.costs[name]),
            shown(model, "cost_rate", result.cost_rates[name]),
        ]
        for name, price in zip(result.costs, model.prices.values(), strict=False)
    ]
    rows.append(["total", "", *(shown(model, n, result.metrics[n]) for n in ("cost", "cost_rate"))])
    rows.append(["cost_per_job", "", figure(result.metrics["cost_per_job"]), ""])
    if result.metrics["investment"].mean:
        rows.append(["investment", "once", figure(result.metrics["investment"]), ""])
    return Sheet(["Costs", "price", "cost", label(model, "cost_rate")], rows, 2)


def period_sheet(result: RunResult, metrics: Sequence[str] = ()) -> Sheet:
    model, course = result.model, result.course
    known = list(course[0].metrics) if course else []
    waits = [name for name in known if name.endswith((".wait_mean", ".busy_share"))][:6]
    usual = [
        n
        for n in ("arrived", "served", "lost", "abandoned", *waits)
        if any(p.metrics[n].mean for p in course)
    ]
    names = [name for name in metrics if name in known] or usual

    def cell(name: str, interval: Interval) -> str:
        return "0" if interval.mean == 0 else shown(model, name, interval)  # mostly quiet hours

    rows = [
        [_period_name(result, p.begin), *(cell(name, p.metrics[name]) for name in names)]
        for p in course
        if any(interval.mean for interval in p.metrics.values())  # not the hours when it is closed
    ]
    return Sheet(["from", *(label(model, name) for name in names)], rows)


def _period_name(result: RunResult, time: float) -> str:
    unit, every = result.model.time_unit, result.every
    if unit and every and every * SECONDS[unit] % 60 == 0 and every * SECONDS[unit] < SECONDS["d"]:
        return "{}:{:02}".format(*divmod(round(time * SECONDS[unit] / 60), 60))
    return write_time(time, unit)


def design_sheet(result: SweepResult, designs: Sequence[RunResult], names: Sequence[str]) -> Sheet:
    model = result.model
    columns = {path: [write_value(d.settings[path]) for d in designs] for path in result.paths}
    if any(design.status for design in designs):
        columns["status"] = [design.status or "" for design in designs]
    if len({design.replication_count for design in result.designs}) > 1:
        columns["runs"] = [f"{design.replication_count:,}" for design in designs]
    for name in names:
        columns[label(model, name)] = [shown(model, name, d.metrics.get(name)) for d in designs]
    return Sheet(
        list(columns), list(map(list, zip(*columns.values(), strict=True))), len(result.paths)
    )


def difference_sheet(
    result: SweepResult, designs: Sequence[RunResult], names: Sequence[str]
) -> Sheet:
    model = result.model
    rows = [
        [
            *map(write_value, d.settings.values()),
            *(shown(model, n, d.difference.get(n), "+") for n in names),
        ]
        for d in designs
        if d.difference
    ]
    return Sheet([*result.paths, *(label(model, name) for name in names)], rows, len(result.paths))


def theory_sheet(
    exact: TheoryResult, names: Sequence[str], beside: RunResult | None = None
) -> Sheet:
    model, rows = exact.model, []
    for name in (name for name in names or exact.metrics if name in exact.metrics):
        value = number(exact.metrics[name] * shown_unit(model, name)[1], 4 if beside else 6)
        simulated = [shown(model, name, beside.metrics[name])] if beside else []
        rows.append([label(model, name), value, *simulated])
    return Sheet(["metric", "exact", *(["simulated"] if beside else [])], rows)


def fit_sheet(result: FitResult) -> Sheet:
    least = min((candidate.bic for candidate in result.candidates), default=0)
    rows = [
        [
            c.distribution["dist"],
            ", ".join(f"{key} {value:g}" for key, value in list(c.distribution.items())[1:]),
            f"{c.distance:.3f}",
            f"{c.bic - least:+,.1f}",
            "yes" if c.fits else "no",
        ]
        for c in result.candidates
    ]
    return Sheet(["distribution", "parameters", "distance", "BIC", "fits"], rows, 2)


def describe_sample(result: FitResult) -> str:
    unit = f" {result.time_unit}" if result.time_unit else ""
    spread = "" if result.sd is None else f", sd {number(result.sd)}{unit}"
    return f"{plural(result.count, 'observation')}; mean {number(result.mean, 6)}{unit}{spread}."


def to_paste(result: FitResult) -> str:
    """With units, so that it means the same in a model of any time_unit."""
    times = ("mean", "sd", "min", "mode", "max") if result.time_unit else ()
    law = {k: f"{v:.12g} {result.time_unit}" if k in times else v for k, v in result.best.items()}
    return to_yaml(law, one_line=True)


class _AsTyped(yaml.SafeDumper):
    """Text that looks like a number needs no quotes, since our reader takes all values as text."""

    yaml_implicit_resolvers: Any = {}  # noqa: RUF012

    def represent_data(self, data: Any) -> Any:
        data = law_entries(data) if is_frozen_law(data) else data
        return super().represent_data(data if isinstance(data, dict | list) else str(data))

    def ignore_aliases(self, data: Any) -> bool:
        return True


def to_yaml(tree: Any, one_line: bool = False) -> str:
    style, width = (True, 10**6) if one_line else (None, 90)
    return yaml.dump(
        tree,
        None,
        _AsTyped,
        default_flow_style=style,
        sort_keys=False,
        allow_unicode=True,
        width=width,
    ).strip()


def command_line(result: RunResult | SweepResult | TheoryResult) -> str:
    """The command that repeats a study."""
    if not isinstance(result, SweepResult):
        if isinstance(result, TheoryResult):
            return "simmodels theory model.yaml"
        return "simmodels run model.yaml" + (f" --every {result.every}" if result.every else "")
    command = "optimize" if isinstance(result, SearchResult) else "sweep"
    options = " ".join(f'--{option} "{value}"' for option, value in result.options)
    return f"simmodels {command} model.yaml {options}"
