from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from bvdesk.errors import InputError
from bvdesk.tables import limits, reading
from bvdesk.tables.formats.workbook import size as workbook_size
from tests.tables.samples import HEADER, ROWS, assert_is_clean, dataset_of, joined, said, table_of

TYPED = [HEADER, *([float(price), float(size), int(age), town] for price, size, age, town in ROWS)]


def workbook(path, sheets, top=0, left=0):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for line, row in enumerate(rows, top):
                for at, value in enumerate(row, left):
                    sheet.write(line, at, value)
        book.save(path)
    else:
        with pd.ExcelWriter(path, engine="odf" if path.suffix == ".ods" else "openpyxl") as book:
            for name, rows in sheets.items():
                frame = pd.DataFrame(rows)
                frame.to_excel(book, sheet_name=name, header=False, index=False, startrow=top, startcol=left)
    return path


def rezipped(path, part, old, new):
    result = BytesIO()
    with ZipFile(path) as source, ZipFile(result, "w", ZIP_DEFLATED) as copy:
        assert old in source.read(part)
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new) if name == part else source.read(name))
    return result.getvalue()


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods"])
def test_a_workbook_gives_the_clean_numbers_from_behind_a_cover_sheet(tmp_path, ending):
    path = workbook(tmp_path / f"book{ending}", {"Notes": [["Read me"]], "Sales": TYPED}, top=2, left=1)
    table = table_of(path)
    assert (table.sheets, table.understood["sheet"]) == (("Notes", "Sales"), "Sales")
    assert table.understood["header_row"] == 3
    assert '"Notes"' in said(table)
    for choices in ({}, {"sheet": "sales"}, {"sheet": 2, "header_row": 3, "decimal": ","}):
        assert_is_clean(dataset_of(path, target="price", **choices))
    with pytest.raises(InputError, match='Did you mean "Sales"'):
        table_of(path, sheet="Sails")


def test_a_sheet_has_dates_booleans_errors_and_numbers_kept_as_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [["day", "sold", "x"], [date(1970, 1, 3), True, 1.234], [date(1970, 2, 1), False, "#DIV/0!"]]:
        book.active.append(row)
    book.active.append([None, True, "7"])
    book.save(tmp_path / "book.xlsx")
    day, sold, x = table_of(tmp_path / "book.xlsx").columns
    np.testing.assert_array_equal([day.values, x.values], [[2, 31, np.nan], [1.234, np.nan, 7]])
    assert (day.type, sold.labels) == ("date", ("True", "False"))


def test_the_content_decides_the_format(tmp_path, saved):
    content = workbook(tmp_path / "book.xlsx", {"Sales": TYPED}).read_bytes()
    assert_is_clean(dataset_of(saved(content, "book.csv"), target=1))
    assert_is_clean(dataset_of(saved(joined(TYPED, "\t"), "export.xls"), target=1))


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods"])
def test_a_workbook_cut_short_is_refused(tmp_path, saved, ending):
    content = workbook(tmp_path / f"book{ending}", {"Sales": TYPED}).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        table_of(saved(content[: len(content) // 2]))


ARFF = """% comment
@RELATION 'a test'
@attribute 'the size' numeric
@attribute grade {1, 2, 3}
@attribute note string
@attribute day date "yyyy-MM-dd"
@data
1.5, 2, 'it\\'s, fine', "1970-01-05"
% another
?,3,plain,?
{2 'sparse', 3 1970-01-02}
"""


def test_arff_takes_quotes_declared_categories_dates_and_sparse_rows(saved):
    size, grade, note, day = table_of(saved(ARFF, "test.arff")).columns
    np.testing.assert_array_equal([size.values, day.values], [[1.5, np.nan, 0], [4, np.nan, 1]])
    assert size.name == "the size"
    assert (grade.labels, note.labels) == (("2", "3", "1"), ("it's, fine", "plain", "sparse"))


def test_a_short_arff_row_is_named(saved):
    with pytest.raises(InputError, match="Line 12 has 2 values for 4"):
        table_of(saved(ARFF + "1,2\n"))


def test_two_thousand_columns_are_read(saved):
    values = np.random.default_rng(0).normal(size=(30, 2000))
    table = table_of(saved(joined([[f"x{at}" for at in range(2000)], *values.tolist()])))
    np.testing.assert_array_equal([column.values for column in table.columns], values.T)


@pytest.mark.parametrize(
    ("rows", "columns", "unit"), [(limits.MAX_ROWS + 1, 2, "rows"), (3, limits.MAX_COLUMNS + 9, "columns")]
)
def test_a_text_file_beyond_the_limits_is_refused(saved, rows, columns, unit):
    with pytest.raises(InputError, match=f"{unit}; the limit"):
        table_of(saved(("1," * (columns - 1) + "1\n") * (rows + 1)))


def test_cells_and_bytes_are_capped(saved, tmp_path, monkeypatch):
    book = workbook(tmp_path / "book.xlsx", {"Sales": TYPED})
    monkeypatch.setattr(workbook_size, "MAX_UNPACKED_BYTES", book.stat().st_size)
    with pytest.raises(InputError, match="unpacks to more"):
        table_of(book)
    monkeypatch.setattr(limits, "MAX_CELLS", 239)
    with pytest.raises(InputError, match="240 cells"):
        table_of(saved(joined(TYPED)))
    monkeypatch.setattr(reading, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        table_of(saved(joined(TYPED)))


def test_a_far_away_cell_is_refused_before_the_sheet_is_loaded(tmp_path, saved):
    xlsx = workbook(tmp_path / "book.xlsx", {"Sales": TYPED})
    ods = workbook(tmp_path / "book.ods", {"Sales": TYPED})
    far_cell = rezipped(xlsx, "xl/worksheets/sheet1.xml", b'r="D61"', b'r="XFD1048576"')
    row = b"<table:table-row>"
    repeats = rezipped(ods, "content.xml", row, row[:-1] + b' table:number-rows-repeated="900000">')
    for content in (far_cell, repeats):
        with pytest.raises(InputError, match="the limit is"):
            table_of(saved(content))


def test_far_away_formatting_without_a_value_does_no_harm(tmp_path, saved):
    xlsx = workbook(tmp_path / "book.xlsx", {"Sales": TYPED})
    end = b"</sheetData>"
    styled = rezipped(
        xlsx, "xl/worksheets/sheet1.xml", end, b'<row r="999999"><c r="XFD999999"/></row>' + end
    )
    assert_is_clean(dataset_of(saved(styled), target=1))
