"""Lessons as TOML files, and the folders that hold them."""

import json
import os
import re
import tomllib
from base64 import b64decode, b64encode, encodebytes
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w

from bvdesk.engine.experiment import check_format
from bvdesk.errors import InputError
from bvdesk.files import read_bytes, shown_name
from bvdesk.lessons.checking import doubts_about, faults_of
from bvdesk.lessons.handout import giveaways, handout_of
from bvdesk.lessons.images import MAX_IMAGE_BYTES, checked_image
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
_CARRIED = re.compile(r"\n\[(?:images|tables)\]\n")  # these come last in a file


def is_lesson(data: dict[str, Any]) -> bool:
    return "steps" in data


def lesson_from(data: dict[str, Any], folder: Path) -> Lesson:
    check_format(data)
    lesson = Lesson.parse({key: value for key, value in data.items() if key != "tables"})
    encoded = data.get("tables", {})
    if not isinstance(encoded, dict):
        raise InputError("must be a table of file names and their content.", ("tables",))
    paths = {name: _decoded(name, encoded[name]) for name in carried_names(lesson) if name in encoded}
    return _with_images(located_lesson(with_table_paths(lesson, paths), folder), folder)


def _with_images(lesson: Lesson, folder: Path) -> Lesson:
    """One that the file does not hold is read from its folder, and from no other: it will be passed on."""
    images = dict(lesson.images)
    for at, step in enumerate(lesson.steps):
        if step.image and step.image not in images:
            field, path = ("steps", at, "image"), folder / step.image
            if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
                raise InputError("must lie in the lesson's folder, or in a folder inside that.", field)
            try:
                images[step.image] = read_image(path)
            except InputError as error:
                raise InputError(error.reason, field) from None
    return lesson.changed(images=images) if images != lesson.images else lesson


def read_image(path: Path) -> str:
    """In Base64."""
    encoded = b64encode(read_bytes(path, MAX_IMAGE_BYTES)).decode()
    try:
        return checked_image(encoded)
    except InputError as error:
        raise InputError(f"{shown_name(path)} {error.reason}") from None


def _decoded(name: str, encoded: object) -> str:
    try:
        content = b64decode("".join(str(encoded).split()), validate=True)
    except ValueError:
        raise InputError("is damaged: it is not Base64.", ("tables", name)) from None
    return unpacked(name, content)


def located_lesson(lesson: Lesson, folder: Path) -> Lesson:
    steps = [
        step.changed(experiment=located(step.experiment, folder)) if step.experiment else step
        for step in lesson.steps
    ]
    return lesson.changed(steps=steps)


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
            if step.experiment:
                stored["experiment"] = experiment_data(step.experiment, path.parent)
    outside = _images_beside(path, lesson) if keeps_comments else set()
    held = {name: b64decode(one) for name, one in data.pop("images", {}).items() if name not in outside}
    images = _base64_table("images", held)
    text = (keeps_comments and _edited_in_place(path, data)) or tomli_w.dumps(data, multiline_strings=True)
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"The lesson's text is larger than the limit of {MAX_BYTES / 1e6:,.0f} MB.")
    write_toml_text(path, text + images + tables)


def _images_beside(path: Path, lesson: Lesson) -> set[str]:
    """Those that the file there reads from its folder. They stay there, for their author to redraw."""
    try:
        data = read_toml(path)
        read = lesson_from(data, path.parent).images
    except InputError:  # it is gone, or no longer a lesson
        return set()
    return {name for name, one in read.items() if lesson.images.get(name) == one} - set(
        data.get("images", ())
    )


def _encoded_tables(names: Mapping[str, str]) -> str:
    contents = {name: read_bytes(Path(path), MAX_CARRIED_BYTES) for path, name in names.items()}
    if sum(map(len, contents.values())) > MAX_CARRIED_BYTES:
        raise InputError(f"A lesson can carry up to {MAX_CARRIED_BYTES / 1e6:.0f} MB of tables.")
    return _base64_table("tables", contents)


def _base64_table(title: str, contents: Mapping[str, bytes]) -> str:
    entries = (
        f"{json.dumps(name, ensure_ascii=False)} = '''\n{encodebytes(content).decode()}'''\n"
        for name, content in contents.items()
    )
    return f"\n[{title}]\n{''.join(entries)}" if contents else ""


def _edited_in_place(path: Path, new: dict[str, Any]) -> str | None:
    """The file's text, changed to mean `new`. None if that fails, and it has no comments to lose."""
    from bvdesk.storage.toml_editing import comments_in, edited

    def meaning(text: str) -> dict[str, Any]:
        return lesson_data(Lesson.parse(tomllib.loads(text)))

    try:
        text = read_bytes(path, MAX_BYTES + MAX_ENCODED_BYTES).decode("utf-8-sig")
        text = _CARRIED.split(text.replace("\r\n", "\n"))[0]
        old = meaning(text)
    except ValueError:  # it is gone, or no longer a lesson
        return None
    with suppress(ValueError):
        if meaning(changed := edited(text, old, new)) == new:
            return changed
    if not comments_in(text):
        return None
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
        raise InputError("\n".join(["The lesson is not ready to hand out.", *faults]))
    write_lesson(path, handout_of(lesson), carries_tables=True)
    return [*doubts_about(lesson), *giveaways(lesson)]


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
