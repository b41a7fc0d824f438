"""Where a job goes when it arrives or has finished, and what type it becomes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from simmodels.model import fields
from simmodels.model.formulas.formula import refuse_visit
from simmodels.model.keys import Role
from simmodels.model.line.references import ENDS, destination, resolve
from simmodels.model.line.rules import Rule, are_rules, read_rules, read_shares
from simmodels.model.sections import Scope, located
from simmodels.text.documents import keyword


class Finished(NamedTuple):
    """What a routing function is told about a job."""

    number: int
    type: str | None
    visit: int  # to this phase, from 1
    now: float
    chance: float  # uniform from 0 to 1, and the same in every design
    present: Mapping[str, int]  # the jobs at each phase


@dataclass(frozen=True)
class Route:
    """Where jobs go: to one target or all, or by shares, queues, rules or a function."""

    targets: tuple[str, ...]  # all that are possible
    shares: tuple[float, ...] = ()  # if the choice is by chance
    shortest: bool = False
    to_all: bool = False  # a copy goes to each target
    function: Callable[[Finished], str] | None = None
    rules: tuple[Rule["Route"], ...] = ()
    unused: tuple[str, ...] = ()  # targets that are named with a share of 0

    @property
    def choices(self) -> list["Route"]:
        """The routes that its rules choose among, or else itself."""
        return [rule.then for rule in self.rules] or [self]

    @property
    def is_random(self) -> bool:
        """Whether the choice may use a random number."""
        return any(len(choice.shares) > 1 or choice.function is not None for choice in self.choices)

    @property
    def depends_on_state(self) -> bool:
        """Whether the choice may depend on the job, or on the others that are in the line."""
        return self.shortest or self.function is not None or bool(self.rules)

    @property
    def named(self) -> set[str]:
        """Its targets, with those that another share would reach."""
        return {name for choice in self.choices for name in (*choice.targets, *choice.unused)}

    def leads_straight_to_one_of(self, phases: Collection[str]) -> bool:
        """Whether it names a single phase and no end, and leaves the job whole."""
        return len(self.named) == 1 and self.targets[0] in phases and not self.to_all


def _read_route(raw: Any, scope: Scope) -> Route:
    if callable(raw):
        return Route(tuple(dict.fromkeys((*scope.phases, *ENDS))), function=raw)
    if are_rules(raw):
        rules = read_rules(raw, scope, _read_one_way)
        targets = (name for rule in rules for name in rule.then.targets)
        return Route(tuple(dict.fromkeys(targets)), rules=rules)
    if isinstance(raw, str):
        return Route((destination(raw, scope),))
    if not isinstance(raw, dict) or not raw:
        raise ValueError(
            "write a phase, exit, {a: 15%, exit: 85%}, {shortest: [a, b]}, {all: [a, b]} or rules"
        )
    (key, options), *others = raw.items()
    if keyword(key) == "shortest" and isinstance(options, list) and options and not others:
        names = dict.fromkeys(resolve(name, scope.phases, "phase") for name in options)
        return Route(tuple(names), shortest=True)
    if keyword(key) == "all" and isinstance(options, list) and options and not others:
        return Route(tuple(destination(name, scope) for name in options), to_all=True)
    if keyword(key) in {"all", "shortest"}.difference(map(keyword, scope.phases)):
        raise ValueError(f"write {{{key}: [a, b]}}, with a list of phases and no other key")
    shares = read_shares(raw, scope, destination)
    taken = {name: share for name, share in shares.items() if share}
    unused = tuple(name for name in shares if name not in taken)
    return Route(tuple(taken), tuple(taken.values()), unused=unused)


def _read_one_way(raw: Any, scope: Scope) -> Route:
    """Reads a route that leaves the job whole."""
    route = _read_route(raw, scope)
    if route.to_all:
        raise ValueError(
            "cannot make copies here; send the job to a phase with 'service: 0' and this 'next'"
        )
    return route


def _read_entry(raw: Any, scope: Scope) -> Route:
    route = _read_route(raw, scope)
    for index, rule in enumerate(route.rules):
        with located(index, "if"):
            if rule.condition:
                refuse_visit(rule.condition)
    return route


AnyRoute = Annotated[Route, fields.read_by(_read_route), Role.ROUTE]
AnyOneWay = Annotated[Route, fields.read_by(_read_one_way)]
AnyEntry = Annotated[Route, fields.read_by(_read_entry), Role.ROUTE]


@dataclass(frozen=True, eq=False)
class Becomes:
    """One type, shares of several, or rules that choose among those."""

    names: tuple[str, ...]  # all that are possible
    shares: tuple[float, ...] = (1.0,)  # with rules, a guess
    rules: tuple[Rule["Becomes"], ...] = ()
    unused: tuple[str, ...] = ()  # types that are named with a share of 0

    @property
    def named(self) -> set[str]:
        """Its types, with those that another share would give."""
        return {*self.names, *self.unused}.union(*(rule.then.unused for rule in self.rules))

    @property
    def is_random(self) -> bool:
        """Whether the choice may use a random number."""
        if self.rules:
            return any(rule.then.is_random for rule in self.rules)
        return len(self.names) > 1


def _type(raw: Any, scope: Scope) -> str:
    return resolve(fields.name(raw), scope.types, "type")


def _read_becomes(raw: Any, scope: Scope) -> Becomes:
    if are_rules(raw):
        rules = read_rules(raw, scope, _read_becomes)
        guess: dict[str, float] = {}
        for choice in (rule.then for rule in rules):
            for name, share in zip(choice.names, choice.shares, strict=True):
                guess[name] = guess.get(name, 0) + share / len(rules)
        return Becomes(tuple(guess), tuple(guess.values()), rules)
    if isinstance(raw, str):
        return Becomes((_type(raw, scope),))
    if not isinstance(raw, dict) or not raw:
        raise ValueError("write a type, shares such as {good: 90%, rework: 10%}, or rules")
    shares = read_shares(raw, scope, _type)
    taken = {name: share for name, share in shares.items() if share}
    return Becomes(tuple(taken), tuple(taken.values()), unused=tuple(shares.keys() - taken))


def typed_results(raw: Any) -> list[str]:
    """The names under a `becomes:` key, before it is checked."""
    if isinstance(raw, list):
        choices = (_choice_of(entry) for entry in raw)
        return [name for choice in choices for name in typed_results(choice)]
    if isinstance(raw, dict):
        return [] if are_rules(raw) else list(raw)
    return [raw] if isinstance(raw, str) else []


def _choice_of(rule: Any) -> Any:
    if not isinstance(rule, dict):
        return rule
    keys = {keyword(key): value for key, value in rule.items()}
    return keys.get("then", keys.get("else", None if "if" in keys else rule))


AnyBecomes = Annotated[Becomes, fields.read_by(_read_becomes), Role.NEW_TYPE]
