"""Parquet, SPSS and Stata."""

import sys
from datetime import date, datetime
from threading import Event

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.tables import limits
from bvdesk.tables.formats.isolated import isolated_grid
from bvdesk.tables.formats.parquet import parquet_grid
from tests.tables.samples import INPUTS, assert_is_clean, dataset_of, day, said, table_of, warnings_in

NAN = float("nan")
CLEAN = pd.read_csv(INPUTS / "clean.csv")


def clean_as(path):
    if path.suffix == ".parquet":
        columns = {name: Array(CLEAN[name].to_numpy()) for name in ("price", "size", "age")}
        town = Array(CLEAN["town"].tolist(), DataType.string())
        write_parquet(Table.from_pydict(columns | {"town": town}), path, max_row_group_size=25)
    elif path.suffix == ".dta":
        CLEAN.to_stata(path, write_index=False, version=int(path.stem))
    else:
        pyreadstat.write_sav(CLEAN, path, compress=path.suffix == ".zsav")
    return path


@pytest.mark.parametrize("name", ["t.parquet", "t.sav", "t.zsav", "114.dta", "118.dta"])
@pytest.mark.slow
def test_a_stored_table_gives_the_clean_numbers_and_has_no_choices_of_reading(tmp_path, name):
    path = clean_as(tmp_path / name)
    assert_is_clean(dataset_of(path, target="price", decimal=","))
    assert table_of(path).understood == {}


@pytest.mark.parametrize(
    ("name", "kind"), [("t.parquet", "Parquet"), ("t.sav", "SPSS"), ("118.dta", "Stata")]
)
def test_a_stored_table_cut_short_is_refused(tmp_path, saved, name, kind):
    content = clean_as(tmp_path / name).read_bytes()
    with pytest.raises(InputError, match=f"damaged, or is not an? {kind} file"):
        table_of(saved(content[: len(content) // 2]))


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "zip": Array(["02134", "10001", None], DataType.string()),
        "count": Array([1, None, 3], DataType.int64()),
        "ok": Array([True, False, True], DataType.bool()),
        "at": Array(np.array([86_400_000, 21_600_000, 0])).cast(DataType.timestamp("ms")),
        "day": Array([None, "1970-01-03", "1970-02-01"], DataType.string()),
        "photo": Array([b"\xff", b"", None], DataType.binary()),
        "__index_level_0__": Array(np.array([7, 2, 5])),
    }
    write_parquet(Table.from_pydict(columns), tmp_path / "t.parquet")
    table = table_of(tmp_path / "t.parquet")
    code, count, ok, at, when = table.columns
    assert (code.labels, ok.labels) == (("02134", "10001"), ("True", "False"))
    assert at.type == when.type == "date"
    np.testing.assert_array_equal(
        [count.values, at.values, when.values], [[1, NAN, 3], [1, 0.25, 0], [NAN, 2, 31]]
    )
    assert '"photo"' in said(table)


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "rows; the"), ("MAX_UNPACKED_BYTES", "unpacks")])
def test_parquet_is_held_to_the_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 59)
    with pytest.raises(InputError, match=message):
        parquet_grid(clean_as(tmp_path / "t.parquet").read_bytes())


def test_a_small_parquet_file_of_too_many_rows_is_refused(tmp_path):
    write_parquet(Table.from_pydict({"x": Array(np.zeros(limits.MAX_ROWS + 1))}), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="2,000,001 rows; the limit"):
        table_of(tmp_path / "t.parquet")


@pytest.mark.slow
def test_spss_is_held_to_the_limits(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": np.ones(2_000_001)}), tmp_path / "long.sav")
    with pytest.raises(InputError, match="rows; the limit"):
        table_of(tmp_path / "long.sav")


def test_spss_gives_value_labels_missing_values_and_dates(tmp_path):
    path = tmp_path / "survey.sav"
    frame = {
        "smokes": [1, 2, 9, 1],
        "age": [30, 997, 41, 99],
        "party": [1, 2, 3, 4],
        "seen": [date(1970, 1, 2)] * 4,
    }
    labels = {
        "smokes": {1: "No", 2: "Yes", 9: "Refused"},
        "age": {99: "Unknown"},
        "party": {1: "Other", 2: "Other", 3: "Green"},
    }
    missing = {"smokes": [9], "age": [{"lo": 990, "hi": 999}]}
    pyreadstat.write_sav(pd.DataFrame(frame), path, variable_value_labels=labels, missing_ranges=missing)
    smokes, age, party, seen = table_of(path).columns
    assert (smokes.labels, party.labels) == (("No", "Yes"), ("Other (1)", "Other (2)", "Green", "4"))
    np.testing.assert_array_equal([smokes.values, age.values], [[0, 1, NAN, 0], [30, NAN, 41, 99]])
    assert '99 ("Unknown")' in said(age)
    assert (seen.type, seen.values[0]) == ("date", 1)

    smokes, age, party, _seen = table_of(path, types={"smokes": "number"}, missing=[99, "Green"]).columns
    np.testing.assert_array_equal([smokes.values, age.values], [[1, 2, NAN, 1], [30, NAN, 41, NAN]])
    assert (warnings_in(age), "Green" in party.labels) == ((), False)


def test_stata_gives_value_labels_missing_values_and_dates(tmp_path):
    frame = pd.DataFrame({"smokes": [1, 2, "a"], "seen": [datetime(1970, 1, 2, 6)] * 3})
    labels = {"smokes": {1: "No", 2: "Yes", "a": "Refused"}}
    path = tmp_path / "survey.dta"
    pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values={"smokes": ["a"]})
    smokes, seen = table_of(path).columns
    np.testing.assert_array_equal([smokes.values, seen.values], [[0, 1, NAN], [1.25] * 3])
    assert smokes.labels == ("No", "Yes")


