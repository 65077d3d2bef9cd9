"""A list of warnings, in which each cure is a link."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from bvdesk.findings import Finding


class WarningsView(QTextBrowser):
    """Shows sentences as plain text. Clicking the link before a `Finding` emits that finding."""

    cure_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sentences: Sequence[str] = ()
        self.setOpenLinks(False)
        self.setAccessibleName("Warnings")
        self.anchorClicked.connect(self._on_link)

    def show_sentences(self, sentences: Sequence[str], offers_cures: bool = True) -> None:
        self.sentences, lines = sentences, []
        for position, sentence in enumerate(sentences):
            text = f"• {escape(sentence)}"
            if offers_cures and isinstance(sentence, Finding) and sentence.cure_title:
                text = f'⚠ {escape(sentence)} <a href="{position}"><b>{escape(sentence.cure_title)}</b></a>'
            lines.append(f'<p style="margin: 0 0 4px 0; white-space: pre-wrap">{text}</p>')
        self.setHtml("".join(lines))

    def _on_link(self, link: QUrl) -> None:
        self.cure_chosen.emit(self.sentences[int(link.toString())])
