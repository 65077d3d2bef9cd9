"""One learner's results so far, and the cache of those that no longer change."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from threading import Event, RLock
from typing import Any, NamedTuple

import numpy as np
from cachetools import FIFOCache

from bvdesk.cancellation import cancelled_by
from bvdesk.engine.group_totals import RoundResult, Snapshot
from bvdesk.engine.plan import LearnerPlan
from bvdesk.errors import InputError
from bvdesk.findings import Finding
from bvdesk.learning_set import Array

PRECISION_STEP = 20  # sets between checks of the precision
CACHE_BYTES = 80_000_000
CACHED_RESULTS = 200


@dataclass(frozen=True)
class StoredTotals:
    """A learner's totals apart from their plan, which they are found by again. Saved work holds them so."""

    digest: str  # of the plan's key
    rounds: int
    groups: Sequence[tuple[Mapping[str, Array], Mapping[str, Any]]]  # the arguments of `GroupTotals.restore`

    def restored(self, planned: LearnerPlan) -> "LearnerTotals":
        totals = LearnerTotals(planned)
        totals.rounds = self.rounds
        try:
            for group, (arrays, facts) in zip(totals.groups, self.groups, strict=True):
                group.restore(arrays, **facts)
        except ValueError as error:
            raise InputError(f"The saved work is damaged: {error}.") from None
        return totals


class LearnerTotals:
    """The running totals of one learner. Rounds are added in index order, so timing cannot change a digit."""

    def __init__(self, planned: LearnerPlan) -> None:
        self.planned = planned
        self.groups = [group.new_totals() for group in planned.groups]
        self.rounds = 0
        self.is_precise = False
        self.is_outdated = False  # an earlier release prepared its inputs in another way, so it cannot go on
        self._snapshots: tuple[int, tuple[Snapshot, ...]] | None = None

    @property
    def sets(self) -> int:
        return self.rounds * self.planned.sets_per_round

    def add(self, results: Sequence[Sequence[RoundResult]]) -> None:
        """Adds the next round, which comes by group."""
        with np.errstate(all="ignore"):
            for group, own in zip(self.groups, results, strict=True):
                for result in own:
                    group.add(result)
        self.rounds += 1
        precision = self.planned.precision
        if precision is not None and self.sets % PRECISION_STEP == 0:
            with cancelled_by(Event()):  # a check that Stop cut short would never be made again
                errors = [snapshot.summary.terms["error"] for snapshot in self.snapshots()]
            known = np.concatenate([~np.isnan(error.value) for error in errors])
            narrow = np.concatenate([error.sets_half_width() <= precision * error.value for error in errors])
            self.is_precise = bool(known.any() and narrow[known].all())

    def snapshots(self) -> tuple[Snapshot, ...]:
        if self._snapshots is None or self._snapshots[0] != self.rounds:
            self._snapshots = self.rounds, tuple(group.snapshot() for group in self.groups)
        return self._snapshots[1]

    def stored(self) -> StoredTotals:
        """It shares their arrays, so they must no longer change."""
        return StoredTotals(
            self.planned.digest, self.rounds, [(one.arrays(), one.facts()) for one in self.groups]
        )

    def copy(self) -> "LearnerTotals":
        twin = LearnerTotals(self.planned)
        twin.rounds, twin.is_precise, twin.is_outdated = self.rounds, self.is_precise, self.is_outdated
        for own, other in zip(self.groups, twin.groups, strict=True):
            other.restore(own.arrays(), **own.facts())
        return twin

    def started_again(self) -> "LearnerTotals":
        fresh = LearnerTotals(self.planned)
        message = (
            "The saved learning sets were fitted again: an earlier release treated gaps and many categories "
            "in another way, so its sets cannot be added to."
        )
        fresh.groups[0].findings += (Finding("started_again", message),)
        return fresh

    def bytes(self) -> int:
        return sum(group.bytes() for group in self.planned.groups)

    def inputs(self) -> dict[int, int]:
        """The bytes of the tables and test cases that it keeps alive, by array: learners may share them."""
        arrays = (array for group in self.planned.groups for array in group.source.arrays())
        owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
        return {id(array): array.nbytes for array in owners}


class _Entry(NamedTuple):
    totals: LearnerTotals
    bytes: int
    inputs: Mapping[int, int]


class ResultCache:
    """Totals that no longer change. The oldest go first, and the newest run's stay whatever their size."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self.limit = limit
        # cachetools sizes each entry alone, but entries share tables, so `keep` counts the bytes.
        self._entries: FIFOCache[tuple[Hashable, int], _Entry] = FIFOCache(CACHED_RESULTS)
        self._in_use: set[int] = set()  # the newest run's inputs, which forgetting would not free
        self._stored: dict[str, StoredTotals] = {}
        self._lock = RLock()

    def furthest(self, planned: LearnerPlan, rounds: int) -> LearnerTotals | None:
        """This learner's totals that came closest to `rounds` without passing it."""
        with self._lock:
            entries = list(self._entries.items())
        fitting = [entry.totals for (key, done), entry in entries if done <= rounds and key == planned.key]
        best = max(fitting, key=lambda totals: (not totals.is_outdated, totals.rounds), default=None)
        stored = self._stored.get(planned.digest) if self._stored else None
        return (
            stored.restored(planned)
            if stored and (best.rounds if best else 0) < stored.rounds <= rounds
            else best
        )

    def including(self, totals: Sequence[LearnerTotals]) -> "ResultCache":
        """A copy that holds these too."""
        copy = ResultCache(sys.maxsize)
        with self._lock:
            copy._entries.update(self._entries)
            copy._stored.update(self._stored)
        copy.keep(totals)
        return copy

    def keep_stored(self, stored: Sequence[StoredTotals]) -> None:
        """Those of saved work. They stay for as long as the cache does."""
        for one in stored:
            if one.rounds > (self._stored[one.digest].rounds if one.digest in self._stored else 0):
                self._stored[one.digest] = one

    def keep(self, totals: Sequence[LearnerTotals]) -> None:
        fresh = {
            (one.planned.key, one.rounds): _Entry(one, one.bytes(), one.inputs())
            for one in totals
            if one.rounds
        }
        if not fresh:
            return
        with self._lock:
            self._in_use = {array for entry in fresh.values() for array in entry.inputs}
            self._entries.update(fresh)
            while len(self._entries) > len(fresh) and self.bytes() > self.limit:
                self._entries.popitem()

    def bytes(self) -> int:
        with self._lock:
            inputs = {array: size for one in self._entries.values() for array, size in one.inputs.items()}
            own = sum(entry.bytes for entry in self._entries.values())
            return own + sum(size for array, size in inputs.items() if array not in self._in_use)
