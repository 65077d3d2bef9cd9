"""The coefficients of an estimator that follows scikit-learn's conventions."""

import numpy as np

from bvdesk.errors import foreign_code
from bvdesk.learners.base import Fit
from bvdesk.learners.explanations import Coefficients
from bvdesk.learners.scikit.fit import estimator_fit
from bvdesk.learning_set import LearningSet


def coefficients_of(fit: Fit, data: LearningSet) -> Coefficients | None:
    """Its `intercept_` and `coef_`, in the inputs' own units. None unless they score each output."""
    fitted = estimator_fit(fit)
    if fitted is None or not isinstance(data.x, np.ndarray):
        return None
    with foreign_code():
        slopes, constants = (getattr(fitted.estimator, name, None) for name in ("coef_", "intercept_"))
        is_pairwise = hasattr(fitted.estimator, "decision_function_shape") and len(fitted.present) > 2
    if not isinstance(slopes, np.ndarray) or constants is None or is_pairwise:
        return None
    slopes = np.atleast_2d(slopes).astype(float)
    # Of two classes, scikit-learn scores only the second.
    outputs = [0] if not data.classes else fitted.present[1:] if len(slopes) == 1 else fitted.present
    if slopes.shape != (len(outputs), data.x.shape[1]) or np.size(constants) not in (1, len(outputs)):
        return None
    constants = np.zeros(len(outputs)) + np.ravel(constants)
    if data.scaling:
        slopes = slopes / data.scaling.scale
        constants = constants - slopes @ data.scaling.offset
    values = np.zeros((1 + data.x.shape[1], data.outputs))
    values[:, outputs] = np.column_stack([constants, slopes]).T
    return Coefficients(("1", *data.input_names), values)
