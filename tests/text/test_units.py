"""Times and rates are shown in the units that a person would use."""

import pytest

from simmodels.text.units import unit_for_rate, unit_for_time


@pytest.mark.parametrize(
    ("unit", "time", "shown", "value"),
    [
        ("min", 90_181, "d", 62.626),
        ("min", 1_500, "h", 25),
        ("min", 240, "min", 240),
        ("h", 0.05, "min", 3),
        ("min", 0.1, "s", 6),
        ("ms", 0.1, "ms", 0.1),
        ("y", 2_000, "y", 2_000),
        (None, 90_181, "", 90_181),
    ],
)
def test_a_time_keeps_its_unit_unless_that_is_unhandy(unit, time, shown, value):
    name, factor = unit_for_time(unit, time)
    assert (name, time * factor) == (shown, pytest.approx(value, rel=1e-4))


def test_a_rate_is_per_hour_or_if_that_is_under_one_per_day():
    assert unit_for_rate("min", 0.1) == ("/h", 60)
    assert unit_for_rate("min", 0.01) == ("/d", 1440)
    assert unit_for_rate("d", 100) == ("/d", 1)
    assert unit_for_rate(None, 0.01) == ("", 1)
