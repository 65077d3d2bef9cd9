"""What leaving the work would lose, for the question that is asked first."""

from bvdesk.state.document import Document
from bvdesk.storage.overwrite_guard import NOTICEABLE_SECONDS, Effort, beyond, efforts_of, merged

LESSON_SECONDS = 60.0  # of fitting for each step: less is what leafing through lessons takes
_WRITTEN = {"number": "your student number", "figures": "your captured figures", "name": "your name"}


class Losses:
    """Compares a document, as it is at the time of asking, with what its file holds."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @property
    def has_edits(self) -> bool:
        document, saved = self._document, self._document.saved
        return (document.experiment, document.tables) != (saved.experiment, saved.tables)

    @property
    def has_writing(self) -> bool:
        return self._document.writing != self._document.saved.writing

    @property
    def steps(self) -> list[int]:
        """Those of a lesson whose hand-built settings no file holds."""
        saved = self._document.saved
        return sorted(at for at, own in self._document.hand_built.items() if own != saved.steps.get(at))

    @property
    def effort(self) -> Effort:
        document = self._document
        others = (
            one.work for one in document.visits.values() if document.place and one is not document.visit
        )
        return beyond(merged([*map(efforts_of, others), document.efforts]), document.saved.efforts)

    @property
    def has_results(self) -> bool:
        """Results that would take a while to get back, or that add to those in the file."""
        document, place = self._document, self._document.place
        if document.saved.efforts and not (place and place.lesson.is_worksheet):
            return self.effort.sets > 0
        steps = len(document.visits) + (document.visit is None)
        return self.effort.seconds > (steps * LESSON_SECONDS if place else NOTICEABLE_SECONDS)

    @property
    def are_worth_a_question(self) -> bool:
        """Moving a lesson's sliders is not work that anybody wants to be asked about."""
        has_settings = bool(self.steps) if self._document.place else self.has_edits
        return has_settings or self.has_writing or self.has_results

    @property
    def are_worth_a_copy(self) -> bool:
        return self.has_edits or self.are_worth_a_question

    def in_words(self) -> list[str]:
        now, saved = self._document.writing, self._document.saved.writing
        parts = [_written(place) for place in {**now, **saved} if now.get(place) != saved.get(place)]
        if steps := self.steps:
            numbers = ", ".join(str(at + 1) for at in steps)
            parts.append(
                f"the settings that you built in step{'s' * (len(steps) > 1)} {numbers} of the lesson"
            )
        elif self.has_edits and not self._document.place:
            parts.append("your settings")
        if self.has_results:
            parts.append(f"the results of {self.effort}")
        return list(dict.fromkeys(parts))


def _written(place: object) -> str:
    """What stands at this place of a `Writing`."""
    if isinstance(place, str):
        return _WRITTEN[place]
    return "your notes" if isinstance(place, int) else "your answers"
