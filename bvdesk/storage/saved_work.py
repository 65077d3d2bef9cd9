"""Saved work: a zip of one JSON description and plain arrays. Opening it runs nothing."""

import json
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.losses.catalogue import DecompositionName, LossName, chosen_loss
from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.given import GivenWork, ObservedCases
from bvdesk.engine.group_totals import GroupTotals
from bvdesk.engine.plan import VariantGroup, make_plan, memory_limit
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError
from bvdesk.files import atomic_write, open_to_read
from bvdesk.learners.scikit.python_estimator import PythonEstimator
from bvdesk.learners.selection.select import as_selection
from bvdesk.learning_set import Array
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.experiment_file import located, shareable_data
from bvdesk.storage.outdated_results import outdated_warnings, with_inputs_as_saved
from bvdesk.storage.work import AnyWork, Work, whole_worksheet
from bvdesk.storage.worksheet_file import WORKSHEET, StoredWorksheet, restored, write_worksheet
from bvdesk.tables.formats.refused_formats import START_BYTES, refuse_by_signature
from bvdesk.tables.table import Table
from bvdesk.version import VERSION, build_digest

_KEYS_OF_FORMAT_2 = ("group", "time", "weight", "test", "duplicates", "merged", "own_set", "points")
FORMAT = 3  # adds worksheets
ENDING = ".bvdesk"
DESCRIPTION = "work.json"
MAX_DESCRIPTION_BYTES = 200_000_000  # a table's text labels are in it
_DIRECTORY_ENTRY = b"PK\x01\x02"
# What the readers of zip, JSON and arrays raise on damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class NewerFormat(InputError):
    """The file is sound, but comes from a later release."""


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class _StoredGroup(_Stored):
    sets: NonNegativeInt
    seconds: float = Field(ge=0)
    reasons: dict[int, str]
    warnings: list[str] = []


class _StoredLearner(_Stored):
    rounds: int = Field(ge=0, le=10**7)
    is_precise: bool
    parts: list[_StoredGroup]  # format 1's word for the groups of variants


class _StoredGiven(_Stored):
    loss: LossName
    decomposition: DecompositionName | None
    learners: list[str] = Field(min_length=1)


class _Description(_Stored):
    """What `work.json` holds: an experiment or, from format 2 on, given predictions."""

    format: int = Field(ge=1)
    version: str
    build: str | None = None
    experiment: dict[str, Any] = {}
    given: _StoredGiven | None = None
    notes: str
    table: dict[str, Any] | None
    table_digest: str | None = None
    diagnosis: Diagnosis | None = None
    beside: dict[str, Any] | None = None  # apart from the table, so that earlier releases pass over it
    lanes: list[_StoredLearner]  # format 1's word for the learners' totals


