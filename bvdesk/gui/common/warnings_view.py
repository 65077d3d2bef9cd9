"""A list of warnings, in which each cure is a link."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from bvdesk.findings import Finding


class WarningsView(QTextBrowser):
    """Shows sentences as plain text. Clicking the link after one emits its `Finding`."""

    cure_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sentences: Sequence[str] = ()
        self._curable: Sequence[Finding] = ()
        self.setOpenLinks(False)
        self.setAccessibleName("Warnings")
        self.anchorClicked.connect(self._on_link)

    def show_warnings(self, sentences: Sequence[str], curable: Sequence[Finding] = ()) -> None:
        self.sentences, self._curable, lines = sentences, curable, []
        places = {finding.message: place for place, finding in enumerate(curable) if finding.cure}
        for sentence in sentences:
            text = f"• {escape(sentence)}"
            if (place := places.get(sentence)) is not None:
                text = (
                    f'⚠ {escape(sentence)} <a href="{place}"><b>{escape(curable[place].cure_title)}</b></a>'
                )
            lines.append(f'<p style="margin: 0 0 4px 0; white-space: pre-wrap">{text}</p>')
        self.setHtml("".join(lines))

    def _on_link(self, link: QUrl) -> None:
        self.cure_chosen.emit(self._curable[int(link.toString())])
