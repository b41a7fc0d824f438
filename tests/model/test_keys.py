"""What follows from the one declaration of a key."""

from fractions import Fraction

import pytest

from simmodels.model.distributions import AnyDistribution
from simmodels.model.fields import Time
from simmodels.model.keys import Role, declare
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.phase import Phase
from simmodels.model.line.pools import Resource, Stock
from simmodels.model.line.steps import Setup
from simmodels.model.line.treatments import ForChannel, Operation, TypeSettings
from simmodels.model.paths import main_key
from simmodels.model.sections import Scope, Section
from simmodels.wording.model import Describer

TOLD = (Phase, Arrivals, Resource, Stock, TypeSettings, Operation, ForChannel, Setup)


class Oven(Section):
    """A section that nothing else in the package knows of."""

    cooling: AnyDistribution | None = declare(None, says="cools for {}")
    limit: Time | None = declare(None, says="no longer than {}")


class Bakery(Section):
    ovens: dict[str, Oven] = declare({}, says="oven {}")


@pytest.mark.parametrize("section", TOLD)
def test_every_key_that_a_report_tells_has_its_words(section):
    assert [name for name, key in section.known_keys().items() if key.says is None] == []


def test_a_new_key_is_found_and_told_by_its_declaration_alone():
    typed = {"ovens": {"big": {"cooling": {"dist": "exponential", "mean": "3"}, "limit": "1 h"}}}
    bakery = Bakery.model_validate(typed, context=Scope("min"))
    assert [law.expected for law in bakery.values_of(Role.RANDOM_TIME)] == [3]
    assert list(bakery.values_of(Role.TIME)) == [Fraction(60)]
    words = "oven big: cools for 3 min on average (exponential), no longer than 60 min"
    assert Describer("min").phrases(bakery) == [words]


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (("phases", 0, "batch"), "size"),
        (("phases", 0, "by_type", "split", "split"), "into"),
        (("phases", 0, "by_type", "split"), None),  # a type with that name
        (("types", "gear", "route", 1), "at"),
        (("resources", "crane"), "units"),
        (("resources",), None),
        (("arrivals", 0, "batch"), None),
    ],
)
def test_short_forms_follow_from_the_sections(location, expected):
    assert main_key(location) == expected
