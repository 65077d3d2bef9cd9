"""Lessons as TOML files, and the folders that hold them."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from bvdesk.engine.experiment import check_format
from bvdesk.errors import InputError
from bvdesk.lessons.lesson import Lesson
from bvdesk.storage.experiment_file import experiment_data, located, read_toml, write_toml

OPENING_LESSON = "tradeoff"
MAX_LESSONS = 500  # in one folder


def is_lesson(data: dict[str, Any]) -> bool:
    return "steps" in data


def lesson_from(data: dict[str, Any], folder: Path) -> Lesson:
    check_format(data)
    lesson = Lesson.parse(data)
    return lesson.changed(
        steps=[step.changed(experiment=located(step.experiment, folder)) for step in lesson.steps]
    )


def write_lesson(path: Path, lesson: Lesson) -> None:
    data = lesson.to_data()
    for stored, step in zip(data["steps"], lesson.steps, strict=True):
        stored["experiment"] = experiment_data(step.experiment, path.parent)
    write_toml(path, data)


def built_in_folder() -> Path:
    return Path(str(files("bvdesk.resources"))) / "lessons"


def lesson_files(folder: Path) -> dict[str, Path]:
    """By id: the file's name without its ending."""
    return {path.stem: path for path in sorted(folder.glob("*.toml"))[:MAX_LESSONS]}


def read_lessons(folders: Iterable[Path]) -> tuple[dict[Path, Lesson], list[str]]:
    """The lessons in teaching order, folder by folder, and a sentence about each file that is not one."""
    lessons: dict[Path, Lesson] = {}
    faults = []
    for folder in folders:
        found = {}
        if not folder.is_dir():
            faults.append(f"The lesson folder {folder} cannot be reached.")
        for path in lesson_files(folder).values():
            try:
                data = read_toml(path)
                if is_lesson(data):
                    found[path] = lesson_from(data, folder)
            except InputError as error:
                faults.append(f"{path.name}: {error}")
        lessons |= dict(sorted(found.items(), key=lambda item: item[1].order))
    return lessons, faults
