"""The first warning, beside a button for its cure. It is in the alarm colour unless it is handled."""

from collections.abc import Sequence
from textwrap import shorten

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from bvdesk.findings import Finding
from bvdesk.gui.common.widgets import ALARM, MUTED, across, button, label, tooltip

LONGEST = 420  # characters


class CureBar(QWidget):
    """Hidden while there is no warning. Its button emits the `Finding` that it shows."""

    cure_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._finding: Finding | None = None
        self.message = label(role=ALARM)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.button = button("", lambda: self.cure_chosen.emit(self._finding))
        layout = across(self.message, self.button)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def show_warnings(self, sentences: Sequence[str], curable: Sequence[Finding] = ()) -> None:
        """The button is there if the first sentence is the message of one of the `curable`."""
        first = next(iter(sentences), "")
        self._finding = curable[0] if curable and curable[0].message == first else None
        is_calm = self._finding is not None and self._finding.is_handled
        self.message.setForegroundRole(MUTED if is_calm else ALARM)
        self.message.setText(
            f"{'⚠ ' * (not is_calm)}{shorten(first, LONGEST, placeholder='…')}" if first else ""
        )
        self.message.setToolTip(tooltip("\n\n".join(sentences)))
        title = self._finding.cure_title if self._finding else ""
        self.button.setText(title.replace("&", "&&"))
        self.button.setVisible(bool(title))
        self.setVisible(bool(first))
