"""The problem panel's rows for a table's group, time, weight and test table."""

from collections.abc import Callable

from bvdesk.files import shown_name
from bvdesk.gui.common.widgets import Choice
from bvdesk.gui.forms.form import DeclaredRow
from bvdesk.problems.tables import TableFile
from bvdesk.state.document import Document
from bvdesk.tables.design import options_for

_ANOTHER_FILE = object()


class TableRow(DeclaredRow):
    """A list of what one of those keys can be."""

    def __init__(self, document: Document, key: str, choose_file: Callable[[], object]) -> None:
        declared = TableFile.parameters()[key]
        self.choice = Choice(declared.title)
        super().__init__(declared, self.choice, ("problem", key))
        self._document, self._key, self._choose_file = document, key, choose_file
        self.choice.on_chosen(self._on_chosen)

    def refresh(self) -> None:
        super().refresh()
        self.show_options()

    def show_options(self) -> None:
        """A table's columns are known only once it is read."""
        problem = self._document.experiment.problem
        current, table = getattr(problem, self._key), problem.known_table(self._document.tables)
        entries: dict[object, str] = {None: "none"}
        if self._key == "test":
            entries |= ({current: shown_name(current)} if current else {}) | {_ANOTHER_FILE: "Choose a file…"}
        elif table:
            entries |= {
                name: name for name in options_for(self._key, table, bool(self._document.shape.classes))
            }
        entries.setdefault(
            current, " and ".join(map(str, current)) if isinstance(current, tuple) else str(current)
        )
        self.choice.offer([(title, value) for value, title in entries.items()], current)

    def _on_chosen(self, value: object) -> None:
        if value is _ANOTHER_FILE:
            self.show_options()
            self._choose_file()
        else:
            self.attempt(lambda: self._document.amend_table({self._key: value}))
