"""What a sweep or a search is asked: which designs, what counts as best, and what is required."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from simmodels.cautions import Caution
from simmodels.errors import ModelError, Problem, TooManyDesigns, quote, suggest
from simmodels.goals import costs
from simmodels.goals.requirements import Requirement, read_requirements
from simmodels.goals.terms import Term, find_objective
from simmodels.loading.designs import Grid, Settings, read_grid, write_values
from simmodels.loading.settings import load, load_design
from simmodels.measure.metrics.catalog import COSTS, catalog
from simmodels.measure.metrics.choosing import MetricSet, has_metric
from simmodels.model.model import Model
from simmodels.model.wildcards import has_wildcard, paths_of
from simmodels.runs.runs import Runs
from simmodels.studies.decisions.candidates import Unbuilt, allowed_designs
from simmodels.studies.decisions.space import Point, Space, starting_points
from simmodels.studies.diagnosis.warmup import settle_warmup
from simmodels.studies.simulate import data_warnings, unused_units_warning
from simmodels.wording.figures import describe_design

Vary = Mapping[str, Iterable[Any] | str]
SEARCHES = ("auto", "exhaustive", "local")
_MOST_DESIGNS_OF_A_WILDCARD = 2_000  # that an automatic search tries one by one


@dataclass
class Question:
    """The designs to compare, their models, and the objective and requirements to judge by."""

    model: Model
    grid: Grid
    requirements: list[Requirement]
    objective: Term | None
    direction: int  # 1 to minimise, -1 to maximise
    designs: list[Settings]
    models: list[Model]
    options: list[tuple[str, str]]  # as on the command line
    why_no_objective: str = ""  # if the model has costs, but they cannot rank these designs
    asked: MetricSet = field(default_factory=MetricSet)  # to be shown, whatever the answer rests on
    unbuilt: list[Unbuilt] = field(default_factory=list)
    space: Space | None = None  # of a local search, for which `designs` are only a few examples
    starts: list[Point] = field(default_factory=list)

    @classmethod
    def read(
        cls,
        model: Model,
        vary: Vary,
        require: Iterable[str] | str,
        minimize: str | None,
        maximize: str | None,
        search: str = "exhaustive",
        metrics: Iterable[str] | str = (),
    ) -> "Question":
        """Checks what the user asked, and builds the designs that the requirements allow."""
        if minimize and maximize:
            raise ModelError("give a metric to minimize or one to maximize, not both")
        if search not in SEARCHES:
            raise ModelError(
                f"there is no search {quote(search)}; {suggest(str(search), SEARCHES)}"
            )
        grid = read_grid(model, vary)
        example = _example(model, grid)
        requirements = read_requirements(example, require)
        name = minimize or maximize or (costs.main_cost(example) if model.costs else None)
        try:
            objective = find_objective(example, name) if name else None
        except ValueError as error:
            raise ModelError(Problem(str(error), setting="the objective")) from None
        is_wild = search == "auto" and any(has_wildcard(model.document, path) for path in vary)
        most = 1 if search == "local" else _MOST_DESIGNS_OF_A_WILDCARD if is_wild else None
        space = None
        starts = []
        try:
            allowed, unbuilt = allowed_designs(model, example, grid, requirements, most)
        except TooManyDesigns as error:
            if search == "exhaustive":
                raise ModelError(f"{error}; vary less, or let optimize search locally") from None
            space = Space(model, example, grid, requirements)
            starts = starting_points(space)
            allowed = _examples(space, starts)
            unbuilt = []
        designs = [settings for settings, _ in allowed]
        models = [design for _, design in allowed]
        _check_added_channels(models)
        _check_added_units(models)
        fault = _why_costs_cannot_rank(models) if objective and objective.metric in COSTS else ""
        if fault and (minimize or maximize):
            raise ModelError(fault)
        if fault:
            objective = name = None
        options = _vary_options(model, vary, grid)
        options += [("require", requirement.text) for requirement in requirements]
        if name:
            options.append(("maximize" if maximize else "minimize", name))
        direction = -1 if maximize else 1
        question = cls(
            model, grid, requirements, objective, direction, designs, models, options, fault
        )
        question.unbuilt = unbuilt
        question.space = space
        question.starts = starts
        _check_metrics(question)
        widest = with_most_channels(model, grid) if metrics else model
        question.asked = MetricSet.read(widest, metrics)
        return question

    @property
    def on_metrics(self) -> list[Requirement]:
        """The requirements that only a simulation can check."""
        return [requirement for requirement in self.requirements if requirement.metrics]

    def on_metrics_in(self, design: Model) -> list[Requirement]:
        """Those requirements, with the weights and the bounds that a design gives them."""
        return [requirement.in_design(design) for requirement in self.on_metrics]

    @property
    def watched(self) -> list[str]:
        """The metrics that the answer rests on."""
        names = [self.objective.name] if self.objective and self.objective.metric else []
        return names + [name for requirement in self.requirements for name in requirement.metrics]

    @property
    def needed(self) -> MetricSet:
        """The metrics that were asked for, and the details that the answer rests on."""
        return self.asked.plus(filter(catalog(self.model).is_detail, self.watched))

    @property
    def shown(self) -> list[str]:
        """The metrics that the answer rests on, and the others in a table of the designs."""
        return headline(self.model, list(self.grid), self.objective, self.requirements)

    def floor(self, model: Model) -> float:
        """The least that a design can score, as far as is known without simulating it."""
        objective = self.objective
        if objective and not objective.metric:
            return objective.setting_in(model) * self.direction
        if objective and objective.name in ("cost", "cost_rate") and self.direction > 0:
            per = model.run.duration if objective.name == "cost_rate" else 1
            return costs.least_cost(model) / float(per or 1)
        return -math.inf

    def with_change(self, change: Callable[[Model], Model]) -> "Question":
        """The same question, with a further change made to the model and to each design."""
        space = self.space and self.space.with_change(change)
        models = list(map(change, self.models))
        return replace(self, model=change(self.model), models=models, space=space)

    def settle_warmup(self, runs: Runs) -> list[Caution]:
        """Gives the designs one automatic warm-up, and returns the warnings so far."""
        warmup, cautions = settle_warmup(self.models, runs)
        if warmup:
            change = {"run.warmup": warmup}
            self.model = load(self.model, change)
            if self.space:
                self.space.use_warmup(warmup)
            self.models = [
                load_design(m, change, m.document.design) if m.run.warmup == "auto" else m
                for m in self.models
            ]
        return data_warnings(self.model) + cautions


def _examples(space: Space, starts: list[Point]) -> list[tuple[Settings, Model]]:
    """Designs on which to check the question of a local search, with each setting changed."""
    near = islice(space.neighbours(starts[0]), 2 * len(space.sizes))
    built = ((space.settings(point), space.build(point)) for point in (*starts, *near))
    return [(settings, model) for settings, model in built if isinstance(model, Model)]


def _vary_options(model: Model, vary: Vary, grid: Grid) -> list[tuple[str, str]]:
    """The grid as on the command line. A wildcard stays one if its settings share their values."""
    written = {path: write_values(values) for path, values in grid.items()}
    options = []
    for typed in vary:
        is_wild = has_wildcard(model.document, typed)
        paths = paths_of(model.document, typed, model) if is_wild else [typed]
        matched = {path: written.pop(path) for path in paths if path in written}
        if len(matched) == len(paths) and len(set(matched.values())) == 1:
            matched = {typed: matched[paths[0]]}
        options += [("vary", f"{path}={values}") for path, values in matched.items()]
    return options


def _check_metrics(question: Question) -> None:
    """Refuses to judge by a metric that some designs do not have."""
    for name in question.watched:
        for settings, model in zip(question.designs, question.models, strict=True):
            if not has_metric(model, name):
                raise ModelError(
                    f"there is no {name} with {describe_design(settings)}, so the designs cannot "
                    "be judged by it; leave that design out, or use a metric that all of them have"
                )


def _check_added_channels(models: list[Model]) -> None:
    """Refuses to vary a number of channels that the shifts would not use."""
    for variants in zip(*(model.phases for model in models), strict=False):
        by_timetable = {(phase.shifts, phase.channels): phase for phase in variants if phase.shifts}
        timetables = Counter(shifts for shifts, _ in by_timetable)
        for (shifts, _), phase in by_timetable.items():
            only_channels_vary = len(timetables) == 1 and timetables[shifts] > 1
            if only_channels_vary and (fault := phase.unused_channels_warning()):
                raise ModelError(Problem(fault, setting=f"{phase.name}.channels"))


def _check_added_units(models: list[Model]) -> None:
    """Refuses to vary a number of units that the shifts would not use."""
    for name in models[0].resources if models else ():
        variants = [model.resources[name] for model in models if name in model.resources]
        timetables = {resource.shifts for resource in variants}
        only_units_vary = len(timetables) == 1 and len({r.units for r in variants}) > 1
        for resource in variants if only_units_vary else ():
            if fault := unused_units_warning(name, resource):
                raise ModelError(Problem(fault, setting=f"resources.{name}"))


def _why_costs_cannot_rank(models: list[Model]) -> str:
    """The reason why costs cannot rank these designs, or nothing if they can.

    What is paid once cannot be weighed against what is paid all the time, without a life.
    """
    if not models:
        return ""
    model = models[0]
    if not costs.has_life(model) and len(set(map(costs.investment, models))) > 1:
        example = "5 y" if model.time_unit else "10000"
        return (
            "The designs differ in what is bought, and a purchase cannot be weighed against "
            f"running costs without its life. Add 'life: {example}' to the costs, give its "
            "price as a rate, or minimize the investment."
        )
    items = [item for item in costs.cost_items(model) if item.price]
    once = [item.term.name for item in items if item.is_charged_once]
    if once and len(once) < len(items) and not model.is_fixed_lot:
        return (
            f"The price on {once[0]} is charged once and the others all the time, so the best "
            "design would depend on the length of the run. Price a total such as wait_total "
            "instead, give a share's price as a rate, or make it a requirement."
        )
    return ""


def _example(model: Model, grid: Grid) -> Model:
    """One design in which to look up names, since the file may leave a varied setting out.

    A design that cannot be built is no mistake yet, since a requirement may rule it out.
    """
    for end in (0, -1):
        with suppress(ModelError):
            return load(model, {path: values[end] for path, values in grid.items()})
    return model


def headline(
    model: Model, paths: Sequence[str], objective: Term | None, requirements: Sequence[Requirement]
) -> list[str]:
    """The metrics that a comparison shows unless others are asked for."""
    phases = [phase.name for phase in model.phases]
    varied = [p for p in phases if any(path.startswith(f"{p}.") for path in paths)]
    names = [objective.name] if objective and objective.metric else []
    names += [name for requirement in requirements for name in requirement.metrics]
    known = catalog(model)
    names += ["late"] if model.has_dues else []
    names += ["served", "loss_share", "time_in_system_mean"]
    if "on_time_share" in known:
        names.append("on_time_share")
    names += [*list(model.measures)[:3], f"{phases[0]}.wait_mean"]
    if len(phases) > 1 and not model.phases[0].is_delay:
        names.append(f"{phases[0]}.blocked_share")
    if any(phase.has_patience and not phase.when_impatient for phase in model.phases):
        names.insert(names.index("loss_share"), "abandon_share")
    if "scrapped" in known:
        names.insert(names.index("loss_share"), "scrapped")
    with_shares = [name for name in varied or phases if not model.phases_by_name[name].is_delay]
    owners = with_shares[:3] + list(model.resources)[:2]
    names += [f"{owner}.busy_share" for owner in owners]
    names += [f"{stock}.level_mean" for stock in list(model.stocks)[:2]]
    return list(dict.fromkeys(names))


def with_most_channels(model: Model, vary: Mapping[str, Iterable[Any] | str]) -> Model:
    """The model with each varied number of channels at its largest."""
    varied = {p: values for p, values in vary.items() if str(p).casefold().endswith("channels")}
    with suppress(ModelError):  # the study itself reports any mistake
        grid = read_grid(model, varied) if varied else {}
        counts = {p: [n for n in values if isinstance(n, int)] for p, values in grid.items()}
        return load(model, {path: max(numbers) for path, numbers in counts.items() if numbers})
    return model
