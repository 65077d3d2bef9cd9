"""Which steps of the course this user has seen, and what they missed in tests. It is kept with the
preferences.
"""

from collections.abc import Sequence
from dataclasses import replace

from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.learn.library import name_of
from bvdesk.state.place import Place

_KEY = "lessons/seen"  # a line for each step, the latest last
_OWED_KEY = "lessons/missed"  # a line for each right answer that a kind of question still needs


def _line(place: Place, index: int) -> str:
    return f"{name_of(place)} {index + 1}"


class Progress:
    """As it stood when this was made."""

    def __init__(self) -> None:
        self._lines = dict.fromkeys(str(preferences().value(_KEY, "")).splitlines())

    def note(self, place: Place) -> None:
        self._lines.pop(_line(place, place.index), None)
        self._lines[_line(place, place.index)] = None
        preferences().setValue(_KEY, "\n".join(self._lines))

    def steps_seen(self, place: Place) -> int:
        return sum(_line(place, at) in self._lines for at in range(len(place.lesson.steps)))

    def latest(self, lessons: Sequence[Place]) -> Place | None:
        steps = {_line(one, at): (one, at) for one in lessons for at in range(len(one.lesson.steps))}
        found = next((steps[line] for line in reversed(self._lines) if line in steps), None)
        return found and replace(found[0], index=found[1])


def owed_answers() -> list[str]:
    return str(preferences().value(_OWED_KEY, "")).splitlines()


def keep_owed_answers(kinds: Sequence[str]) -> None:
    preferences().setValue(_OWED_KEY, "\n".join(kinds))


def forget_progress() -> None:
    for key in (_KEY, _OWED_KEY):
        preferences().remove(key)
