"""A column is numeric only if reading it so loses nothing."""

import numpy as np
import pytest

from tests.tables.samples import INPUTS, dataset_of, joined, said, table_of


@pytest.fixture
def column_of(saved):
    def read(cells, **choices):
        return table_of(saved(joined([["y", "x"], *enumerate(cells)])), header_row=1, **choices).columns[1]

    return read


def test_coded_labels_are_an_input_or_a_target():
    dataset = dataset_of(INPUTS / "coded_labels.csv")
    assert (dataset.input_names, dataset.categories[1]) == (("a", "smoker"), ("1. No", "2. Yes"))
    assert np.bincount(dataset_of(INPUTS / "coded_target.csv").y.astype(int)).tolist() == [288, 12]


def test_room_codes_are_categories():
    assert {"3E2", "1E4", "1D1", "2D3"} <= set(table_of(INPUTS / "room_codes.csv").columns[0].labels)


@pytest.mark.parametrize(
    "cells",
    [
        ["1 No"] * 99 + ["2 Not at all sure"],
        ["3 days", "4 days", "5 days"] * 9 + ["2 weeks"],
        ["0", "1", "2"] * 30 + ["3+"] * 4,
        ["3E2", "1E4", "2E1"],
        ["101", "102", "300", "3E2"],
        ["1", "01", "2"],
        ["01", "001", "2"],
        ["1.1", "1.2", "1.10"],
        ["9007199254740992", "9007199254740993"],
        [str(250 + at % 20) for at in range(200)] + [f"V{at}" for at in range(8)],
    ],
    ids=lambda cells: cells[-1],
)
def test_what_numbers_would_merge_or_drop_stays_text_with_a_warning(column_of, cells):
    column = column_of(cells)
    assert [column.labels[int(code)] for code in column.values] == cells
    assert "is read as text" in said(column)


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "1.0", "2.50", "2.5"],
        ["1.1", "1.10", "1.05"],
        ["01", "02", "10"],
        ["1e3", "1e4", "1000"],
        ["1E+03", "2E-05", "3.0E2"],
        ["10", "100", "1E3"],
    ],
    ids=str,
)
def test_other_spellings_of_numbers_stay_numbers(column_of, cells):
    column = column_of(cells)
    assert (column.type, column.values.tolist()) == ("number", list(map(float, cells)))


def test_the_type_number_overrules_the_look_of_codes(column_of):
    assert column_of(["3E2", "1D1"], types={"x": "number"}).values.tolist() == [300, 10]


def test_measurements_stay_numbers_among_several_notes(column_of):
    column = column_of([at + 0.5 for at in range(60)] + ["<0.1", "<0.2", "lost", "broken"])
    assert (column.type, np.isnan(column.values).sum()) == ("number", 4)
