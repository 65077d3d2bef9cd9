"""Written centuries, periods and durations."""

from datetime import date, timedelta
from random import Random

import numpy as np
import pytest

from tests.tables.samples import INPUTS, dataset_of, day, said, table_of, warnings_in


def test_two_digit_years_are_one_unbroken_run():
    expected = [day(year, month, 1) for year in range(1958, 1998) for month in range(1, 13)]
    assert dataset_of(INPUTS / "two_digit_years.csv").x[:, 0].tolist() == expected


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%m-%d-%y", "%d-%b-%y", "%B %d, %y", "%d.%m.%y %H:%M"])
@pytest.mark.parametrize("first", [1931, 1955, 1990])
def test_shuffled_two_digit_years_keep_their_distances(column_of, pattern, first):
    offsets = np.random.default_rng(0).integers(0, 35 * 365, 50).tolist()
    dates = [date(first, 1, 1) + timedelta(offset) for offset in offsets]
    column = column_of([one.strftime(pattern) for one in dates])
    assert (column.values.tolist(), warnings_in(column)) == ([day(*one.timetuple()[:3]) for one in dates], ())


@pytest.mark.parametrize("years", [range(1880, 2021), range(2020, 1879, -1)])
def test_a_series_of_over_a_century_follows_its_rows(column_of, years):
    column = column_of([f"Jan-{year % 100:02}" for year in years])
    assert column.values.tolist() == [day(year, 1, 1) for year in years]


def test_four_digit_years_settle_the_century_of_the_others(column_of):
    assert column_of(["13/01/1912", "13/01/14"]).values.tolist() == [day(1912, 1, 13), day(1914, 1, 13)]


def test_a_doubtful_century_is_named(column_of):
    assert "from 1935 to 2005" in said(column_of([f"13/01/{year:02}" for year in (60, 35, 5, 82, 48, 94)]))


def test_arff_dates_with_two_digits_are_one_run_too(saved):
    text = '@relation r\n@attribute d date "yy-MM"\n@attribute y real\n@data\n68-01,1\n69-01,2\n'
    assert table_of(saved(text)).columns[0].values.tolist() == [day(1968, 1, 1), day(1969, 1, 1)]


def test_quarters_can_be_the_time():
    times = dataset_of(INPUTS / "time_quarters.csv", time="quarter").design.structure.times
    assert times.tolist() == [day(year, month, 1) for year in range(1990, 2010) for month in (1, 4, 7, 10)]


@pytest.mark.parametrize(
    "cells",
    [
        *(["1990Q3", "1991Q1"], ["1990-q3", "1991-q1"], ["Q3 1990", "Q1 1991"], ["3Q1990", "1Q1991"]),
        *(["1990 H2", "1991 H1"], ["1990M07", "1991M01"], ["1990m7", "1991m1"], ["1990/07", "1991/01"]),
        *(["07/1990", "1/1991"], ["1990-7", "1991-1"], ["1990 Jul", "1991 JAN"], ["July-90", "January-91"]),
    ],
    ids=lambda cells: cells[0],
)
def test_a_period_is_its_first_day(column_of, cells):
    assert column_of(cells).values.tolist() == [day(1990, 7, 1), day(1991, 1, 1)]


def test_iso_weeks_follow_the_calendar(column_of):
    mondays = [date(2019, 12, 2) + timedelta(weeks=at) for at in range(70)]
    column = column_of([monday.strftime("%G-W%V") for monday in mondays])
    assert column.values.tolist() == [day(*monday.timetuple()[:3]) for monday in mondays]


def test_seasons_are_no_months(column_of):
    years = range(1998, 2016)
    column = column_of([f"{year}/{(year + 1) % 100:02}" for year in years])
    assert column.values.tolist() == [day(year, 1, 1) for year in years]


