"""One sentence about a result, with a link to the other course."""

from collections.abc import Sequence
from textwrap import shorten

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from bvdesk.findings import Finding
from bvdesk.gui.common.icons import Symbol
from bvdesk.gui.common.widgets import across, label, link, of_kind, tooltip

LONGEST = 420  # characters


class CureBar(QFrame):
    """Hidden while it has nothing to say. Its link emits the `Finding` that it shows."""

    cure_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._finding: Finding | None = None
        self._symbol, self.message = Symbol("info"), label()
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.button = link("", lambda: self.cure_chosen.emit(self._finding))
        layout = across(self._symbol, self.message, self.button, spacing=8)
        layout.setContentsMargins(10, 6, 12, 6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def show_warnings(self, sentences: Sequence[str], curable: Sequence[Finding] = ()) -> None:
        """The first is shown. It alarms if it is the message of a finding that nothing was done about."""
        first = next(iter(sentences), "")
        self._finding = next((one for one in curable if one.message == first), None)
        alarms = self._finding is not None and not self._finding.is_handled
        of_kind(self, "alarm" if alarms else "note")
        self._symbol.name, self._symbol.ink = ("warning", "alarm") if alarms else ("info", "ink")
        self.message.setText(shorten(first, LONGEST, placeholder="…"))
        self.message.setToolTip(tooltip("\n\n".join(sentences)))
        title = self._finding.cure_title if self._finding else ""
        self.button.setText(title.replace("&", "&&"))
        self.button.setVisible(bool(title))
        self.setVisible(bool(first))
