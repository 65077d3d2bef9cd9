"""Scores for choosing among learners on one learning set. Less is better; infinity is ineligible."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from math import inf, log, sqrt

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, SeparateFits, fit_variants
from bvdesk.learners.linear.basis import BasisModel
from bvdesk.learners.linear.lasso import LassoFit
from bvdesk.learners.linear.ridge import Evidence, RidgeFit, Spectrum, rounding_floor
from bvdesk.learners.selection.nested import NestedPolynomials
from bvdesk.learning_set import Array, LearningSet, Shape


def structural_risk(error: float, parameters: float, rows: int) -> float:
    ratio = max(parameters / rows, 1e-300)
    confidence = 1 - sqrt(ratio - ratio * log(ratio) + log(rows) / (2 * rows))
    return error / confidence if confidence > 0 else inf


def description_length(error: float, parameters: float, rows: int) -> float:
    return (rows * log(error) + parameters * log(rows)) / 2


def akaike(error: float, parameters: float, rows: int) -> float:
    return rows * log(error) + 2 * parameters


def held_out_error(
    candidates: Sequence[Learner],
    data: LearningSet,
    folds: Iterable[tuple[Array, Array]],
    seed: int,
) -> Array:
    """The mean loss over folds, each with masks over the rows to learn from and to test on."""
    counts = _first_copies(data)
    if nested := NestedPolynomials.of(candidates, data):
        first = list(islice(folds := iter(folds), nested.most_folds + 1))
        if (errors := nested.held_out_errors(first, counts)) is not None:
            return np.maximum(errors, rounding_floor(data.y))
        folds = chain(first, folds)
    total, tested = np.zeros(len(candidates)), 0
    for learning, mask in folds:
        if learning.any() and mask.any():
            total += _summed_loss(candidates, data, ~learning, mask & counts, seed)
            tested += int(np.count_nonzero(mask & counts))
    if not tested:
        return np.full(len(candidates), inf)
    return total / tested if data.classes else np.maximum(total / tested, rounding_floor(data.y))


def hat_leave_one_out(candidates: Sequence[Learner], data: LearningSet) -> Array:
    """Without its m copies, a row's residual is e / (1 − m·h), where h is its leverage."""
    identities = data.identities
    _, rows, copies = np.unique(identities, return_index=True, return_counts=True)
    if len(rows) < 2:
        return np.full(len(candidates), inf)
    nested = NestedPolynomials.of(candidates, data)
    if nested and (errors := nested.leave_one_out_errors(rows, copies)) is not None:
        return np.maximum(errors, rounding_floor(data.y))
    scores = []
    for candidate, (fit, variant) in zip(candidates, _ridge_fits(candidates, data), strict=True):
        spectrum, penalty = fit.spectrum(variant), fit.penalties[variant]
        slack = 1 - copies * spectrum.leverages(penalty)[rows]
        # Where the model must pass through a row, the formula is 0 / 0.
        is_sound = slack > 1e-8
        total = np.sum((spectrum.residuals(penalty)[rows[is_sound]] / slack[is_sound]) ** 2)
        for row in rows[~is_sound]:
            total += _summed_loss([candidate], data, identities == identities[row], np.array([row]), 0)[0]
        scores.append(total / len(rows))
    return np.maximum(scores, rounding_floor(data.y))


def penalised_error(
    formula: Callable[[float, float, int], float], candidates: Sequence[Learner], data: LearningSet
) -> Array:
    """A formula in the training error, the degrees of freedom and the number of distinct rows.

    A model that leaves less than one degree of freedom has an error near 0, and would always win.
    """
    distinct = data.take(np.flatnonzero(_first_copies(data)))
    errors, freedom = _training(candidates, distinct).tolist()
    rows, floor = len(distinct), rounding_floor(distinct.y)
    return np.array(
        [
            formula(max(error, floor), parameters, rows) if parameters < rows - 1 + 1e-6 else inf
            for error, parameters in zip(errors, freedom, strict=True)
        ]
    )


def negative_log_evidence(candidates: Sequence[Learner], data: LearningSet, penalty_varies: bool) -> Array:
    """No penalty is no prior, and so no evidence: such a basis is judged at its likeliest λ.

    That would be unfair where the candidates differ in their penalty, so there it is ineligible.
    """
    distinct = data.take(np.flatnonzero(_first_copies(data)))
    models = [one for one in candidates if isinstance(one, BasisModel)]
    bases = [one.features(distinct) for one in models]
    spectra = {}
    for features in dict.fromkeys(bases):
        checkpoint()
        spectra[features] = Spectrum(features, distinct)
    evidence = Evidence([spectra[features] for features in bases])
    ln_lambdas = np.array(
        [np.nan if isinstance(one.ln_lambda, str | None) else one.ln_lambda for one in models]
    )
    if np.isnan(ln_lambdas).any():
        ln_lambdas = np.where(np.isnan(ln_lambdas), evidence.likeliest_ln_lambdas(), ln_lambdas)
    is_ineligible = [penalty_varies and one.ln_lambda is None for one in models]
    return np.where(is_ineligible, inf, -evidence.logarithm(ln_lambdas[:, None])[:, 0])


def suitable(candidates: Sequence[Learner], data: LearningSet) -> list[int]:
    """The positions of the candidates that can be fitted to these rows."""
    shape = Shape(data.x.shape[1], data.classes, len(data))
    return [position for position, candidate in enumerate(candidates) if not candidate.refusal(shape)]


def _first_copies(data: LearningSet) -> Array:
    if data.row_ids is None:
        return np.ones(len(data), dtype=bool)
    mask = np.zeros(len(data), dtype=bool)
    mask[np.unique(data.identities, return_index=True)[1]] = True
    return mask


def _summed_loss(
    candidates: Sequence[Learner], data: LearningSet, held: Array, tested: Array, seed: int
) -> Array:
    """Squared errors, or mistakes, on the `tested` rows after learning without the `held` ones."""
    checkpoint()
    rest = data.take(np.flatnonzero(~held))
    losses = np.full(len(candidates), inf)
    if eligible := suitable(candidates, rest):
        fit = fit_variants([candidates[position] for position in eligible], rest, seed)
        predictions, y = fit.decide(data.x[tested]), data.y[tested]
        each = predictions.argmax(axis=2) != y if data.classes else (predictions[:, :, 0] - y) ** 2
        losses[eligible] = each.sum(axis=1)
    return np.where(np.isnan(losses), inf, losses)


def _training(candidates: Sequence[Learner], data: LearningSet) -> Array:
    """(2, candidates): the basis models' mean squared errors on their own rows, and degrees of freedom."""
    nested = NestedPolynomials.of(candidates, data)
    if nested and (fitted := nested.residuals_and_leverages()):
        return np.array([(fitted[0] ** 2).mean(axis=0), fitted[1].sum(axis=0)])
    fits = [fit for fit in _fits(candidates, data) if isinstance(fit, RidgeFit | LassoFit)]
    return np.concatenate([fit.training() for fit in fits], axis=1)


def _fits(candidates: Sequence[Learner], data: LearningSet) -> Sequence[Fit]:
    """One for all the candidates, or one for each."""
    fit = fit_variants(candidates, data, 0)
    return fit.fits if isinstance(fit, SeparateFits) else [fit]


def _ridge_fits(candidates: Sequence[Learner], data: LearningSet) -> list[tuple[RidgeFit, int]]:
    """For each basis model, the fit that holds it and its place there."""
    ridges = [part for part in _fits(candidates, data) if isinstance(part, RidgeFit)]
    return [(ridge, variant) for ridge in ridges for variant in range(len(ridge.penalties))]
