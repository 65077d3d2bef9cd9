"""Saved work: a zip of one JSON description and plain arrays. Opening it runs nothing."""

import json
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import psutil
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import MEMORY_SHARE, Plan, make_plan
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError
from bvdesk.files import atomic_write, open_to_read
from bvdesk.learners.scikit.python_estimator import PythonEstimator
from bvdesk.learning_set import Array
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.experiment_file import located, shareable_data
from bvdesk.storage.outdated_results import outdated_warnings
from bvdesk.tables.table import Table
from bvdesk.version import VERSION

FORMAT = 1
ENDING = ".bvdesk"
DESCRIPTION = "work.json"
MAX_DESCRIPTION_BYTES = 200_000_000  # a table's text labels are in it
# What the readers of zip, JSON and arrays raise on damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class NewerFormat(InputError):
    """The file is sound, but comes from a later release."""


@dataclass(frozen=True)
class Work:
    experiment: Experiment
    tables: TableStore
    plan: Plan | None = None  # absent, like the totals, if nothing was run yet
    totals: Sequence[LearnerTotals] = ()
    notes: str = ""
    version: str = VERSION  # of the release that saved it

    @property
    def is_finished(self) -> bool:
        sets = self.experiment.learning_sets
        return bool(self.totals) and all(
            own.is_precise or own.rounds >= own.planned.rounds_for(sets) for own in self.totals
        )

    def estimate(self) -> Estimate:
        if self.plan is None:
            raise InputError("This file holds an experiment but no results. Run it first.")
        return Estimate(self.plan, tuple(own.snapshots() for own in self.totals))


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class _StoredLedger(_Stored):
    sets: NonNegativeInt
    seconds: float = Field(ge=0)
    reasons: dict[int, str]
    warnings: list[str] = []


class _StoredLane(_Stored):
    rounds: int = Field(ge=0, le=10**7)
    is_precise: bool
    parts: list[_StoredLedger]


class _Description(_Stored):
    format: int = Field(ge=1)
    version: str
    experiment: dict[str, Any]
    notes: str
    table: dict[str, Any] | None
    table_digest: str | None = None
    lanes: list[_StoredLane]


def save_work(path: Path, work: Work, keeps_full_path: bool = False) -> None:
    """`keeps_full_path` is for copies that never leave this machine."""
    experiment = work.plan.experiment if work.plan else work.experiment
    table = _table_of(work)
    table_description, table_arrays = table.to_stored() if table else (None, {})
    arrays = {f"table/{name}": array for name, array in table_arrays.items()}
    totals = []
    for number, own in enumerate(work.totals):
        parts = [
            {
                "sets": ledger.gallery.count,
                "seconds": ledger.seconds,
                "reasons": ledger.reasons,
                "warnings": ledger.warnings,
            }
            for ledger in own.ledgers
        ]
        totals.append({"rounds": own.rounds, "is_precise": own.is_precise, "parts": parts})
        for part, ledger in enumerate(own.ledgers):
            arrays |= {f"sums/{number}/{part}/{name}": array for name, array in ledger.arrays().items()}
    description = {
        "format": FORMAT,
        "version": VERSION,
        "experiment": experiment.to_data() if keeps_full_path else shareable_data(experiment, path.parent),
        "notes": work.notes,
        "table": table_description,
        "table_digest": table and table.file_digest,
        "lanes": totals,
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(DESCRIPTION, json.dumps(description, indent=1), zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            checkpoint()
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(
                    member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False
                )


def _table_of(work: Work) -> Table | None:
    if work.plan:
        return work.plan.sources[0].table
    problem = work.experiment.problem
    return work.tables.known_table(problem.path, problem) if isinstance(problem, TableFile) else None


def load_work(path: Path, allowed_imports: Collection[str] = ()) -> Work:
    file = open_to_read(path)
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive, path.parent, allowed_imports)
    except InputError as error:
        raise type(error)(f"Cannot open {path.name}. {error}") from None
    except ValidationError as error:
        reason = f"its description is wrong at {'.'.join(map(str, error.errors()[0]['loc'])) or 'the top'}"
    except _DAMAGE as error:
        reason = str(error).strip("\"'.")[:200]
    raise InputError(f"{path.name} is damaged, or is not saved work: {reason}.")


def _read(archive: zipfile.ZipFile, folder: Path, allowed_imports: Collection[str]) -> Work:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MEMORY_SHARE * psutil.virtual_memory().total:
        raise InputError("It needs more memory than this machine can spare.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("it is compressed in an unknown way")
    if archive.getinfo(DESCRIPTION).file_size > MAX_DESCRIPTION_BYTES:
        raise ValueError("its description is too large")
    data = json.loads(archive.read(DESCRIPTION))
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise NewerFormat(
            f"It was saved by a newer release (format {data['format']}). Upgrade bvdesk to open it."
        )
    description = _Description.model_validate(data)
    experiment = located(_experiment(description.experiment), folder)
    problem = experiment.problem
    table = Table.from_stored(description.table, _arrays(archive, "table/")) if description.table else None
    table = table and replace(table, file_digest=description.table_digest)
    uses_file = any(isinstance(one, TableFile) for one, _ in experiment.contexts())
    if table is None and uses_file and description.lanes:
        raise ValueError("its table is missing")
    tables = TableStore(table, (problem.path, problem) if isinstance(problem, TableFile) else None)
    if not description.lanes:
        return Work(experiment, tables, notes=description.notes)
    plan = make_plan(experiment, tables, allowed_imports, viewing=True)
    promised = sum(part.layout.bytes() for planned in plan.learners for part in planned.parts)
    if promised > sum(member.file_size for member in members):  # before any memory is spent on them
        raise ValueError("its results are smaller than its experiment's")
    totals = []
    for number, (planned, stored) in enumerate(zip(plan.learners, description.lanes, strict=True)):
        own = LearnerTotals(planned)
        own.rounds, own.is_precise = stored.rounds, stored.is_precise
        for part, (ledger, kept) in enumerate(zip(own.ledgers, stored.parts, strict=True)):
            if kept.sets != stored.rounds * planned.sets_per_round:
                raise ValueError("its counts of learning sets disagree")
            arrays = _arrays(archive, f"sums/{number}/{part}/")
            _check_counts(arrays, kept.sets, planned.parts[part].source.shape.inputs)
            ledger.restore(arrays, kept.sets, kept.reasons, kept.seconds)
            ledger.warnings = (*kept.warnings, *outdated_warnings(description.version, planned.parts[part]))
        totals.append(own)
    return Work(experiment, tables, plan, totals, description.notes, description.version)


def _check_counts(arrays: Mapping[str, Array], sets: int, inputs: int) -> None:
    """Other numbers are only shown, but these are counted with or used as positions."""
    highest = {"rounds": sets, "failed": sets, "measure.root_input": inputs - 1, "measure.chosen": 1000}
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
                np.lib.format.read_magic(member)
                try:
                    shape, is_transposed, kind = np.lib.format.read_array_header_1_0(member)
                except (TokenError, TypeError):
                    raise ValueError(f"{name} has no readable header") from None
                content = member.read()  # to the end, where the checksum is verified
            if is_transposed or kind.kind not in "fi" or prod(shape) * kind.itemsize != len(content):
                raise ValueError(f"{name} is not an array of numbers")
            arrays[name.removeprefix(folder).removesuffix(".npy")] = np.frombuffer(content, kind).reshape(
                shape
            )
    return arrays