def test_periods_above_numbers_are_their_names(saved):
    table = table_of(saved("town,2020 Q1,2020-04\nGent,1.5,2\nKöln,3,4\nLyon,5,7\n"))
    assert (table.names, table.rows) == (("town", "2020 Q1", "2020-04"), 3)


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["18:00", "24:00", "6:00 AM"], [18, 24, 6]),
        (["26:30:00", "-0:45:00", "120:00:00"], [26.5, -0.75, 120]),
        (["45:00", "1:15:00", "7:30.0"], [0.75, 1.25, 0.125]),
    ],
)
def test_written_durations_do_not_wrap(column_of, cells, hours):
    np.testing.assert_allclose(24 * column_of(cells).values, hours)


def test_a_bare_time_among_dates_is_no_date(column_of):
    column = column_of(["2024-01-01", "00:00:00", "2024-01-03"])
    np.testing.assert_array_equal(column.values, [day(2024, 1, 1), np.nan, day(2024, 1, 3)])
    assert '"00:00:00" on line 3' in said(column)


def every(step, start, count):
    return [date(*start) + timedelta(step * at) for at in range(count)]


@pytest.mark.parametrize(
    ("pattern", "dates"),
    [
        ("%y-%m-%d", every(3, (2023, 1, 20), 60)),
        ("%y/%m/%d", every(40, (1995, 1, 20), 30)),
        ("%y-%b-%d", every(3, (2023, 1, 20), 60)),
        ("%d-%m-%y", every(3, (2023, 1, 20), 60)),
        ("%d-%b-%y", every(3, (2023, 1, 20), 60)),
        ("%b-%d", every(3, (2000, 1, 20), 160)[:110]),
        ("%b-%d", every(3, (2000, 11, 20), 30)),
        ("%b-%y", [date(2001 + at // 12, at % 12 + 1, 1) for at in range(280)]),
    ],
)
def test_the_order_of_the_rows_tells_a_two_digit_year_from_a_day(column_of, pattern, dates):
    column = column_of([one.strftime(pattern) for one in dates])
    assert column.values.tolist() == [day(one.year, one.month, one.day) for one in dates]
    is_inferred = pattern.endswith("%d") and dates[0].year >= 2000  # 95 is no day
    assert ["taken to end with the day" in one for one in warnings_in(column)] == [True] * is_inferred


HALF_A_YEAR = every(3, (2023, 1, 20), 60)
BY_MONTH = [date(2015 + year, month, 1) for month in range(1, 13) for year in range(8)]


@pytest.mark.parametrize(
    ("pattern", "dates", "slips"),
    [
        ("%d/%m/%y", HALF_A_YEAR, ["31/02/23"]),
        ("%d-%b-%y", HALF_A_YEAR, ["31-Apr-23"]),
        ("%y-%m-%d", HALF_A_YEAR, ["23-02-31"]),
        ("%d.%m.%y", [one for one in HALF_A_YEAR if one.day < 24], ["13.13.23"]),
        ("%b-%y", [date(2001 + at // 12, at % 12 + 1, 1) for at in range(100)], ["Jan 5"]),
        ("%d/%m/%y", sorted(HALF_A_YEAR, key=lambda one: (one.day, one.month)), []),
        ("%d/%m/%y", BY_MONTH, []),
        ("%b-%y", BY_MONTH, []),
    ],
)
def test_a_slip_or_another_order_of_rows_does_not_turn_a_whole_column(column_of, pattern, dates, slips):
    column = column_of([one.strftime(pattern) for one in dates] + slips)
    assert column.values[: len(dates)].tolist() == [day(one.year, one.month, one.day) for one in dates]
    assert ("not a date" in said(column)) == bool(slips)


def test_shuffled_dates_that_may_start_with_the_year_say_so_and_can_be_settled(column_of):
    dates = every(3, (2023, 1, 20), 60)
    Random(0).shuffle(dates)
    cells = [one.strftime("%y-%m-%d") for one in dates]
    assert "year_first" in said(column_of(cells))
    assert column_of(cells, date_order="year_first").values.tolist() == [
        day(one.year, one.month, one.day) for one in dates
    ]
    assert not warnings_in(column_of([one.strftime("%d-%m-%y") for one in dates]))


def test_tenths_make_a_whole_column_minutes_and_seconds(column_of):
    seconds = column_of(["59:16", "59:23.5", "12:01", "3:04.2"]).values * 86_400
    assert seconds == pytest.approx([3556, 3563.5, 721, 184.2])
