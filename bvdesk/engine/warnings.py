"""The warnings that go with an estimate, as whole sentences."""

from collections.abc import Iterator, Sequence

from bvdesk.engine.estimate import Estimate, Row


def warnings_of(estimate: Estimate) -> list[str]:
    sentences = [sentence for source in estimate.plan.sources for sentence in source.warnings]
    sentences += _about_method(estimate)
    for index, snapshots in enumerate(estimate.snapshots):
        sentences += [sentence for snapshot in snapshots for sentence in snapshot.warnings]
        sentences += _about_learner(estimate, estimate.rows_of(index))
    return list(dict.fromkeys(sentences))


def _about_method(estimate: Estimate) -> Iterator[str]:
    on_table = not all(source.knows_bayes_model for source in estimate.plan.sources)
    if on_table and estimate.scheme in ("domingos", "james", "breiman"):
        yield (
            "This decomposition rests on each row's most voted class, so on a table its bias and variance "
            "drift as sets are added. Kohavi and Wolpert's does not."
        )
    if estimate.scheme == "log" and on_table:
        yield "Under the log loss the variance pools rounds that share rows, so it comes out too low."
    elif estimate.scheme == "log" and estimate.experiment.learning_sets < 30:
        yield "Under the log loss the variance comes out too low with so few learning sets."


def _about_learner(estimate: Estimate, rows: Sequence[Row]) -> Iterator[str]:
    if failing := [row for row in rows if row.failed]:
        failed, tried = sum(row.failed for row in failing), sum(row.sets for row in failing)
        reason = (failing[0].failure or "").rstrip(".")
        which = _which(estimate, failing)
        yield f"{which}: {failed} of {tried} fits failed and are left out. The first: {reason}."
    squared = estimate.plan.loss == "squared"
    if skewed := [row for row in rows if squared and _is_heavy_tailed(row)]:
        yield (
            f"{_which(estimate, skewed)}: one learning set carries most of the error, "
            "so the estimates and their intervals are unreliable."
        )
    if unconverged := [row for row in rows if row.measures.get("unconverged")]:
        yield f"{_which(estimate, unconverged)}: some fits ran out of iterations before converging."


def _is_heavy_tailed(row: Row) -> bool:
    if not (row.worst_share > 0.5 and row.sets - row.failed >= 10):
        return False
    rounding_noise = 1e-24 * float((row.source.truth**2).mean())  # ill-conditioned fits magnify it
    return row.terms["variance"].value > rounding_noise


def _which(estimate: Estimate, rows: Sequence[Row]) -> str:
    sweep = estimate.experiment.sweep
    if sweep is None or rows[0].sweep_index is None:
        return rows[0].learner
    values = [sweep.label(row.sweep_value) for row in rows]
    listed = ", ".join(values if len(values) <= 4 else [*values[:2], "…", values[-1]])
    return f"{rows[0].learner} at {sweep.parameter} = {listed}"
