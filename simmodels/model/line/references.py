"""Names that refer to a phase, a type or a resource elsewhere in the model."""

from collections.abc import Callable, Collection
from typing import Annotated, Any

from simmodels.errors import quote, suggest
from simmodels.model.fields import find_name, read_by, text
from simmodels.model.sections import Scope

EXIT = "exit"
LOST = "lost"
SCRAP = "scrap"
ENDS = (EXIT, LOST, SCRAP)  # a phase that is called lost or scrap hides that end
ONWARD = "continue."  # with a dot, which no phase's name has


def are_names(typed: Collection[Any], known: Collection[str]) -> bool:
    """Whether each of the keys or items that were typed is one of these names."""
    return bool(typed) and all(isinstance(n, str) and find_name(n, known) for n in typed)


def resolve(raw: Any, names: Collection[str], what: str) -> str:
    """Finds a typed name among `names` and returns it as it is spelled there."""
    name = find_name(text(raw), names)
    if name is None:
        raise ValueError(f"there is no {what} {quote(raw)}; {suggest(raw, names)}")
    return name


def destination(raw: Any, scope: Scope) -> str:
    """Reads where a route leads: the name of a phase, an end, or ONWARD."""
    # A phase hides an end of the same name.
    name = find_name(text(raw), scope.phases)
    name = name or resolve(raw, (*ENDS, "continue", *scope.phases), "phase")
    return ONWARD if name == "continue" and name not in scope.phases else name


def _resource(raw: Any, scope: Scope) -> str:
    if find_name(text(raw), scope.stocks):
        raise ValueError(
            f"{quote(raw)} is a stock, which is used up; a phase or step has it under 'takes:'"
        )
    return resolve(raw, scope.resources, "resource")


def _reference(names: Callable[[Scope], Collection[str]], what: str) -> Any:
    return read_by(lambda raw, scope: resolve(raw, names(scope), what), str)


PhaseName = Annotated[str, _reference(lambda scope: scope.phases, "phase")]
TypeName = Annotated[str, _reference(lambda scope: scope.types, "type")]
ResourceName = Annotated[str, read_by(_resource, str)]
PoolName = Annotated[
    str, _reference(lambda scope: scope.resources + scope.stocks, "resource or stock")
]
