"""A workbook's stored values and its own marks."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableColumn, TableRow
from odf.text import P

from bvdesk.errors import InputError
from tests.tables.samples import INPUTS, dataset_of, day, said, table_of, warnings_in

NAN = float("nan")


@pytest.fixture
def xlsx(tmp_path):
    """A workbook whose column "x" has these cells, in one number format."""

    def write(cells, shown="General", **options):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", options) as book:
            sheet = book.add_worksheet()
            sheet.write_column(1, 1, ["y", *(at * at for at in range(len(cells)))])
            sheet.write_column(1, 2, ["x", *cells], book.add_format({"num_format": shown}))
        return tmp_path / "t.xlsx"

    return write


def ods(path, cells, hidden_row=None, hidden_column=None):
    """`cells` are the attributes of the cells of "x"."""
    book, sheet = OpenDocumentSpreadsheet(), Table(name="Sheet")
    for at in range(3):
        sheet.addElement(TableColumn(visibility="collapse" if at == hidden_column else "visible"))
    rows = [[{"valuetype": "float", "value": at * at}] * 2 + [cell] for at, cell in enumerate(cells)]
    for at, row in enumerate([[{"valuetype": "string", "stringvalue": name} for name in "yzx"], *rows], -1):
        line = TableRow(visibility="filter" if at == hidden_row else "visible")
        for attributes in row:
            line.addElement(cell := TableCell(**attributes))
            cell.addElement(P(text=attributes.get("stringvalue", "")))
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(path)
    return path


def last_column(path, **choices):
    return table_of(path, **choices).columns[-1]


@pytest.mark.parametrize("choices", [{}, {"decimal": ","}])
def test_a_text_cell_with_a_comma_leaves_the_stored_numbers_alone(choices):
    dose, mixed, _y = table_of(INPUTS / "one_text_comma.xlsx", **choices).columns
    assert dose.values[:5].tolist() == [1.125, 1.375, 1.625, 2.5, 2.125]
    assert mixed.values[:5].tolist() == [1.125, 2.375, 1.5, 2.25, 3.75]


def test_the_same_holds_in_json(saved):
    records = [{"y": at, "x": cell} for at, cell in enumerate([1.125, "2,5", 3.375, None, 4])]
    np.testing.assert_array_equal(last_column(saved(json.dumps(records))).values, [1.125, 2.5, 3.375, NAN, 4])


@pytest.mark.parametrize("text", ["2,5", "1.234,5", "7 kg", "12%", "n/a", "1,234.5", "01/02/2024"])
def test_no_text_cell_changes_a_stored_number(xlsx, text):
    rng = np.random.default_rng(0)
    numbers = [*rng.uniform(1, 9, 20).round(3), *rng.normal(size=10) * 10.0 ** rng.integers(-9, 9, 10)]
    numbers = [float(f"{number:.15g}") for number in numbers]
    assert last_column(xlsx([*numbers, text])).values[:-1].tolist() == numbers


@pytest.mark.parametrize(("stored", "meant"), [([1.5, 2.25, 3.0], 1.234), ([800.5, 2500, 4000], 1234)])
def test_the_stored_numbers_settle_a_text_cell_of_three_digits(xlsx, stored, meant):
    assert last_column(xlsx([*stored, "1,234"])).values.tolist() == [*stored, meant]


def test_a_wide_point_is_a_point_whatever_other_columns_use(saved):
    records = [{"y": "2,5", "x": "０．２５"}, {"y": 1, "x": 2}]
    assert last_column(saved(json.dumps(records))).values.tolist() == [0.25, 2]


def test_stored_values_among_words_are_labels(xlsx):
    assert last_column(xlsx([1, 2.5, "more", "1"] * 4)).labels == ("1", "2.5", "more")


def test_a_total_is_found_beside_text_with_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in [["who", "x"], ["a", 1.125], ["b", "2,5"], ["c", 3.125], ["d", "0,5"], ["Total", 4.25]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert last_column(tmp_path / "t.xlsx").values.tolist() == [1.125, 2.5, 3.125, 0.5]


def test_midnight_is_one_day_and_a_zero_among_dates_is_missing():
    end, when, _y = table_of(INPUTS / "midnight.xlsx").columns
    np.testing.assert_allclose(24 * end.values[:7], [19, 20, 21, 22, 23, 24, 19])
    np.testing.assert_array_equal(
        when.values[:4], [day(2023, 3, 15), day(2023, 3, 16), NAN, day(2023, 3, 18)]
    )


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("shown", ["h:mm", "[h]:mm:ss"])
def test_times_do_not_wrap_at_either_end(xlsx, shown, date_1904):
    days = [0, 0.25, 1, 1.5, -0.25, 12.75]
    assert last_column(xlsx(days, shown, date_1904=date_1904)).values.tolist() == days


def test_dates_before_1900_keep_their_day(tmp_path):
    moments = [datetime(1850, 3, 1), datetime(1899, 6, 30, 6), datetime(1901, 1, 1)]
    book = openpyxl.Workbook()
    for row in [["y", "x"], *enumerate(moments)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    expected = [day(1850, 3, 1), day(1899, 6, 30) + 0.25, day(1901, 1, 1)]
    assert last_column(tmp_path / "t.xlsx").values.tolist() == expected


def test_stored_dates_mix_with_typed_ones(xlsx):
    column = last_column(xlsx([date(2024, 3, 1), "25.03.24", date(2024, 4, 2)], "dd/mm/yyyy"))
    assert column.values.tolist() == [day(2024, 3, 1), day(2024, 3, 25), day(2024, 4, 2)]


def test_ods_durations_grow_past_a_day_and_its_zero_date_is_missing(tmp_path):
    times = [
        {"valuetype": "time", "timevalue": one} for one in ("PT06H00M00S", "PT24H00M00S", "-PT36H00M00S")
    ]
    assert last_column(ods(tmp_path / "t.ods", times)).values.tolist() == [0.25, 1, -1.5]
    dates = [{"valuetype": "date", "datevalue": one} for one in ("1970-01-03", "1899-12-30", "1970-01-05")]
    np.testing.assert_array_equal(last_column(ods(tmp_path / "t.ods", dates)).values, [2, NAN, 4])


def test_formulas_that_nothing_calculated_are_missing():
    dataset = dataset_of(INPUTS / "uncalculated.xlsx")
    assert np.flatnonzero(np.isnan(dataset.x[:, 2])).tolist() == list(range(0, 24, 3))
    assert all(
        part in warnings_in(dataset)[0] for part in ('8 formulas in "ratio"', "Open the workbook", "save")
    )


@pytest.mark.parametrize("target", ["x", "y"])
def test_a_column_of_such_formulas_is_refused_with_that_cause(tmp_path, target):
    book = openpyxl.Workbook()
    for row in [["y", "x"], *([at * at, f"=A{at + 2}*2"] for at in range(12))]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="Open the workbook"):
        dataset_of(tmp_path / "t.xlsx", target=target)


def test_a_zero_among_the_results_that_a_script_gave_is_a_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 0, 1, 2])
        sheet.write(0, 1, "x")
        for at in range(3):
            sheet.write_formula(at + 1, 1, f"=A{at + 2}*2", None, 2 * at)
    table = table_of(tmp_path / "t.xlsx")
    assert (table.columns[1].values.tolist(), warnings_in(table)) == ([0, 2, 4], ())


def test_hidden_cells_are_read_and_counted_and_the_visible_ones_are_offered():
    dataset = dataset_of(INPUTS / "filtered.xlsx", keep="hid")
    assert (len(dataset), dataset.input_names) == (24, ("a", "hid"))
    assert '12 hidden or filtered rows and 1 hidden column ("hid")' in warnings_in(dataset)[0]
    visible = dataset_of(INPUTS / "filtered.xlsx", **dataset.findings[0].cure)
    assert (visible.y.tolist(), visible.input_names) == (dataset.y[::2].tolist(), ("a",))


def test_ods_hides_cells_too(tmp_path):
    path = ods(tmp_path / "t.ods", [{"valuetype": "float", "value": at} for at in range(4)], 2, 1)
    assert '1 hidden or filtered row and 1 hidden column ("z")' in said(table_of(path))
    table = table_of(path, hidden="skip")
    assert (table.names, table.columns[1].values.tolist()) == (("y", "x"), [0, 1, 3])


def test_the_subtotal_of_a_filtered_list_is_no_case(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([["shop", "x"], ["a", 1], ["b", 20], ["c", 4], ["Total"]]):
            sheet.write_row(line, 0, row)
        sheet.set_row(2, options={"hidden": True})
        sheet.write_formula(4, 1, "=SUBTOTAL(109,B2:B4)", None, 5)
    table = table_of(tmp_path / "t.xlsx")
    assert table.columns[1].values.tolist() == [1, 20, 4]
    assert "Skipped line 5" in said(table)


def test_a_filled_merged_cell_gives_its_stored_number(tmp_path):
    book = openpyxl.Workbook()
    for row in [["y", "z", "x"], [1, 7, 1.125], [2, 8, None], [4, 9, "2,5"]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(tmp_path / "t.xlsx")
    assert last_column(tmp_path / "t.xlsx", merged="fill").values.tolist() == [1.125, 1.125, 2.5]


@pytest.mark.parametrize(("unit", "minutes"), [("minutes", 12.5), ("hours", 750)])
def test_a_typed_time_is_of_the_size_of_the_stored_ones(tmp_path, unit, minutes):
    book = openpyxl.Workbook()
    for row in [["y", "time"], [0, "12:30"], *([at * at, timedelta(**{unit: at})] for at in range(10, 20))]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert table_of(tmp_path / "t.xlsx").columns[1].values[0] * 1440 == pytest.approx(minutes)
