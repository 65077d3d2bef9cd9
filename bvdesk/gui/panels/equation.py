"""The equation error = noise + bias² + variance, with the numbers of the row in focus."""

import re
from html import escape

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QLabel, QSizePolicy

from bvdesk.decomposition.term_names import TERM_MEANINGS
from bvdesk.figures.palette import colour
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import adds_up, term_text
from bvdesk.gui.common.theme import shows_dark

LARGEST = 1.45  # times the window's type; a longer equation shrinks to stay on one line
_RESTYLING = QEvent.Type.StyleChange, QEvent.Type.EnabledChange, QEvent.Type.FontChange, QEvent.Type.Resize


class Equation(QLabel):
    """Pointing at a term lights it in the plots. A click, or Enter, keeps it lit."""

    lit = Signal(object)  # a term, or None
    explained = Signal(str)

    def __init__(self) -> None:
        self._scene: Scene | None = None  # before the first event
        super().__init__()
        self.kept: str | None = None
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.LinksAccessibleByMouse | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.linkHovered.connect(self._point_at)
        self.linkActivated.connect(self._keep)

    def show_scene(self, scene: Scene) -> None:
        self._scene, row = scene, scene.row
        self.kept = self.kept if self.kept in ("error", *row.parts) else None
        values = {term: term_text(term, row.terms[term]) for term in ("error", *row.parts)}
        texts = {term: f"{scene.title_of(term)} {value}" for term, value in values.items()}
        if row.source.row_count and scene.estimate.loss.root_title:  # a table's answer gives its root
            texts["error"] = f"{scene.estimate.loss.title} {values['error']}"
        error, *parts = texts.values()
        sign = "=" if adds_up(list(values.values())) else "≈"
        self.setAccessibleName(f"{error}  {sign}  {'  +  '.join(parts)}")
        font = self.font()
        font.setBold(True)
        scale = min(
            LARGEST, 0.95 * self.width() / QFontMetrics(font).horizontalAdvance(self.accessibleName())
        )
        size = max(1, int(scale * font.pointSizeF()))
        error, *parts = (self._link(term, text, size) for term, text in texts.items())
        whole = f"{error} &nbsp;{sign}&nbsp; {' &nbsp;+&nbsp; '.join(parts)}"
        self.setText(f'<span style="font-size: {size}pt">{whole}</span>')
        self.setFixedHeight(round(LARGEST * self.fontMetrics().height()) + 2)

    def _link(self, term: str, text: str, size: int) -> str:
        # The noise's own grey is too pale for text.
        ink = colour("muted" if term.startswith("noise") or not self.isEnabled() else term, shows_dark())
        line = "underline" if term == self.kept else "none"
        value, *doubt = (
            escape(one).replace(" ", "&nbsp;") for one in re.split(r"(?= [±\[])", text, maxsplit=1)
        )
        small = (
            f"color: {colour('muted', shows_dark())}; font-size: {min(size, self.font().pointSizeF()):.0f}pt"
        )
        link = f'<a href="{term}" style="color: {ink}; text-decoration: {line}"><b>{value}</b></a>'
        return link + "".join(f'<span style="{small}">{one}</span>' for one in doubt)

    def _point_at(self, term: str) -> None:
        self.lit.emit(term or self.kept)
        self.explained.emit(TERM_MEANINGS.get(term, ""))

    def _keep(self, term: str) -> None:
        self.kept = None if term == self.kept else term
        self.lit.emit(self.kept)
        if self._scene is not None:
            self.show_scene(self._scene)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._point_at("")

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() in _RESTYLING and self._scene is not None:
            self.show_scene(self._scene)
        return is_handled
