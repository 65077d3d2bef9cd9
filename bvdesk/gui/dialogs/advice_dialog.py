"""What would help? The what-ifs for one learner, ranked, in plain words."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from bvdesk.diagnosis.advice import Advice, Finding, WhatIf, advise
from bvdesk.engine.driver import finish, usable_cores
from bvdesk.errors import InputError
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import number, with_interval
from bvdesk.gui.common.background import LatestJob, PoolExecutor
from bvdesk.gui.common.widgets import MUTED, button, down, label


def _advise(scene: Scene, report: Callable[[object], None]) -> None:
    for advice in advise(
        scene.estimate,
        scene.row,
        partial(finish, workers=usable_cores(), executor=PoolExecutor(usable_cores())),
    ):
        report(advice)


def _effect(finding: Finding, error: float) -> str:
    change = finding.change
    if not change.excludes_zero:
        return "no clear change"
    share = f" by {abs(change.value) / error:.0%}" if 0.005 * error <= abs(change.value) < 10 * error else ""
    return f"{'helps' if change.value < 0 else 'hurts'}{share}"


def _conclusion(advice: Advice) -> str:
    helpful = [finding for finding in advice.findings if finding.change.high < 0]
    if not helpful:
        return "None of these changes clearly lowers the error."
    best = helpful[0]
    fall = f"from {number(advice.error.value)} to {number(best.error.value)}"
    return f"{best.what_if.description} helps most: the error falls {fall}."


class AdviceDialog(QDialog):
    """Runs the what-ifs for the learner in focus, and lists them as they finish."""

    adopted = Signal(object)  # a WhatIf

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("What would help?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(680, 380)
        self._scene = scene
        self.advice: Advice | None = None
        self._subject = f"{scene.name_of(scene.row)}, with N = {scene.row.source.shape.learning_size:,}"
        self.heading, self.conclusion = label(self._subject), label("Trying each change…", bold=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["What if", "Effect", "Change in error", "Error"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setAccessibleName("What-ifs, the most helpful first")
        self.forecast = label()
        self.progress = QProgressBar(maximum=0, textVisible=False)
        self.try_button = button(
            "Try it", self._adopt, "Adds the changed learner, or sets the learning-set size."
        )
        self.try_button.setEnabled(False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.addButton(self.try_button, QDialogButtonBox.ButtonRole.ActionRole)
        buttons.rejected.connect(self.reject)
        method = label("Changes are paired differences on the same test cases, with 95% intervals.", MUTED)
        parts = (self.heading, self.conclusion, self.table, self.forecast, method, self.progress, buttons)
        self.setLayout(down(*parts, margin=12, spacing=8))
        self.job = LatestJob(self)
        self.job.reported.connect(self._show)
        self.job.refused.connect(self._show_refusal)
        self.finished.connect(self.job.cancel)
        self.job.submit_reporting(partial(_advise, scene))

    def _show(self, advice: Advice) -> None:
        self.advice = advice
        self.heading.setText(
            f"{self._subject}: {self._scene.estimate.loss.title} {with_interval(advice.error)}"
        )
        self.table.clear()
        for finding in advice.findings:
            change = "+" * (finding.change.value > 0) + with_interval(finding.change)
            QTreeWidgetItem(
                self.table,
                [
                    finding.what_if.description,
                    _effect(finding, advice.error.value),
                    change,
                    with_interval(finding.error),
                ],
            )
        if first := self.table.topLevelItem(0):
            self.table.setCurrentItem(first)
        self.try_button.setEnabled(bool(advice.findings))
        source = self._scene.row.source
        if advice.forecast is not None and source.row_count:
            self.forecast.setText(
                f"Forecast, not a measurement: trained on all {source.row_count:,} rows, "
                f"its error would be about {with_interval(advice.forecast)}."
            )
        if advice.is_complete:
            self.progress.hide()
            self.conclusion.setText(_conclusion(advice))

    def _show_refusal(self, error: InputError) -> None:
        self.progress.hide()
        self.conclusion.setText(str(error))

    def _adopt(self) -> None:
        if self.advice is not None and self.table.currentIndex().isValid():
            what_if: WhatIf = self.advice.findings[self.table.currentIndex().row()].what_if
            self.accept()
            self.adopted.emit(what_if)
