"""One learner's results so far. Rounds are folded in index order, so timing cannot change a digit."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from threading import Event, RLock
from typing import NamedTuple

import numpy as np

from bvdesk.cancellation import cancelled_by
from bvdesk.decomposition.accumulator import Accumulator, PooledAdder
from bvdesk.decomposition.summary import Summary, summarise
from bvdesk.engine.kept_models import Gallery
from bvdesk.engine.plan import LearnerPlan, Part
from bvdesk.engine.task import Outcome
from bvdesk.learning_set import Array

PRECISION_STEP = 20  # sets between checks of the precision
CACHE_BYTES = 400_000_000


@dataclass(frozen=True)
class Snapshot:
    """One part's results at one moment. Arrays run over variants; the gallery's over sets first."""

    summary: Summary
    gallery: Mapping[str, Array]
    sets: int
    failed: Array
    reasons: Mapping[int, str]  # why each variant first failed
    seconds: float
    warnings: tuple[str, ...]


class GroupTotals:
    """Everything that is kept for one part."""

    def __init__(self, part: Part) -> None:
        self.accumulator = Accumulator(part.layout, part.truth)
        self.gallery = Gallery(part.layout, part.gallery)
        self.failed = np.zeros(part.layout.variants, np.int64)
        self.reasons: dict[int, str] = {}
        self.warnings: tuple[str, ...] = ()
        self.seconds = 0.0
        self._is_compiled = part.variants[0].is_compiled()

    def add(self, outcome: Outcome) -> None:
        first, last = outcome.sets[0], outcome.sets[-1]
        loss, scalars = first.loss, first.scalars
        if last is not first:
            loss = (loss + last.loss) / 2
            scalars = {name: (values + last.scalars[name]) / 2 for name, values in scalars.items()}
        if not np.isnan(loss).all():
            encoded = [scored.encoded for scored in outcome.sets]
            self.accumulator.add(outcome.index, encoded, outcome.cases, loss, scalars, self._pooled_adder())
        for scored in outcome.sets:
            self.gallery.add(scored.exhibit)
            self.warnings += tuple(scored.warnings)
            for variant, reason in scored.failures.items():
                self.failed[variant] += 1
                self.reasons.setdefault(variant, reason)
        self.seconds += outcome.seconds

    def _pooled_adder(self) -> PooledAdder | None:
        if not self._is_compiled:
            return None
        from bvdesk.engine.fused_sums import add_pooled

        return add_pooled

    def snapshot(self) -> Snapshot:
        gallery = self.gallery
        return Snapshot(
            summarise(self.accumulator),
            gallery.so_far(),
            gallery.count,
            self.failed.copy(),
            dict(self.reasons),
            self.seconds,
            self.warnings,
        )

    def arrays(self) -> dict[str, Array]:
        """The live arrays, as far as they are filled."""
        return {**self.accumulator.state(), **self.gallery.so_far(), "failed": self.failed}

    def restore(
        self, arrays: Mapping[str, Array], sets: int, reasons: Mapping[int, str], seconds: float
    ) -> None:
        """Takes over a copy of another ledger's `arrays`. Raises a ValueError if they do not fit."""
        self.gallery.count, self.reasons, self.seconds = sets, dict(reasons), seconds
        for name in arrays:
            if name.startswith("measure."):
                self.gallery.measure(name.removeprefix("measure."))
        for name, own in self.arrays().items():
            if name not in arrays or arrays[name].shape != own.shape:
                raise ValueError(f"the array {name} is missing or has the wrong shape")
            own[...] = arrays[name]


class LearnerTotals:
    def __init__(self, planned: LearnerPlan) -> None:
        self.planned = planned
        self.ledgers = [GroupTotals(part) for part in planned.parts]
        self.rounds = 0
        self.is_precise = False
        self._snapshots: tuple[int, tuple[Snapshot, ...]] | None = None

    def add(self, outcomes: list[list[Outcome]]) -> None:
        """Folds the next round."""
        with np.errstate(all="ignore"):
            for ledger, played in zip(self.ledgers, outcomes, strict=True):
                for outcome in played:
                    ledger.add(outcome)
        self.rounds += 1
        precision = self.planned.precision
        if precision is not None and self.rounds * self.planned.sets_per_round % PRECISION_STEP == 0:
            with cancelled_by(Event()):  # a check that Stop cut short would never be made again
                errors = [snapshot.summary.terms["error"] for snapshot in self.snapshots()]
            known = np.concatenate([~np.isnan(error.value) for error in errors])
            narrow = np.concatenate([error.sets_half_width() <= precision * error.value for error in errors])
            self.is_precise = bool(known.any() and narrow[known].all())

    def snapshots(self) -> tuple[Snapshot, ...]:
        if self._snapshots is None or self._snapshots[0] != self.rounds:
            self._snapshots = self.rounds, tuple(ledger.snapshot() for ledger in self.ledgers)
        return self._snapshots[1]

    def copy(self) -> "LearnerTotals":
        twin = LearnerTotals(self.planned)
        twin.rounds, twin.is_precise = self.rounds, self.is_precise
        for own, other in zip(self.ledgers, twin.ledgers, strict=True):
            other.restore(own.arrays(), own.gallery.count, own.reasons, own.seconds)
            other.warnings = own.warnings
        return twin

    def bytes(self) -> int:
        return sum(part.bytes() for part in self.planned.parts)

    def inputs(self) -> dict[int, int]:
        """The bytes of the tables and test cases that it keeps alive, by array: totals may share them."""
        arrays = (array for part in self.planned.parts for array in part.source.arrays())
        owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
        return {id(array): array.nbytes for array in owners}


class _Entry(NamedTuple):
    totals: LearnerTotals
    bytes: int
    inputs: Mapping[int, int]


class ResultCache:
    """Lanes that no longer change, most recently used last. The newest run's stay whatever their size."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self.limit = limit
        self._entries: OrderedDict[tuple[Hashable, int], _Entry] = OrderedDict()
        self._in_use: set[int] = set()  # the newest run's inputs, which forgetting would not free
        self._lock = RLock()

    def furthest(self, planned: LearnerPlan, rounds: int) -> LearnerTotals | None:
        """The totals of this planned that came closest to `rounds` without passing it."""
        with self._lock:
            entries = list(self._entries.items())
        fitting = [entry.totals for (key, done), entry in entries if done <= rounds and key == planned.key]
        return max(fitting, key=lambda totals: totals.rounds, default=None)

    def keep(self, totals: list[LearnerTotals]) -> None:
        fresh = {
            (totals.planned.key, totals.rounds): _Entry(totals, totals.bytes(), totals.inputs())
            for totals in totals
            if totals.rounds
        }
        if not fresh:
            return
        with self._lock:
            self._in_use = {array for entry in fresh.values() for array in entry.inputs}
            for key, entry in fresh.items():
                self._entries[key] = entry
                self._entries.move_to_end(key)
            while len(self._entries) > len(fresh) and (len(self._entries) > 200 or self.bytes() > self.limit):
                self._entries.popitem(last=False)

    def bytes(self) -> int:
        with self._lock:
            inputs = {array: size for one in self._entries.values() for array, size in one.inputs.items()}
            own = sum(entry.bytes for entry in self._entries.values())
            return own + sum(size for array, size in inputs.items() if array not in self._in_use)
