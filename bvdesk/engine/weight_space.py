"""A fast way for models that are linear in the weights of one basis: it never predicts at the test cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.predictions import Scores, checked_loss
from bvdesk.engine.kept_models import KeptModel, KeptSizes
from bvdesk.learners.base import Learner, SharedBasis
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.base import Source, frozen

MOST_TERMS = 64
MOST_CELLS = 500_000  # in the basis, whose factorisation Stop cannot interrupt
TRAINING_CASES = 2000  # of a larger learning set, so many rows give the training error


@dataclass(frozen=True, eq=False)
class WeightSpace:
    """Some variants' basis functions at a source's test cases, which with the truth span every residual."""

    model: SharedBasis
    source: Source
    basis: Array  # (terms + 1, cases), orthonormal
    coordinates: Array  # (terms + 1, terms + 1): of each basis function, and last of the truth

    @classmethod
    def of(cls, variants: Sequence[Learner], source: Source, layout: Layout) -> "WeightSpace | None":
        """None where it would not give the same terms, or would be no quicker."""
        shape = source.shape
        is_plain = layout.pools_squares and layout.scalars == ("train_error",) and source.knows_bayes_model
        if not is_plain or shape.classes or shape.estimand != "mean" or shape.learning_size > TRAINING_CASES:
            return None
        # The sums hold the square of this many numbers, where the plain way has one for each case.
        most_terms = min(MOST_TERMS, MOST_CELLS // layout.cases, int(np.sqrt(2 * layout.cases)) - 1)
        model = variants[0].shared_basis(variants, lambda: source.learning_set(0), most_terms)
        if model is None:
            return None
        with np.errstate(all="ignore"):
            design = model.design(source.test_inputs)
            if not model.is_steady(design, shape.learning_size):
                return None
        return cls(model, source, *_factors(np.vstack([design, source.truth.T]).tobytes(), len(design) + 1))

    @cached_property
    def _at_display(self) -> Array:
        assert self.source.display is not None
        return self.model.design(self.source.display.points)

    def scored(
        self, sets: Sequence[LearningSet], first_number: int, sizes: KeptSizes
    ) -> list[tuple[Scores, KeptModel]]:
        """Of successive learning sets. Each has the same digits, whichever others come with it."""
        weights, train_errors = self.model.fit(sets)
        residuals = weights @ self.coordinates[:-1]
        residuals -= self.coordinates[-1]
        losses = np.vecdot(residuals, residuals) / self.source.case_count
        at_watched = self.model.design(self.source.test_inputs[: sizes.watched_cases])
        watched = iter((weights[: max(0, sizes.watched_sets - first_number)] @ at_watched)[..., None])
        drawn = weights[: max(0, sizes.curve_sets - first_number)]
        curves = iter((drawn @ self._at_display)[..., None] if len(drawn) else ())
        results = []
        for own, loss, train_error in zip(residuals, losses, train_errors, strict=True):
            loss, failures = checked_loss(loss)
            scores = Scores(own[None], loss, {"train_error": train_error}, None, failures)
            results.append((scores, KeptModel(next(curves, None), next(watched, None))))
        return results


@lru_cache(maxsize=2)  # another noise, set size or λ leaves them as they were
def _factors(functions: bytes, count: int) -> tuple[Array, Array]:
    """An orthonormal basis for so many functions of the cases, and their coordinates in it."""
    q, r = np.linalg.qr(np.frombuffer(functions).reshape(count, -1).T)
    return frozen(np.ascontiguousarray(q.T)), frozen(np.ascontiguousarray(r.T))
