"""Names what leaving the window's work would lose, for the question that is asked first."""

from bvdesk.gui.document import Document

_WRITTEN = {"figures": "your captured figures", "name": "your name"}


def unsaved_parts(document: Document) -> list[str]:
    now, saved = document.writing, document.saved.writing
    parts = [_written(place) for place in {**now, **saved} if now.get(place) != saved.get(place)]
    if steps := document.unsaved_steps:
        numbers = ", ".join(str(at + 1) for at in steps)
        parts.append(f"the settings that you built in step{'s' * (len(steps) > 1)} {numbers} of the lesson")
    elif document.is_edited and not document.state.place:
        parts.append("your settings")
    if document.has_unsaved_results:
        parts.append(f"the results of {document.unsaved_results}")
    return list(dict.fromkeys(parts))


def _written(place: object) -> str:
    """What stands at this place of a `Writing`."""
    if isinstance(place, str):
        return _WRITTEN[place]
    return "your notes" if isinstance(place, int) else "your answers"
