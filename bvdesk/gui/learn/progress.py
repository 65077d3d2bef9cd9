"""The steps that this user has seen, their guesses and their missed tests. The preferences keep them."""

from collections.abc import Sequence
from dataclasses import replace

from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.learn.library import name_of
from bvdesk.state.place import Place
from bvdesk.state.student import Student

_KEY = "lessons/seen"  # a line for each step, the latest last
_GUESSES_KEY = "lessons/guesses"  # a line for each: the lesson, the question and the guess, between tabs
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


def _guess_lines() -> list[str]:
    return str(preferences().value(_GUESSES_KEY, "")).splitlines()


def keep_guesses(student: Student) -> None:
    """Those of the step in front. A worksheet's are in its own file."""
    if (place := student.document.place) and not place.lesson.is_worksheet:
        record, starts = (
            student.document.record,
            [f"{name_of(place)}\t{one.id}\t" for one in place.step.questions],
        )
        guesses = (" ".join(record.answer_to(one.id).split()) for one in place.step.questions)
        lines = [line for line in _guess_lines() if not line.startswith(tuple(starts))]
        lines += [start + guess for start, guess in zip(starts, guesses, strict=True) if guess]
        preferences().setValue(_GUESSES_KEY, "\n".join(lines))


def restore_guesses(student: Student) -> None:
    if (place := student.document.place) and not place.lesson.is_worksheet:
        kept = dict(line.rpartition("\t")[::2] for line in _guess_lines())
        for question in place.lesson.questions:
            guess = kept.get(f"{name_of(place)}\t{question.id}", "")
            if guess and (guess in question.choices or not question.choices):
                student.answer(question, guess)


def owed_answers() -> list[str]:
    return str(preferences().value(_OWED_KEY, "")).splitlines()


def keep_owed_answers(kinds: Sequence[str]) -> None:
    preferences().setValue(_OWED_KEY, "\n".join(kinds))


def forget_progress() -> None:
    for key in (_KEY, _GUESSES_KEY, _OWED_KEY):
        preferences().remove(key)
