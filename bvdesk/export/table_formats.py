"""Tables as text and as workbooks. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import chain, islice, repeat
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.export import latex
from bvdesk.export.sheets import Sheet
from bvdesk.figures.palette import colour

ROWS_MEASURED = 5001  # for the widths of columns: all the results, but only the start of pointwise data
_SIGNED_NUMBER = re.compile(r"[-+](\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


class _Echo:
    """Makes the CSV writer return each line."""

    @staticmethod
    def write(line: str) -> str:
        return line


def csv_lines(sheet: Sheet, separator: str = ",") -> Iterator[str]:
    """Warnings, if there are any, stand in the first row of a last column."""
    keys, rows = sheet.flat()
    writer = csv.writer(_Echo, delimiter=separator)
    has_warnings = bool(sheet.warnings)
    yield writer.writerow(map(_inert, keys + ["warnings"] * has_warnings))
    warnings = chain([_one_line(" ".join(sheet.warnings))], repeat(None))
    for row, warning in zip(rows, warnings, strict=False):
        yield writer.writerow(map(_inert, row + [warning] * has_warnings))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe marks it as text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(str(cell)) else cell


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _titled_rows(sheet: Sheet, spell: Callable[[str], str] = str) -> Iterator[list[str]]:
    rows = chain([[heading.title for heading in sheet.headings]], sheet.shown_rows())
    return ([spell(_one_line(cell)) for cell in row] for row in rows)


def _padded_rows(sheet: Sheet, spell: Callable[[str], str]) -> Iterator[list[str]]:
    widths = [3] * len(sheet.headings)
    for row in islice(_titled_rows(sheet, spell), ROWS_MEASURED):
        widths = list(map(max, widths, map(len, row)))
    pads = [str.ljust if heading.is_text else str.rjust for heading in sheet.headings]
    for row in _titled_rows(sheet, spell):
        yield [pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=True)]


def _remarks(sheet: Sheet) -> list[str]:
    return [*sheet.notes, *sheet.warnings]


def as_plain_text(sheet: Sheet, spell: Callable[[str], str] = str) -> str:
    """`spell` gives a text as it will be shown, so that the columns line up there."""
    lines = ["  ".join(row).rstrip() for row in _padded_rows(sheet, spell)]
    return "\n".join([*lines, "", *_remarks(sheet), ""])


def markdown_lines(sheet: Sheet) -> Iterator[str]:
    def literal(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", text)

    rows = _padded_rows(sheet, literal)
    head = next(rows)
    rule = [
        "-" * (len(cell) - 1) + ("-" if heading.is_text else ":")
        for cell, heading in zip(head, sheet.headings, strict=True)
    ]
    yield from (f"| {' | '.join(row)} |\n" for row in chain([head, rule], rows))
    yield from (f"\n{literal(_one_line(remark))}\n" for remark in _remarks(sheet))


def latex_lines(sheet: Sheet) -> Iterator[str]:
    """A tabular that needs no package."""

    def lines() -> Iterator[str]:
        return (" & ".join(map(latex.escaped, row)) + " \\\\\n" for row in _titled_rows(sheet))

    comments = [*latex.engine_comment(lines()), *map(latex.comment, _remarks(sheet))]
    yield from (f"{comment}\n" for comment in comments)
    alignment, rows = "".join("l" if heading.is_text else "r" for heading in sheet.headings), lines()
    yield f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{next(rows)}\\hline\n"
    yield from rows
    yield "\\hline\n\\end{tabular}\n"


def notes_as_html(sheet: Sheet) -> str:
    warnings = (f"<p><b>Warning.</b> {escape(warning)}</p>" for warning in sheet.warnings)
    return "".join([*(f"<p>{escape(note)}</p>" for note in sheet.notes), *warnings])


def as_html(sheet: Sheet) -> str:
    def cell(tag: str, text: str, column: int) -> str:
        heading = sheet.headings[column]
        style = "text-align:left" if heading.is_text else "text-align:right"
        if tag == "th" and heading.key in TERM_TITLES:
            style += f";border-bottom:3px solid {colour(heading.key)}"
        return f'<{tag} style="{style}">{escape(text)}</{tag}>'

    head, *body = (
        "<tr>"
        + "".join(cell("td" if number else "th", text, column) for column, text in enumerate(row))
        + "</tr>"
        for number, row in enumerate(_titled_rows(sheet))
    )
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"


def write_xlsx(file: BinaryIO, sheets: Sequence[Sheet]) -> None:
    import xlsxwriter

    # A long sheet goes through a temporary file, row by row, and its columns cannot then be fitted.
    is_long = any(len(sheet.rows) > ROWS_MEASURED for sheet in sheets)
    content = io.BytesIO()
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder} if is_long else {"in_memory": True}
        book = xlsxwriter.Workbook(content, options)
        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            _fill(book, page, sheet)
            if not is_long:
                page.autofit()
        notes = book.add_worksheet("Notes")
        for line, remark in enumerate(remark for sheet in sheets for remark in _remarks(sheet)):
            notes.write_string(line, 0, remark)
        book.close()
    file.write(content.getbuffer())


def _fill(book: Any, page: Any, sheet: Sheet) -> None:
    keys, rows = sheet.flat()
    for column, key in enumerate(keys):
        term = key.removesuffix("_low").removesuffix("_high")
        style = {"bold": True, "bottom": 5, "bottom_color": colour(term if term in TERM_TITLES else "muted")}
        page.write_string(0, column, key, book.add_format(style))
    for line, row in enumerate(rows, start=1):
        for column, value in enumerate(row):
            if value is not None:
                (page.write_string if isinstance(value, str) else page.write_number)(line, column, value)
    page.freeze_panes(1, 1)
