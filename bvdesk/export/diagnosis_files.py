"""Writes a diagnosis to a file, in the format that the file's ending names."""

import json
from html import escape
from pathlib import Path

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.export.diagnosis_text import (
    all_warnings,
    answer_sheet,
    details_html,
    record,
    sheets_of,
    sign_off_html,
    summary_html,
)
from bvdesk.export.outputs import FIGURE_ENDINGS, STILL_ENDINGS, check_output, ending_of, write_sheets
from bvdesk.export.report import figure_html, page
from bvdesk.figures.views.decision import decision_figure
from bvdesk.figures.views.learning_curve import diagnosis_figure
from bvdesk.files import write_bytes, write_text
from bvdesk.storage.overwrite_guard import Destination
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work


def body_html(diagnosis: Diagnosis) -> str:
    return "\n".join(
        [
            summary_html(diagnosis),
            figure_html(diagnosis_figure(diagnosis), "Diagnosis"),
            figure_html(decision_figure(diagnosis.decision), "Decisions") if diagnosis.decision else "",
            sign_off_html(diagnosis),
            details_html(diagnosis),
        ]
    )


def write_diagnosis(path: Path, work: Work) -> str | None:
    """Returns what the user should be told, if anything."""
    diagnosis, ending = work.diagnosis, ending_of(path, STILL_ENDINGS)
    assert diagnosis is not None
    check_output(path, work.experiment)
    if ending == ENDING:
        return Destination(path).save_keeping_more(work)
    if ending == ".html":
        title = work.experiment.title or f"Diagnosis of {work.experiment.problem.describe()}"
        write_text(path, [page(title, [f"<h1>{escape(title)}</h1>", body_html(diagnosis)])])
    elif ending == ".json":
        write_text(path, [json.dumps(record(diagnosis), indent=1)])
    elif ending in FIGURE_ENDINGS:
        from bvdesk.export.drawing import render

        write_bytes(path, render(diagnosis_figure(diagnosis), ending[1:], 300, all_warnings(diagnosis)))
    else:
        write_sheets(path, [*sheets_of(diagnosis), *[answer_sheet(diagnosis)] * (ending == ".xlsx")])
    return None
