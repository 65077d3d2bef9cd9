import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import bvdesk
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import LearningSet


@pytest.mark.parametrize("classes", [0, 2])
def test_it_keeps_the_inputs_that_scikit_learn_s_f_test_keeps(classes):
    x, new = np.random.default_rng(0).normal(size=(2, 60, 300))
    y = (x[:, 7] + x[:, 99] > 0).astype(int) if classes else x[:, 7] + x[:, 99]
    ours = parse_learner({"kind": "screened", "inputs": 5, "base": {"kind": "knn", "k": 3}})
    theirs = make_pipeline(
        SelectKBest(f_classif if classes else f_regression, k=5),
        (KNeighborsClassifier if classes else KNeighborsRegressor)(3),
    ).fit(x, y)
    expected = theirs.predict_proba(new) if classes else theirs.predict(new)[:, None]
    np.testing.assert_allclose(ours.fit(LearningSet(x, y, classes), 0).predict(new)[0], expected)


@pytest.mark.slow
def test_screening_a_wide_table_of_noise_does_not_flatter_it():
    rng = np.random.default_rng(0)
    answer = bvdesk.diagnose(rng.normal(size=(60, 6000)), np.arange(60) % 2, workers=1).to_dict()
    assert "best 100 inputs" in answer["chosen"]["learner"] and answer["chosen"]["error"]["value"] > 0.3
