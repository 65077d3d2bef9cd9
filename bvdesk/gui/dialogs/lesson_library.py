"""The built-in lessons and a lab's own, and the order that Next goes through them in."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.preferences import preferences
from bvdesk.lessons.lesson import Lesson
from bvdesk.state.place import Place
from bvdesk.storage.lesson_files import built_in_folder, read_lessons

_FOLDER_KEY, _LECTURE_KEY, _TICKED_KEY = "lessons/folder", "lessons/lecture", "lessons/ticked"
ALL_LESSONS, OWN_LECTURE = "All lessons", "My lecture"
# The two lectures, as the built-in lessons that give them, in order.
LECTURES = {
    "Bias and variance (Geurts)": (
        "dartboard height pointwise classification instability-helps complexity-mlp complexity-tree "
        "complexity-knn bayes-complexity noise size-linear size-tree learners pruning early-stopping "
        "weight-decay bagging perturb-and-combine dual-perturb-combine other-approaches tree-induction "
        "tree-variance threshold-stability random-trees fuzzy-tree tree-synthesis"
    ),
    "Curve fitting and model selection (Bishop, Alpaydın)": (
        "curve-fitting outlier more-data regularization variance-estimators tradeoff polynomial-order "
        "model-selection"
    ),
}


class LessonLibrary(QObject):
    """The lessons on offer, read in the background."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lessons: dict[Path, Lesson] = {}
        self.faults: list[str] = []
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

    def reload(self) -> None:
        self._job.submit(partial(read_lessons, self._folders()))

    def _keep(self, read: tuple[dict[Path, Lesson], list[str]]) -> None:
        self.lessons, self.faults = read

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
        lists = {ALL_LESSONS: list(every), **{title: names.split() for title, names in LECTURES.items()}}
        lists[OWN_LECTURE] = self.ticked
        found = {title: [every[name] for name in names if name in every] for title, names in lists.items()}
        return {title: places for title, places in found.items() if places}

    def neighbour(self, place: Place | None, direction: int) -> Place | None:
        """The next or previous step, running on into the lecture's next lesson."""
        if place is not None and 0 <= place.index + direction < len(place.lesson.steps):
            return Place(place.path, place.lesson, place.index + direction)
        lectures = self.lectures()
        order = lectures[self.lecture]
        if place is not None and all(one.path != place.path for one in order):
            order = lectures[ALL_LESSONS]
        here = next((at for at, one in enumerate(order) if place and one.path == place.path), -direction)
        if not 0 <= here + direction < len(order):
            return None
        found = order[here + direction]
        return Place(found.path, found.lesson, 0 if direction > 0 else len(found.lesson.steps) - 1)


def name_of(place: Place) -> str:
    """A built-in lesson's name outlasts a move of the installation."""
    return place.path.stem if place.path.parent == built_in_folder() else str(place.path)
