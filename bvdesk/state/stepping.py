"""Step mode: adds one learning set at a time, so that a class sees the average model form."""

from bvdesk.state.document import Document
from bvdesk.state.running.runner import Cause, Runner
from bvdesk.state.scheduling import Notifier, Scheduler
from bvdesk.state.viewpoint import Viewpoint

PLAY_SECONDS = 0.45


class Stepping:
    """Runs one more learning set at each step, by hand or on a timer."""

    def __init__(
        self, document: Document, runner: Runner, viewpoint: Viewpoint, scheduler: Scheduler
    ) -> None:
        self.playing_changed = Notifier()
        self._document, self._runner, self._viewpoint = document, runner, viewpoint
        self._timer = scheduler.timer(self._play_on)
        runner.failed.connect(lambda: self.play(False))

    @property
    def is_playing(self) -> bool:
        return self._timer.is_active

    @property
    def is_at_end(self) -> bool:
        return (self._runner.step_sets or 0) >= self._document.experiment.learning_sets

    def step(self) -> None:
        """From the first set again, if all have been shown."""
        runner, viewpoint = self._runner, self._viewpoint
        if not self._document.can_run:
            return
        stride = max(planned.sets_per_round for planned in runner.plan.learners) if runner.plan else 1
        runner.step_sets = stride + (0 if self.is_at_end else runner.step_sets or 0)
        focus, scene = viewpoint.focus, viewpoint.scene
        if scene and runner.is_current:  # the cursor is held: after a few sets, the least error is anywhere
            focus = focus.at(scene.position)
        viewpoint.focus = focus.changed(set_number=runner.step_sets - 1)
        runner.run_if_due(Cause.COMMAND)

    def rewind(self) -> None:
        self.leave()
        self.step()

    def play(self, is_on: bool) -> None:
        if is_on:
            self.step()
            self._timer.start(PLAY_SECONDS)
        else:
            self._timer.stop()
        self.playing_changed.notify()

    def leave(self) -> None:
        self.play(False)
        self._runner.step_sets = None

    def _play_on(self) -> None:
        if self.is_at_end:
            self.play(False)
            return
        self._timer.start(PLAY_SECONDS)
        if not self._runner.is_running:
            self.step()