def save_work(
    path: Path,
    work: AnyWork,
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


def _write(archive: zipfile.ZipFile, root: str, work: AnyWork, folder: Path | None) -> None:
    head: dict[str, Any]
    if isinstance(work, GivenWork):
        given = {"loss": work.loss.name, "decomposition": work.decomposition, "learners": list(work.totals)}
        head, table = {"format": 2, "version": VERSION, "given": given}, work.cases.table
        learners = [(totals.sets, False, [totals]) for totals in work.totals.values()]
    else:
        experiment = work.plan.experiment if work.plan else work.experiment
        data = shareable_data(experiment, folder) if folder else experiment.to_data()
        # Work that needs no more than format 1 is marked so, and earlier releases can then open it.
        is_new = any(key in data["problem"] for key in _KEYS_OF_FORMAT_2)
        head = {"format": 3 if work.worksheet else 2 if is_new else 1, "version": VERSION, "experiment": data}
        head |= {"diagnosis": work.diagnosis.model_dump()} if work.diagnosis else {}
        table = work.plan.sources[0].table if work.plan else experiment.problem.known_table(work.tables)
        learners = [(totals.rounds, totals.is_precise, totals.groups) for totals in work.totals]
    table_description, table_arrays = table.to_stored() if table else (None, {})
    arrays = {f"table/{name}": array for name, array in table_arrays.items()}
    beside, beside_arrays = table.row_labels.to_stored() if table and table.row_labels else (None, {})
    arrays |= {f"beside/{name}": array for name, array in beside_arrays.items()}
    stored = []
    for number, (rounds, is_precise, groups) in enumerate(learners):
        stored.append(
            {"rounds": rounds, "is_precise": is_precise, "parts": [group.facts() for group in groups]}
        )
        for place, group in enumerate(groups):
            arrays |= {f"sums/{number}/{place}/{name}": array for name, array in group.arrays().items()}
    body = {
        "build": build_digest(),
        "notes": work.notes,
        "table": table_description,
        "table_digest": table and table.file_digest,
        "beside": beside,
        "lanes": stored,
    }
    archive.writestr(root + DESCRIPTION, json.dumps(head | body, indent=1), zipfile.ZIP_DEFLATED)
    for name, array in arrays.items():
        checkpoint()
        with archive.open(f"{root}{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False)


def load_work(path: Path, allowed_imports: Collection[str] = ()) -> AnyWork:
    with opened_archive(path) as archive:
        work = _read(archive, "", path.parent, allowed_imports)
        if WORKSHEET not in archive.namelist():
            return work
        stored, works = StoredWorksheet.read(archive), {}
        for at in stored.visits:
            own = work if at == stored.step else _read(archive, _root_of(at), path.parent, allowed_imports)
            if not isinstance(own, Work):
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
    return _Description.model_validate(data)


def _read(archive: zipfile.ZipFile, root: str, folder: Path, allowed_imports: Collection[str]) -> AnyWork:
    description = description_of(archive, root)
    if description.format == 3 and WORKSHEET not in archive.namelist():
        raise ValueError("its worksheet is missing")
    table = (
        Table.from_stored(description.table, _arrays(archive, f"{root}table/")) if description.table else None
    )
    table = table and replace(table, file_digest=description.table_digest)
    if table and description.beside:
        beside = Table.from_stored(description.beside, _arrays(archive, f"{root}beside/"))
        if beside.rows != table.rows:
            raise ValueError("its labels do not match its rows")
        table = replace(table, row_labels=beside)
    if description.given:
        return _given_work(archive, description, description.given, table)
    experiment = located(_experiment(description.experiment), folder)
    if table and description.lanes:
        experiment = with_inputs_as_saved(description.version, experiment, table)
    problem = experiment.problem
    if (
        table is None
        and description.lanes
        and any(one.problem.table_path for one in experiment.contexts().values())
    ):
        raise ValueError("its table is missing")
    tables = TableStore(table, (problem.path, problem) if isinstance(problem, TableFile) else None)
    if not description.lanes:
        return Work(experiment, tables, notes=description.notes)
    plan = make_plan(experiment, tables, allowed_imports, viewing=True)
    _check_promise(archive, [group.layout for planned in plan.learners for group in planned.groups])
    learners = [LearnerTotals(planned) for planned in plan.learners]
    for number, (totals, stored) in enumerate(zip(learners, description.lanes, strict=True)):
        totals.rounds, totals.is_precise = stored.rounds, stored.is_precise
        for place, (own, kept) in enumerate(zip(totals.groups, stored.parts, strict=True)):
            if kept.sets != totals.sets:
                raise ValueError("its counts of learning sets disagree")
            group = totals.planned.groups[place]
            _restore(own, kept, _arrays(archive, f"{root}sums/{number}/{place}/"), group)
            own.warnings += outdated_warnings(description.version, group)
    return Work(
        experiment, tables, plan, learners, description.notes, description.build, description.diagnosis
    )


def _given_work(
    archive: zipfile.ZipFile, description: _Description, given: _StoredGiven, table: Table | None
) -> GivenWork:
    if table is None or any(np.isnan(column.values).any() for column in table.columns):
        raise ValueError("its targets are missing")
    cases, totals = ObservedCases(table), {}
    loss = chosen_loss(given.loss, bool(cases.class_names), float(table.columns[0].values.min()))
    _check_promise(archive, [cases.layout(loss)] * len(given.learners))
    for number, (name, stored) in enumerate(zip(given.learners, description.lanes, strict=True)):
        totals[name], (kept,) = cases.totals(loss), stored.parts
        _restore(totals[name], kept, _arrays(archive, f"sums/{number}/0/"), None)
    return GivenWork(cases, loss, given.decomposition, totals, description.notes)


def _check_promise(archive: zipfile.ZipFile, layouts: Sequence[Layout]) -> None:
    """Before any memory is spent on the sums."""
    if sum(layout.bytes() for layout in layouts) > sum(member.file_size for member in archive.infolist()):
        raise ValueError("its results are smaller than its experiment's")


def _restore(
    totals: GroupTotals, kept: _StoredGroup, arrays: Mapping[str, Array], group: VariantGroup | None
) -> None:
    """Given predictions have no `group`."""
    totals.restore(arrays, **dict(kept))  # checks each array's shape
    if ("measure.root_input" in arrays) != ("measure.root_threshold" in arrays):
        raise ValueError("a tree's root has only one of its input and its threshold")
    selections = map(as_selection, group.variants) if group else [None]
    # Other numbers are only shown, but these are counted with or used as positions.
    highest = {
        "rounds": kept.sets,
        "failed": kept.sets,
        "measure.root_input": group.source.shape.inputs - 1 if group else -1,
        "measure.chosen": np.array([len(one.values) - 1 if one else np.inf for one in selections]),
    }
    for name, most in highest.items():
        if name in arrays and ((arrays[name] < 0) | (arrays[name] > most)).any():
            raise ValueError(f"the array {name} is out of range")


def _experiment(data: Mapping[str, Any]) -> Experiment:
    """What `decompose` makes is in no catalogue, since no experiment file may name it."""
    problem, learners = data.get("problem"), data.get("learners")
    if isinstance(problem, dict) and problem.get("kind") == "arrays" and isinstance(learners, list):
        data = {
            **data,
            "problem": Arrays.parse(problem),
            "learners": list(map(PythonEstimator.parse, learners)),
        }
    return Experiment.parse(data)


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
