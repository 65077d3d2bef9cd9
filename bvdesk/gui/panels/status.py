"""The status bar: progress and time left, passing messages, and the values under the pointer."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from bvdesk.engine.estimate import Estimate
from bvdesk.figures.readout import BETWEEN_VALUES
from bvdesk.figures.wording import duration
from bvdesk.gui.common.widgets import label
from bvdesk.learners.compiling import being_compiled
from bvdesk.state.desk import Desk
from bvdesk.state.running.runner import Runner, RunState

MESSAGE_MILLISECONDS = 6000
COMPILING = "Compiling, on first use only…"
LOOK_MILLISECONDS = 300  # compiling sends no word when it starts or ends


class Status(QStatusBar):
    """Shows the run's progress, and passing messages."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(sizeGripEnabled=False)
        self._desk = desk
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedSize(120, 10)
        self.state, self.message = label(wrap=False), label(wrap=False)
        self.message.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for line in (self.state, self.message):  # no text may widen the window
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addWidget(label(wrap=False))
        self.addWidget(self.progress)
        self.addWidget(self.state, 2)
        self.addWidget(self.message, 5)
        self.addWidget(label(wrap=False))
        self._fading = QTimer(self, singleShot=True, interval=MESSAGE_MILLISECONDS)
        self._fading.timeout.connect(self.message.clear)
        self._run_text = ""
        self._looking = QTimer(self, interval=LOOK_MILLISECONDS)
        self._looking.timeout.connect(self._show_state)
        for notifier in (desk.runner.changed, desk.viewpoint.dimming_changed):
            notifier.connect(self._show_run)

    def tell(self, text: str) -> None:
        # Cut in the middle, a readout would give one term another's number, so it loses whole values.
        while BETWEEN_VALUES in text and self.fontMetrics().horizontalAdvance(text) > self.message.width():
            text = text.rpartition(BETWEEN_VALUES)[0]
        self.message.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.message.width())
        )
        self._fading.start()

    def _show_run(self) -> None:
        desk, runner = self._desk, self._desk.runner
        if runner.awaits_estimate and desk.viewpoint.may_soon_dim:
            return  # or its words would flicker during a drag
        estimate = None if runner.awaits_estimate else runner.current_estimate
        if estimate is not None:
            text, share = _progress(runner, estimate)
        elif runner.is_running:
            text, share = _preparation(desk), 0.0
        else:
            text, share = "Not run with these settings.", 0.0
        self._run_text = text
        self.progress.setValue(round(1000 * share))
        if runner.is_running:
            self._looking.start()
        else:
            self._looking.stop()
        self._show_state()

    def _show_state(self) -> None:
        self.state.setText(COMPILING if being_compiled and self._looking.isActive() else self._run_text)


def _preparation(desk: Desk) -> str:
    if desk.runner.plan is None:
        return "Reading the table…" if desk.document.experiment.problem.table_path else "Starting…"
    return "Fitting the first learning sets…"


def _progress(runner: Runner, estimate: Estimate) -> tuple[str, float]:
    counts = [rows[0].sets for rows in estimate.by_learner]
    budget = estimate.experiment.learning_sets
    done = f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")
    text = f"{done} of {budget:,} learning sets"
    if runner.step_sets is not None:
        return f"Step mode: {text}", min(counts) / budget
    share = estimate.diagnosis.share_done if estimate.diagnosis else 1.0
    if share < 1:
        return ("Sharpening the answer…" if runner.is_running else f"Stopped at {share:.0%}"), share
    if estimate.share_done >= 1:
        return (
            f"{done} learning sets" if min(counts) >= budget else f"{text}: the precision is reached"
        ), 1.0
    if runner.state is RunState.PAUSED:
        return f"Stopped at {text}", estimate.share_done
    if (left := estimate.seconds_left or 0) >= 1:  # too rough a guess for tenths of a second
        text += f", {round(left)} s left" if left < 10 else f", {duration(left)} left"
    return text, estimate.share_done
