"""Lessons as TOML files, and the folders that hold them."""

import json
import os
import tomllib
from base64 import b64decode, encodebytes
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w

from bvdesk.engine.experiment import check_format
from bvdesk.errors import InputError
from bvdesk.files import read_bytes
from bvdesk.lessons.checking import faults_of
from bvdesk.lessons.handout import giveaways, handout_of
from bvdesk.lessons.lesson import Lesson
from bvdesk.parameters import Settings
from bvdesk.storage.carried_tables import MAX_CARRIED_BYTES, carried_names, unpacked, with_table_paths
from bvdesk.storage.experiment_file import (
    MAX_BYTES,
    MAX_ENCODED_BYTES,
    experiment_data,
    located,
    read_toml,
    write_toml_text,
)

MAX_LESSONS = 500  # in one folder
_TABLES_HEADER = "\n[tables]\n"


def is_lesson(data: dict[str, Any]) -> bool:
    return "steps" in data


def lesson_from(data: dict[str, Any], folder: Path) -> Lesson:
    check_format(data)
    lesson = Lesson.parse({key: value for key, value in data.items() if key != "tables"})
    encoded = data.get("tables", {})
    if not isinstance(encoded, dict):
        raise InputError("must be a table of file names and their content.", ("tables",))
    paths = {name: _decoded(name, encoded[name]) for name in carried_names(lesson) if name in encoded}
    return located_lesson(with_table_paths(lesson, paths), folder)


def _decoded(name: str, encoded: object) -> str:
    try:
        content = b64decode("".join(str(encoded).split()), validate=True)
    except ValueError:
        raise InputError("is damaged: it is not Base64.", ("tables", name)) from None
    return unpacked(name, content)


def located_lesson(lesson: Lesson, folder: Path) -> Lesson:
    return lesson.changed(
        steps=[step.changed(experiment=located(step.experiment, folder)) for step in lesson.steps]
    )


def read_lesson(path: Path) -> Lesson:
    data = read_toml(path)
    if not is_lesson(data):
        raise InputError(f"{path.name} is not a lesson: it has no steps.")
    return lesson_from(data, path.parent)


def lesson_data(lesson: Lesson) -> dict[str, Any]:
    """Plain values, without those that say nothing. An experiment keeps its defaults, which may change."""

    def telling(settings: Settings) -> dict[str, Any]:
        fields = type(settings).model_fields
        return {
            key: value
            for key, value in settings.to_data().items()
            if getattr(settings, key) != fields[key].default
        }

    steps = [
        telling(step)
        | ({"focus": telling(step.focus)} if telling(step.focus) else {})
        | ({"questions": list(map(telling, step.questions))} if step.questions else {})
        for step in lesson.steps
    ]
    return {"format": lesson.format, **telling(lesson), "steps": steps}


def write_lesson(
    path: Path, lesson: Lesson, carries_tables: bool = False, keeps_comments: bool = False
) -> None:
    """`keeps_comments` is for writing over the file that the lesson came from."""
    names, tables = carried_names(lesson), ""
    if os.path.realpath(path) in map(os.path.realpath, names):
        raise InputError(f"Cannot write {path}: it is the lesson's table. Choose another name.")
    if carries_tables and names:
        data, tables = lesson_data(with_table_paths(lesson, names)), _encoded_tables(names)
    else:
        data = lesson_data(lesson)
        for stored, step in zip(data["steps"], lesson.steps, strict=True):
            stored["experiment"] = experiment_data(step.experiment, path.parent)
    text = (keeps_comments and _edited_in_place(path, data)) or tomli_w.dumps(data, multiline_strings=True)
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"The lesson's text is larger than the limit of {MAX_BYTES / 1e6:,.0f} MB.")
    write_toml_text(path, text + tables)


def _encoded_tables(names: Mapping[str, str]) -> str:
    contents = {name: read_bytes(Path(path), MAX_CARRIED_BYTES) for path, name in names.items()}
    if sum(map(len, contents.values())) > MAX_CARRIED_BYTES:
        raise InputError(f"A lesson can carry up to {MAX_CARRIED_BYTES / 1e6:.0f} MB of tables.")
    entries = (
        f"{json.dumps(name, ensure_ascii=False)} = '''\n{encodebytes(content).decode()}'''\n"
        for name, content in contents.items()
    )
    return _TABLES_HEADER + "".join(entries)


def _edited_in_place(path: Path, new: dict[str, Any]) -> str | None:
    """The file's text, changed to mean `new`. None if it has no comments to keep."""
    from bvdesk.storage.toml_editing import comments_in, edited

    def meaning(text: str) -> dict[str, Any]:
        return lesson_data(Lesson.parse(tomllib.loads(text)))

    try:
        text = read_bytes(path, MAX_BYTES + MAX_ENCODED_BYTES).decode("utf-8-sig")
        text = text.replace("\r\n", "\n").partition(_TABLES_HEADER)[0]
        old = meaning(text)
    except ValueError:  # it is gone, or no longer a lesson
        return None
    if not comments_in(text):
        return None
    with suppress(ValueError):
        if meaning(text := edited(text, old, new)) == new:
            return text
    raise InputError(f"{path.name} is laid out so that its comments cannot be kept. Save under another name.")


def write_handout(path: Path, lesson: Lesson, source: Path | None) -> list[str]:
    """Writes the students' copy, with its tables in it. Returns what the lecturer should know."""
    if path.suffix.lower() != ".toml":
        raise InputError(f"A handout is a lesson, so the name {path.name} must end in .toml.")
    holds_keys = source is not None and os.path.realpath(path) == os.path.realpath(source)
    with suppress(InputError):  # absent, or no lesson
        holds_keys |= any(one.answer is not None for one in read_lesson(path).questions)
    if holds_keys:
        raise InputError(
            f"Cannot write {path}: it is a lesson whose answers would be lost. Choose another name."
        )
    if faults := faults_of(lesson):
        raise InputError(" ".join(["The lesson is not ready to hand out.", *faults]))
    write_lesson(path, handout_of(lesson), carries_tables=True)
    return giveaways(lesson)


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
