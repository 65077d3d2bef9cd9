"""Ridge fits to many learning sets at once, in one basis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.learners.linear.features import Features, finite
from bvdesk.learning_set import Array, LearningSet

WORST_CONDITION = 1e9  # of ΦᵀΦ + λI; beyond it, squares of wild fits would drown the variance at calm inputs


@dataclass(frozen=True, eq=False)
class RidgeBatch:
    """The `SharedBasis` of variants whose λs are all given."""

    features: Features
    penalties: Array

    def design(self, x: Array) -> Array:
        return self.features.design(x)

    def is_steady(self, design: Array, rows: int) -> bool:
        return bool(rows * (design**2).sum(axis=0).max() < WORST_CONDITION * self.penalties.min())

    def fit(self, sets: Sequence[LearningSet]) -> tuple[Array, Array]:
        y = np.array([data.y for data in sets])[:, None, :]
        design = finite(self.design(np.concatenate([data.x for data in sets])))
        u, sigma, vt = np.linalg.svd(design.T.reshape(len(sets), -1, len(design)), full_matrices=False)
        sigma = sigma[:, None, :]
        rotated = sigma * (y @ u) / (sigma**2 + self.penalties[:, None])
        residuals = (rotated * sigma) @ u.mT - y
        return rotated @ vt, np.vecdot(residuals, residuals) / y.shape[2]
