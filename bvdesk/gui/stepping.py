"""Step mode: adds one learning set at a time, so that a class sees the average model form."""

from PySide6.QtCore import QObject, QTimer, Signal

from bvdesk.gui.plots.plot_area import PlotArea
from bvdesk.gui.runner import Runner

PLAY_MILLISECONDS = 450


class Stepping(QObject):
    """Runs one more learning set at each step, by hand or on a timer."""

    playing_changed = Signal(bool)

    def __init__(self, runner: Runner, plot_area: PlotArea) -> None:
        super().__init__(runner)
        self._runner, self._plot_area = runner, plot_area
        self._timer = QTimer(self, interval=PLAY_MILLISECONDS)
        self._timer.timeout.connect(self._play_on)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def step(self) -> None:
        """From the first set again, if all have been shown."""
        runner = self._runner
        if not runner.document.can_run:
            return
        stride = max(planned.sets_per_round for planned in runner.plan.learners) if runner.plan else 1
        sets = (runner.step_sets or 0) + stride
        runner.step_sets = stride if self._is_at_end() else sets
        focus, scene = self._plot_area.focus, self._plot_area.scene
        if scene and runner.is_current:  # the cursor is held: after a few sets, the least error is anywhere
            focus = focus.at(scene.position)
        self._plot_area.focus = focus.changed(set_number=runner.step_sets - 1)
        runner.start()

    def _is_at_end(self) -> bool:
        return (self._runner.step_sets or 0) >= self._runner.document.experiment.learning_sets

    def play(self, is_on: bool) -> None:
        if is_on:
            self.step()
            self._timer.start()
        else:
            self._timer.stop()
        self.playing_changed.emit(is_on)

    def leave(self) -> None:
        self.play(False)
        self._runner.step_sets = None

    def _play_on(self) -> None:
        if self._is_at_end():
            self.play(False)
        elif not self._runner.is_running:
            self.step()
