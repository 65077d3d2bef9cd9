"""What My table shows until there is one."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from bvdesk.gui.common.theme import GAP, length
from bvdesk.gui.common.widgets import MUTED, across, button, down, framed, label, link, of_kind, title_label

_ABOUT = (
    "Bring a table with one case in each row. bvdesk tries the usual learners on it, and says how well a "
    "new case "
    "can be predicted, what holds each learner back, and what would help."
)


class NoTable(QWidget):
    """The three ways to bring a table."""

    def __init__(
        self, choose: Callable[[], object], paste: Callable[[], object], sample: Callable[[], object]
    ) -> None:
        super().__init__()
        texts = (
            title_label("How well can your data be predicted?"),
            label(_ABOUT),
            label("Or drop a file here: CSV, Excel, Parquet and more. It stays on this computer.", MUTED),
        )
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        ways = across(
            None,
            of_kind(button("Open a table or saved work…", choose), "primary"),
            button("Paste cells", paste),
            link("Try a sample", sample),
            None,
            spacing=GAP,
        )
        card = framed(down(*texts[:2], ways, texts[2], margin=3 * GAP, spacing=GAP + 6))
        card.setFixedWidth(length(620))
        self.setLayout(down(None, across(None, card, None), None))
