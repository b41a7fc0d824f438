"""Pieces of JSON Schema that accept a word in every spelling that the loader does."""

from collections.abc import Iterable
from typing import Any

JsonSchema = dict[str, Any]
SEPARATOR = r"[\s_-]"


def any_case(word: str) -> str:
    """A pattern for the word in any letter case. JSON Schema has no flag for that."""
    letters = "".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in word)
    return letters.replace("_", f"{SEPARATOR}+")


def whole_text(patterns: Iterable[str]) -> str:
    """A pattern for text that is one of these and nothing more, but for spaces around it."""
    return rf"^\s*(?:{'|'.join(patterns)})\s*$"


def spelled(words: Iterable[str]) -> JsonSchema:
    """Text that is one of the words, in any spelling."""
    return {"type": "string", "pattern": whole_text(map(any_case, words))}


def one_of_words(words: Iterable[str], spellings: JsonSchema | None = None) -> JsonSchema:
    """The words as an enum, which editors offer, and their other spellings, which they allow."""
    listed = list(words)
    return {"anyOf": [{"enum": listed}, spellings or spelled(listed)]}


def has_key(key: str) -> JsonSchema:
    """A section that holds the key, in any spelling. `required` alone knows only one."""
    some_key_is_it = {"not": {"propertyNames": {"not": spelled([key])}}}
    return {"anyOf": [{"required": [key]}, some_key_is_it]}
