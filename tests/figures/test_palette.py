"""No learner or class takes a term's colour, and text can be read."""

import numpy as np
import pytest

from bvdesk.figures.palette import colour, series

_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def xyz(name, dark):
    rgb = np.array(list(bytes.fromhex(colour(name, dark)[1:]))) / 255
    return _TO_XYZ @ np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)


def lab(name, dark):
    x, y, z = np.cbrt(xyz(name, dark) / _TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("dark", [False, True])
def test_each_series_is_far_from_every_term_in_cielab(dark):
    for number in range(8):
        for term in ("noise", "bias2", "variance", "bayes", "error"):
            assert np.linalg.norm(lab(series(number), dark) - lab(term, dark)) > 25


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("ink", ["ink", "muted", "accent", "alarm"])
def test_text_has_the_contrast_that_wcag_asks(ink, dark):
    for ground in ("paper", "page", "wash"):
        low, high = sorted(xyz(name, dark)[1] + 0.05 for name in (ink, ground))
        assert high / low >= 4.5
