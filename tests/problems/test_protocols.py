import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bvdesk.errors import InputError
from bvdesk.learning_set import LearningSet
from bvdesk.problems.base import Draw
from bvdesk.problems.catalogue import parse_problem
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import dataset_of_arrays


class PositionSource(RowSource):
    def draw(self, rows, test_rows):
        return Draw(LearningSet(rows[:, None], self.dataset.y[rows], row_ids=rows), test_rows[:, None])


def numbered_rows(rows, protocol, size=None, test_size=2000):
    """A source whose inputs and targets are the rows' own numbers."""
    dataset = dataset_of_arrays(np.arange(rows)[:, None], np.arange(rows), ["x"], "y", None)
    return PositionSource(None, dataset, protocol, Sizes(0, size, test_size))


@given(st.sampled_from(["disjoint", "subsample", "bootstrap"]), st.integers(3, 80), st.data())
def test_a_model_is_never_tested_on_a_row_that_it_learned_from(protocol, rows, data):
    size = data.draw(st.integers(1, (rows - 1) // (2 if protocol == "disjoint" else 1)))
    source = numbered_rows(rows, protocol, size, test_size=data.draw(st.integers(2, 30)))
    played = source.round(data.draw(st.integers(0, 5)))
    learned = [row for draw in played.draws for row in draw.data.row_ids]
    assert len(learned) == size * source.sets_per_round
    assert protocol == "bootstrap" or len(set(learned)) == len(learned)
    for draw in played.draws:
        assert len(draw.test_x)
        assert not set(learned) & set(draw.test_x[:, 0])
        assert np.array_equal(
            draw.test_x, source.truth[slice(None) if played.cases is None else played.cases]
        )


def test_learning_sets_take_two_fifths_of_the_table_by_default():
    assert numbered_rows(342, "disjoint").shape.learning_size == 136


def test_a_large_table_sets_its_test_rows_aside_once():
    source = numbered_rows(101, "disjoint", test_size=20)
    tested = [source.round(index).draws[0].test_x for index in (0, 1)]
    assert len(tested[0]) == source.case_count == 20
    assert np.array_equal(*tested)


@pytest.mark.parametrize(("protocol", "warnings"), [("disjoint", 0), ("subsample", 1), ("bootstrap", 1)])
def test_the_overlapping_protocols_warn(protocol, warnings):
    assert len(numbered_rows(20, protocol).remarks) == warnings


def test_sets_too_large_for_the_table_are_refused_with_the_most_that_fits():
    with pytest.raises(InputError, match="learning_size: must be at most 49, not 50"):
        numbered_rows(100, "disjoint", 50)
    with pytest.raises(InputError, match="at least 3 rows"):
        numbered_rows(2, "disjoint")


@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [
        ("diabetes", 442, 0),
        ("iris", 150, 3),
        ("wine", 178, 3),
        ("breast_cancer", 569, 2),
        ("digits", 1797, 10),
    ],
)
def test_each_sample_opens_and_is_standardised_within_a_set(name, rows, classes):
    source = parse_problem({"kind": "sample", "name": name}).open(Sizes(0, None, 2000), TableStore())
    assert (source.row_count, source.shape.classes) == (rows, classes)
    assert source.learning_set(1).x.mean(axis=0) == pytest.approx(0, abs=1e-9)
