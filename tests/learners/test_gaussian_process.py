"""The Gaussian process, against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import bvdesk
from bvdesk.learners import gaussian_process
from bvdesk.learners.gaussian_process import GaussianProcess
from bvdesk.learning_set import LearningSet
from tests.learners.tree_samples import friedman, waveform


def scikit_learns(data, cases, length_scale, noise):
    kernel = RBF(length_scale * data.x.std(axis=0) * np.sqrt(data.x.shape[1]))
    targets = data.targets()
    model = GaussianProcessRegressor(kernel, alpha=noise**2, optimizer=None, normalize_y=True)
    return model.fit(data.x, targets).predict(cases).reshape(len(cases), -1)


@pytest.mark.parametrize(("length_scale", "noise"), [(1, 0.3), (0.01, 0.1), (0.4, 1e-4), (30, 0.01), (2, 10)])
def test_it_predicts_scikit_learns_posterior_mean(length_scale, noise, monkeypatch):
    monkeypatch.setattr(gaussian_process, "CELLS_PER_BATCH", 60 * 7)
    data, cases = friedman(60), friedman(30, seed=1).x
    found = GaussianProcess(length_scale=length_scale, noise=noise).fit(data, 0).predict(cases)[0]
    assert_allclose(found, scikit_learns(data, cases, length_scale, noise), rtol=1e-7)


def test_classes_get_the_positive_parts_of_their_indicators_means():
    data, cases = waveform(60), waveform(30, seed=1).x
    means = scikit_learns(data, cases, 1, 0.3).clip(0, None)
    found = GaussianProcess().fit(data, 0).predict(cases)[0]
    assert_allclose(found, means / means.sum(axis=1, keepdims=True), atol=1e-8)


def test_units_and_constant_inputs_change_nothing():
    data, cases = friedman(60), friedman(30, seed=1).x

    def moved(x, constant):
        return np.column_stack(
            [x * [1, 1e-9, 1e9, 1, 1, 1] + [2**30, 0, 0, 0, 0, 0], np.full(len(x), constant)]
        )

    found = GaussianProcess().fit(LearningSet(moved(data.x, 0.1), data.y), 0).predict(moved(cases, 5))
    assert_allclose(found, GaussianProcess().fit(data, 0).predict(cases), rtol=1e-9)


@pytest.mark.parametrize("name", ["length_scale", "noise"])
def test_each_default_sweep_shows_the_trade_off(name):
    sweep = {"parameter": name, "values": list(GaussianProcess.parameters()[name].sweep)}
    data = {"problem": {"kind": "sine"}, "learners": [{"kind": "gaussian_process"}], "sweep": sweep}
    frame = bvdesk.run(data | {"learning_sets": 30, "test_size": 200}).to_frame()
    first, last = frame.iloc[0], frame.iloc[-1]
    assert first["variance"] > last["variance"] and first["bias2"] < last["bias2"]
    assert 0 < frame["error"].argmin() < len(frame) - 1


def test_too_many_rows_are_refused_by_name():
    data = {"problem": {"kind": "sine"}, "learners": [{"kind": "gaussian_process"}], "learning_size": 4001}
    with pytest.raises(bvdesk.InputError, match="at most 4,000 rows, not 4,001"):
        bvdesk.run(data)
