"""Routes, which say where a job goes when it has finished a phase."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from simmodels.model import fields
from simmodels.model.distributions.tabular import check_shares
from simmodels.model.line.references import EXIT, destination, resolve
from simmodels.model.sections import Mistake, Scope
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
    """Where jobs go from a phase: to one target or all, by shares, queues or a function."""

    targets: tuple[str, ...]  # all that are possible
    shares: tuple[float, ...] = ()  # if the choice is by chance
    shortest: bool = False
    to_all: bool = False  # a copy goes to each target
    function: Callable[[Finished], str] | None = None

    @property
    def is_random(self) -> bool:
        """Whether the choice may use a random number."""
        return len(self.shares) > 1 or self.function is not None

    @property
    def depends_on_state(self) -> bool:
        """Whether the choice may depend on the jobs that are in the line."""
        return self.shortest or self.function is not None


def _read_route(raw: Any, scope: Scope) -> Route:
    if callable(raw):
        return Route((*scope.phases, EXIT), function=raw)
    if isinstance(raw, str):
        return Route((destination(raw, scope),))
    if not isinstance(raw, dict) or not raw:
        raise ValueError(
            "write a phase, exit, {a: 15%, exit: 85%}, {shortest: [a, b]} or {all: [a, b]}"
        )
    (key, options), *others = raw.items()
    if keyword(key) == "shortest" and isinstance(options, list) and options and not others:
        targets = dict.fromkeys(resolve(name, scope.phases, "phase") for name in options)
        return Route(tuple(targets), shortest=True)
    if keyword(key) == "all" and isinstance(options, list) and options and not others:
        return Route(tuple(destination(name, scope) for name in options), to_all=True)
    if keyword(key) in {"all", "shortest"}.difference(map(keyword, scope.phases)):
        raise ValueError(f"write {{{key}: [a, b]}}, with a list of phases and no other key")
    shares = {}
    for name, share in raw.items():
        try:
            shares[destination(name, scope)] = fields.number(share)
        except ValueError as error:
            raise Mistake(str(error), name) from None
    check_shares(shares.values())
    total = sum(shares.values())
    taken = {name: share for name, share in shares.items() if share}
    return Route(tuple(taken), tuple(float(share / total) for share in taken.values()))


AnyRoute = Annotated[Route, fields.read_by(_read_route)]
