"""Tables that travel inside a lesson's file or a worksheet's. Opened, they become files of bvdesk's own."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import PureWindowsPath

from bvdesk.errors import InputError, quoted
from bvdesk.files import digest_of, own_folder, shown_name, write_bytes
from bvdesk.lessons.lesson import Lesson

MAX_CARRIED_BYTES = 30_000_000  # of all a lesson's tables


def carried_names(lesson: Lesson) -> dict[str, str]:
    """A name for each of the lesson's tables, by its path. It gives no folder away."""
    names: dict[str, str] = {}
    for step in lesson.steps:
        for path in step.experiment_or_idle.problem.files.values():
            if path not in names:
                name = shown_name(path)
                names[path] = f"{len(names) + 1}/{name}" if name in names.values() else name
    return names


def unpacked(name: str, content: bytes) -> str:
    """The path of a file that holds it. Only the last part of the name is used."""
    digest, bare = sha256(content).hexdigest(), PureWindowsPath(name).name
    if not bare.strip(". ") or not bare.isprintable():
        raise InputError(f"{quoted(name)} cannot be the name of a table's file.")
    path = own_folder("carried").absolute() / digest[:16] / bare
    if digest_of(path) != digest:
        with suppress(OSError):  # the writing will say so
            path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, content)
    return str(path)


def with_table_paths(lesson: Lesson, paths: Mapping[str, str]) -> Lesson:
    """With each table's path replaced, where `paths` has it."""
    for at, step in enumerate(lesson.steps):
        for key, path in step.experiment_or_idle.problem.files.items():
            if path in paths:
                lesson = lesson.changed_at(("steps", at, "experiment", "problem", key), paths[path])
    return lesson
