"""The built-in lessons and a lab's own, and the order that Next goes through them in."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.preferences import preferences
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.search import relevance
from bvdesk.state.place import Place
from bvdesk.storage.lectures import Lecture, lecture_files, read_lecture
from bvdesk.storage.lesson_files import built_in_folder, read_lessons

_FOLDER_KEY, _LECTURE_KEY, _TICKED_KEY = "lessons/folder", "lessons/lecture", "lessons/ticked"
ALL_LESSONS, OWN_LECTURE = "All lessons", "My lecture"


class LessonLibrary(QObject):
    """The lessons on offer, read in the background."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lessons: dict[Path, Lesson] = {}
        self.faults: list[str] = []
        self._built_in: list[Lecture] = []
        self._job = LatestJob(self)
        self._job.finished.connect(self._keep)

    @property
    def own_folder(self) -> str:
        return str(preferences().value(_FOLDER_KEY, ""))

    def choose_folder(self, folder: str) -> None:
        preferences().setValue(_FOLDER_KEY, folder)
        self.lessons = {}
        self.reload()

    def _folders(self) -> list[Path]:
        """A lab's own lessons come first."""
        own = dict.fromkeys(filter(None, (os.environ.get("BVDESK_LESSONS"), self.own_folder)))
        return [*(Path(folder).absolute() for folder in own), built_in_folder()]

    @property
    def is_reading(self) -> bool:
        return self._job.busy

    def reload(self) -> None:
        self._job.submit(partial(read_lessons, self._folders()))

    def _keep(self, read: tuple[dict[Path, Lesson], list[str]]) -> None:
        self.lessons, self.faults = read
        self._built_in = self._built_in or [
            read_lecture(one, self.lessons) for one in lecture_files().values()
        ]
        self.changed.emit()

    def by_topic(self) -> dict[str, list[Place]]:
        if not self.lessons:
            self._job.cancel()
            self._keep(read_lessons(self._folders()))
        topics: dict[str, list[Place]] = {}
        for path, lesson in self.lessons.items():
            topics.setdefault(lesson.topic, []).append(Place(path, lesson))
        return topics

    @property
    def lecture(self) -> str:
        chosen = str(preferences().value(_LECTURE_KEY, ALL_LESSONS))
        return chosen if chosen in self.lectures() else ALL_LESSONS

    def choose_lecture(self, title: str) -> None:
        preferences().setValue(_LECTURE_KEY, title)

    @property
    def ticked(self) -> list[str]:
        """The lessons of the user's own lecture, in the order that they were ticked."""
        return str(preferences().value(_TICKED_KEY, "")).split("\n")[:-1]

    def tick(self, place: Place, is_on: bool) -> None:
        names = [one for one in self.ticked if one != name_of(place)] + [name_of(place)] * is_on
        preferences().setValue(_TICKED_KEY, "".join(f"{name}\n" for name in names))

    def lectures(self) -> dict[str, list[Place]]:
        """Each list of lessons that has any."""
        every = {name_of(one): one for places in self.by_topic().values() for one in places}
        found = {
            ALL_LESSONS: list(every.values()),
            **{one.title: [Place(*part) for part in one.lessons.items()] for one in self._built_in},
            OWN_LECTURE: [every[name] for name in self.ticked if name in every],
        }
        return {title: places for title, places in found.items() if places}

    def search(self, query: str) -> list[Place]:
        """The best first."""
        scored = [(relevance(one.path.stem, one.lesson, query), one) for one in self.lectures()[ALL_LESSONS]]
        return [place for score, place in sorted(scored, key=lambda pair: -pair[0]) if score]

    def steps_around(self, place: Place) -> list[Place]:
        """Those of the chosen lecture if it has this lesson, or else of the course.

        A worksheet stands alone, and so does a lesson from outside the library.
        """
        lectures = self.lectures()
        orders = [
            [one for one in lectures[title] if not one.lesson.is_worksheet]
            for title in (self.lecture, ALL_LESSONS)
        ]
        order = next((some for some in orders if any(one.path == place.path for one in some)), [place])
        lessons = (place if one.path == place.path else one for one in order)
        return [replace(one, index=at) for one in lessons for at in range(len(one.lesson.steps))]

    def neighbour(self, place: Place, direction: int) -> Place | None:
        """The next or previous step, running on into the next lesson."""
        steps = self.steps_around(place)
        at = position_of(place, steps) + direction
        return steps[at] if 0 <= at < len(steps) else None


def position_of(place: Place, steps: Sequence[Place]) -> int:
    return [(one.path, one.index) for one in steps].index((place.path, place.index))


def name_of(place: Place) -> str:
    """A built-in lesson's name outlasts a move of the installation."""
    return place.path.stem if place.path.parent == built_in_folder() else str(place.path)
