from functools import cache

import numpy as np
import pytest

from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Map
from bvdesk.figures.readout import nearest_stop, readout
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import views_of
from bvdesk.figures.views.sweep_map import cell_focus
from tests.figures.scenes import labelled, of_kind, scene_of

DEGREES = {"parameter": "degree", "values": [3, 0, 1, 5]}
SIZES = {"parameter": "learning_size", "values": [200, 8, 20]}


@cache
def estimate(is_turned=False):
    sweep = SIZES | {"across": DEGREES} if is_turned else DEGREES | {"across": SIZES}
    return scene_of({"kind": "sine"}, {"kind": "polynomial"}, {"kind": "knn"}, sweep=sweep).estimate


@cache
def alone(degree, size):
    return scene_of({"kind": "sine"}, {"kind": "polynomial", "degree": degree}, learning_size=size).row.terms


def grid(term):
    return np.array([[alone(degree, size)[term].value for size in (8, 20, 200)] for degree in (0, 1, 3, 5)])


def panels(is_turned=False, **focus):
    return figure_of(Scene(estimate(is_turned), Focus(**focus)), "map").panels[1:]


@pytest.mark.parametrize("term", ["error", "bias2", "variance", "train_error"])
def test_each_cell_holds_the_term_of_a_run_of_its_own_in_the_order_of_the_values(term):
    assert of_kind(panels(term=term)[0], Map)[0].values == pytest.approx(grid(term))


def test_the_ridge_picks_the_learners_parameter_whichever_axis_it_is_on():
    best = grid("error").argmin(axis=0).tolist()
    assert labelled(panels()[0], "least error in each row").x.tolist() == best
    assert labelled(panels(is_turned=True)[0], "least error in each column").y.tolist() == best


def test_a_cells_colour_reads_as_its_value_on_the_scale_and_its_hue_names_the_larger_term():
    shown, key = panels()
    (cells,), (ramp,) = of_kind(shown, Map), of_kind(key, Map)
    places = np.interp(cells.strengths.sum(axis=2), ramp.strengths[0, :, 0], np.linspace(0, 1, 64))
    at, values = np.array([(at, float(text)) for at, text in key.y.ticks]).T
    inside = (at[0] <= places) & (places <= at[-1])
    assert inside.sum() > 5
    assert np.exp(np.interp(places, at, np.log(values)))[inside] == pytest.approx(grid("error")[inside])
    is_noise = grid("noise") > 0.9 * grid("error")
    assert ((cells.strengths[..., 1] > 0) == (grid("variance") > grid("bias2")) & ~is_noise).all()
    assert ((cells.strengths[..., 2] > 0) == is_noise).all()


def test_a_click_puts_the_cursor_on_the_cell_under_it():
    shown, scene = panels()[0], Scene(estimate())
    row = Scene(estimate(), Focus(**cell_focus(scene, nearest_stop(shown, 2.2, 0.7)))).row
    assert (row.settings.degree, row.source.shape.learning_size) == (3, 20)
    assert readout(shown, 2.2, 0.7) == f"Degree = 3, Cases in a learning set = 20: {grid('error')[2, 1]:.3g}"


def test_a_learner_that_one_parameter_leaves_alone_has_stripes_and_no_ridge():
    shown = panels(learner=1)[0]
    assert not np.ptp(of_kind(shown, Map)[0].values, axis=0).any()
    assert not [mark for mark in shown.legend if "least" in mark.label]


def test_one_swept_parameter_makes_no_map():
    assert "map" not in views_of(scene_of({"kind": "sine"}, {"kind": "polynomial"}, sweep=DEGREES).estimate)
