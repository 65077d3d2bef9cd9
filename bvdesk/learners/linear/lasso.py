"""Least squares with the penalty λ‖w‖₁ and a free constant, for every λ from one path."""

from collections.abc import Sequence

import numpy as np

from bvdesk.learners.base import Fit
from bvdesk.learners.explanations import Coefficients
from bvdesk.learners.linear.features import Features, finite, remembered_design
from bvdesk.learners.linear.homotopy import is_optimal, lasso_path
from bvdesk.learners.linear.ridge import RidgeFit
from bvdesk.learning_set import Array, LearningSet


class LassoFit(Fit):
    """Lasso fits, one for each λ. With no λ, it is the plain least-squares fit."""

    def __init__(self, features: Features, data: LearningSet, ln_lambdas: Sequence[float | None]) -> None:
        self.features, self.data = features, data
        self.is_free = np.array([ln_lambda is None for ln_lambda in ln_lambdas])
        self.free = RidgeFit(features, data, [None]) if self.is_free.any() else None
        penalties = np.exp([np.inf if ln_lambda is None else ln_lambda for ln_lambda in ln_lambdas])
        columns = finite(features.design(data.x))[1:]
        # Centring takes the constant out. Less its first value, a constant column is exactly 0.
        centred = columns - columns[:, :1]
        centred -= centred.mean(axis=1, keepdims=True)
        y, given = data.y - data.y.mean(), ~self.is_free
        self.weights = np.zeros((len(penalties), len(columns) + 1))
        self.has_converged = np.ones(len(penalties), bool)
        self.weights[given, 1:] = slopes = lasso_path(centred, y, penalties[given])
        self.has_converged[given] = is_optimal(centred, y, penalties[given], slopes)
        self.weights[:, 0] = data.y.mean() - self.weights[:, 1:] @ columns.mean(axis=1)

    def predict(self, x: Array) -> Array:
        predictions = (self.weights @ remembered_design(self.features, x))[:, :, None]
        if self.free:
            predictions[self.is_free] = self.free.predict(x)
        return np.asarray(predictions)

    def training(self) -> tuple[Array, Array]:
        """As for ridge. The weights other than 0 are an unbiased estimate of the degrees of freedom."""
        errors = ((self.predict(self.data.x)[:, :, 0] - self.data.y) ** 2).mean(axis=1)
        freedom = 1.0 + np.count_nonzero(self.weights[:, 1:], axis=1)
        if self.free:
            errors[self.is_free], freedom[self.is_free] = self.free.training()
        return errors, freedom

    def measures(self, variant: int) -> dict[str, float]:
        if self.is_free[variant]:
            return {}
        nonzero = np.count_nonzero(self.weights[variant, 1:])
        return {"nonzero": float(nonzero), "unconverged": float(not self.has_converged[variant])}

    def explain(self, variant: int) -> Coefficients:
        if self.free and self.is_free[variant]:
            return self.free.explain(0)
        return self.features.coefficients(self.weights[variant][:, None], self.data)
