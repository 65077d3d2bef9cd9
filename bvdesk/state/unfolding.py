"""How a step unfolds under a presenter's clicks."""

from bvdesk.lessons.questions import Question
from bvdesk.lessons.reasons import asked_in_words, evidence_in_words, other_reasons
from bvdesk.lessons.text import piece_count
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place
from bvdesk.state.scheduling import Notifier

_OUTCOME = -1  # the click before the text's


class Unfolding:
    """First a prediction, then its outcome with the reasons, then the text, and last the closing sentence.

    With the text, each click brings its next piece, the next layer and the cursor's next stop together.
    """

    def __init__(self, desk: Desk) -> None:
        self.changed = Notifier()
        self._desk, self._click = desk, _OUTCOME

    @property
    def _place(self) -> Place:
        assert self._desk.document.place is not None
        return self._desk.document.place

    @property
    def _first(self) -> int:
        return _OUTCOME if self._desk.student.guesses else 0

    @property
    def _text(self) -> str:
        """With a worksheet's questions, but not their keys."""
        step = self._place.step
        return "\n\n".join([step.text, *(asked_in_words(one) for one in step.questions if not one.predict)])

    @property
    def _last_of_step(self) -> int:
        step = self._place.step
        return max(
            piece_count(self._text) - 1 if step.needs_room else 0, len(step.reveal), len(step.cursor_stops)
        )

    @property
    def _last(self) -> int:
        return self._last_of_step + bool(self._place.closing)

    @property
    def _at(self) -> int:
        return max(self._click, self._first)

    @property
    def shows_outcome(self) -> bool:
        return self._at == _OUTCOME

    @property
    def shows_closing(self) -> bool:
        """The sentence is about the whole lesson, so it stands alone."""
        return self._at > self._last_of_step

    @property
    def words(self) -> tuple[str, int | None]:
        """The Markdown to show now, and how many of its pieces. None is all."""
        place, student = self._place, self._desk.student
        if self.shows_outcome:
            return "\n\n".join(
                part for question, _ in student.guesses for part in self._outcome(question)
            ), None
        if self.shows_closing:
            return place.closing, None
        return self._text, self._at + 1 if place.step.needs_room else None

    def _outcome(self, question: Question) -> list[str]:
        """A room holds every guess, so it gets the reasons for all the choices."""
        student = self._desk.student
        evidence = evidence_in_words(question, student.own_run)
        return [*student.outcome_of(question), question.why, other_reasons(question, ""), evidence]

    def begin(self, is_at_end: bool = False) -> None:
        """For the step that the desk has just taken up."""
        if is_at_end and not self._place.lesson.is_worksheet:
            self._desk.student.uncover_all()
        self._go_to(self._last_of_step if is_at_end and not self._desk.student.is_covered else _OUTCOME)

    def turn(self, direction: int) -> bool:
        """False if the step has nothing more to show in that direction."""
        student = self._desk.student
        if student.is_covered:
            return direction > 0 and student.uncover()
        if self._at + direction < self._first:
            self._click = _OUTCOME
            return student.take_back()
        if self._at + direction > self._last:
            return False
        self._go_to(self._at + direction)
        self._desk.viewpoint.changed.notify()
        return True

    def _go_to(self, click: int) -> None:
        step, viewpoint = self._place.step, self._desk.viewpoint
        before, self._click, count = max(self._click, 0), click, max(click, 0)
        if step.reveal and viewpoint.wanted_view == step.view:
            own = [one for one in viewpoint.focus.chosen_layers if one not in step.reveal]
            viewpoint.focus = viewpoint.focus.changed(layers=[*own, *step.reveal[:count]])
        if step.cursor_stops and (count or before):
            stop = (step.focus.sweep_index, *step.cursor_stops)[min(count, len(step.cursor_stops))]
            viewpoint.focus = viewpoint.focus.changed(sweep_index=stop)
        self.changed.notify()
