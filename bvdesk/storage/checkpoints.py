"""Saves a run of the command line as it goes, so that a stop or a kill costs little."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from time import monotonic, time

from bvdesk.errors import InputError
from bvdesk.files import own_folder
from bvdesk.storage.overwrite_guard import Contents, Destination, beyond, efforts_of
from bvdesk.storage.saved_work import ENDING, load_work, save_work
from bvdesk.storage.work import Work
from bvdesk.studies.study import Study
from bvdesk.version import build_digest

SHORTEST_SECONDS, LONGEST_SECONDS = 2.0, 60.0  # between checkpoints, unless writing one is slow
WRITING_SHARE = 0.05  # of the time, at most
KEPT_DAYS = 90


def seconds_to_next(running: float, writing: float) -> float:
    """A longer run can afford to lose more, and a slow disk must not hold it up."""
    return max(SHORTEST_SECONDS, min(running / 10, LONGEST_SECONDS), writing / WRITING_SHARE)


def _short_digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]


class Checkpoints:
    """Saves a run now and then: to `wanted` or, if that would lose anything, to a spare file of our own."""

    def __init__(
        self, study: Study, earlier: Work, wanted: Destination | None, outputs: Sequence[Path]
    ) -> None:
        self.study, self._earlier, self._wanted = study, earlier, wanted
        self._stem = _short_digest([build_digest(), *(planned.key for planned in study.plan.learners)])
        # Runs of one experiment take over from each other, but each command keeps a spare of its own.
        goal = [study.run.sets, study.diagnoses, sorted(str(path.absolute()) for path in outputs)]
        self._spare = own_folder("unfinished") / f"{self._stem}-{_short_digest(goal)}{ENDING}"
        self._start = monotonic()
        self._due = self._start + SHORTEST_SECONDS
        self._first_rounds = self._saved_rounds = self._rounds

    @property
    def has_gone_further(self) -> bool:
        return self._rounds > self._first_rounds

    @property
    def _rounds(self) -> int:
        return sum(totals.rounds for totals in self.study.all_totals)

    @property
    def has_taken_long(self) -> bool:
        return monotonic() > self._start + SHORTEST_SECONDS

    def is_spare(self, path: Path) -> bool:
        return path.parent == self._spare.parent

    def _spares(self) -> list[Path]:
        """Those that any run of this experiment has left."""
        with suppress(OSError):
            return sorted(self._spare.parent.glob(f"{self._stem}*{ENDING}"))
        return []

    def resume(self) -> Path | None:
        """Takes over what a broken-off run of the same experiment had done. Returns its file, if any."""
        plan, found = self.study.plan, None
        if not plan.origin.can_continue or plan.experiment.foreign_imports():  # their code may have changed
            return None
        wanted = [self._wanted.path] if self._wanted else []
        for path in (*wanted, *self._spares()):
            with suppress(InputError):  # absent, or not saved work
                work = load_work(path)
                if work.build != build_digest():
                    continue
                if self.is_spare(path) or not work.is_finished:
                    cache = work.cache()
                    cache.keep([*self.study.all_totals, *work.totals])
                    cache.keep_stored(self._earlier.further)
                    before, self.study = self._rounds, self.study.with_results(cache)
                    if self._rounds > before:
                        found, notes = path, self._earlier.notes or work.notes
                        self._earlier = replace(self._earlier, notes=notes)
        self._saved_rounds = self._rounds
        return found

    def work(self) -> Work:
        return self._earlier.continued_by(self.study, self.study.diagnosis())

    def save_if_due(self) -> None:
        """Call it only while the run is at rest."""
        if (now := monotonic()) >= self._due and self._rounds > self._saved_rounds:
            try:
                self.save()
            finally:
                self._due = monotonic() + seconds_to_next(now - self._start, monotonic() - now)

    def save(self) -> Path | None:
        """Returns the file, or None if nothing is done yet."""
        if not (self._rounds or self._earlier.diagnosis):
            return None
        work, self._saved_rounds = self.work(), self._rounds
        if self._wanted:
            with suppress(InputError):  # it holds other work, or its disk is full or gone
                self._wanted.save_or_refuse(work)
                return self._wanted.path
        with suppress(OSError):  # the writing will say so
            self._spare.parent.mkdir(parents=True, exist_ok=True)
        save_work(self._spare, work, keeps_full_path=True)
        return self._spare

    def discard(self, source: Path) -> None:
        """Once the results are delivered, removes this command's spare, and those that nobody came back for.

        Another command's goes too if it holds no more, and is this one's `source` or is now in saved work.
        """
        efforts = efforts_of(self.work())
        others = [one for one in self._spares() if self._wanted or one == source]
        spent = [self._spare, *(one for one in others if not beyond(Contents.of(one).efforts, efforts).sets)]
        with suppress(OSError):
            for path in self._spare.parent.glob(f"*{ENDING}"):
                if path in spent or path.stat().st_mtime < time() - KEPT_DAYS * 86_400:
                    path.unlink()
