"""A shifted law is offered for times with a clear minimum, and for no others."""

import numpy as np
import pytest
from lines import line, phase

import simmodels
from simmodels import ModelError
from simmodels.model.clock import Clock


def test_a_minimum_is_found():
    best = simmodels.fit(5 + np.random.default_rng(1).exponential(2, 1000)).best
    assert best.pop("dist") == "shifted"
    assert best == pytest.approx({"min": 5, "mean": 7, "sd": 2}, rel=0.08)


def test_plain_samples_get_no_minimum():
    chance = np.random.default_rng(1)
    for _ in range(4):
        for sample in (chance.gamma(3, 1, 200), chance.lognormal(0, 0.5, 200)):
            assert "shifted" not in simmodels.fit(sample).summary["dist"].tolist()


def test_it_draws_a_minimum_plus_an_exponential_time():
    class Chance:
        def gamma(self, count, shape):
            return np.random.default_rng(1).gamma(shape, size=(1, count))

    keys = {"dist": "shifted", "min": 5, "mean": 7, "sd": 2}
    law = simmodels.load(line({"times": [0]}, phase(keys))).phases[0].service
    times = law.sampler(Clock(1000))(Chance(), 40_000) / 1000
    assert (times.min(), times.mean(), times.std()) == pytest.approx((5, 7, 2), rel=0.02)


def test_the_minimum_must_be_under_the_mean():
    with pytest.raises(ModelError, match="less than the mean"):
        simmodels.load(
            line({"times": [0]}, phase({"dist": "shifted", "min": 7, "mean": 7, "sd": 2}))
        )
