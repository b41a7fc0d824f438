"""Makes settings so many times as large, for `--uncertain`."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from simmodels.loading.settings import in_long_form, load_design
from simmodels.model.distributions import Factor
from simmodels.model.keys import Role
from simmodels.model.model import Model
from simmodels.model.parameters import written_out
from simmodels.model.paths import locate, path_of, section_at
from simmodels.model.sections import keys_with
from simmodels.model.setting_values import setting_value
from simmodels.model.shop_tables import named_tree
from simmodels.model.typed_tree import typed_at
from simmodels.text.documents import Location
from simmodels.text.quantities import (
    is_rate,
    last_unit,
    read_number,
    read_rate,
    read_time,
    without_currency,
)


def scaled(model: Model, paths: Iterable[str], factor: Fraction) -> Model:
    """The model with each of these settings times the factor; itself if it has none of them.

    A distribution is scaled as a whole, and meets the same random numbers as before.
    """
    settings = {}
    for path in paths:
        location = locate(model.document, path)
        owner = section_at(location[:-1])
        multiple = factor
        if location[-1] == "service" and owner and "speed" in owner.known_keys():
            # A speed also reaches the steps, and the times by type, by channel and on routes.
            location = (*location[:-1], "speed")
            multiple = 1 / factor
            if len(location) > 3 and typed_at(model.document.tree, location[:3]) is None:
                continue  # this phase has no setup or cleanup
        if (value := _scaled_value(model, location, multiple)) is not None:
            settings[path_of(location)] = value
    return load_design(model, settings, model.document.design) if settings else model


def _scaled_value(model: Model, location: Location, factor: Fraction) -> Any:
    tree = named_tree(written_out(model.document)[0])
    typed = typed_at(in_long_form(tree, location), location)
    if typed is None:  # it has its default, or is a part of a short form
        default = setting_value(model, location)
        typed = default and f"{default:.12g}"
    if isinstance(typed, str):
        with suppress(ValueError):
            return _scaled_amount(without_currency(typed), factor, model.time_unit)
    is_a_time = location[-1] in keys_with(Role.WORK, Role.RANDOM_TIME)
    if typed and (is_a_time or location[0] == "parameters"):
        return {"dist": Factor(factor), "of": typed}
    return None


def _scaled_amount(text: str, factor: Fraction, unit: str | None) -> str:
    """A number, a rate or a time, times the factor. Anything else raises ValueError."""
    if is_rate(text):
        return f"{float(read_rate(text, unit) * factor):.12g}/{unit}"
    if last_unit(text):
        return f"{float(read_time(text, unit) * factor):.12g} {unit}"
    number = read_number(text) * factor
    return f"{float(100 * number):.15g}%" if "%" in text else str(number)
