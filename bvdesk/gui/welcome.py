"""The three ways in that the first start offers."""

from collections.abc import Callable
from functools import partial

from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.workspace import Workspace

_SEEN_KEY = "welcome/seen"


def welcome(window: Workspace) -> None:
    """Above the running example, once."""
    if preferences().value(_SEEN_KEY, False, bool):
        return

    def take(way: Callable[[], object]) -> None:
        preferences().setValue(_SEEN_KEY, True)
        window.notice.hide()
        way()

    ways: dict[str, Callable[[], object]] = {
        "Take the lessons": lambda: window.files.open_lesson(window.library.neighbour(None, 1)),
        "Try an experiment": window.files.start_new,
        "Open your table…": partial(window.files.choose_table, as_new=True),
        "Dismiss": lambda: None,
    }
    offers = ((title, partial(take, way)) for title, way in ways.items())
    window.notice.tell("Welcome. This is a live example. Where would you like to start?", *offers)
