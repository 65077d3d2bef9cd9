"""A diagnosis in words, around its plots: the answer above them, and three further questions below."""

from collections.abc import Callable
from functools import partial
from textwrap import shorten

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.export.diagnosis_text import all_warnings, answers, first_doubts, headline_parts, other_sentence
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.findings import Finding
from bvdesk.gui.common.cure_bar import CureBar
from bvdesk.gui.common.theme import GAP, PAD
from bvdesk.gui.common.widgets import MUTED, across, down, label, link, of_kind, title_label, tooltip
from bvdesk.learners.catalogue import parse_learner
from bvdesk.state.desk import Desk
from bvdesk.tables.wording import counted

LONGEST = 210  # characters on a card; the page below the plots has all of them
MOST_BARS = 3


class Answer(QFrame):
    """The headline, what must be read with it, and the other answers."""

    page_wanted = Signal(str)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._document = desk.document
        self.claim, self.beside = title_label(scale=1.45), label(role=MUTED)
        for text in (self.claim, self.beside):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bars = [CureBar() for _ in range(MOST_BARS)]
        for bar in self.bars:
            bar.cure_chosen.connect(lambda finding: desk.document.amend_table(finding.cure))
        self.warnings = link("", lambda: self.page_wanted.emit("warnings"))
        numbers = link(
            "Show the numbers", lambda: self.page_wanted.emit("diagnosis"), "The whole diagnosis (F3)."
        )
        line = across(self.beside, self.warnings, numbers, spacing=PAD)
        line.setStretch(0, 1)
        layout = down(self.claim, line, *self.bars, spacing=6)
        layout.setContentsMargins(PAD + 4, PAD - 2, PAD + 4, PAD - 2)
        of_kind(self, "card").setLayout(layout)

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        claim, baseline = headline_parts(diagnosis)
        if diagnosis.chosen is None and diagnosis.share_done < 1:
            claim, beside = "Measuring the learners…", claim
        else:
            standing = dict(answers(diagnosis)).get("Which model?", "")
            standing = standing.removeprefix(f"{diagnosis.chosen.learner}.") if diagnosis.chosen else ""
            beside = f"Against {baseline}" * bool(baseline) + standing
        self.claim.setText(shorten(claim, LONGEST, placeholder="…"))
        self.beside.setText(shorten(beside, 2 * LONGEST, placeholder="…"))
        doubts = first_doubts(diagnosis) if diagnosis.share_done == 1 else []
        findings = {one.message: one for one in diagnosis.findings}
        shown = [findings.get(one, Finding("doubt", one)) for one in doubts]
        shown += [
            Finding(
                "other_answer",
                other_sentence(diagnosis, other),
                cure=other.settings,
                cure_title="Switch to it",
                is_handled=True,
            )
            for other in diagnosis.other_answers
        ]
        for at, bar in enumerate(self.bars):
            own = shown[at : at + 1]
            bar.show_warnings([one.message for one in own], own)
            bar.button.setEnabled(bool(self._document.experiment.problem.files))
        count = len(all_warnings(diagnosis)) * (diagnosis.share_done == 1)
        self.warnings.setText(counted(count, "warning"))
        self.warnings.setVisible(bool(count))


class Question(QFrame):
    """A card with one question, its answer, and a link to what follows from that."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.text = title, label()
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._follow: Callable[[], object] = lambda: None
        self.link = link("", lambda: self._follow())
        layout = down(label(title, bold=True), self.text, across(self.link, None))
        layout.setContentsMargins(PAD, 12, PAD, 10)
        layout.setStretch(1, 1)
        of_kind(self, "card").setLayout(layout)

    def tell(self, text: str, offer: tuple[str, Callable[[], object]] | None = None) -> None:
        self.text.setText(shorten(text, LONGEST, placeholder="…") or "…")
        self.text.setToolTip(tooltip(text * (len(text) > LONGEST)))
        self.link.setVisible(offer is not None)
        if offer:
            self.link.setText(offer[0])
            self._follow = offer[1]


class Questions(QWidget):
    """What is asked once the answer is known."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        cards = [
            Question(title)
            for title in ("Can one prediction be trusted?", "Where does it fail?", "What would help?")
        ]
        self.stability, self.failing, self.help = cards
        layout = across(*cards, spacing=GAP)
        for at in range(len(cards)):
            layout.setStretch(at, 1)
        self.setLayout(layout)

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        desk, said = self._desk, dict(answers(diagnosis))
        self.stability.tell(said.get(self.stability.title, ""))
        cases = next((view for view in desk.viewpoint.views if VIEWS[view].lists_cases), None)
        self.failing.tell(
            said.get(self.failing.title, ""),
            ("See the worst rows", partial(desk.viewpoint.show_view, cases)) if cases else None,
        )
        advice = diagnosis.advice[:2]
        offer = None
        if keys := next((one.settings for one in advice if one.settings), None):
            offer = (
                ("Use that scale", partial(desk.document.amend_table, keys))
                if desk.document.experiment.problem.files
                else None
            )
        elif tried := next((one.learner for one in advice if one.learner), None):
            offer = "Add that learner", partial(desk.document.add_learner, parse_learner(tried))
        usual = "No other change was found to help." * (diagnosis.share_done == 1)
        self.help.tell(" ".join(one.sentence for one in advice) or usual, offer)
