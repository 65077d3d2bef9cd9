from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from bvdesk.tables.dataset import dataset_of_arrays
from bvdesk.tables.preparation import Preparation
from bvdesk.tables.roles import MAX_CATEGORIES
from tests.tables.samples import INPUTS, dataset_of


def dataset_with(x, labels=None):
    x = np.array(x, dtype=float).reshape(len(x), -1)
    dataset = dataset_of_arrays(x, np.arange(len(x)), "abc"[: x.shape[1]], "y", None)
    return replace(dataset, categories=(labels,)) if labels else dataset


def test_preparation_agrees_with_scikit_learn_fitted_on_the_same_rows():
    dataset = dataset_of(INPUTS / "question_marks.csv", target="price")
    learning, everything = np.r_[0:25, 3, 3], np.arange(len(dataset))
    numbers, towns = dataset.x[:, :2], dataset.x[:, 2:]
    encoded = np.c_[
        SimpleImputer().fit(numbers[learning]).transform(numbers),
        OneHotEncoder(sparse_output=False).fit(towns[learning]).transform(towns),
        MissingIndicator().fit_transform(numbers),
    ]
    preparation = Preparation(dataset, learning)
    prepared, scaling = preparation.transform(everything), preparation.scaling
    np.testing.assert_allclose(
        prepared, StandardScaler().fit(encoded[learning]).transform(encoded), atol=1e-12
    )
    np.testing.assert_allclose(prepared * scaling.scale + scaling.offset, encoded, atol=1e-12)
    assert scaling.names == ("size", "age", "town = Gent", "town = Liège", "town = Köln", "size is missing")
    assert scaling.column.tolist() == [0, 1, 2, 2, 2, 0]


def test_the_spelling_of_categories_changes_no_digit():
    datasets = [dataset_of(INPUTS / name, target="price") for name in ("clean.csv", "category_named_na.csv")]
    np.testing.assert_array_equal(
        *(Preparation(d, np.arange(9, 40)).transform(np.arange(60)) for d in datasets)
    )


@pytest.mark.parametrize("value", [0.1, 1e9 + 0.1, 0.0, np.nan])
def test_an_input_constant_in_the_learning_set_is_zero_everywhere(value):
    dataset = dataset_with([value] * 777 + [5.0])
    assert not Preparation(dataset, np.arange(777)).transform(np.arange(778)).any()


def test_a_large_offset_loses_no_spread():
    prepared = Preparation(dataset_with([1e12, 1e12 + 1]), np.arange(2)).transform(np.arange(2))
    assert prepared.tolist() == [[-1], [1]]


def many_categories(y):
    codes = np.arange(len(y)) % (2 * MAX_CATEGORIES)
    return replace(dataset_with(codes, tuple(map(str, range(2 * MAX_CATEGORIES)))), y=y), codes


def test_many_categories_are_encoded_much_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    y = rng.normal(size=60)[np.arange(1200) % 60] + 0.5 * rng.normal(size=1200)
    (dataset, codes), learning, tested = many_categories(y), np.arange(900), np.arange(900, 1200)
    preparation = Preparation(dataset, learning)
    ours = preparation.transform(tested) * preparation.scaling.scale + preparation.scaling.offset
    theirs = TargetEncoder().fit(codes[learning, None], y[learning]).transform(codes[tested, None])
    np.testing.assert_allclose(ours, theirs, atol=0.05)


def test_no_row_sees_its_own_target_in_its_encoding():
    y = np.random.default_rng(0).normal(size=240)
    encoded = Preparation(many_categories(y)[0], np.arange(240)).learning_inputs()
    assert abs(np.corrcoef(encoded[:, 0], y)[0, 1]) < 0.2  # its category's plain mean would give 0.5


@pytest.mark.filterwarnings("error")
@given(arrays(float, (6, 2), elements=st.floats(allow_infinity=False)), st.integers(1, 6))
def test_any_values_give_finite_inputs_and_leave_the_dataset_alone(x, size):
    dataset = dataset_with(x)
    prepared = Preparation(dataset, np.arange(size)).transform(np.arange(6))
    assert np.isfinite(prepared).all()
    assert prepared.flags.c_contiguous
    np.testing.assert_array_equal(dataset.x, x)
