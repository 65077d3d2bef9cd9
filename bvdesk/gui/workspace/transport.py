"""The one control of a run, with its progress in words."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from bvdesk.engine.estimate import Estimate
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.figures.wording import duration
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.widgets import MUTED, ShortLine, across, finish_typing, framed, link
from bvdesk.learners.compiling import being_compiled
from bvdesk.state.desk import Desk
from bvdesk.state.running.runner import Runner, RunState

COMPILING = "Compiling, on first use only…"
LOOK_MILLISECONDS = 300  # compiling sends no word when it starts or ends


def _after_typing(run: Callable[[], object]) -> Callable[[], object]:
    def finish_and_run() -> None:
        finish_typing()
        run()

    return finish_and_run


class Transport(QWidget):
    """Back to one learning set, play or pause, and one more set."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._run_text = desk, ""
        self.state = ShortLine(MUTED)
        self.state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.hide()
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(56)
        self.finish = link("Show all", desk.run, "Runs the remaining learning sets at once (F5).")
        self.rewind = IconButton(
            "rewind", "Back to one learning set", _after_typing(desk.stepping.rewind), "well"
        )
        self.play = IconButton("play", "Play", self._play_or_pause, "well")
        self.step = IconButton(
            "step", "One more learning set (F7)", _after_typing(desk.stepping.step), "well"
        )
        self._buttons = framed(across(self.rewind, self.play, self.step, margin=3, spacing=0), "well")
        layout = across(self.state, self.finish, self.progress, self._buttons, spacing=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._looking = QTimer(self, interval=LOOK_MILLISECONDS)
        self._looking.timeout.connect(self._show_state)
        for notifier in (desk.runner.changed, desk.viewpoint.dimming_changed, desk.stepping.playing_changed):
            notifier.connect(self._show_run)
        desk.viewpoint.changed.connect(self._offer_steps)

    def _play_or_pause(self) -> None:
        was_playing = self._desk.is_playing
        finish_typing()
        if self._desk.is_playing == was_playing:  # and not started by what was typed
            self._desk.play_or_pause()

    def _offer_steps(self) -> None:
        for button in (self.rewind, self.step):
            button.setVisible(not VIEWS[self._desk.viewpoint.view].needs_diagnosis)

    def _show_run(self) -> None:
        desk, runner = self._desk, self._desk.runner
        if runner.awaits_estimate and desk.viewpoint.may_soon_dim:
            return  # or its words would flicker during a drag
        estimate = None if runner.awaits_estimate else runner.current_estimate
        if estimate is not None:
            self._run_text, share = _progress(runner, estimate)
        elif runner.is_running:
            self._run_text, share = _preparation(desk), 0.0
        else:
            self._run_text, share = "Not run with these settings", 0.0
        self.progress.setValue(round(1000 * share))
        if not runner.is_running:
            self._looking.stop()
            self.progress.hide()
        elif not self._looking.isActive():
            self._looking.start()
        self.finish.setVisible(runner.step_sets is not None and not desk.stepping.is_at_end)
        self._buttons.setVisible(desk.document.can_run)
        if desk.is_playing:
            self.play.set_face("pause", "Pause")
        else:
            self.play.set_face(
                "play", "Play on, to twice the learning sets" if runner.state is RunState.DONE else "Play"
            )
        self.state.setText(self._run_text)

    def _show_state(self) -> None:
        """Of a run that takes long enough to be watched."""
        self.progress.show()
        self.state.setText(COMPILING if being_compiled else self._run_text)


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
        return text, min(counts) / budget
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
        text = text.replace("learning sets", "sets")
        text += f", {round(left)} s left" if left < 10 else f", {duration(left)} left"
    return text, estimate.share_done
