"""Keeps saved work from being replaced by less."""

import shutil
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.estimate import Estimate
from bvdesk.errors import InputError
from bvdesk.figures.wording import duration
from bvdesk.files import atomic_write, open_to_read, shown_name
from bvdesk.storage.saved_work import NewerFormat, load_work, opened_archive, save_work
from bvdesk.storage.work import Work, whole_worksheet

NOTICEABLE_SECONDS = 1.0  # of fitting


@dataclass(frozen=True)
class Effort:
    """What some results cost."""

    sets: int = 0
    seconds: float = 0.0

    def __str__(self) -> str:
        return f"{self.sets:,} fits, which took {duration(self.seconds)}"


Efforts = Mapping[Hashable, Effort]  # for each learner that has results, by all that fixes their digits


def efforts_of(work: Work) -> Efforts:
    if sheet := whole_worksheet(work):
        return merged(efforts_of(visit.work) for visit in sheet.visits.values())
    return _of_diagnosis(work.diagnosis) | {
        totals.planned.key: Effort(totals.sets, sum(group.seconds for group in totals.groups))
        for totals in work.totals
        if totals.rounds
    }


def merged(several: Iterable[Efforts]) -> Efforts:
    """Where steps share a learner's results, the furthest count."""
    return dict(sorted((pair for one in several for pair in one.items()), key=lambda pair: pair[1].sets))


def efforts_behind(estimate: Estimate) -> Efforts:
    """What bvdesk has spent on it."""
    return _of_diagnosis(estimate.diagnosis) | {
        planned.key: Effort(rows[0].sets, sum(row.seconds for row in rows))
        for planned, rows in zip(estimate.plan.learners, estimate.by_learner, strict=True)
        if rows[0].sets
    }


def _of_diagnosis(diagnosis: Diagnosis | None) -> dict[Hashable, Effort]:
    return {diagnosis.key: Effort(diagnosis.fits, diagnosis.seconds)} if diagnosis else {}


def total(efforts: Iterable[Effort]) -> Effort:
    efforts = list(efforts)
    return Effort(sum(one.sets for one in efforts), sum(one.seconds for one in efforts))


def beyond(these: Efforts, those: Efforts) -> Effort:
    """What these results have that those lack."""
    pairs = ((effort, those.get(key, Effort())) for key, effort in these.items())
    return total(
        Effort(one.sets - other.sets, max(0.0, one.seconds - other.seconds))
        for one, other in pairs
        if one.sets > other.sets
    )


def is_more_work(old: Efforts, new: Efforts) -> bool:
    """Whether putting the new results in the place of the old would lose more than it brings."""
    lost, brought = beyond(old, new), total(new.values())
    has_fewer_sets = any(effort.sets < old.get(key, effort).sets for key, effort in new.items())
    took_longer = lost.seconds > max(NOTICEABLE_SECONDS, 2 * brought.seconds)
    return has_fewer_sets or lost.sets > brought.sets or took_longer


@dataclass(frozen=True)
class Contents:
    """What a file holds that could be lost with it."""

    efforts: Efforts
    notes: str = ""
    is_from_newer_release: bool = False
    worksheet: str | None = None  # the origin of its record, if anything was written in a lesson

    @classmethod
    def of(cls, path: Path) -> "Contents":
        try:
            work = load_work(path)
        except InputError as error:  # absent, or not saved work
            return cls({}, is_from_newer_release=isinstance(error, NewerFormat))
        sheet = whole_worksheet(work)
        return cls(
            efforts_of(work), work.notes, worksheet=sheet.record.origin if sheet and sheet.writing else None
        )

    def lost_by(self, work: Work, counts_notes: bool = True) -> str | None:
        """What writing this work over the file would lose, to follow "holds"."""
        if self.is_from_newer_release:
            return "work from a newer release"
        sheet = whole_worksheet(work)
        if self.worksheet not in (None, sheet and sheet.record.origin):
            return "other answers or notes to a lesson"
        if is_more_work(self.efforts, efforts := efforts_of(work)):
            return f"results that would be lost ({beyond(self.efforts, efforts)})"
        return "notes" if counts_notes and self.notes.strip() not in work.notes else None


class Destination:
    """A file that work will be saved to, where nobody can be asked. Others may write to it meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checksums, self._contents = _checksums(path), Contents.of(path)

    def loss(self, work: Work) -> str | None:
        """What writing this work over the file would now lose, to follow "holds"."""
        checksums = _checksums(self.path)
        if checksums is None:
            return None
        if checksums != self._checksums:
            return "work that another window or program saved meanwhile"
        return self._contents.lost_by(work)

    def save_or_refuse(self, work: Work) -> None:
        """Raises an `InputError`, and leaves the file alone, if anything would be lost."""

        def refuse_loss() -> None:
            if loss := self.loss(work):
                raise InputError(f"{shown_name(self.path)} holds {loss}.")

        refuse_loss()  # spares the writing
        self._save(work, refuse_loss)

    def save_keeping_more(self, work: Work) -> str | None:
        """If anything would be lost, the file is first copied. Returns a sentence if it was."""
        sentence = None

        def copy_aside() -> None:
            nonlocal sentence
            if loss := self.loss(work):
                copy = _copied_as_earlier(self.path)
                sentence = f"{shown_name(self.path)} held {loss}, so it is kept as {shown_name(copy)}."

        self._save(work, copy_aside)
        return sentence

    def _save(self, work: Work, before_replacing: Callable[[], None]) -> None:
        save_work(self.path, work, before_replacing=before_replacing)
        self._checksums, self._contents = _checksums(self.path), Contents({})


def _checksums(path: Path) -> list[int] | None:
    """Of an archive's members; None if it is absent or no archive. A share's file times cannot be trusted."""
    with suppress(InputError), opened_archive(path) as archive:
        return [member.CRC for member in archive.infolist()]
    return None


def _copied_as_earlier(path: Path) -> Path:
    names = (f"{path.stem} (earlier{f' {number}' * (number > 1)}){path.suffix}" for number in count(1))
    copy = next(other for other in map(path.with_name, names) if not other.exists())
    with open_to_read(path) as source, atomic_write(copy) as target:
        shutil.copyfileobj(source, target)
    return copy
