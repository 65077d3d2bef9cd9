from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.learners.base import fit_variants
from bvdesk.learners.neighbours.knn import Neighbours
from bvdesk.learning_set import LearningSet, Shape


@given(
    st.sampled_from([1, 7, 100, 1024, 1025, 2600]),
    st.integers(1, 4),
    st.sampled_from([1, 2, 10, 10_000]),
    st.lists(st.integers(1, 20) | st.integers(1, 2600), min_size=1, max_size=4),
    st.sampled_from([0, 1e9]),
)
def test_neighbours_are_those_of_a_stable_sort_at_any_offset(rows, inputs, levels, ks, offset):
    rng = np.random.default_rng(rows + levels)
    x, cases = (rng.integers(levels, size=(count, inputs)).astype(float) for count in (rows, 9))
    y, ks = rng.normal(size=rows), [min(k, rows) for k in ks]
    order = ((cases[:, None] - x) ** 2).sum(axis=2).argsort(axis=1, kind="stable")
    fit = fit_variants([Neighbours(k=k) for k in ks], LearningSet(x + offset, y), 0)
    expected = [y[order[:, :k]].mean(axis=1) for k in ks]
    np.testing.assert_allclose(fit.predict(cases + offset)[:, :, 0], expected, atol=1e-12)


def test_vote_shares_agree_with_scikit_learn_over_several_chunks_of_cases():
    rng = np.random.default_rng(0)
    data, cases = (
        LearningSet(rng.normal(size=(200, 4)), rng.integers(3, size=200), 3),
        rng.normal(size=(9000, 4)),
    )
    expected = KNeighborsClassifier(7).fit(data.x, data.y).predict_proba(cases)
    np.testing.assert_allclose(Neighbours(k=7).fit(data, 0).predict(cases)[0], expected)


def test_more_neighbours_than_rows_are_refused():
    assert "at most" in Neighbours(k=4).refusal(Shape(1, 0, 3))
    with pytest.raises(InputError, match="Lower k"):
        Neighbours(k=4).fit(LearningSet(np.eye(3), np.zeros(3)), 0)


def test_a_search_can_be_cancelled():
    stop = Event()
    stop.set()
    fit = Neighbours(k=1).fit(LearningSet(np.eye(3), np.zeros(3)), 0)
    with cancelled_by(stop), pytest.raises(Cancelled):
        fit.predict(np.eye(3))


def test_the_name_hides_a_swept_k():
    assert (Neighbours(k=10).describe(), Neighbours(k=10).describe(["k"])) == ("10-NN", "k-NN")
