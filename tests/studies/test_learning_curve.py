"""The law that carries a learning curve on."""

import numpy as np
import pytest

from bvdesk.studies.learning_curve import fitted_curve

ROWS = np.array([110.0, 220, 450, 900])


def replicated(errors):
    return np.outer(errors, np.append(1, np.random.default_rng(0).normal(1, 0.03, 200)))


@pytest.mark.parametrize(("c", "a", "b"), [(1, 60, 0.5), (5, 300, 0.8), (0.5, 40, 0.3), (3, 0, 0.5)])
def test_a_curve_that_follows_the_law_is_carried_on(c, a, b):
    curve = fitted_curve(ROWS, replicated(c + a * ROWS**-b))
    for rows in (1000, 2000, 4000):
        forecast = curve.at(rows)
        assert abs(forecast[0] - (c + a * rows**-b)) < 1.96 * forecast[1:].std()
    assert curve.at(1000)[0] == pytest.approx(c + a * 1000**-b, rel=0.01)


@pytest.mark.parametrize(("errors", "why"), [([5, 4, 3, 4], "rises"), ([9, 9, 9, 3], "smoothly")])
def test_any_other_curve_gets_a_reason_and_no_forecast(errors, why):
    assert why in fitted_curve(ROWS, replicated(errors))
