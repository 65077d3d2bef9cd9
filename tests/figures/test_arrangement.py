import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import isotonic_regression

from bvdesk.figures.arrangement import (
    EndLabel,
    end_labels,
    label_levels,
    with_common_ranges,
    with_room_for_texts,
    without_repeats,
)
from bvdesk.figures.marks import Axis, Figure, Line, Panel, Points, Rule, Text, many_lines
from bvdesk.figures.ticks import uncrowded

X = np.linspace(0, 1, 5)
UNIT = Axis("x", 0, 1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12), st.floats(0.01, 0.15))
def test_labels_keep_apart_within_the_plot_and_move_as_little_as_they_can(ends, line):
    ends, height = np.sort(ends), 1.15 * line
    levels = label_levels([EndLabel(Rule(0), ("a",), end) for end in ends], line)
    if levels is None:
        assert len(ends) * height > 0.999
        return
    stacked, room = (np.arange(len(ends)) + 0.5) * height, max(0, 1 - len(ends) * height)
    assert levels == pytest.approx(stacked + isotonic_regression(ends - stacked, y_min=0, y_max=room))


def test_only_single_curves_that_reach_the_right_edge_are_labelled_there():
    marks = [
        Line(X, 100 * X, label="leaves at the top"),
        Line(X, X, label="rising"),
        Rule(0.5, vertical=False, label="level"),
        Line(X / 2, X, label="short"),
        Line(*many_lines(X, np.eye(5)), label="bundle"),
        Rule(0.5, label="upright"),
        Points(X, X, label="points"),
    ]
    labels = end_labels(Panel("", UNIT, Axis("y", 0, 2), marks))
    assert [(label.lines, label.level) for label in labels] == [
        (("level",), 0.25),
        (("rising",), 0.5),
        (("leaves at", "the top"), 1),
    ]


@given(st.floats(0.1, 1), st.integers(1, 70))
def test_a_list_of_bars_makes_room_for_the_text_after_a_bar(end, letters):
    panel = Panel(
        "", UNIT, Axis("", 0, 1, ticks=[(0, "a bar")]), [Text(end, 0, "a" * letters, anchor=(0, 0.5))]
    )
    high = with_room_for_texts(panel, 100, len).x.high
    assert 100 * end / high + letters == pytest.approx(min(100, 100 * end + letters))


def test_ticks_that_would_touch_or_be_clipped_are_left_out():
    ticks = [(0, "long text"), (0.2, "aa"), (0.25, "bb"), (0.5, "cc"), (1, "long text")]
    assert [text for _, text in uncrowded(UNIT, ticks, 20, len, (2, 2))] == ["aa", "cc"]


def test_panels_of_one_quantity_share_its_range_and_write_it_once():
    axes = Axis("error", 0, 1), Axis("error", -1, 0.5), Axis("density", 0, 9), Axis("error", 0, 3)
    panels = without_repeats(with_common_ranges(Figure([Panel("", UNIT, y, []) for y in axes])))
    assert [(panel.y.low, panel.y.high) for panel in panels] == [(-1, 3), (-1, 3), (0, 9), (-1, 3)]
    assert [panel.y.is_repeated for panel in panels] == [False, True, False, False]
    assert [panel.x.is_repeated for panel in panels] == [True, True, False, False]
