"""Changes one value in the text of a model, and leaves its comments, order and layout alone."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from simmodels.errors import ModelError
from simmodels.loading.settings import without
from simmodels.model.typed_tree import typed_at
from simmodels.output.repeating import to_yaml
from simmodels.text.documents import Location, keyword, parse_document

_REFUSAL = "The form cannot change this as it is written. Change it under YAML."


def with_value(text: str, location: Location, value: Any) -> str:
    """The text with a value replaced, or added with any sections that it lacks."""
    node, depth = _deepest(text, location)
    for step in reversed(location[depth + 1 :]):
        value = {step: value}
    if depth == len(location):
        changed = _replaced(text, node, _flow(value))
    elif isinstance(node, ScalarNode):  # a section with nothing in it
        value = {location[depth]: value}
        changed = _replaced(text, node, _flow(value))
        depth -= 1
    else:
        changed = _appended(text, node, location[depth], value)
    return _checked(text, changed, location[: depth + 1], value)


def with_key(text: str, location: Location, key: str) -> str:
    """The text with the key of an entry spelled anew."""
    section, _ = _deepest(text, location[:-1])
    first, _ = _entries(section)[_index(section, location[-1])]
    typed = typed_at(_tree(text), location[:-1])
    expected = {key if name == first.value else name: value for name, value in typed.items()}
    return _checked(text, _replaced(text, first, _flow(key)), location[:-1], expected)


def with_removal(text: str, location: Location) -> str:
    """The text without an entry or an item. A section goes with its last one."""
    if typed_at(_tree(text), location) is None:
        return text
    section, _ = _deepest(text, location[:-1])
    entries = _entries(section)
    if len(entries) == 1:
        return with_removal(text, location[:-1])
    k = _index(section, location[-1])
    begin, end = _span(text, section, k)
    is_after_a_dash = (
        isinstance(section, MappingNode) and "-" in text[begin : _start(entries[k][0])]
    )
    if k + 1 < len(entries) and (_is_flow(section) or (k == 0 and is_after_a_dash)):
        begin, end = _start(entries[k][0]), _start(entries[k + 1][0])
    elif _is_flow(section):
        begin = _end(entries[k - 1][1])
    expected = without(typed_at(_tree(text), location[:-1]), [_keywords(location[-1:])])
    return _checked(text, text[:begin] + text[end:], location[:-1], expected)


def with_swap(text: str, location: Location, k: int) -> str:
    """The text with items k and k + 1 of a list in each other's place, each with its comments."""
    items = list(typed_at(_tree(text), location))
    items[k : k + 2] = items[k + 1], items[k]
    text = text.removesuffix("\n") + "\n"
    section, _ = _deepest(text, location)
    (a, b), (c, d) = _span(text, section, k), _span(text, section, k + 1)
    return _checked(text, text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:], location, items)


def _tree(text: str) -> Any:
    return parse_document(text).tree


def _keywords(location: Location) -> Location:
    return tuple(keyword(step) if isinstance(step, str) else step for step in location)


def _checked(old: str, new: str, location: Location, expected: Any) -> str:
    """The new text, if it differs just as it should. With anchors and aliases it may not."""
    with suppress(ModelError):
        before, after = _tree(old), _tree(new)
        place = [_keywords(location)]
        rest_is_same = not location or without(before, place) == without(after, place)
        if rest_is_same and typed_at(after, location) == expected:
            return new
    raise ModelError(_REFUSAL)


def _deepest(text: str, location: Location) -> tuple[Node, int]:
    """The last node on the way to a location that exists, and how many steps lead to it."""
    try:
        node: Any = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise ModelError(_REFUSAL) from None
    for depth, step in enumerate(location):
        try:
            node = _entries(node)[_index(node, step)][1]
        except (IndexError, ModelError):
            return node, depth
    return node, len(location)


def _entries(node: Node) -> list[tuple[Node, Node]]:
    """The first and the last node of each entry or item."""
    if isinstance(node, SequenceNode):
        return [(item, item) for item in node.value]
    return node.value if isinstance(node, MappingNode) else []


def _index(node: Node, step: str | int) -> int:
    if isinstance(step, int):
        return step
    keys = [keyword(str(key.value)) for key, _ in _entries(node)]
    if keyword(step) not in keys:
        raise ModelError(_REFUSAL)
    return keys.index(keyword(step))


def _is_flow(node: Node) -> bool:
    return bool(getattr(node, "flow_style", True))


def _start(node: Node) -> int:
    return int(node.start_mark.index)


def _end(node: Node) -> int:
    """Where its last value ends. YAML's own mark for a block lies after the comments below it."""
    return int(node.end_mark.index) if _is_flow(node) else _end(_entries(node)[-1][1])


def _span(text: str, section: Node, k: int) -> tuple[int, int]:
    """Where an entry stands. In a block, that is its lines, and the comments just above them."""
    first, last = _entries(section)[k]
    if _is_flow(section):
        return _start(first), _end(last)
    mark = text.rfind("-", 0, _start(first)) if first is last else _start(first)
    lines = text[: text.rfind("\n", 0, mark) + 1].splitlines(keepends=True)
    while first is last and lines and lines[-1].lstrip().startswith("#"):
        lines.pop()
    return len("".join(lines)), text.find("\n", _end(last) - 1) + 1 or len(text)


def _flow(value: Any) -> str:
    return to_yaml([value], one_line=True)[1:-1]


def _replaced(text: str, node: Node, new: str) -> str:
    begin, end = _start(node), _end(node)
    if begin == end:
        new = f" {new}"
    gap = len(text[end:]) - len(text[end:].lstrip(" "))
    if gap > 1 and text[end + gap : end + gap + 1] == "#":  # the comment stays in its column
        new = new.ljust(end + gap - begin - 2) + "  "
        end += gap
    return text[:begin] + new + text[end:]


def _appended(text: str, section: Node, step: str | int, value: Any) -> str:
    entries = _entries(section)
    is_item = isinstance(step, int)
    new = _flow(value) if is_item else f"{_flow(step)}: {_flow(value)}"
    if _is_flow(section):
        end = _end(entries[-1][1]) if entries else _end(section) - 1
        return text[:end] + ", " * bool(entries) + new + text[end:]
    text = text.removesuffix("\n") + "\n"
    begin, end = _span(text, section, len(entries) - 1)
    lines = [f"- {new}" if is_item else new]
    margin = " " * entries[0][0].start_mark.column
    if is_item:
        dashed = next(line for line in text[begin:end].splitlines() if line.lstrip()[:1] == "-")
        margin = dashed.partition("-")[0]
    if isinstance(value, dict) and not (is_item and _is_flow(entries[-1][1])):
        lines = list(_as_block(None if is_item else step, value))
    return text[:end] + "".join(f"{margin}{line}\n" for line in lines) + text[end:]


def _as_block(key: str | int | None, value: dict[str, Any]) -> Iterator[str]:
    if key is not None:
        yield f"{_flow(key)}:"
    for k, (name, inner) in enumerate(value.items()):
        yield f"{'- ' if key is None and not k else '  '}{_flow(name)}: {_flow(inner)}"
