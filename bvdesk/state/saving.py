"""Writes work to its file. Any thread may call these functions."""

from pathlib import Path

from bvdesk.files import digest_of
from bvdesk.state.document import Saved
from bvdesk.storage.experiment_file import experiment_data, rewrite_experiment, write_toml
from bvdesk.storage.overwrite_guard import Contents
from bvdesk.storage.saved_work import ENDING, save_work
from bvdesk.storage.work import Work


def objection_to(path: Path, work: Work, known: Saved | None) -> str | None:
    """Why the user should be asked before the file is written. `known` is what this document left in it."""
    if known and known.digest and digest_of(path) not in (None, known.digest):
        return "has been changed by another window or program since you opened or saved it"
    loss = Contents.of(path).lost_by(work, counts_notes=not known) if path.suffix.lower() == ENDING else None
    return loss and f"holds {loss}"


def write_work(path: Path, work: Work, is_own_file: bool) -> Saved:
    """Returns what the file then holds: all of the work or, in an experiment file, only its settings."""
    if path.suffix.lower() == ENDING:
        save_work(path, work)
        return Saved.of(work, digest_of(path))
    if not work.origin.can_continue:
        raise work.origin.refusal(f"only a {ENDING} file can hold the work")
    if is_own_file:
        rewrite_experiment(path, work.experiment)
    else:
        write_toml(path, experiment_data(work.plan.experiment if work.plan else work.experiment, path.parent))
    steps = {work.worksheet.step: work.experiment} if work.worksheet else {}
    return Saved(work.experiment, work.tables, digest=digest_of(path), steps=steps)
