"""Keeps the tables of one piece of work. Once used, a table stays as it was, whatever becomes of its file."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from bvdesk.errors import InputError
from bvdesk.files import shown_name
from bvdesk.tables.dataset import Dataset, choose, task_of
from bvdesk.tables.joining import digest_with_test, read_with_test
from bvdesk.tables.roles import target_position
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table
from bvdesk.tables.verdict import NOTHING_FOUND, Verdict
from bvdesk.user_rows import UserData

Value = TypeVar("Value")
Version = tuple[int, ...]  # of a table's file and its test table's: when each was written, and its size


@dataclass(frozen=True)
class Change:
    """A table's files no longer give the table that is in use."""

    version: Version
    is_certain: bool  # that the bytes differ, which takes a digest of them

    def describe(self, files: str) -> str:
        if self.is_certain:
            return f"{files} has changed since it was read."
        return f"{files}, as this release reads it, differs from the copy that an earlier release saved."


@dataclass
class _Original:
    """The first table that was taken from a file, and how the file compared with it when last looked at."""

    table: Table
    choices: TableChoices
    version: Version | None = None
    has_changed: bool = False


class TableStore:
    """The tables that a piece of work uses, and a few that were looked at lately."""

    def __init__(
        self,
        held: Table | None = None,
        held_for: tuple[str, TableChoices] | None = None,
        user_data: UserData | None = None,
        verdict: Verdict = NOTHING_FOUND,
    ) -> None:
        """A `held` table, from saved work, stands in for its file, which may be gone or changed."""
        self.held = held
        self.user_data = user_data  # the inputs that go with a held target, in the session of a `decompose`
        self.held_verdict = verdict  # on those inputs
        self._in_use: dict[Hashable, Table] = {}
        self._originals: dict[tuple[str, str | None], _Original] = {}  # by the table's file and the test's
        self._previews: LRUCache[Hashable, Table] = LRUCache(2)
        self._datasets: LRUCache[Hashable, Dataset] = LRUCache(2)
        self._verdicts: dict[Hashable, Verdict] = {}
        self._samples: LRUCache[Hashable, Dataset] = LRUCache(
            100_000_000, lambda one: min(one.x.nbytes, 10**8)
        )
        self._lock = Lock()
        if held and held_for:
            self._use(*held_for, held, None)

    def known_table(self, path: str, choices: TableChoices) -> Table | None:
        """The table, if having it takes no reading."""
        return self._in_use.get((path, choices.reading_key()))

    def table(self, path: str, choices: TableChoices) -> Table:
        if known := self.known_table(path, choices):
            return known
        version = _version(path, choices)
        return self._use(path, choices, self._from_file(path, choices, version), version)

    def read(self, path: Path, choices: TableChoices) -> Table:
        """A stand-in for `read_with_test`, whose errors name a choice and not a place in an experiment."""
        try:
            return self.known_table(str(path), choices) or self._from_file(
                str(path), choices, _version(str(path), choices)
            )
        except InputError as error:
            raise InputError(error.reason, () if error.field[-1] == "path" else error.field[1:]) from None

    def look_for_changes(self) -> None:
        """Compares each table with its file. One that is only gone, or saved again, has not changed."""
        for (path, _), original in list(self._originals.items()):
            if (version := _version(path, original.choices)) != original.version:
                original.has_changed = version is not None and _differs(Path(path), original)
                original.version = version

    def change_of(self, path: str, test: str | None = None) -> Change | None:
        """What the last look found, if anything."""
        original = self._originals.get((path, test))
        if original and original.version and original.has_changed:
            return Change(original.version, is_certain=original.table.file_digest is not None)
        return None

    def dataset(self, table: Table, choices: TableChoices) -> Dataset:
        key = _dataset_key(table, choices)
        dataset = self._recall(self._datasets, key, lambda: choose(table, choices, self._verdicts.get(key)))
        self._verdicts[key] = dataset.verdict
        return dataset

    def settle(self, table: Table, choices: TableChoices, verdict: Verdict) -> None:
        """Saved work keeps the verdict that its results rest on, whatever the checks would now say."""
        self._verdicts[_dataset_key(table, choices)] = verdict

    def sample(self, key: Hashable, make: Callable[[], Dataset]) -> Dataset:
        return self._recall(self._samples, key, make)

    def _use(self, path: str, choices: TableChoices, table: Table, version: Version | None) -> Table:
        self._originals.setdefault((path, choices.test), _Original(table, choices, version))
        return self._in_use.setdefault((path, choices.reading_key()), table)

    def _from_file(self, path: str, choices: TableChoices, version: Version | None) -> Table:
        self.look_for_changes()
        if change := self.change_of(path) or self.change_of(path, choices.test):
            raise InputError(
                f"{change.describe(shown_name(path))} To read it in another way, first take the new table.",
                ("problem", "path"),
            )
        key = (path, choices.reading_key(), version)
        return self._recall(self._previews, key, lambda: read_with_test(Path(path), choices))

    def _recall(self, memory: LRUCache[Hashable, Any], key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            value = memory.get(key)
        if value is None:
            try:
                value = make()
            except InputError as error:
                raise (error.inside("problem") if error.field else error.inside("problem", "path")) from None
            with self._lock:
                memory[key] = value
        return value


def _dataset_key(table: Table, choices: TableChoices) -> Hashable:
    """The same before and after a plan has written the target and the task out."""
    try:
        return table, target_position(table, choices), task_of(table, choices), *choices.using_key()
    except InputError as error:
        raise error.inside("problem") from None


def _version(path: str, choices: TableChoices) -> Version | None:
    with suppress(OSError, ValueError):  # the reader explains what is wrong
        statuses = [Path(file).stat() for file in filter(None, (path, choices.test))]
        return tuple(number for status in statuses for number in (status.st_mtime_ns, status.st_size))
    return None


def _differs(path: Path, original: _Original) -> bool:
    digest = digest_with_test(path, original.choices)
    if digest is None or digest == original.table.file_digest:
        return False
    try:
        return read_with_test(path, original.choices).fingerprint != original.table.fingerprint
    except InputError:  # it can no longer be read as it was
        return True
