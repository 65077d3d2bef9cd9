"""Saved work: a zip of one JSON description and plain arrays. Opening it runs nothing."""

import json
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.layout import Layout
from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.group_totals import GroupTotals
from bvdesk.engine.plan import VariantGroup, make_plan, memory_limit
from bvdesk.engine.totals import LearnerTotals, StoredTotals
from bvdesk.errors import InputError
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.files import atomic_write, open_to_read
from bvdesk.findings import Finding
from bvdesk.learners.base import Learner
from bvdesk.learners.given import GivenLearner
from bvdesk.learners.scikit.python_estimator import PythonEstimator
from bvdesk.learners.selection.select import as_selection
from bvdesk.learning_set import Array
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.base import Problem
from bvdesk.problems.given import GivenPredictions
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.experiment_file import located, shareable_data
from bvdesk.storage.migrations import (
    FORMAT,
    never_measured,
    outdated_findings,
    row_labels_folder,
    todays_diagnosis,
    upgraded,
    was_prepared_otherwise,
    with_inputs_as_saved,
    with_split_as_saved,
)
from bvdesk.storage.work import Work, whole_worksheet
from bvdesk.storage.worksheet_file import WORKSHEET, StoredWorksheet, restored, write_worksheet
from bvdesk.tables.formats.refused_formats import START_BYTES, refuse_by_signature
from bvdesk.tables.table import Table
from bvdesk.tables.verdict import NOTHING_FOUND, Verdict
from bvdesk.version import VERSION, build_digest

ENDING = ".bvdesk"
DESCRIPTION = "work.json"
MAX_DESCRIPTION_BYTES = 200_000_000  # a table's text labels are in it
_DIRECTORY_ENTRY = b"PK\x01\x02"
# What the readers of zip, JSON and arrays raise on damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)
# What the Python functions make is in no catalogue, since no experiment file may name it.
_FROM_PYTHON: dict[str, tuple[type[Problem], type[Learner]]] = {
    "arrays": (Arrays, PythonEstimator),
    "predictions": (GivenPredictions, GivenLearner),
}


class NewerFormat(InputError):
    """The file is sound, but comes from a later release."""


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class _StoredGroup(_Stored):
    sets: NonNegativeInt
    seconds: float = Field(ge=0)
    reasons: dict[int, str]
    findings: list[Finding]


class _StoredLearner(_Stored):
    rounds: int = Field(ge=0, le=10**7)
    is_precise: bool
    is_outdated: bool = False
    groups: list[_StoredGroup]


class _StoredFurther(_Stored):
    digest: str
    rounds: int = Field(ge=0, le=10**7)
    groups: list[_StoredGroup]


class _Description(_Stored):
    """What `work.json` holds."""

    format: int = Field(ge=1)
    version: str
    build: str | None
    has_worksheet: bool
    experiment: dict[str, Any]
    notes: str
    table: dict[str, Any] | None
    table_digest: str | None
    row_labels: dict[str, Any] | None
    diagnosis: Diagnosis | None
    verdict: Verdict | None = None
    view: str | None = None
    focus: dict[str, Any] | None = None
    learners: list[_StoredLearner]
    further: list[_StoredFurther] = []


def save_work(
    path: Path,
    work: Work,
    keeps_full_path: bool = False,
    before_replacing: Callable[[], object] = lambda: None,
) -> None:
    """`keeps_full_path` is for copies that never leave this machine. See `atomic_write` for the last."""
    sheet = whole_worksheet(work)
    with atomic_write(path, before_replacing) as file, zipfile.ZipFile(file, "w") as archive:
        folder = None if keeps_full_path else path.parent
        _write(archive, "", work, folder)
        if sheet:
            write_worksheet(archive, sheet, keeps_full_path)
            for at, visit in sheet.visits.items():
                if at != sheet.step:
                    _write(archive, _root_of(at), visit.work, folder)


def _root_of(step: int) -> str:
    """The step that was on screen is the file's own work. The others lie in folders, in the same form."""
    return f"steps/{step}/"


