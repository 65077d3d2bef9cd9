"""The part of saved work that tells of its lesson: the lesson, its tables, and the student's record."""

import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, NonNegativeInt

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import FIRST_VIEW, VIEWS
from bvdesk.files import read_bytes, shown_name
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.record import Record
from bvdesk.storage.carried_tables import MAX_CARRIED_BYTES, carried_names, unpacked, with_table_paths
from bvdesk.storage.lesson_files import lesson_data, located_lesson
from bvdesk.storage.work import Visit, Work, Worksheet

WORKSHEET = "worksheet.json"
MAX_WORKSHEET_BYTES = 100_000_000  # the captured figures are in it
_TABLES = "lesson/"


class _StoredVisit(BaseModel):
    model_config = ConfigDict(defer_build=True)

    settings: dict[str, Any]  # as they were chosen; the step's work has its defaults written out
    view: str
    focus: dict[str, Any]


class StoredWorksheet(BaseModel):
    """What `worksheet.json` holds. Marking reads nothing else."""

    model_config = ConfigDict(defer_build=True)

    saved_at: AwareDatetime
    lesson_id: str
    lesson: dict[str, Any]
    step: NonNegativeInt
    visits: dict[NonNegativeInt, _StoredVisit]
    record: Record

    @classmethod
    def read(cls, archive: zipfile.ZipFile) -> "StoredWorksheet":
        if archive.getinfo(WORKSHEET).file_size > MAX_WORKSHEET_BYTES:
            raise ValueError("its worksheet is too large")
        return cls.model_validate_json(archive.read(WORKSHEET))


def write_worksheet(archive: zipfile.ZipFile, sheet: Worksheet, keeps_full_path: bool) -> None:
    names = {} if keeps_full_path else carried_names(sheet.lesson)
    for path, name in names.items():
        with suppress(InputError):  # gone or too large; each step that was run has its own copy
            archive.writestr(
                _TABLES + name, read_bytes(Path(path), MAX_CARRIED_BYTES), zipfile.ZIP_DEFLATED, 1
            )
    visits = {
        at: _StoredVisit(
            settings=_settings(visit.work.experiment), view=visit.view, focus=visit.focus.to_data()
        )
        for at, visit in sheet.visits.items()
    }
    stored = StoredWorksheet(
        saved_at=datetime.now().astimezone(),
        lesson_id=shown_name(sheet.lesson_id),
        lesson=lesson_data(with_table_paths(sheet.lesson, names)),
        step=sheet.step,
        visits=visits,
        record=sheet.record,
    )
    archive.writestr(WORKSHEET, stored.model_dump_json())  # mostly figures, which would hardly shrink


def _settings(experiment: Experiment) -> dict[str, Any]:
    data = experiment.to_data()
    data["problem"] |= {key: shown_name(path) for key, path in experiment.problem.files.items()}
    return data


def restored(
    archive: zipfile.ZipFile, stored: StoredWorksheet, works: Mapping[int, Work], folder: Path
) -> Work:
    """The work of the step that was on screen, with all the rest as its worksheet."""
    lesson = Lesson.parse(stored.lesson)
    steps = {stored.step, *stored.visits, *(figure.step for figure in stored.record.figures)}
    if max(steps) >= len(lesson.steps) or stored.step not in stored.visits:
        raise ValueError("its steps are not its lesson's")
    wanted, members = carried_names(lesson), set(archive.namelist())
    paths = {
        name: unpacked(name, archive.read(_TABLES + name)) for name in wanted if _TABLES + name in members
    }
    lesson = located_lesson(with_table_paths(lesson, paths), folder)
    visits = {at: _visit(one, works[at]) for at, one in stored.visits.items()}
    sheet = Worksheet(lesson, stored.lesson_id, stored.step, stored.record, visits)
    return replace(visits[stored.step].work, worksheet=sheet)


def _visit(stored: _StoredVisit, work: Work) -> Visit:
    chosen = Experiment.parse(stored.settings)
    for key, path in work.experiment.problem.files.items():
        chosen = chosen.changed_at(("problem", key), path)
    view = stored.view if stored.view in VIEWS else FIRST_VIEW
    return Visit(replace(work, experiment=chosen), view, Focus.parse(stored.focus))
