"""Keeps tables that were read, so that an edit of an experiment does not read its file again."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from bvdesk.errors import InputError
from bvdesk.tables.dataset import Dataset, choose
from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table

Value = TypeVar("Value")
KEPT = 8  # enough for a sweep over all the bundled samples


class TableStore:
    def __init__(self, held: Table | None = None, held_for: tuple[str, TableChoices] | None = None) -> None:
        """A `held` table, from saved work, stands in for its file, which may be gone or changed."""
        self.held = held
        self._held_key = held_for and (held_for[0], held_for[1].reading_key())
        self._tables: dict[Hashable, Table] = {}
        self._datasets: dict[Hashable, Dataset] = {}
        self._samples: dict[Hashable, Dataset] = {}
        self._lock = Lock()

    def known_table(self, path: str, choices: TableChoices) -> Table | None:
        """The table, if having it takes no reading."""
        key = (path, choices.reading_key())
        return self.held if key == self._held_key else self._tables.get((key, _version(path)))

    def table(self, path: str, choices: TableChoices) -> Table:
        key = ((path, choices.reading_key()), _version(path))
        return self.known_table(path, choices) or self._recall(
            self._tables, key, lambda: read_table(Path(path), choices), 2
        )

    def read(self, path: Path, choices: TableChoices) -> Table:
        """A stand-in for `read_table`, whose errors name a choice and not a place in an experiment."""
        try:
            return self.table(str(path), choices)
        except InputError as error:
            raise InputError(error.reason, () if error.field[-1] == "path" else error.field[1:]) from None

    def dataset(self, table: Table, choices: TableChoices) -> Dataset:
        key = (table, choices.target, choices.task, choices.ignore, choices.keep)
        return self._recall(self._datasets, key, lambda: choose(table, choices), 2)

    def sample(self, key: Hashable, make: Callable[[], Dataset]) -> Dataset:
        return self._recall(self._samples, key, make, KEPT)

    def _recall(
        self, memory: dict[Hashable, Any], key: Hashable, make: Callable[[], Value], kept: int
    ) -> Value:
        value = memory.get(key)
        if value is None:
            try:
                value = make()
            except InputError as error:
                raise (error.inside("problem") if error.field else error.inside("problem", "path")) from None
        with self._lock:
            memory.pop(key, None)
            memory[key] = value
            while len(memory) > kept:
                del memory[next(iter(memory))]
        return value


def _version(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):  # the reader explains what is wrong
        status = Path(path).stat()
        return status.st_mtime_ns, status.st_size
    return None
