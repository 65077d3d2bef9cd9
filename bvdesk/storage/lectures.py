"""The built-in lectures: lessons in an order, with a few slides of their own between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bvdesk.lessons.lesson import Lesson
from bvdesk.storage.experiment_file import read_toml
from bvdesk.storage.lesson_files import built_in_folder, lesson_files, read_lesson, read_lessons
from bvdesk.storage.opening import find


@dataclass(frozen=True)
class Lecture:
    """Each lesson is known by its path. One of the lecture's own slides has a path that no file has."""

    title: str
    lessons: Mapping[Path, Lesson]


def lecture_files() -> dict[str, Path]:
    return lesson_files(built_in_folder().with_name("lectures"))


def is_lectures_own(path: Path) -> bool:
    return path.parent.name == "lectures" and path.parent.parent == built_in_folder().parent


def read_lecture(path: Path, lessons: Mapping[Path, Lesson]) -> Lecture:
    """Each of its `parts` is a slide, and then the ids of built-in lessons, which `lessons` holds."""
    data, parts = read_toml(path), dict[Path, Lesson]()
    for number, part in enumerate(data["parts"], start=1):
        slide = {"title": part["title"], "topic": data["title"], "steps": [{"text": part["text"]}]}
        parts[path.with_stem(f"{path.stem}-{number}")] = Lesson.parse(slide)
        paths = (built_in_folder() / f"{name}.toml" for name in part.get("lessons", ()))
        parts |= {one: lessons[one] for one in paths}
    return Lecture(data["title"], parts)


def lecture_named(name: str) -> Lecture:
    """A built-in lecture by its id, or else one lesson by its id or file."""
    if path := lecture_files().get(name.casefold()):
        return read_lecture(path, read_lessons([built_in_folder()])[0])
    lesson = read_lesson(path := find(name))
    return Lecture(lesson.title, {path: lesson})
