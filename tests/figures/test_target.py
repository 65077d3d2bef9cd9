import numpy as np
import pytest

from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Rule
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import views_of
from tests.figures.scenes import labelled, of_kind, scene_of

SINE = {"kind": "sine"}


def test_each_throw_is_a_least_squares_lines_error_at_the_two_marked_inputs():
    scene = scene_of(SINE, {"kind": "linear"}, learning_size=40)
    fits, board = figure_of(scene, "target").panels
    inputs = np.array([rule.at for rule in of_kind(fits, Rule)])
    sets = map(scene.row.source.learning_set, range(20))
    errors = np.array([np.polyval(np.polyfit(one.x[:, 0], one.y, 1), inputs) for one in sets])
    errors -= np.sin(2 * np.pi * inputs)
    darts, average = labelled(board, "one set's model"), labelled(board, "average fit")
    assert inputs == pytest.approx([0.25, 0.75], abs=0.06)
    assert np.column_stack([darts.x, darts.y]) == pytest.approx(errors)
    assert (*average.x, *average.y) == pytest.approx(errors.mean(axis=0))
    assert board.title.endswith(f"scatter {np.sqrt(np.trace(np.cov(errors.T))):.2g}")


def test_the_board_holds_still_over_a_sweep_and_wild_throws_lie_on_its_rim():
    sweep = {"parameter": "degree", "values": [1, 9]}
    estimate = scene_of(SINE, {"kind": "polynomial"}, sweep=sweep, learning_size=10).estimate
    stiff, wild = (figure_of(Scene(estimate, Focus(sweep_index=at)), "target").panels[1] for at in (0, 1))
    misses = labelled(wild, "off the board")
    assert (stiff.x, stiff.y) == (wild.x, wild.y)
    assert wild.x.high < 4
    assert len(misses.x) + len(labelled(wild, "one set's model").x) == 20
    assert np.hypot(misses.x, misses.y) == pytest.approx(wild.x.high, rel=0.06)


@pytest.mark.parametrize(
    ("problem", "learner"),
    [
        ({"kind": "gaussians"}, "linear"),
        ({"kind": "gaussian"}, "mean"),
        ({"kind": "friedman1_table"}, "linear"),
    ],
)
def test_there_is_no_board_without_a_known_bayes_model_of_a_number_at_two_inputs(problem, learner):
    assert "target" not in views_of(scene_of(problem, {"kind": learner}, learning_sets=2).estimate)
