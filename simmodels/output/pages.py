"""Fills in the templates of pages. Whatever is not marked as HTML is escaped."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from simmodels.output.tables.page_tables import page_tables


def render(template: str, **values: Any) -> str:
    """The template with these values."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"page_tables": page_tables}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template(template).render(values)


def text_of(name: str) -> str:
    """A file that lies among the templates, as it is."""
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")
