import numpy as np
import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from tests.tables.samples import table_of

ROWS = [
    ["Sales by town", None, None],
    ["town", "size", "price"],
    ["Gent", 1, 10],
    [None, 2, 30],
    [None, 4, 20],
    ["Köln", 7, 50],
    [None, None, 45],
    ["Provisional figures", None, None],
]
TITLES = {(0, 0): (1, 3), (7, 0): (1, 3)}  # by first cell: rows and columns spanned
IN_DATA = {(2, 0): (3, 1), (5, 0): (2, 1), (5, 1): (2, 1)}
TOP, LEFT = 1, 2


def workbook(path, spans):
    cells = [
        (row + TOP, at + LEFT, value, *spans.get((row, at), (1, 1)))
        for row, values in enumerate(ROWS)
        for at, value in enumerate(values)
        if value is not None
    ]
    {".xlsx": write_xlsx, ".xls": write_xls, ".ods": write_ods}[path.suffix](cells).save(path)
    return path


def write_xlsx(cells):
    book = openpyxl.Workbook()
    for row, at, value, down, across in cells:
        book.active.cell(row + 1, at + 1, value)
        if down * across > 1:
            book.active.merge_cells(None, row + 1, at + 1, row + down, at + across)
    return book


def write_xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sales")
    for row, at, value, down, across in cells:
        sheet.write_merge(row, row + down - 1, at, at + across - 1, value)
    return book


def write_ods(cells):
    book, sheet = OpenDocumentSpreadsheet(), Table(name="Sales")
    grid = [[CoveredTableCell() for _ in range(LEFT + 3)] for _ in range(TOP + len(ROWS))]
    for row, at, value, down, across in cells:
        grid[row][at] = TableCell(valuetype="string", numberrowsspanned=down, numbercolumnsspanned=across)
        grid[row][at].addElement(P(text=value))
    for row in grid:
        sheet.addElement(line := TableRow())
        for cell in row:
            line.addElement(cell)
    book.spreadsheet.addElement(sheet)
    return book


def findings(table):
    return list(table.findings)


@pytest.fixture(params=[".xlsx", ".xls", ".ods"])
def path(request, tmp_path):
    return tmp_path / f"book{request.param}"


def test_merged_cells_in_the_data_are_counted_and_come_with_a_cure(path):
    table = table_of(workbook(path, TITLES | IN_DATA))
    (finding,) = findings(table)
    assert '4 cells of "town" and "size"' in finding.message
    assert (finding.cure_title, finding.cure) == ("Fill merged cells", {"merged": "fill"})
    assert np.isnan(table.columns[0].values).sum() == 3
    assert (finding.code, finding.columns) == ("merged_cells", ("town", "size"))
    assert type(table).from_stored(*table.to_stored()).findings == table.findings


def test_merged_cells_can_be_filled(path):
    table = table_of(workbook(path, TITLES | IN_DATA), merged="fill")
    assert (table.names, findings(table)) == (("town", "size", "price"), [])
    assert [column.values.tolist() for column in table.columns[:2]] == [[0, 0, 0, 1, 1], [1, 2, 4, 7, 7]]


def test_a_merged_title_header_or_footnote_raises_no_warning(path):
    assert not findings(table_of(workbook(path, TITLES)))
