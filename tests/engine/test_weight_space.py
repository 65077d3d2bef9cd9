"""The fast way for ridge sweeps gives what the plain way gives."""

import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

import bvdesk
from bvdesk.engine.task import Task
from bvdesk.engine.weight_space import WeightSpace
from tests.engine.running import digits, estimate_of, experiment, plan_of, sweep

SWEPT = {"sweep": sweep("ln_lambda", -6, 0, 3), "test_size": 400, "learning_sets": 45}
OPENING = experiment("sine", "gaussian_basis", **SWEPT)


@contextmanager
def plainly():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WeightSpace, "of", lambda *_: None)
        yield


def assert_alike(fast, plain):
    for own, other in zip(fast.rows, plain.rows, strict=True):
        assert own.terms.keys() == other.terms.keys()
        for name, term in own.terms.items():
            assert vars(term) == pytest.approx(vars(other.terms[name]), rel=1e-9, abs=1e-12)
        for name, points in own.pointwise.items():
            np.testing.assert_allclose(points, other.pointwise[name], rtol=1e-7, atol=1e-11)
        for name in ("average_model", "curves", "watched", "worst_share"):
            np.testing.assert_allclose(getattr(own, name), getattr(other, name), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(
    ("problem", "learner", "size"),
    [
        ("sine", "gaussian_basis", 25),
        ("sine", {"kind": "gaussian_basis", "width": 2}, 3),  # the basis functions are all but dependent
        ({"kind": "sine", "design": "grid", "noise": 0}, {"kind": "polynomial", "degree": 9}, 10),
        ({"kind": "formula", "function": "1000 + x", "noise": "x"}, "linear", 1),
        ("friedman1", "linear", 200),
    ],
)
def test_terms_intervals_and_kept_models_are_those_of_the_plain_way(problem, learner, size):
    fast = estimate_of(problem, learner, learning_size=size, **SWEPT)
    with plainly():
        plain = estimate_of(problem, learner, learning_size=size, **SWEPT)
    assert fast.rows[0].group.weight_space and not plain.rows[0].group.weight_space
    assert_alike(fast, plain)


@pytest.mark.parametrize(
    ("problem", "learner", "settings"),
    [
        ("sine", {"kind": "polynomial", "degree": 9, "ln_lambda": -30}, {}),
        ("sine", {"kind": "linear", "ln_lambda": 0, "penalty": "l1"}, {}),
        ("sine", {"kind": "linear", "ln_lambda": 0}, {"variance_sources": True}),
        ("sine", "linear", {"sweep": sweep("ln_lambda", "none", 0)}),
        ("gaussians", {"kind": "linear", "ln_lambda": 0}, {"loss": "brier"}),
        ({"kind": "sample", "name": "diabetes"}, {"kind": "linear", "ln_lambda": 0}, {}),
    ],
)
def test_it_is_not_taken_where_it_would_differ(problem, learner, settings):
    plan = plan_of(experiment(problem, learner, test_size=400, **settings))
    assert plan.learners[0].groups[0].weight_space is None


def test_a_set_has_the_same_digits_in_any_batch():
    def numbers(rounds):
        results = [result for ((result,),) in Task(groups, 0, rounds, 1)()]
        return [(one.scores[0].encoded, one.scores[0].scalars, vars(one.models[0])) for one in results]

    groups = plan_of(OPENING).learners[0].groups
    alone = [numbers(range(index, index + 1))[0] for index in range(45, 55)]
    np.testing.assert_equal(numbers(range(45, 55)), alone)


def test_saved_work_goes_on_to_the_digits_of_an_unbroken_run(tmp_path):
    bvdesk.run(OPENING, learning_sets=27).save(tmp_path / "work.bvdesk")
    continued = bvdesk.run(tmp_path / "work.bvdesk", learning_sets=45, workers=2)
    assert digits(continued) == digits(bvdesk.run(OPENING, workers=1))


@pytest.mark.parametrize("is_saved_plainly", [True, False])
def test_work_saved_in_one_way_goes_on_in_the_other(tmp_path, is_saved_plainly):
    path = tmp_path / "work.bvdesk"

    def go_on(source, sets, is_plain):
        if not is_plain:
            return bvdesk.run(source, learning_sets=sets)
        with plainly():
            return bvdesk.run(source, learning_sets=sets)

    go_on(OPENING, 13, is_saved_plainly).save(path)
    assert any("subspace" in name for name in zipfile.ZipFile(path).namelist()) != is_saved_plainly
    go_on(path, 30, not is_saved_plainly).save(path)
    assert_alike(go_on(path, 45, False)._estimate, go_on(OPENING, 45, True)._estimate)
