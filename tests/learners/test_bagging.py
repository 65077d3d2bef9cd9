from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.learners.base import Trait
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.ensembles.bagging import Average, Bagging
from bvdesk.learners.no_input import Mean, ShrunkMean
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import Shape
from tests.chance import SEED, agree, mean_of
from tests.learners.tree_samples import assert_path_equals_refits, friedman, waveform

BOTH_TASKS = pytest.mark.parametrize("data", [friedman(100), waveform(100)], ids=["numbers", "classes"])


@pytest.fixture
def member_sets(monkeypatch):
    """Collects the learning set and the seed of each fit of `Mean`."""
    seen, fit_path = [], Mean.fit_path

    def spy(variants, data, seed):
        seen.append((data, seed))
        return fit_path(variants, data, seed)

    monkeypatch.setattr(Mean, "fit_path", staticmethod(spy))
    return seen


def test_bagging_averages_fits_of_bootstrap_samples_whose_rows_keep_their_identity(member_sets):
    data = friedman(500)
    prediction = Bagging(base=Mean(), size=20).fit(data, 0).predict(data.x[:1])
    samples = [sample for sample, _ in member_sets]
    assert_allclose(prediction, np.mean([sample.y.mean() for sample in samples]))
    assert [len(sample) for sample in samples] == [500] * 20
    assert all((data.y[sample.row_ids] == sample.y).all() for sample in samples)
    distinct = np.mean([len(set(sample.row_ids)) for sample in samples])
    assert distinct / 500 == pytest.approx(1 - np.exp(-1), abs=0.015)


def test_average_gives_each_member_all_rows_and_its_own_seed(member_sets):
    data = friedman(20)
    Average(base=Mean(), size=6).fit(data, 0)
    assert all(sample is data for sample, _ in member_sets)
    assert len({seed for _, seed in member_sets}) == 6


def test_averaging_divides_the_learners_own_variance_by_the_size():
    data, base = friedman(60, SEED), Tree(max_tests=5, threshold="bootstrap", resamples=1)
    variants = [Average(base=base, size=size) for size in (1, 8)]
    seeds = range(400 * SEED, 400 * (SEED + 1))
    runs = np.array([Average.fit_path(variants, data, seed).predict(data.x) for seed in seeds])
    alone, averaged = ((runs - runs.mean(axis=0)) ** 2).mean(axis=(2, 3)).T
    assert alone.mean() > 0 and agree(mean_of(alone - 8 * averaged), 0)


@BOTH_TASKS
@pytest.mark.parametrize("base", [Tree(), Tree(max_tests=4), Tree(threshold="median")], ids=Tree.describe)
def test_sorting_once_gives_the_trees_of_the_copied_rows(data, base, monkeypatch):
    bagging, cases = Bagging(base=base, size=5), (data.x + data.x[::-1]) / 2
    shared = bagging.fit(data, 0)
    monkeypatch.setattr(Tree, "resample_fitter", staticmethod(lambda variants, data: None))
    plain = bagging.fit(data, 0)
    assert_allclose(shared.predict(cases), plain.predict(cases), atol=1e-12)
    assert shared.measures(0) == plain.measures(0)


@BOTH_TASKS
@pytest.mark.parametrize("wrapper", [Bagging, Average])
def test_paths_equal_their_refits(data, wrapper):
    sizes = [Tree(max_tests=tests) for tests in (2, None, 0)]
    prunings = [Tree(pruning=pruning) for pruning in ("none", "holdout")]
    nested = [Bagging(base=Tree(), size=size) for size in (1, 3)]
    for bases in (sizes, prunings, nested, [Tree(), Tree()]):
        assert_path_equals_refits([wrapper(base=base, size=3) for base in bases], data)
        assert_path_equals_refits([wrapper(base=bases[1], size=size) for size in (5, 1, 2, 5)], data)


@BOTH_TASKS
@pytest.mark.parametrize("base", [Tree(threshold="bootstrap"), Tree(pruning="holdout")], ids=Tree.describe)
def test_how_many_members_are_fitted_at_once_changes_no_digit(data, base, monkeypatch):
    variants = [Bagging(base=base, size=size) for size in (7, 1, 4)]
    whole = Bagging.fit_path(variants, data, 0).predict(data.x)
    for rows in (1, 3 * len(data)):
        monkeypatch.setattr("bvdesk.learners.ensembles.bagging.ROWS_AT_ONCE", rows)
        np.testing.assert_array_equal(Bagging.fit_path(variants, data, 0).predict(data.x), whole)


def test_bagging_passes_on_the_path_of_any_base():
    assert_path_equals_refits([Bagging(base=ShrunkMean(strength=k), size=3) for k in (0, 9)], friedman(50))


def test_classes_are_combined_by_their_probabilities():
    data = waveform(100)
    model = Bagging(base=Tree(max_tests=2), size=7).fit(data, 0)
    assert_allclose(model.predict(data.x), np.mean([member.predict(data.x) for member in model.members], 0))
    assert model.measures(0) == {"tests": 14}


def test_ensemble_can_be_cancelled():
    stop = Event()
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        Bagging(base=Mean()).fit(friedman(10), 0)


def test_wrapper_takes_on_what_its_base_needs():
    assert Bagging(base=Mean()).refusal(Shape(0, 0, 10)) is None
    assert "predicts a number" in Bagging(base=Average(base=Mean())).refusal(Shape(3, 2, 10))
    assert Bagging(base=Tree()).has(Trait.COMPILED) and not Bagging(base=Mean()).has(Trait.COMPILED)


def test_fault_in_the_base_is_named_by_its_path():
    with pytest.raises(InputError, match=r"^base\.max_tests: must be a whole number"):
        parse_learner({"kind": "bagging", "base": {"kind": "tree", "max_tests": -1}})


def test_name_includes_the_bases():
    bagging = Bagging(base=Tree())
    names = [bagging.describe(hidden) for hidden in ("", "size", "max_tests")]
    assert names == ["25 × bagged full tree", "Bagged full tree", "25 × bagged tree"]
