"""Writes a result to a file, in the format that the file's ending names."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from bvdesk.errors import InputError
from bvdesk.export.record import record
from bvdesk.export.report import report
from bvdesk.export.saved_work import ENDING, Work, save_work
from bvdesk.export.sheets import Sheet, differences_sheet, pointwise_sheet, results_sheet
from bvdesk.export.table_formats import as_csv, as_latex, as_markdown, as_xlsx
from bvdesk.figures.focus import Scene
from bvdesk.figures.views import VIEWS, main_view, views_of
from bvdesk.files import write_bytes
from bvdesk.lessons import Published
from bvdesk.problems.tables import TableFile

TABLE_ENDINGS = (".csv", ".xlsx", ".md", ".tex", ".json")
FIGURE_ENDINGS = (".png", ".svg", ".pdf")
ALL_ENDINGS = (*TABLE_ENDINGS, *FIGURE_ENDINGS, ".html", ENDING)
MAX_WORKBOOK_CELLS = 10_000_000


def ending_of(path: Path, allowed: Collection[str] = ALL_ENDINGS) -> str:
    ending = path.suffix.lower()
    if ending not in allowed:
        raise InputError(
            f"Cannot tell the format of {path.name}. End its name in one of: {' '.join(allowed)}"
        )
    return ending


def write_output(
    path: Path, work: Work, scene: Scene, view: str | None = None, pointwise: bool = False
) -> None:
    ending = ending_of(path)
    if ending == ENDING:
        save_work(path, work)
    elif ending == ".html":
        write_report(path, scene, work.notes)
    elif ending in FIGURE_ENDINGS:
        write_figure(path, scene, view)
    else:
        write_table(path, scene, pointwise)


def write_table(
    path: Path, scene: Scene, pointwise: bool = False, published: Sequence[Published] = ()
) -> None:
    ending, estimate = ending_of(path, TABLE_ENDINGS), scene.estimate
    problem = estimate.experiment.problem
    if isinstance(problem, TableFile) and os.path.realpath(problem.path) == os.path.realpath(path):
        raise InputError(f"Cannot write {path}: it is the table that was learned from. Choose another name.")
    if ending == ".json":
        write_bytes(path, json.dumps(record(estimate, pointwise), indent=None if pointwise else 1).encode())
        return
    sheet = _all_pointwise(scene) if pointwise else results_sheet(estimate, published)
    if ending == ".xlsx":
        if len(sheet.rows) > 1_000_000 or len(sheet.rows) * len(sheet.headings) > MAX_WORKBOOK_CELLS:
            raise InputError(f"{len(sheet.rows):,} rows are too many for a workbook. Export them as CSV.")
        more = [differences_sheet(estimate)] if estimate.differences() and not pointwise else []
        write_bytes(path, as_xlsx([sheet, *more]))
    else:
        text = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}[ending](sheet)
        # Only the mark at its start makes spreadsheets read a CSV as UTF-8; plain ASCII needs none.
        write_bytes(path, text.encode("utf-8-sig" if ending == ".csv" and not text.isascii() else "utf-8"))


def _all_pointwise(scene: Scene) -> Sheet:
    """Every row whose test cases have the same columns as the focused one's."""
    first = pointwise_sheet(scene.estimate, scene.row)
    sheets = (pointwise_sheet(scene.estimate, row) for row in scene.estimate.rows)
    rows = [cells for sheet in sheets if sheet.headings == first.headings for cells in sheet.rows]
    return Sheet(first.name, first.headings, rows)


def chosen_view(scene: Scene, view: str | None) -> str:
    available = views_of(scene.estimate)
    if view is not None and view not in available:
        raise InputError(f'This result has no "{view}" view. It has: {", ".join(available)}.')
    return view or main_view(scene.estimate)


def write_figure(path: Path, scene: Scene, view: str | None = None) -> None:
    from bvdesk.export.drawing import render

    figure = VIEWS[chosen_view(scene, view)].figure(scene)
    write_bytes(path, render(figure, ending_of(path, FIGURE_ENDINGS)[1:]))


def write_report(path: Path, scene: Scene, notes: str, published: Sequence[Published] = ()) -> None:
    write_bytes(path, report(scene, notes, published).encode())
