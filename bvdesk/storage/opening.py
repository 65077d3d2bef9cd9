"""Opens whatever a user names: an experiment, a lesson, saved work or a table."""

import os
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.errors import InputError, suggestion
from bvdesk.files import digest_of, shown_name
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.record import taught_experiment
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.experiment_file import MAX_BYTES, located, read_toml
from bvdesk.storage.lesson_files import built_in_folder, is_lesson, lesson_files, lesson_from
from bvdesk.storage.saved_work import ENDING, load_work
from bvdesk.storage.work import Work, whole_worksheet
from bvdesk.studies.standard import standard_learners, usual_sets
from bvdesk.studies.study import Study
from bvdesk.tables.reading import TABLE_ENDINGS, refuse_unread_format
from bvdesk.tables.table import Table

ExperimentLike = Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True)
class Opened:
    """The work in a file, and its lesson if it is one."""

    path: Path
    work: Work
    lesson: Lesson | None = None
    digest: str | None = None  # of a file that Save may write to, when it was opened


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


def open_file(
    path: Path, allowed_imports: Collection[str] = (), table_changes: Mapping[str, object] | None = None
) -> Opened:
    """`table_changes` are the command line's options."""
    if not is_table(path):
        opened = _opened_work(path, allowed_imports)
        return replace(opened, work=with_table_changes(opened.work, table_changes or {}))
    table, tables = TableFile.parse({"path": str(path.absolute())}).amended(table_changes or {}), TableStore()
    return Opened(path, Work(first_look(table, tables.table(table.path, table)), tables))


def _opened_work(path: Path, allowed_imports: Collection[str]) -> Opened:
    if path.suffix.lower() == ENDING:
        digest = digest_of(path)
        return Opened(path, load_work(path, allowed_imports), digest=digest)
    refuse_unread_format(path)
    digest, data = digest_of(path, MAX_BYTES), read_toml(path)
    if is_lesson(data):
        lesson = lesson_from(data, path.parent)
        return Opened(path, Work(taught_experiment(lesson, 0), TableStore()), lesson)
    return Opened(path, Work(located(Experiment.parse(data), path.parent), TableStore()), digest=digest)


def first_look(problem: TableFile, table: Table) -> Experiment:
    """The standard learners, with as many folds as the table is worth."""
    learners = standard_learners(table.rows, len(table.columns))
    experiment = Experiment.parse({"problem": problem, "learners": learners})
    is_full = experiment.problem.is_at_full_size
    return experiment.changed(learning_sets=usual_sets(table.rows)) if is_full else experiment


def for_new_table(experiment: Experiment, tables: TableStore) -> Experiment:
    """Saved work has the default size of a learning set written out, but that should follow the table."""
    problem = experiment.problem
    if problem.known_table(tables):
        with suppress(InputError):
            usual = problem.open(
                Sizes(experiment.seed, None, experiment.test_size), tables
            ).shape.learning_size
            if experiment.learning_size == usual:
                return experiment.changed(learning_size=None)
    return experiment


def with_table_changes(work: Work, changes: Mapping[str, object]) -> Work:
    """For the command line's options. Results that no longer apply are left behind."""
    if not changes:
        return work
    if not isinstance(work.experiment.problem, TableFile):
        raise InputError(
            "applies only to a table, or to an experiment on one.", (f"--{next(iter(changes))}",)
        )
    problem = work.experiment.problem.amended(changes)
    if problem == work.experiment.problem:
        return work
    experiment = for_new_table(work.experiment, work.tables).changed(problem=problem)
    if changes.get("protocol") and problem.is_at_full_size:
        experiment = experiment.changed(learning_size=None)
    return Work(experiment, work.tables, notes=work.notes)


def allow_imports_from(folder: Path) -> None:
    """Once the user has agreed, their own module may lie beside the experiment or where they work."""
    for place in (str(folder.absolute()), str(Path.cwd())):
        if place not in sys.path:
            sys.path.append(place)


def prepared_study(
    source: ExperimentLike,
    learning_sets: int | None,
    allow_import: bool,
    reread_table: bool,
    table_changes: Mapping[str, object] | None = None,
    diagnoses: bool = False,
    loss: str | None = None,
) -> tuple[Study, Work]:
    """A study that is ready to be driven, with the work that it goes on from. It may have ended already."""
    if isinstance(source, str | os.PathLike):
        path = find(os.fspath(source))
        folder, work = (
            path.parent,
            _runnable(open_file(path, table_changes=table_changes), table_changes or {}),
        )
    else:
        folder = Path.cwd()
        work = with_table_changes(
            Work(located(Experiment.parse(source), folder), TableStore()), table_changes or {}
        )
    if not work.origin.can_continue and not isinstance(source, Mapping):
        if work.plan is None or learning_sets not in (None, work.experiment.learning_sets) or loss:
            raise work.origin.refusal("the work can be viewed but not continued")
        return work.study(work.plan, diagnoses), work
    if loss is not None and (rescored := work.experiment.changed(loss=loss)).loss != work.experiment.loss:
        work = Work(rescored.changed(decomposition=None), work.tables, notes=work.notes)
    if reread_table and work.experiment.problem.table_path:
        work = Work(for_new_table(work.experiment, work.tables), TableStore(), notes=work.notes)
    tables = work.tables
    tables.look_for_changes()
    experiment = (
        work.experiment if learning_sets is None else work.experiment.changed(learning_sets=learning_sets)
    )
    allowed = experiment.foreign_imports() if allow_import else []
    if allowed:
        allow_imports_from(folder)
    # Results that are complete can be shown without the consent, and the checks, that fitting takes.
    plan = make_plan(experiment, tables, allowed, viewing=True) if work.plan else None
    if plan is None or not Run(plan, work.cache()).is_finished:
        plan = make_plan(experiment, tables, allowed)
    return work.study(plan, diagnoses), work


def _runnable(opened: Opened, table_changes: Mapping[str, object]) -> Work:
    """A slide has nothing to run. A lesson's first experiment stands in, or saved work's latest."""
    refusal = InputError(f"{shown_name(opened.path)} has only slides, and no experiment to run.")
    if opened.lesson and opened.lesson.steps[0].is_slide:
        at = next((at for at, step in enumerate(opened.lesson.steps) if not step.is_slide), None)
        if at is None:
            raise refusal
        return with_table_changes(Work(taught_experiment(opened.lesson, at), TableStore()), table_changes)
    if (sheet := whole_worksheet(opened.work)) and sheet.lesson.steps[sheet.step].is_slide:
        at = max((at for at in sheet.visits if not sheet.lesson.steps[at].is_slide), default=None)
        if at is None:
            raise refusal
        return replace(sheet.visits[at].work, worksheet=replace(sheet, step=at))
    return opened.work
