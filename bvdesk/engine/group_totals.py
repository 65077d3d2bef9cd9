"""All that is kept of some variants' predictions: the sums, the first models, and the failures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bvdesk.decomposition.accumulator import Accumulator, fill
from bvdesk.decomposition.full_size.summary import summarise_folds
from bvdesk.decomposition.full_size.sums import FoldAccumulator, FoldLayout
from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.predictions import Scores
from bvdesk.decomposition.subspace import SubspaceAccumulator
from bvdesk.decomposition.summary import Summary, summarise
from bvdesk.decomposition.truth import Truth
from bvdesk.engine.kept_models import KeptModel, KeptModels, KeptSizes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases


def truth_of(cases: Cases) -> Truth:
    return Truth(
        cases.truth.T[:, None, :].copy(),
        cases.knows_bayes_model,
        cases.noise,
        cases.weights,
        cases.design.is_balanced,
        cases.units,
        cases.constant,
        None if cases.noise is None else cases.expected,
        cases.are_named,
    )


@dataclass(frozen=True)
class RoundResult:
    """One round of some variants. The sequences run over the round's learning sets."""

    index: int
    scores: Sequence[Scores]
    models: Sequence[KeptModel]
    seconds: float = 0.0
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Snapshot:
    """`GroupTotals` at one moment. Arrays run over variants; those of the kept models over sets first."""

    summary: Summary
    kept: Mapping[str, Array]
    sets: int
    failed: Array
    reasons: Mapping[int, str]  # why each variant first failed
    seconds: float
    findings: tuple[Finding, ...]


class GroupTotals:
    """The running totals of variants that meet the same test cases."""

    def __init__(self, layout: Layout, truth: Truth, sizes: KeptSizes, basis: Array | None = None) -> None:
        """With a `basis`, the scores come as coordinates in it."""
        self.accumulator: Accumulator | FoldAccumulator
        if isinstance(layout, FoldLayout):
            self.accumulator = FoldAccumulator(layout, truth)
        else:
            self.accumulator = (
                Accumulator(layout, truth) if basis is None else SubspaceAccumulator(layout, truth, basis)
            )
        self.kept = KeptModels(layout, sizes)
        self.failed = np.zeros(layout.variants, np.int64)
        self.reasons: dict[int, str] = {}
        self.findings: tuple[Finding, ...] = ()
        self.seconds = 0.0

    @property
    def sets(self) -> int:
        return self.kept.count

    def add(self, result: RoundResult) -> None:
        self.accumulator.add(result.index, result.scores)
        for scores, model in zip(result.scores, result.models, strict=True):
            self.kept.add(model)
            for variant, reason in scores.failures.items():
                self.failed[variant] += 1
                self.reasons.setdefault(variant, reason)
        self.findings += tuple(result.findings)
        self.seconds += result.seconds

    @single_threaded_blas()
    def snapshot(self) -> Snapshot:
        sums, failures = self.accumulator, (self.failed.copy(), dict(self.reasons))
        summary = summarise_folds(sums) if isinstance(sums, FoldAccumulator) else summarise(sums)
        summary = summary.times(sums.loss.scale(sums.layout.outputs))
        return Snapshot(summary, self.kept.so_far(), self.sets, *failures, self.seconds, self.findings)

    @single_threaded_blas()
    def arrays(self) -> dict[str, Array]:
        """As far as they are filled. They may be the live ones."""
        return {**self.accumulator.state(), **self.kept.so_far(), "failed": self.failed}

    def facts(self) -> dict[str, Any]:
        """The rest of its state, as the keywords of `restore`."""
        return {
            "sets": self.sets,
            "seconds": self.seconds,
            "reasons": self.reasons,
            "findings": self.findings,
        }

    @single_threaded_blas()
    def restore(
        self,
        arrays: Mapping[str, Array],
        sets: int,
        seconds: float,
        reasons: Mapping[int, str],
        findings: Sequence[Finding],
    ) -> None:
        """Takes over a copy of another's state. Raises a ValueError if the arrays do not fit."""
        self.kept.count, self.seconds = sets, seconds
        self.reasons, self.findings = dict(reasons), tuple(findings)
        # A store that the first sets are not in stays empty: later sets must not take their places.
        if "whole" not in arrays:
            self.kept.whole = self.kept.whole[:0]
        if "curves" in arrays and not arrays["curves"].size and sets:
            self.kept.curves = self.kept.curves[:0, :, :0]
        for name in arrays:
            if name.startswith("measure."):
                self.kept.measure(name.removeprefix("measure."))
        self.accumulator.restore(arrays)
        fill({**self.kept.so_far(), "failed": self.failed}, arrays)