def test_a_crash_of_the_spss_library_is_a_refusal(tmp_path, monkeypatch):
    path = clean_as(tmp_path / "t.sav")
    (tmp_path / "pyreadstat.py").write_text("import os\nos._exit(139)\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    with pytest.raises(InputError, match=r"damaged.*crashed"):
        table_of(path)


def test_stop_ends_a_reader_that_hangs(tmp_path, monkeypatch):
    path, stop = clean_as(tmp_path / "t.sav"), Event()
    (tmp_path / "pyreadstat.py").write_text("import threading\nthreading.Event().wait()\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        isolated_grid(path.read_bytes(), "SPSS", None)


def parquet(path, metadata=None, **columns):
    table = Table.from_pydict(columns)
    write_parquet(table, path, key_value_metadata=metadata)
    return path


@pytest.mark.parametrize("name", ["t.parquet", "t.dta"])
def test_a_marker_matches_a_column_of_32_bits(tmp_path, name):
    values = np.array([*np.linspace(1, 3, 30), -99.9, -99.9], np.float32)
    if name == "t.dta":
        pd.DataFrame({"x": values, "y": np.sin(np.arange(32))}).to_stata(tmp_path / name, write_index=False)
    else:
        parquet(tmp_path / name, x=Array(values), y=Array(np.sin(np.arange(32))))
    x = table_of(tmp_path / name, missing=[-99.9]).columns[0]
    np.testing.assert_array_equal(x.values, [*values[:30], NAN, NAN])
    assert 'The value -99.9 in "x"' in said(dataset_of(tmp_path / name))


def test_the_index_of_pandas_is_neither_target_nor_input_but_may_be_the_time():
    dataset = dataset_of(INPUTS / "named_index.parquet")
    assert (dataset.target_name, dataset.input_names) == ("price", ("a",))
    assert dataset_of(INPUTS / "named_index.parquet", time="day").design.names == {"time": "day"}


def test_parquet_keeps_categories_durations_and_fine_times(tmp_path):
    codes = Array(np.array([30, 10, 30])).cast(DataType.dictionary(DataType.int32(), DataType.int64()))
    hours = Array(np.array([26, -6, 0]) * 3_600_000).cast(DataType.duration("ms"))
    ticks = Array(np.array([1, 2, 3])).cast(DataType.timestamp("us"))
    code, lasted, at = table_of(parquet(tmp_path / "t.parquet", code=codes, lasted=hours, at=ticks)).columns
    assert (code.labels, lasted.values.tolist()) == (("30", "10"), [26 / 24, -0.25, 0])
    np.testing.assert_allclose(at.values * 86_400e6, [1, 2, 3])


def test_spss_durations_grow_past_a_day():
    when, lasted, _y = table_of(INPUTS / "long_durations.sav").columns
    assert when.type == "date"
    np.testing.assert_allclose(24 * lasted.values, 20 + 3 * np.arange(24))


def test_every_spss_date_format_is_a_date(tmp_path):
    dates = ["DATE11", "ADATE10", "EDATE10", "JDATE7", "SDATE10", "QYR8", "MOYR8", "WKYR10", "DATETIME20"]
    seconds = (date(1970, 1, 11) - date(1582, 10, 14)).total_seconds()
    frame = pd.DataFrame({name: [seconds, NAN] for name in dates} | {"TIME8": [97_200, NAN]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_format={name: name for name in frame})
    *days, lasted = table_of(tmp_path / "t.sav").columns
    assert {(one.type, one.values[0]) for one in days} == {("date", 10)}
    assert lasted.values[0] == 27 / 24


def test_every_stata_date_format_is_a_date(tmp_path):
    moments = pd.to_datetime(["1957-01-01", "2021-01-01"])
    units = ("tc", "td", "tw", "tm", "tq", "th")
    frame = pd.DataFrame(dict.fromkeys(units, moments))
    frame.to_stata(tmp_path / "t.dta", write_index=False, convert_dates={unit: unit for unit in units})
    columns = table_of(tmp_path / "t.dta").columns
    assert {(one.type, *one.values) for one in columns} == {("date", day(1957, 1, 1), day(2021, 1, 1))}


def test_an_old_stata_file_takes_an_encoding():
    assert table_of(INPUTS / "cp1251.dta", encoding="cp1251").columns[0].labels == ("Москва", "Казань")
    assert "cp1251 (Cyrillic)" in said(table_of(INPUTS / "cp1251.dta"))
    with pytest.raises(InputError, match=r"encoding: .*utf-8"):
        table_of(INPUTS / "cp1251.dta", encoding="utf-8")
