import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bvdesk
from bvdesk.decomposition.intervals import Interval
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Axis, Boxes, Line, Map, histogram, span
from bvdesk.figures.scene import Scene
from bvdesk.figures.ticks import ticks_of
from bvdesk.figures.views.catalogue import views_of
from bvdesk.figures.views.plane import boundary
from bvdesk.figures.wording import verdict, with_interval
from tests.figures.scenes import scene_of


def marks(scene, view, kind, panel=0):
    return {mark.label: mark for mark in figure_of(scene, view).panels[panel].marks if isinstance(mark, kind)}


@pytest.mark.parametrize(
    ("value", "half_width", "text"),
    [
        (8.1234, 0.41, "8.1 ± 0.4"),
        (8.1234, 0.14, "8.12 ± 0.14"),
        (3812.0, 420.0, "3,800 ± 400"),
        (-0.00004, 0.003, "0.000 ± 0.003"),
        (2.347e9, 5e7, "(2.35 ± 0.05)e9"),
        (0.09, 0.0, "0.09"),
        (1.234, np.nan, "1.2"),
        (np.nan, np.nan, "–"),
    ],
)
def test_an_estimate_has_no_more_digits_than_its_interval_supports(value, half_width, text):
    assert with_interval(Interval(value, value - half_width, value + half_width)) == text


@given(st.floats(-1e15, 1e15), st.floats(0, 1e15), st.booleans(), st.integers(0, 20))
def test_ticks_lie_on_the_axis_and_read_differently(low, length, log, room):
    axis = span("", [low, low + length], log=log)
    ticks = ticks_of(axis, room)
    slack = 1e-9 * (axis.high - axis.low)
    assert 1 <= len(ticks) <= 15
    assert all(axis.low - slack <= at <= axis.high + slack for at, _ in ticks)
    assert len({text for _, text in ticks}) == len(ticks)


def test_a_histogram_is_a_density():
    bars = histogram(np.random.default_rng(0).random(1000), Axis("", 0, 1), "ink")
    assert ((bars.right - bars.left) * bars.top).sum() == pytest.approx(1)


def test_the_bayes_boundary_of_two_equal_gaussians_is_their_bisector():
    source = scene_of({"kind": "gaussians", "spread": 1}, {"kind": "linear"}).row.source
    x, y = boundary(source, source.problem.bayes_model(source.display.points))
    assert np.isfinite(x).sum() > 100
    assert np.nanmax(np.abs(x + y)) < 0.01


def test_the_noise_map_is_the_bayes_error_and_a_stiff_learner_is_biased_somewhere():
    scene = scene_of({"kind": "checkerboard", "flip": 0.2}, {"kind": "linear"})
    noise, bias, _ = (marks(scene, "pointwise", Map, panel)[""].values for panel in range(3))
    assert noise == pytest.approx(0.2)
    assert bias.mean() == pytest.approx(scene.row.terms["bias2"].value, abs=0.08)


def test_stacked_bars_end_at_the_error():
    scene = scene_of({"kind": "friedman1"}, {"kind": "linear"}, {"kind": "knn"})
    ends = marks(scene, "compare", Boxes)["variance"].right
    assert ends == pytest.approx([row.terms["error"].value for row in scene.rows])


def test_a_slice_holds_the_other_inputs_at_their_middle():
    scene = scene_of({"kind": "friedman1"}, {"kind": "linear"}, focus={"input": 3})
    bayes = marks(scene, "fits", Line)["truth"]
    assert bayes.y == pytest.approx(10 * np.sin(np.pi / 4) + 10 * bayes.x + 2.5)


def test_a_late_learning_sets_fit_is_refitted_and_passes_through_its_points():
    settings = {"learning_size": 4, "learning_sets": 80, "focus": {"set_number": 70}}
    scene = scene_of({"kind": "sine", "design": "grid"}, {"kind": "polynomial", "degree": 3}, **settings)
    fit, data = marks(scene, "fits", Line)["fit to set 71"], scene.row.source.learning_set(70)
    assert np.interp(data.x[:, 0], fit.x, fit.y) == pytest.approx(data.y)


def test_an_unsorted_sweep_is_drawn_in_order_with_a_level_line_for_a_learner_without_it():
    sweep = {"parameter": "k", "values": [5, 1, 3]}
    scene = scene_of({"kind": "sine"}, {"kind": "linear"}, {"kind": "knn"}, sweep=sweep)
    lines, errors = marks(scene, "tradeoff", Line), [row.terms["error"].value for row in scene.estimate.rows]
    assert (lines["error"].x.tolist(), lines["error"].y.tolist()) == (
        [1, 3, 5],
        [errors[2], errors[3], errors[1]],
    )
    assert set(lines["Linear: error"].y) == {errors[0]}


def test_the_verdict_does_not_rank_what_the_intervals_cannot():
    assert "too close to tell" in verdict(
        scene_of({"kind": "sine"}, {"kind": "linear"}, {"kind": "polynomial", "degree": 1})
    )
    assert "bias² outweighs variance" in verdict(scene_of({"kind": "sine", "noise": 0.1}, {"kind": "linear"}))


@pytest.mark.parametrize(
    ("problem", "learner"),
    [
        ({"kind": "gaussian", "sd": 0}, {"kind": "mean"}),
        ({"kind": "gaussian", "mean": 1e15, "sd": 1e-9}, {"kind": "shrunk_mean"}),
        ({"kind": "formula", "function": "0", "noise": 0}, {"kind": "tree"}),
        ({"kind": "formula", "function": "log(x)"}, {"kind": "polynomial", "degree": 30}),
        ({"kind": "sine", "low": 1e9, "high": 1e9 + 1}, {"kind": "knn"}),
        ({"kind": "checkerboard", "cells": 1, "flip": 0}, {"kind": "tree"}),
        ({"kind": "sine", "high": 1e15}, {"kind": "polynomial", "degree": 50, "ln_lambda": 0}),
    ],
)
def test_every_view_has_finite_axes_on_a_degenerate_experiment(problem, learner):
    scene = scene_of(problem, learner, learning_sets=3, test_size=5)
    for view in views_of(scene.estimate):
        for panel in figure_of(scene, view).panels:
            for axis in (panel.x, panel.y):
                assert np.isfinite([axis.low, axis.high]).all()
                assert axis.low < axis.high
                assert ticks_of(axis) is not None


def test_the_map_of_the_brier_variance_is_the_spread_of_the_probabilities_at_each_point():
    data = {
        "problem": {"kind": "gaussians"},
        "learners": [{"kind": "knn"}],
        "loss": "brier",
        "learning_sets": 6,
    }
    scene = Scene(bvdesk.run(data)._estimate)
    drawn = figure_of(scene, "pointwise").panels[2].marks[0].values
    assert drawn.ravel() == pytest.approx(scene.row.curves.var(axis=0, ddof=1).sum(axis=1))
