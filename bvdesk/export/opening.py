"""Opens whatever a user names: an experiment, a lesson, saved work or a table."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.experiment_file import located, read_toml
from bvdesk.errors import InputError, suggestion
from bvdesk.export.saved_work import ENDING, Work, load_work
from bvdesk.lessons import Lesson, built_in_folder, is_lesson, lesson_files, lesson_from
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.tables.reading import TABLE_ENDINGS


@dataclass(frozen=True)
class Opened:
    path: Path
    work: Work
    lesson: Lesson | None = None


def find(name: str | Path) -> Path:
    """A file, or else a built-in lesson by its id."""
    path, lessons = Path(name), lesson_files(built_in_folder())
    if path.suffix or len(path.parts) > 1 or (len(path.name) < 200 and path.is_file()):
        return path
    if str(name).casefold() not in lessons:
        raise InputError(f'There is no file or lesson "{name}". {suggestion(name, lessons, limit=50)}')
    return lessons[str(name).casefold()]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_ENDINGS


def open_file(path: Path, allowed_imports: Collection[str] = ()) -> Opened:
    if path.suffix.lower() == ENDING:
        return Opened(path, load_work(path, allowed_imports))
    if is_table(path):
        return Opened(path, Work(first_look(TableFile.parse({"path": str(path.absolute())})), TableStore()))
    data = read_toml(path)
    if is_lesson(data):
        lesson = lesson_from(data, path.parent)
        return Opened(path, Work(titled(lesson, 0), TableStore()), lesson)
    return Opened(path, Work(located(Experiment.parse(data), path.parent), TableStore()))


def titled(lesson: Lesson, step: int) -> Experiment:
    experiment = lesson.steps[step].experiment
    return experiment.model_copy(update={"title": experiment.title or lesson.title})


def first_look(table: TableFile) -> Experiment:
    """A stiff and a flexible learner, both of which suit any table."""
    return Experiment.parse({"problem": table, "learners": [{"kind": "linear"}, {"kind": "tree"}]})


def allow_imports_from(folder: Path) -> None:
    """Once the user has agreed, their own module may lie beside the experiment or where they work."""
    for place in (str(folder.absolute()), str(Path.cwd())):
        if place not in sys.path:
            sys.path.append(place)
