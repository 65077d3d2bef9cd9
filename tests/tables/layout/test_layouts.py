import numpy as np
import pytest

from bvdesk.errors import InputError
from tests.tables.samples import CLEAN, HEADER, ROWS, assert_is_clean, dataset_of, joined, said, table_of

ALL = [HEADER, *ROWS]
SUMS = [round(sum(float(row[at]) for row in ROWS), 2) for at in range(3)]
MEANS = [round(total / len(ROWS), 1) for total in SUMS]


def with_line(line, after=30):
    return joined(ALL[:after]) + line + "\n" + joined(ALL[after:])


SAME_TABLE = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "UTF-16 with tabs": joined(ALL, "\t").encode("utf-16"),
    "bars": joined(ALL, "|"),
    "aligned with spaces": joined([[f"{cell:>9}" for cell in row] for row in ALL], " "),
    "padded": joined(ALL, " , "),
    "all quoted": joined([[f'"{cell}"' for cell in row] for row in ALL]),
    "quoted decimal commas": joined([[f'"{cell.replace(".", ",")}"' for cell in row] for row in ALL]),
    "decimal commas and tabs": joined(ALL, "\t").replace(".", ","),
    "decimal commas and spaces": joined(ALL, " ").replace(".", ","),
    "separator line": "sep=^\n" + joined(ALL, "^"),
    "trailing separators": joined([[*row, "", ""] for row in ALL]),
    "trailing separators below the header": joined([HEADER, *([*row, ""] for row in ROWS)]),
    "offset": ",,,,\n" + joined([["", *row] for row in ALL]),
    "title with commas": "Sales, spring\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nRows,60\nBy,lab,room 3,desk\n\n" + CLEAN,
    "comments": "# a, b, c, d\n# more\n" + with_line("# checked, twice, on, Monday"),
    "row commented out": with_line("#1.0,2.0,3,Gent"),
    "names in a comment": "# made by numpy\n# " + joined(ALL, " "),
    "groups above the names": "Money,House,,Place\n" + CLEAN,
    "units below the names": with_line("EUR,m2,years,", after=1),
    "second title and header": with_line("\nAutumn\n" + ",".join(HEADER)),
    "labelled total": CLEAN + f"Total,{SUMS[1]},{SUMS[2]},\n",
    "total labelled in the text column": CLEAN + joined([[*SUMS, "Total"], [*MEANS, "Average"]]),
    "total with more words": CLEAN + joined([[*SUMS, "Total of all towns"]]),
    "mean, rounded": CLEAN + joined([[*MEANS, "Mean"]]),
    "maximum": CLEAN + joined([[*(max(float(row[at]) for row in ROWS) for at in range(3)), "Max"]]),
    "total with decimal commas": joined([*ALL, [*SUMS, "Summe"]], ";").replace(".", ","),
    "single quotes": joined([HEADER, *([*(f"'{cell}'" for cell in row[:3]), row[3]] for row in ROWS)]),
    "unlabelled total": CLEAN + joined([[*SUMS, ""]]),
    "footnotes": CLEAN + "\nSource: the land registry\n* provisional, see page 3\n",
    "Markdown": joined([["", *row, ""] for row in [HEADER, ["---"] * 4, *ROWS]], " | ").replace("\n ", "\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "pandas index": joined([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "pandas index read back": joined([["Unnamed: 0", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "R row names": joined([HEADER, *([f'"{at}"', *row] for at, row in enumerate(ROWS, 1))], " "),
    "end-of-file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_another_way_to_save_the_table_gives_the_same_numbers(saved, way):
    assert_is_clean(dataset_of(saved(SAME_TABLE[way]), target="price"))


@pytest.mark.parametrize(
    ("way", "lines"),
    [("padded title", "line 1"), ("unlabelled total", "line 62"), ("footnotes", "lines 63 and 64")],
)
def test_skipped_lines_are_named(saved, way, lines):
    assert lines in said(table_of(saved(SAME_TABLE[way])))


@pytest.mark.parametrize(
    "text", [joined(ROWS), joined(ROWS, ";").replace(".", ","), "Sales\n" + joined(ROWS)]
)
def test_a_file_without_a_header_loses_no_row(saved, text):
    dataset = dataset_of(saved(text), target=1)
    assert_is_clean(dataset)
    assert "header_row" in said(dataset)


@pytest.mark.parametrize(
    "names", [("0", "1", "2", "3"), ("2019", "2020", "2021", "town"), ("y", "1", "5", "t")]
)
def test_numbers_can_be_names(saved, names):
    table = table_of(saved(joined([names, *ROWS])))
    assert (table.names, table.rows) == (names, 60)


def test_a_table_of_text_alone_finds_whether_it_has_a_header(saved):
    rows = joined([["ab"[at % 2], "xyz"[at % 3]] for at in range(12)])
    assert table_of(saved("Title\nleft,right\n" + rows)).names == ("left", "right")
    assert table_of(saved(rows)).rows == 12


def test_the_header_row_can_be_given(saved):
    assert table_of(saved('"odd, title\n\n7,5\n1,2\n3,4\n'), header_row=3).names == ("7", "5")
    assert table_of(saved("2019,2020\n1,5\n3,9\n"), header_row=0).rows == 3
    with pytest.raises(InputError, match="header_row: line 99 is empty"):
        table_of(saved(CLEAN), header_row=99)


def test_blank_and_repeated_names_become_distinct(saved):
    table = table_of(saved("a,,a,a (2),b\n1,2,3,4,5\n6,7,8,9,1\n"))
    assert table.names == ("a", "column 2", "a (3)", "a (2)", "b")


def test_a_short_line_is_kept_and_a_long_one_skipped_and_both_are_named(saved):
    table = table_of(saved(CLEAN + "1.5,2.5\n1.5,2,5,30,Gent\n"))
    assert table.rows == 61
    assert "Too few cells on line 62" in said(table)
    assert "Skipped line 63" in said(table)


def test_line_numbers_count_the_breaks_inside_cells(saved):
    assert "line 5" in said(table_of(saved('a,b,c\n1,"two\nlines",3\n4,x,6\n7,y\n')))


def test_cells_that_resemble_comments_or_totals_are_data(saved):
    text = "colour,grade,y\n#ff0000,average,1\n#00ff00,good,2\n#N/A,poor,4\n#0000ff,average,3\n"
    assert table_of(saved(text)).rows == 4


def test_quotation_marks_within_a_line_are_text(saved):
    table = table_of(saved('name\ty\n"Big" Ben\t1\n5" disk\t2\n'))
    assert table.columns[0].labels == ("Big Ben", '5" disk')


def test_an_accent_at_the_end_of_a_long_file_decides_the_encoding(saved):
    text = "x,town\n" + f"1,{'Gent' * 20}\n" * 4000 + "2,Liège\n"
    for encoding in ("utf-8", "cp1252"):
        assert table_of(saved(text.encode(encoding))).columns[1].labels[1] == "Liège"


def test_another_encoding_can_be_named(saved):
    assert table_of(saved("цена,дом\n1,2\n3,4\n".encode("cp1251")), encoding="cp1251").names == (
        "цена",
        "дом",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "separator: only one column"),
        (with_line('1,2,3,"Gent'), "Line 31 opens a quotation mark"),
        (CLEAN.replace(".", ","), "Line 1 names 4 columns, but line 2 has 6"),
        (CLEAN + "1,2,3,Gent,East\n" * 20, "20 lines, from line 62"),
        ("<html><table><tr><td>1</td></tr></table></html>", "HTML"),
        (np.random.default_rng(0).bytes(5000), "neither text nor a workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        table_of(saved(content))


def test_words_that_recur_among_numbers_do_not_make_a_row_a_title(saved):
    rows = [[["5more", 2, 3][at % 3], ["more", 2, 4][at % 3], at + 0.5] for at in range(30)]
    alike = [["more", "more", 1] if row[1] == "more" else row for row in rows]
    for text in (joined(rows), "doors,seats,price\n" + joined(rows), "doors,seats,price\n" + joined(alike)):
        assert table_of(saved(text)).rows == 30


def test_subtotals_are_skipped_and_rows_that_may_be_totals_are_flagged(saved):
    dataset = dataset_of(saved("town,y\nGent,1.5\nSubtotal,1.5\nTotal,7\nKöln,2.5\nTotal,8\n"))
    assert "Skipped line 3" in said(dataset)
    assert '"Total" in 2 rows' in said(dataset)


def test_a_blank_first_name_does_not_hide_the_header(saved):
    assert table_of(saved(",y\n0,1.5\n1,2.5\n2,4.5\n")).names == ("column 1", "y")
