"""Finds the phases that rules let no more than so many jobs into, as `if: a.waiting < 5` does."""

from typing import Any

from simmodels.model.flow.network import network
from simmodels.model.flow.stages import Stage
from simmodels.model.formulas.leaves import Constant, Reading
from simmodels.model.line.phase import Phase
from simmodels.model.line.routes import Route
from simmodels.model.model import Model, once_per_model
from simmodels.text.formulas import Operation

_LARGEST_LIMIT = 10**6  # a larger one stands for no limit, as `unlimited` does


@once_per_model
def guarded_phases(model: Model) -> set[int]:
    """The phases that every job reaches by a rule that sends it only while few are there."""
    # Copies, users' code and the routes of types take ways that are not followed here.
    is_plain = not (model.processes or model.makes_copies or any(network(model).ways.routes))
    if not (model.formulas and is_plain):
        return set()
    net = network(model)
    open_to_all = set()
    for stage, moves in (pair for chain in net.chains for pair in chain.moves.items()):
        for route in dict.fromkeys(move.route for move in moves):
            for index, choice in enumerate(route.choices):
                for target in (net.ways.follow(stage, name) for name in choice.targets):
                    if isinstance(target, Stage) and not _guards(route, index, model, target.phase):
                        open_to_all.add(target.phase)
    return set(range(len(model.phases))) - open_to_all


def _guards(route: Route, index: int, model: Model, k: int) -> bool:
    """A rule is followed when its own condition holds, and those before it do not."""
    return any(
        rule.condition and _limits(rule.condition.tree, position == index, model.phases[k])
        for position, rule in enumerate(route.rules[: index + 1])
    )


def _limits(condition: Operation, holds: bool, phase: Phase) -> bool:
    """Whether there can be only so many jobs at the phase when the condition holds, or fails."""
    operator, operands = condition.operator, condition.operands
    if operator == "not":
        return _limits(operands[0], not holds, phase)
    if operator in ("and", "or"):
        each_is_known = (operator == "and") == holds
        return (any if each_is_known else all)(_limits(own, holds, phase) for own in operands)
    if operator not in ("<", "<=", ">", ">=") or len(operands) != 2:
        return False
    smaller, larger = operands if operator.startswith("<") == holds else operands[::-1]
    is_limit = isinstance(larger, Constant) and larger.value <= _LARGEST_LIMIT
    return is_limit and _counts_jobs_at(smaller, phase)


def _counts_jobs_at(node: Any, phase: Phase) -> bool:
    if node == Reading("phase", "waiting", phase.name):
        return not phase.is_delay  # unlimited channels hold any number of jobs that do not wait
    return node == Reading("phase", "present", phase.name)
