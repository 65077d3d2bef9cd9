"""Boosting, against scikit-learn's."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

import bvdesk
from bvdesk.learners.ensembles.boosting import Boosting
from bvdesk.learners.trees import boosted, boosting
from bvdesk.learning_set import LearningSet
from tests.chance import agree, mean_of
from tests.learners.tree_samples import assert_path_equals_refits, error, friedman, waveform

SAMPLES = Path(__file__).parents[1] / "storage" / "samples"


def two_waves(size, seed=0):
    data = waveform(size, seed)
    return LearningSet(data.x[:, 4:16].copy(), (data.y == 1).astype(np.int64), classes=2)


def three_waves(size, seed=0):
    data = waveform(size, seed)
    return replace(data, x=data.x[:, 4:16:2].copy())


EVERY_TASK = pytest.mark.parametrize("problem", [friedman, two_waves, three_waves])


def scikit_learns(learner, data, cases, seed=0):
    family = GradientBoostingClassifier if data.classes else GradientBoostingRegressor
    model = family(
        n_estimators=learner.size,
        max_depth=learner.depth,
        learning_rate=learner.learning_rate,
        random_state=seed,
    ).fit(data.x, data.y)
    tests = sum(tree.tree_.node_count // 2 for tree in model.estimators_.ravel())
    return model.predict_proba(cases) if data.classes else model.predict(cases)[:, None], tests


@EVERY_TASK
@pytest.mark.parametrize("learner", [Boosting(size=15, depth=1, learning_rate=1), Boosting(size=8, depth=2)])
def test_it_fits_the_learning_set_as_scikit_learn_does(problem, learner):
    data = problem(400)
    fit, (expected, tests) = learner.fit(data, 0), scikit_learns(learner, data, data.x)
    assert_allclose(fit.predict(data.x)[0], expected, atol=1e-9)
    assert fit.measures(0) == {"tests": tests}


@EVERY_TASK
def test_it_errs_as_scikit_learn_does_on_the_same_sets(problem):
    """Deeper trees meet ties, which the two break differently."""
    learner, test, gaps = Boosting(size=15, learning_rate=0.3), problem(1000, 99), []
    for seed in range(12):
        data = problem(100, seed)
        ours, theirs = (
            learner.fit(data, seed).predict(test.x)[0],
            scikit_learns(learner, data, test.x, seed)[0],
        )
        gaps.append(error(ours, test) / error(theirs, test) - 1)
    assert agree(mean_of(gaps), 0) and mean_of(gaps).half_width < 0.05


def test_absent_classes_change_nothing_for_the_others():
    data = two_waves(60)
    among_five = Boosting(size=5).fit(LearningSet(data.x, 1 + 2 * data.y, classes=5), 0).predict(data.x)
    assert_array_equal(among_five[..., [1, 3]], Boosting(size=5).fit(data, 0).predict(data.x))
    assert not among_five[..., [0, 2, 4]].any()


def test_inputs_and_targets_far_from_the_origin_lose_nothing():
    data, learner = friedman(100), Boosting(size=20)
    far = learner.fit(LearningSet(data.x + 2**30, data.y + 2**30), 0).predict(data.x + 2**30)
    assert_allclose(far - 2**30, learner.fit(data, 0).predict(data.x), atol=1e-5)


@EVERY_TASK
def test_the_boldest_settings_fit_every_row_and_stay_finite(problem):
    data = problem(60)
    predictions = Boosting(size=200, depth=30, learning_rate=1).fit(data, 0).predict(data.x)[0]
    assert_allclose(predictions, data.targets(), atol=1e-9)


@EVERY_TASK
def test_rounds_are_a_path(problem):
    assert_path_equals_refits([Boosting(size=size) for size in (7, 1, 7, 30)], problem(80))


@EVERY_TASK
def test_it_pauses_for_stop_without_changing_a_digit(problem, monkeypatch):
    data, learner, pauses = problem(80), Boosting(size=6), []
    unbroken = learner.fit(data, 0).predict(data.x)
    for module, limit in ((boosting, "VALUES_PER_CALL"), (boosted, "CELLS_PER_CALL")):
        monkeypatch.setattr(module, limit, 1)
        monkeypatch.setattr(module, "checkpoint", lambda: pauses.append(1))
    assert_array_equal(learner.fit(data, 0).predict(data.x), unbroken)
    assert len(pauses) == 6 * (3 if data.classes == 3 else 1) + 6


@pytest.mark.parametrize("name", ["boosted.bvdesk", "stabilised.bvdesk"], ids=["numbers", "classes"])
def test_the_first_releases_boosting_goes_on_as_if_unbroken(name):
    """scikit-learn fitted the four saved sets."""
    saved = bvdesk.load(SAMPLES / name).to_dict()
    continued, unbroken = (
        bvdesk.run(start, learning_sets=8).to_frame().query("learner.str.contains('Boosting')")
        for start in (SAMPLES / name, saved["experiment"])
    )
    assert set(continued["learning_sets"]) == {8} and saved["rows"][0]["learning_sets"] == 4
    assert_allclose(continued[["error", "variance"]], unbroken[["error", "variance"]], rtol=1e-6)
