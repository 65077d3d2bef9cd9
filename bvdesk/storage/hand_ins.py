"""Reads a folder of saved work that students have handed in. Nothing in it is run, fitted or unpacked."""

import json
import os
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.files import shown_name
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.record import Record
from bvdesk.storage.saved_work import DESCRIPTION, ENDING, description_of, opened_archive
from bvdesk.storage.worksheet_file import WORKSHEET, StoredWorksheet

MAX_FILES = 20_000
FEEDBACK_ENDING = " - feedback.html"
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")  # what systems leave in folders


@dataclass(frozen=True)
class HandIn:
    """One student's saved work, without its sums and figures."""

    file: str  # its path within the folder
    saved_at: datetime
    lesson: Lesson
    record: Record


def read_hand_ins(folder: Path, passed_over: Collection[Path] = ()) -> tuple[list[HandIn], dict[str, str]]:
    """Also the reason, by file, why each of the others could not be read."""
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(f"{folder} is not a folder.")
    hand_ins, refused, unreadable = [], {}, list[OSError]()
    own = set(map(os.path.realpath, passed_over))
    paths = list(islice(_files_in(folder, unreadable), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(
            f"{folder} holds more than {MAX_FILES:,} files. Choose the folder of the class's work."
        )

    def shown(path: Path) -> str:
        return "/".join(map(shown_name, path.relative_to(folder).parts))

    for path in paths:
        checkpoint()
        if os.path.realpath(path) not in own:
            try:
                hand_ins.append(_read(path, shown(path)))
            except InputError as error:
                refused[shown(path)] = str(error)
    refused |= {
        shown(Path(one.filename)): f"The folder cannot be read: {one.strerror}." for one in unreadable
    }
    return hand_ins, refused


def _files_in(folder: Path, unreadable: list[OSError]) -> Iterator[Path]:
    def counts(name: str) -> bool:
        is_hidden = name.startswith((".", "~$")) and (name.startswith("._") or not name.endswith(ENDING))
        return not is_hidden and name.casefold() not in _CLUTTER and not name.endswith(FEEDBACK_ENDING)

    for place, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = sorted(filter(counts, folders))
        yield from (Path(place, name) for name in sorted(filter(counts, names)))


def _read(path: Path, shown: str) -> HandIn:
    is_named_so = path.suffix.lower() == ENDING
    if not is_named_so and not (path.is_file() and zipfile.is_zipfile(path)):
        raise InputError("It is not saved work." + " It may be the lesson's file." * (path.suffix == ".toml"))
    with opened_archive(path) as archive:
        members = archive.namelist()
        if DESCRIPTION in members:
            description_of(archive)  # a newer release's file is refused as such
        if WORKSHEET in members:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} fails its checksum")
            stored = StoredWorksheet.read(archive)
            lesson = _lesson(json.dumps(stored.lesson))
            return HandIn(shown, stored.saved_at, lesson, stored.record.changed(figures=()))
    if DESCRIPTION in members:
        raise InputError("It is saved work with no lesson in it, and so no answers.")
    if any(name.lower().endswith(ENDING) for name in members):
        raise InputError("It is an archive with saved work inside. Unpack it into the folder.")
    raise InputError("It is not saved work.")


@lru_cache(maxsize=8)  # a class has one lesson, or a few versions of it
def _lesson(text: str) -> Lesson:
    return Lesson.parse(json.loads(text))
