import numpy as np
import pytest

from bvdesk.decomposition.intervals import Interval
from bvdesk.figures.marks import Line
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.compare import Stack, stacked_panel
from tests.engine.running import estimate_of


@pytest.fixture(scope="module")
def scene():
    return Scene(estimate_of("sine", "linear"))


@pytest.mark.parametrize(
    ("low", "high", "ends"),
    [
        (0.8, 1.2, ["cap", "cap"]),
        (0.0, 1.5, ["cap", "cap"]),
        (0.8, 9.0, ["cap", "arrow"]),
        (0.5, np.inf, ["cap", "arrow"]),
        (-0.2, 1.4, ["arrow", "cap"]),
        (-7.0, 9.0, ["arrow", "arrow"]),
    ],
)
def test_a_whisker_has_a_cap_where_its_interval_ends_and_an_arrowhead_where_it_is_cut(scene, low, high, ends):
    panel = stacked_panel(scene, "", [Stack("wild", {"variance": 1.0}, Interval(1.0, low, high))])
    (whisker,) = (mark for mark in panel.marks if isinstance(mark, Line))
    left, right = np.sort(whisker.x[whisker.y == 0])[[0, -1]]
    left_corner, right_corner = whisker.x[whisker.y > 0]
    setbacks = left_corner - left, right - right_corner
    assert [{0: "cap", 1: "arrow"}[np.sign(setback)] for setback in setbacks] == ends
    assert [left == low, right == high] == [end == "cap" for end in ends]
    assert panel.x.low <= left < right <= panel.x.high
