"""What casts doubt on an estimate, and the warnings that go with it."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import isfinite

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.errors import quoted
from bvdesk.findings import Finding, sentences
from bvdesk.tables.wording import counted, listed

NEAR_BASELINE = 0.8
COMMON_CLASS = 0.8  # of the rows, which makes the others rare
_RARE = "With a rare class, a low error rate says little."


def warnings_of(estimate: Estimate) -> list[str]:
    """The findings as sentences, then the remarks on how the table was read and split."""
    remarks = [remark for cases in estimate.case_sets for remark in cases.remarks]
    return sentences(findings_of(estimate), [*_fewer_rows(estimate), *remarks])


def findings_of(estimate: Estimate) -> list[Finding]:
    """Those about the table, the method, and each learner. All that are handled come after the others."""
    findings = [finding for cases in estimate.case_sets for finding in cases.findings]
    findings += _without_upper_end(estimate)
    findings += _no_better_than_constant(estimate)
    findings += (Finding("method", sentence) for sentence in _limits_of_method(estimate))
    findings += _without_diversity(estimate)
    for rows in estimate.by_learner:
        findings += [finding for row in rows for finding in row.snapshot.findings]
        findings += _about_learner(estimate, rows)
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.is_handled)


def _without_upper_end(estimate: Estimate) -> Iterator[Finding]:
    names = [
        rows[0].learner
        for rows in estimate.by_learner
        if (best := least_error(rows)) and best.terms["error"].is_open
    ]
    if names:
        yield Finding(
            "heavy_tail",
            f"A few rows carry most of the error of {listed(names, 6)}, so no interval holds: on new rows it "
            "may be far larger. Check the worst rows.",
        )


def _fewer_rows(estimate: Estimate) -> Iterator[str]:
    full = max(source.shape.learning_size for source in estimate.plan.sources)
    sources = {rows[0].learner: rows[0].source for rows in estimate.by_learner}
    held = [
        f"{name} from {one.shape.learning_size:,}"
        for name, one in sources.items()
        if one.folds and one not in estimate.plan.sources
    ]
    if held:
        yield (
            f"To save time, some learners learn from a sample of the {full:,} rows: {listed(held, 8)}. Each "
            "is tested on every row. To give one all the rows, leave out its max_rows."
        )


def _limits_of_method(estimate: Estimate) -> Iterator[str]:
    decomposition, sets = estimate.decomposition, estimate.experiment.learning_sets
    if decomposition.warning and not all(cases.knows_bayes_model for cases in estimate.case_sets):
        yield decomposition.warning
    if sets < decomposition.least_sets:
        yield (
            f"With fewer than {decomposition.least_sets} learning sets, this decomposition "
            "counts part of the variance as bias. Add sets, or choose Kohavi–Wolpert."
        )
    if not any(cases.folds for cases in estimate.case_sets):
        yield from estimate.loss.warnings(sets, any(cases.table_luck for cases in estimate.case_sets))


def _without_diversity(estimate: Estimate) -> Iterator[Finding]:
    names = [rows[0].learner for rows in estimate.by_learner if "diversity" not in rows[0].terms]
    if names and estimate.experiment.diversity:
        yield Finding(
            "no_diversity",
            f"No diversity is measured for {listed(names, 4)}. Only bagging, averages and bvdesk's own "
            "forests have it.",
        )


def _no_better_than_constant(estimate: Estimate) -> Iterator[Finding]:
    """About the learners that do not beat the baseline at any swept value."""
    known = ([row for row in own if isfinite(row.terms["error"].value)] for own in estimate.by_learner)
    rows = [best for own in known if all(map(_is_no_better, own)) and (best := least_error(own))]
    if not rows:
        return
    cases, constant, baseline = rows[0].source, rows[0].source.constant, rows[0].baseline
    assert constant is not None and baseline is not None
    who = listed([row.learner for row in rows], 4) + (" does" if len(rows) == 1 else " do")
    past = " of the past" * ("time" in cases.design.names)
    hint = " Check that the cases, and any classes, come in the order of y's."
    hint *= not estimate.origin.is_fitted_here
    finding = partial(Finding, "no_better")
    if not estimate.loss.scores_decisions:
        answer = "the classes' shares" if cases.class_names else f"the mean{past}, {constant[0]:.4g}"
        yield finding(
            f"{who} no better than always predicting {answer}, which errs {baseline.value:.3g}.{hint}"
        )
        return
    sentence = (
        f"{who} no better than always answering {quoted(cases.class_names[constant.argmax()])}, which errs "
        f"{baseline.value:.1%}."
    )
    if cases.design.is_balanced:
        yield finding(f"{who} no better than always giving the same answer, which errs {baseline.value:.1%}.")
    elif constant.max() < COMMON_CLASS or cases.weights is not None:
        yield finding(sentence + hint)
    elif estimate.experiment.problem.files:
        yield finding(
            f'{sentence} {_RARE} Set weight to "balanced", or use the log loss.',
            cure={"weight": "balanced"},
            cure_title="Balance the classes",
        )
    else:
        yield finding(f"{sentence} {_RARE} Give each class the same weight, or use the log loss.")


def _is_no_better(row: Row) -> bool:
    """A learner whose error is far lower may still be uncertain, and is left alone."""
    if row.baseline is None or not row.terms["error"].value >= NEAR_BASELINE * row.baseline.value > 0:
        return False
    return row.minus_baseline().high >= 0


def _about_learner(estimate: Estimate, rows: Sequence[Row]) -> Iterator[Finding]:
    if failing := [row for row in rows if row.failed]:
        failed, tried = sum(row.failed for row in failing), sum(row.sets for row in failing)
        reason = (failing[0].failure or "").rstrip(".")
        which = _which(estimate, failing)
        yield Finding(
            "failed_fits", f"{which}: {failed} of {tried} fits failed and are left out. The first: {reason}."
        )
    if missing := [row for row in rows if row.missed]:
        yield Finding(
            "missed_rows",
            f"{_which(estimate, missing)}: {counted(max(row.missed for row in missing), 'row')} got no "
            "prediction. Those may be the hard ones, so it is not ranked, and its error is that of the "
            "other rows.",
        )
    if clipped := [row for row in rows if row.clipped_share > 0]:
        share = f"{'up to ' * (len(clipped) > 1)}{100 * max(row.clipped_share for row in clipped):.3g}%"
        yield Finding(
            "clipped", f"{_which(estimate, clipped)}: {share} of the predictions {estimate.loss.clipping}."
        )
    if skewed := [row for row in rows if not estimate.loss.for_classes and _is_heavy_tailed(row)]:
        yield Finding(
            "heavy_tail",
            f"{_which(estimate, skewed)}: one learning set carries most of the error, "
            "so the estimates and their intervals are unreliable.",
        )
    if unconverged := [row for row in rows if row.measures.get("unconverged")]:
        fault = "some fits ran out of iterations before converging"
        if "nonzero" in unconverged[0].measures:
            fault = "some lasso fits did not converge, as their terms are nearly dependent. Raise ln λ"
        yield Finding("unconverged", f"{_which(estimate, unconverged)}: {fault}.")


def _is_heavy_tailed(row: Row) -> bool:
    if not (row.worst_share > 0.5 and row.sets - row.failed >= 10):
        return False
    rounding_noise = 1e-24 * float((row.source.truth**2).mean())  # ill-conditioned fits magnify it
    return row.terms["variance"].value > rounding_noise


def _which(estimate: Estimate, rows: Sequence[Row]) -> str:
    if estimate.sweep is None or not rows[0].position.is_swept:
        return rows[0].learner
    settings = [estimate.sweep.settings_at(row.position) for row in rows]
    values = [_together([swept.label(value) for swept, value in own]) for own in settings]
    shown = ", ".join(values if len(values) <= 4 else [*values[:2], "…", values[-1]])
    return f"{rows[0].learner} at {_together([swept.parameter for swept, _ in settings[0]])} = {shown}"


def _together(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"({', '.join(words)})"
