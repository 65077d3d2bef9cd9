"""Writes a result to a file, in the format that the file's ending names."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.warnings import warnings_of
from bvdesk.errors import InputError
from bvdesk.export.animation import write_animation
from bvdesk.export.cases import cases_sheet
from bvdesk.export.json_result import json_pieces
from bvdesk.export.page import USUAL_PAGE, Page
from bvdesk.export.report import report
from bvdesk.export.sheets import Sheet, differences_sheet, pointwise_sheet, results_sheet
from bvdesk.export.table_formats import csv_lines, latex_lines, markdown_lines, write_xlsx
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import FIRST_VIEW, VIEWS, main_view, views_of
from bvdesk.files import atomic_write, write_bytes, write_text
from bvdesk.lessons.lesson import Published
from bvdesk.storage.overwrite_guard import Destination
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work

TABLE_ENDINGS = (".csv", ".xlsx", ".md", ".tex", ".json")
FIGURE_ENDINGS = (".png", ".svg", ".pdf")
STILL_ENDINGS = (*TABLE_ENDINGS, *FIGURE_ENDINGS, ".html", ENDING)
ALL_ENDINGS = (*STILL_ENDINGS, ".gif")
MAX_WORKBOOK_CELLS = 10_000_000


def ending_of(path: Path, allowed: Collection[str] = ALL_ENDINGS) -> str:
    ending = path.suffix.lower()
    if ending not in allowed:
        raise InputError(
            f"Cannot tell the format of {path.name}. End its name in one of: {' '.join(allowed)}"
        )
    return ending


def check_output(path: Path, experiment: Experiment) -> None:
    if os.path.realpath(path) in map(os.path.realpath, experiment.problem.files.values()):
        raise InputError(f"Cannot write {path}: it is the table that was learned from. Choose another name.")


def write_output(
    path: Path, work: Work, scene: Scene, view: str | None = None, pointwise: bool = False
) -> str | None:
    """Returns what the user should be told, if anything."""
    ending = ending_of(path)
    if ending == ENDING:
        return Destination(path).save_keeping_more(work)
    if ending == ".html":
        write_report(path, scene, work.notes)
    elif ending in FIGURE_ENDINGS:
        write_figure(path, scene, view)
    elif ending == ".gif":
        usual = FIRST_VIEW if FIRST_VIEW in views_of(scene.estimate) else None
        write_animation(path, scene, chosen_view(scene, view or usual))
    elif view in VIEWS and VIEWS[view].lists_cases:
        chosen_view(scene, view)
        write_cases(path, scene)
    else:
        write_table(path, scene, pointwise)
    return None


def write_table(
    path: Path, scene: Scene, pointwise: bool = False, published: Sequence[Published] = ()
) -> None:
    ending, estimate = ending_of(path, TABLE_ENDINGS), scene.estimate
    check_output(path, estimate.experiment)
    if ending == ".json":
        write_text(path, json_pieces(estimate, pointwise))
        return
    sheet = pointwise_sheet(estimate, scene.row) if pointwise else results_sheet(estimate, published)
    has_more = ending == ".xlsx" and estimate.differences() and not pointwise
    write_sheets(path, [sheet, differences_sheet(estimate)] if has_more else [sheet])


def write_cases(path: Path, scene: Scene) -> None:
    """The list of cases. In JSON that is the pointwise result, which has the same keys to the rows."""
    ending = ending_of(path, TABLE_ENDINGS)
    if ending == ".json":
        write_table(path, scene, pointwise=True)
    else:
        check_output(path, scene.estimate.experiment)
        write_sheets(path, [cases_sheet(scene)])


def write_sheets(path: Path, sheets: Sequence[Sheet]) -> None:
    """Only a workbook takes more than the first."""
    ending, sheet = ending_of(path, TABLE_ENDINGS), sheets[0]
    if ending == ".xlsx":
        if len(sheet.rows) > 1_000_000 or len(sheet.rows) * len(sheet.headings) > MAX_WORKBOOK_CELLS:
            raise InputError(f"{len(sheet.rows):,} rows are too many for a workbook. Export them as CSV.")
        with atomic_write(path) as file:
            write_xlsx(file, sheets)
    elif ending == ".csv":
        # Only the mark at its start makes spreadsheets read a CSV as UTF-8; plain ASCII needs none.
        try:
            write_text(path, csv_lines(sheet), "ascii")
        except UnicodeEncodeError:
            write_text(path, csv_lines(sheet), "utf-8-sig")
    else:
        write_text(path, (markdown_lines if ending == ".md" else latex_lines)(sheet))


def chosen_view(scene: Scene, view: str | None) -> str:
    available = views_of(scene.estimate)
    if view in VIEWS and VIEWS[view].needs_diagnosis and view not in available:
        raise InputError(f'The view "{view}" belongs to a diagnosis. Make one with diagnose.')
    if view is not None and view not in available:
        raise InputError(f'This result has no "{view}" view. It has: {", ".join(available)}.')
    return view or main_view(scene.estimate)


def write_figure(path: Path, scene: Scene, view: str | None = None, page: Page = USUAL_PAGE) -> None:
    write_bytes(path, figure_file(scene, view, ending_of(path, FIGURE_ENDINGS)[1:], page=page))


def figure_file(
    scene: Scene, view: str | None, format: str, dpi: int = 300, page: Page = USUAL_PAGE
) -> bytes:
    """The content of a figure's file, with the result's warnings as a footnote."""
    from bvdesk.export.drawing import render

    return render(figure_of(scene, chosen_view(scene, view)), format, dpi, warnings_of(scene.estimate), page)


def write_report(path: Path, scene: Scene, notes: str, published: Sequence[Published] = ()) -> None:
    write_bytes(path, report(scene, notes, published).encode())
