"""The page below the plots that holds a diagnosis in words and tables."""

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.export.diagnosis_text import details_html, summary_html

_STYLE = (
    "p, ol { margin: 0 0 3px 0 } h3 { margin: 10px 0 2px 0; font-size: medium } th, td { padding: 1px 8px }"
)


class DiagnosisPage(QTextBrowser):
    """Its links emit the settings of an advised learner, or the table's keys for another answer."""

    learner_chosen = Signal(object)
    answer_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.diagnosis: Diagnosis | None = None
        self.setOpenLinks(False)
        self.setAccessibleName("Diagnosis")
        self.setPlaceholderText("Diagnosing…")
        self.document().setDefaultStyleSheet(_STYLE)
        self.anchorClicked.connect(self._on_link)

    def show_diagnosis(self, diagnosis: Diagnosis | None) -> None:
        if diagnosis is not self.diagnosis:
            self.diagnosis, position = diagnosis, self.verticalScrollBar().value()
            self.setHtml(
                summary_html(diagnosis, has_links=True) + details_html(diagnosis) if diagnosis else ""
            )
            self.verticalScrollBar().setValue(position)

    def _on_link(self, link: QUrl) -> None:
        kind, at = link.toString().split("/")
        if self.diagnosis and kind == "advice" and (keys := self.diagnosis.advice[int(at)].settings):
            self.answer_chosen.emit(keys)
        elif self.diagnosis and kind == "advice":
            self.learner_chosen.emit(self.diagnosis.advice[int(at)].learner)
        elif self.diagnosis:
            self.answer_chosen.emit(self.diagnosis.other_answers[int(at)].settings)
