"""The warnings that go with an estimate, as whole sentences."""

from collections.abc import Iterator, Sequence

from bvdesk.engine.estimate import Estimate, Row


def warnings_of(estimate: Estimate) -> list[str]:
    sentences = [sentence for cases in estimate.case_sets for sentence in cases.warnings]
    if estimate.decomposition.warning and not all(cases.knows_bayes_model for cases in estimate.case_sets):
        sentences.append(estimate.decomposition.warning)
    experiment, shares_rows = estimate.experiment, any(cases.table_luck for cases in estimate.case_sets)
    sets = experiment.learning_sets if experiment else min(row.sets for row in estimate.rows)
    sentences += estimate.loss.warnings(sets, shares_rows)
    for rows in estimate.by_learner:
        sentences += [sentence for row in rows for sentence in row.snapshot.warnings]
        sentences += _about_learner(estimate, rows)
    return list(dict.fromkeys(sentences))


def _about_learner(estimate: Estimate, rows: Sequence[Row]) -> Iterator[str]:
    if failing := [row for row in rows if row.failed]:
        failed, tried = sum(row.failed for row in failing), sum(row.sets for row in failing)
        reason = (failing[0].failure or "").rstrip(".")
        which = _which(estimate, failing)
        yield f"{which}: {failed} of {tried} fits failed and are left out. The first: {reason}."
    if clipped := [row for row in rows if row.clipped_share > 0]:
        share = f"{'up to ' * (len(clipped) > 1)}{100 * max(row.clipped_share for row in clipped):.3g}%"
        yield f"{_which(estimate, clipped)}: {share} of the predictions {estimate.loss.clipping}."
    if skewed := [row for row in rows if not estimate.loss.for_classes and _is_heavy_tailed(row)]:
        yield (
            f"{_which(estimate, skewed)}: one learning set carries most of the error, "
            "so the estimates and their intervals are unreliable."
        )
    if unconverged := [row for row in rows if row.measures.get("unconverged")]:
        yield f"{_which(estimate, unconverged)}: some fits ran out of iterations before converging."


def _is_heavy_tailed(row: Row) -> bool:
    if not (row.worst_share > 0.5 and row.sets - row.failed >= 10):
        return False
    rounding_noise = 1e-24 * float((row.cases.truth**2).mean())  # ill-conditioned fits magnify it
    return row.terms["variance"].value > rounding_noise


def _which(estimate: Estimate, rows: Sequence[Row]) -> str:
    if estimate.sweep is None or not rows[0].position.is_swept:
        return rows[0].learner
    settings = [estimate.sweep.settings_at(row.position) for row in rows]
    values = [" / ".join(swept.label(value) for swept, value in own) for own in settings]
    listed = ", ".join(values if len(values) <= 4 else [*values[:2], "…", values[-1]])
    return f"{rows[0].learner} at {' / '.join(swept.parameter for swept, _ in settings[0])} = {listed}"
