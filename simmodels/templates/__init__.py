"""The HTML, CSS and JavaScript of the report and the replay, and how they are filled in.

Start with `report.html`, which lays out a `Page`. Every value is escaped, so a user's text stays
text. `replay.js` has no build step, and the page's policy allows it by its hash.
`live/` has the page of `simmodels open`.
"""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def fill_in(template: str, **values: Any) -> str:
    """The template with these values. Whatever is not marked as HTML is escaped."""
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("simmodels"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def text_of(name: str) -> str:
    """A file that lies among the templates, as it is."""
    return (files(__package__) / name).read_text(encoding="utf-8")
