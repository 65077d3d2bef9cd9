"""Tables as text and as workbooks. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from html import escape

from bvdesk.export.sheets import Sheet
from bvdesk.figures.palette import colour
from bvdesk.losses import TERM_TITLES

_LATEX_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "…": "ldots",
}
_LATEX_SYMBOLS = {"±": "pm", "×": "times", "≤": "le", "≥": "ge"}
_LATEX_GREEK = {"γ": "gamma", "ε": "varepsilon", "λ": "lambda", "μ": "mu", "π": "pi", "σ": "sigma"}
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"\\{command}{{}}" for mark, command in _LATEX_COMMANDS.items()}
    | {mark: f"$\\{command}$" for mark, command in (_LATEX_SYMBOLS | _LATEX_GREEK).items()}
    | {"[": "{[}", "*": "{*}", "–": "--", "−": "$-$", "²": "$^2$", "³": "$^3$"}
)


def as_csv(sheet: Sheet, separator: str = ",") -> str:
    keys, rows = sheet.flat()
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(map(_inert, keys))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe marks it as text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _titled_rows(sheet: Sheet) -> list[list[str]]:
    rows = [[heading.title for heading in sheet.headings], *sheet.shown_rows()]
    return [[_one_line(cell) for cell in row] for row in rows]


def _padded(sheet: Sheet, rows: list[list[str]]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if heading.is_text else str.rjust for heading in sheet.headings]
    return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=True)] for row in rows]


def as_plain_text(sheet: Sheet) -> str:
    lines = ["  ".join(row).rstrip() for row in _padded(sheet, _titled_rows(sheet))]
    return "\n".join([*lines, "", *sheet.notes, ""])


def as_markdown(sheet: Sheet) -> str:
    def literal(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", text)

    head, *body = _padded(sheet, [[literal(cell) for cell in row] for row in _titled_rows(sheet)])
    rule = [
        "-" * (len(cell) - 1) + ("-" if heading.is_text else ":")
        for cell, heading in zip(head, sheet.headings, strict=True)
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    return "\n\n".join([table, *(literal(_one_line(note)) for note in sheet.notes)]) + "\n"


def as_latex(sheet: Sheet) -> str:
    """A tabular that needs no package."""
    head, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _titled_rows(sheet))
    alignment = "".join("l" if heading.is_text else "r" for heading in sheet.headings)
    notes = [f"% {_one_line(note).translate(_LATEX)}" for note in sheet.notes]
    table = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        head,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join([*notes, *table, ""])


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


def as_xlsx(sheets: Sequence[Sheet]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            keys, rows = sheet.flat()
            for column, key in enumerate(keys):
                term = key.removesuffix("_low").removesuffix("_high")
                style = {
                    "bold": True,
                    "bottom": 5,
                    "bottom_color": colour(term if term in TERM_TITLES else "muted"),
                }
                page.write_string(0, column, key, book.add_format(style))
            for line, row in enumerate(rows, start=1):
                for column, value in enumerate(row):
                    if value is not None:
                        (page.write_string if isinstance(value, str) else page.write_number)(
                            line, column, value
                        )
            page.freeze_panes(1, 1)
            page.autofit()
        notes = book.add_worksheet("Notes")
        for line, note in enumerate(note for sheet in sheets for note in sheet.notes):
            notes.write_string(line, 0, note)
    return content.getvalue()