def _write(archive: zipfile.ZipFile, root: str, work: Work, folder: Path | None) -> None:
    experiment = work.plan.experiment if work.plan else work.experiment
    table = work.plan.sources[0].table if work.plan else experiment.problem.known_table(work.tables)
    description = {
        "format": FORMAT,
        "version": VERSION,
        "build": build_digest(),
        "has_worksheet": work.worksheet is not None,
        "experiment": shareable_data(experiment, folder) if folder else experiment.to_data(),
        "notes": work.notes,
        "view": work.view,
        "focus": work.focus and work.focus.to_data(),
        "table_digest": table and table.file_digest,
        "diagnosis": work.diagnosis and work.diagnosis.model_dump(),
        "verdict": work.plan and work.plan.sources[0].verdict.model_dump(),
        "learners": [
            {
                "rounds": one.rounds,
                "is_precise": one.is_precise,
                "is_outdated": one.is_outdated,
                "groups": [own.facts() for own in one.groups],
            }
            for one in work.totals
        ],
        "further": [
            {"digest": one.digest, "rounds": one.rounds, "groups": [facts for _, facts in one.groups]}
            for one in work.further
        ],
    }
    arrays: dict[str, Array] = {}
    for key, own in (("table", table), ("row_labels", table and table.row_labels)):
        description[key], values = own.to_stored() if own else (None, {})
        arrays |= {f"{key}/{name}": array for name, array in values.items()}
    for number, totals in enumerate(work.totals):
        for place, group in enumerate(totals.groups):
            arrays |= {f"sums/{number}/{place}/{name}": array for name, array in group.arrays().items()}
    for number, stored in enumerate(work.further):
        for place, (sums, _) in enumerate(stored.groups):
            arrays |= {f"further/{number}/{place}/{name}": array for name, array in sums.items()}
    text = json.dumps(description, indent=1, default=asdict)
    archive.writestr(root + DESCRIPTION, text, zipfile.ZIP_DEFLATED)
    for name, array in arrays.items():
        checkpoint()
        with archive.open(f"{root}{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False)


def load_work(path: Path, allowed_imports: Collection[str] = ()) -> Work:
    with opened_archive(path) as archive:
        work = _read(archive, "", path.parent, allowed_imports)
        if WORKSHEET not in archive.namelist():
            return work
        stored, works = StoredWorksheet.read(archive), {}
        for at in stored.visits:
            own = work if at == stored.step else _read(archive, _root_of(at), path.parent, allowed_imports)
            if not own.origin.can_continue:
                raise ValueError("a step has no experiment")
            works[at] = own
        return restored(archive, stored, works, path.parent)


@contextmanager
def opened_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while it is read becomes an `InputError` that names the file."""
    file = open_to_read(path)
    try:
        with file, _as_archive(file, path.name) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > memory_limit():
                raise InputError("It needs more memory than this machine can spare.")
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
                raise ValueError("it is compressed in an unknown way")
            _check_directory(archive)
            yield archive
        return
    except InputError as error:
        raise type(error)(f"Cannot open {path.name}. {error}") from None
    except ValidationError as error:
        reason = f"its description is wrong at {'.'.join(map(str, error.errors()[0]['loc'])) or 'the top'}"
    except _DAMAGE as error:
        reason = str(error).strip("\"'.")[:200]
    raise InputError(f"{path.name} is damaged, or is not saved work: {reason}.")


def _as_archive(file: BinaryIO, name: str) -> zipfile.ZipFile:
    refuse_by_signature(file.read(START_BYTES), name)
    return zipfile.ZipFile(file)


def _check_directory(archive: zipfile.ZipFile) -> None:
    """A zip's directory has no checksum, and a member that it misnames or hides would just seem absent."""
    for member in archive.infolist():
        archive.open(member).close()  # compares the entry with the member's own header
        if _DIRECTORY_ENTRY in member.extra + member.comment:  # a wrong length has swallowed the next entry
            raise ValueError("its list of contents is broken")


def description_of(archive: zipfile.ZipFile, root: str = "") -> _Description:
    if archive.getinfo(root + DESCRIPTION).file_size > MAX_DESCRIPTION_BYTES:
        raise ValueError("its description is too large")
    data = json.loads(archive.read(root + DESCRIPTION))
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise NewerFormat(
            f"It was saved by a newer release (format {data['format']}). Upgrade bvdesk to open it."
        )
    return _Description.model_validate(upgraded(data))


def _read(archive: zipfile.ZipFile, root: str, folder: Path, allowed_imports: Collection[str]) -> Work:
    description = description_of(archive, root)
    if description.has_worksheet and WORKSHEET not in archive.namelist():
        raise ValueError("its worksheet is missing")
    table = _table(archive, root, description)
    experiment = located(_experiment(description.experiment), folder)
    if table and description.learners:
        experiment = with_inputs_as_saved(description.version, experiment, table)
    verdict = description.verdict
    if table and description.learners and verdict is None:
        experiment, verdict = with_split_as_saved(experiment, table)
    problem = experiment.problem
    if (
        table is None
        and description.learners
        and any(one.problem.table_path for one in experiment.contexts().values())
    ):
        raise ValueError("its table is missing")
    tables = TableStore(
        table,
        (problem.path, problem) if isinstance(problem, TableFile) else None,
        verdict=verdict or NOTHING_FOUND,
    )
    if table and verdict and isinstance(problem, TableFile):
        tables.settle(table, problem.with_possible_split(), verdict)
    view = description.view if description.view in VIEWS else None
    focus = None if description.focus is None else Focus.parse(description.focus)
    if not description.learners:
        return Work(experiment, tables, notes=description.notes, view=view, focus=focus)
    plan = make_plan(experiment, tables, allowed_imports, viewing=True)
    _check_promise(archive, [group.layout for planned in plan.learners for group in planned.groups])
    learners = [LearnerTotals(planned) for planned in plan.learners]
    for number, (totals, stored) in enumerate(zip(learners, description.learners, strict=True)):
        totals.rounds, totals.is_precise = stored.rounds, stored.is_precise
        totals.is_outdated = stored.is_outdated or was_prepared_otherwise(description.format, plan)
        for place, (own, kept) in enumerate(zip(totals.groups, stored.groups, strict=True)):
            if kept.sets != totals.sets:
                raise ValueError("its counts of learning sets disagree")
            group = totals.planned.groups[place]
            sums = _arrays(archive, f"{root}sums/{number}/{place}/")
            unmeasured = never_measured(description.format, own.arrays())
            totals.is_outdated |= bool(unmeasured.keys() - sums.keys())
            _restore(own, kept, unmeasured | sums, group)
            own.findings += outdated_findings(description.version, group)
    diagnosis = description.diagnosis
    if diagnosis:  # it is this work's, however the release that saved it spelt the settings
        diagnosis = todays_diagnosis(description.format, diagnosis, plan).model_copy(
            update={"key": diagnosis_key(plan)}
        )
    further = [
        StoredTotals(
            one.digest,
            one.rounds,
            [
                (_arrays(archive, f"{root}further/{number}/{at}/"), dict(own))
                for at, own in enumerate(one.groups)
            ],
        )
        for number, one in enumerate(description.further)
    ]
    return Work(
        experiment,
        tables,
        plan,
        learners,
        description.notes,
        description.build,
        diagnosis,
        None,
        further,
        view,
        focus,
    )


def _table(archive: zipfile.ZipFile, root: str, description: _Description) -> Table | None:
    if description.table is None:
        return None
    table, labels = Table.from_stored(description.table, _arrays(archive, f"{root}table/")), None
    if description.row_labels:
        folder = f"{root}{row_labels_folder(description.format)}/"
        labels = Table.from_stored(description.row_labels, _arrays(archive, folder))
        if labels.rows != table.rows:
            raise ValueError("its labels do not match its rows")
    return replace(table, file_digest=description.table_digest, row_labels=labels)


def _check_promise(archive: zipfile.ZipFile, layouts: Sequence[Layout]) -> None:
    """Before any memory is spent on the sums."""
    if sum(layout.bytes() for layout in layouts) > sum(member.file_size for member in archive.infolist()):
        raise ValueError("its results are smaller than its experiment's")


def _restore(
    totals: GroupTotals, kept: _StoredGroup, arrays: Mapping[str, Array], group: VariantGroup
) -> None:
    totals.restore(arrays, **dict(kept))  # checks each array's shape
    if ("measure.root_input" in arrays) != ("measure.root_threshold" in arrays):
        raise ValueError("a tree's root has only one of its input and its threshold")
    selections = map(as_selection, group.variants)
    # Other numbers are only shown, but these are counted with or used as positions.
    highest = {
        "rounds": kept.sets,
        "failed": kept.sets,
        "measure.root_input": group.source.shape.inputs - 1,
        "measure.chosen": np.array([len(one.values) - 1 if one else np.inf for one in selections]),
    }
    for name, most in highest.items():
        if name in arrays and ((arrays[name] < 0) | (arrays[name] > most)).any():
            raise ValueError(f"the array {name} is out of range")


def _experiment(data: Mapping[str, Any]) -> Experiment:
    problem, learners = data.get("problem"), data.get("learners")
    if isinstance(problem, dict) and str(problem.get("kind")) in _FROM_PYTHON and isinstance(learners, list):
        problem_type, learner_type = _FROM_PYTHON[problem["kind"]]
        data = {
            **data,
            "problem": problem_type.parse(problem),
            "learners": [*map(learner_type.parse, learners)],
        }
    elif isinstance(learners, list):
        data = {**data, "learners": [*map(_with_described_estimator, learners)]}
    return Experiment.parse(data)


def _with_described_estimator(learner: object) -> object:
    if not isinstance(learner, dict):
        return learner
    if learner.get("kind") == "python":
        return PythonEstimator.parse(learner)
    return learner | {"base": _with_described_estimator(learner["base"])} if "base" in learner else learner


def _arrays(archive: zipfile.ZipFile, folder: str) -> dict[str, Array]:
    arrays = {}
    for name in archive.namelist():
        if name.startswith(folder):
            checkpoint()
            with archive.open(name) as member:
                try:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                except (MemoryError, OverflowError, SyntaxError, TokenError, TypeError):
                    raise ValueError(f"{name} has no sound header") from None
                if member.read(1) or array.dtype.kind not in "fi":  # the checksum is verified at the end
                    raise ValueError(f"{name} is not an array of numbers")
            arrays[name.removeprefix(folder).removesuffix(".npy")] = array
    return arrays
