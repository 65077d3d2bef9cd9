"""A card's heading is true of what is drawn, and a covered figure gives nothing away."""

import numpy as np
import pytest

from bvdesk.figures.building import figure_of
from bvdesk.figures.covering import covered_figure
from bvdesk.figures.marks import looks_same
from tests.figures.scenes import scene_of


def test_the_trade_off_names_the_value_whose_error_is_least():
    scene = scene_of(
        {"kind": "sine"}, {"kind": "polynomial"}, sweep={"parameter": "degree", "values": [0, 1, 3, 12]}
    )
    least = np.argmin([row.terms["error"].value for row in scene.estimate.rows])
    assert (
        figure_of(scene, "tradeoff").panels[0].headline
        == f"The error is least at degree = {[0, 1, 3, 12][least]}"
    )


def test_an_error_with_a_peak_is_not_said_to_fall():
    sweep = {"parameter": "learning_size", "values": [3, 11, 60]}
    scene = scene_of({"kind": "friedman1"}, {"kind": "linear"}, sweep=sweep)
    assert figure_of(scene, "tradeoff").panels[0].headline == "The error is least at N = 60"


def test_twins_are_too_close_to_rank():
    scene = scene_of({"kind": "sine"}, {"kind": "linear", "name": "A"}, {"kind": "linear", "name": "B"})
    assert figure_of(scene, "compare").panels[0].headline.startswith("Too close to rank")


@pytest.mark.parametrize("problem", ["sine", "gaussians", "friedman1"])
def test_a_covered_figure_is_the_same_whatever_the_learner_does(problem):
    scenes = (scene_of({"kind": problem}, {"kind": "knn", "k": k, "name": "A"}) for k in (1, 9))
    (one,), (other,) = (covered_figure(scene).panels for scene in scenes)
    assert (one.title, one.headline) == (other.title, other.headline)
    assert one.marks and all(looks_same(*pair) for pair in zip(one.marks, other.marks, strict=True))
