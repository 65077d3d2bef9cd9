from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bvdesk.errors import InputError
from bvdesk.tables.typing.numerals import read_number
from tests.tables.samples import said, table_of, warnings_in

NAN = float("nan")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1 234,5", "1\u202f000", "2\xa0000"], [1234.5, 1000, 2000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "($4.00)", "$ 5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["5 kg", "7.5kg"], [5, 7.5]),
        (["−3", "4-", "+.5", "1.5D2", "１２", '="007"'], [-3, -4, 0.5, 150, 12, 7]),
        (["1", "NA", "n/a", "-", "#DIV/0!", "#N/A", "null", "?", "2"], [1, *[NAN] * 7, 2]),
    ],
)
def test_numbers_are_read_however_they_are_written(column_of, cells, values):
    column = column_of(cells)
    assert column.type == "number"
    np.testing.assert_array_equal(column.values, values)


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(-(10**14), 10**14))
def test_formatted_numbers_read_back_exactly(number, cents):
    assert read_number(repr(number), ".") == (number, "")
    grouped = f"{cents / 100:,.2f}"
    assert read_number(grouped, ".") == (cents / 100, "")
    assert read_number(grouped.translate(str.maketrans(".,", ",.")), ",") == (cents / 100, "")


def test_three_digits_after_a_comma_need_the_decimal_mark(column_of):
    cells = ["1,234", "5,678"]
    with pytest.raises(InputError, match='decimal: "1,234" on line 2'):
        column_of(cells)
    assert column_of(cells, decimal=",").values.tolist() == [1.234, 5.678]
    assert column_of(cells, decimal=".").values.tolist() == [1234, 5678]


def test_another_column_settles_the_decimal_mark(saved):
    assert table_of(saved("a;b\n1.234;0,5\n5.678;1,5\n")).columns[0].values.tolist() == [1234, 5678]


@pytest.mark.parametrize("stray", ["about 7", "<0.5", "1_000", "5 k", "7,5"])
def test_a_stray_cell_among_numbers_is_missing_and_named(column_of, stray):
    column = column_of(["1.5", "2.5", stray, "4.5"])
    np.testing.assert_array_equal(column.values, [1.5, 2.5, NAN, 4.5])
    assert f'"{stray}" on line 4' in said(column)


def test_mixed_units_are_not_read_as_one(column_of):
    assert '"300 g" on line 4' in said(column_of(["1 kg", "2 kg", "300 g", "4 kg"]))


def test_many_words_among_numbers_make_text_with_a_warning(column_of):
    cells = ["2", "4", "more"] * 5
    assert column_of(cells).labels == ("2", "4", "more")
    assert '"more" on line 4' in said(column_of(cells))
    assert np.isnan(column_of(cells, types={"X": "number"}).values).sum() == 5


def test_infinity_is_missing_and_named(column_of):
    column = column_of(["1", "-inf", "1e999", "2"])
    np.testing.assert_array_equal(column.values, [1, NAN, NAN, 2])
    assert "line 3" in said(column)


@pytest.mark.parametrize("marker", [-200, -200.0, "-200", "-200,0"])
def test_a_numeric_marker_matches_by_value(column_of, marker):
    np.testing.assert_array_equal(
        column_of(["1,5", "-200,0", "-200"], missing=[marker]).values, [1.5, NAN, NAN]
    )


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%d-%b-%y", "%d %B %Y"),
        *("%b %d, %Y", "%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_dates_are_days_however_they_are_written(column_of, pattern):
    time = timedelta(hours=15, minutes=30) if "%M" in pattern else timedelta()
    moments = [datetime(2024, 1, 2) + timedelta(days=17 * step) + time for step in range(8)]
    column = column_of([moment.strftime(pattern) for moment in moments])
    assert (column.type, warnings_in(column)) == ("date", ())
    days = [(moment - datetime(1970, 1, 1)) / timedelta(days=1) for moment in moments]
    np.testing.assert_allclose(column.values, days, rtol=1e-12)


def test_a_time_of_day_is_a_share_of_a_day(column_of):
    assert column_of(["06:00", "12:00:00", "6:00 PM"]).values.tolist() == [0.25, 0.5, 0.75]


def test_dates_that_could_be_read_both_ways_are_flagged_until_settled(column_of):
    cells = ["01/02/2024", "01/03/2024"]
    assert '"01/02/2024" on line 2' in said(column_of(cells))
    settled = column_of(cells, date_order="month_first")
    assert (np.diff(settled.values).tolist(), warnings_in(settled)) == ([1], ())


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["TRUE", "False", "true", "FALSE", "TRUE"], ("TRUE", "False")),
        ([" fire ", "fire", "not  fire", "Fire."], ("fire", "not fire")),
        (["Liège", "Lie\u0300ge", "Gent"], ("Liège", "Gent")),
        (["Y", "y", "N"], ("Y", "N")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["+", "-", "?"], ("+", "-")),
        (["1st", "2nd", "3rd"], ("1st", "2nd", "3rd")),
    ],
)
def test_spellings_of_a_label_are_one_category(column_of, cells, labels):
    assert column_of(cells).labels == labels


def test_a_column_typed_as_text_keeps_its_spellings(column_of):
    assert column_of(["01", "1", "Yes", "yes"], types={"x": "text"}).labels == ("01", "1", "Yes", "yes")


def test_a_type_that_no_cell_has_is_refused(column_of):
    with pytest.raises(InputError, match=r'types: "x" holds no dates.*"red" on line 2'):
        column_of(["red", "blue"], types={"x": "date"})
