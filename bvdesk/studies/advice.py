"""What would lower the chosen learner's error: measured and forecast gains, the greatest first."""

from collections.abc import Iterable, Iterator

import numpy as np

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.diagnosed import Advice, WorstRow
from bvdesk.engine.estimate import Row
from bvdesk.figures.plain_words import PlainWords
from bvdesk.learners.log_scale import LogScale
from bvdesk.studies.learning_curve import LearningCurve
from bvdesk.studies.ranking import EQUAL, is_ranked
from bvdesk.tables.settings import Aims

LEAST_GAIN = 0.02  # of the error; less is not worth a change
LEAST_DATA_GAIN = 0.06  # twice the rows cost more than a change
NEGLIGIBLE = 1e-8  # of the baseline's error
NEAR_CEILING = 1.15  # times the ceiling
OUTLIER_SHARE = 0.4  # of the error


def beats_baseline(row: Row) -> bool:
    """On few blocks of time the paired gap is as unsteady as the baseline, so the error's end counts too."""
    baseline, error = row.baseline, row.terms["error"]
    if baseline is None or error.value >= (1 - EQUAL) * baseline.value:
        return False
    return row.minus_baseline().high < 0 or error.high < baseline.value


def is_exact(row: Row) -> bool:
    """Whether no error worth speaking of is left."""
    negligible = max(
        row.snapshot.summary.rounding_error, NEGLIGIBLE * row.baseline.value if row.baseline else 0
    )
    return not row.terms["error"].value > negligible


def advice_for(
    winner: Row,
    error: float,
    curve: LearningCurve,
    tried: Iterable[Row],
    ceiling: Interval,
    words: PlainWords,
) -> list[Advice]:
    """`error` is the headline's, which a gain is stated from."""
    options = [*_more_data(winner, curve), *_other_learners(winner, tried)]
    clear = [one for one in options if one.gain and one.gain.low > 0 and one.gain.value > LEAST_GAIN * error]
    advice = [
        one.model_copy(update={"sentence": f"{one.sentence} {words.change(error, error - one.gain.value)}."})
        for one in sorted(clear, key=lambda one: -one.gain.value if one.gain else 0)
        if one.gain
    ]
    if advice:
        return advice
    if not beats_baseline(winner):
        sentence = "No learner clearly beats guessing on this table. Other inputs are the likeliest help."
    elif error <= NEAR_CEILING * ceiling.value and not ceiling.is_open:
        sentence = (
            "The error is about as low as any learner tried could get with these inputs. Better inputs are "
            "the likeliest way to lower it much."
        )
    else:
        sentence = "Cannot tell from this table: no change that was tried clearly lowers the error."
    return [Advice(sentence=sentence)]


def about_an_outlier(winner: Row, worst: Iterable[WorstRow]) -> Iterator[Advice]:
    """A mistyped target can outweigh all else."""
    weights = 1 if winner.source.weights is None else winner.source.weights
    errors, row = np.nan_to_num(winner.pointwise["error"] * weights), next(iter(worst), None)
    if row and not winner.source.class_names and (share := errors.max() / errors.sum()) > OUTLIER_SHARE:
        named = f"the row {row.label}, with the target {row.observed}"
        yield Advice(sentence=f"First check {named}: it alone makes {share:.0%} of the error.")


def _more_data(winner: Row, curve: LearningCurve) -> Iterator[Advice]:
    """Only where the measured curve falls. On pure noise it does too, but towards nothing of use."""
    error, gain = winner.terms["error"], curve.gain(2)
    is_large = gain is not None and gain.value > LEAST_DATA_GAIN * error.value and not error.is_open
    if is_large and curve.falls_clearly and beats_baseline(winner):
        rows = 2 * winner.source.shape.learning_size
        change = f"Twice the data ({rows:,} rows)"
        if winner.source.shape.learning_size < winner.source.row_count:
            change = f"Raising its max_rows to {rows:,}"
        yield Advice(sentence=f"{change} is forecast to lower", gain=gain, times=2)


def _other_learners(winner: Row, tried: Iterable[Row]) -> Iterator[Advice]:
    for row in filter(is_ranked, tried):
        advice = Advice(sentence=f"{row.learner} would lower", gain=winner.minus(row, "error"))
        if (
            isinstance(row.settings, LogScale)
            and isinstance(row.source.problem, Aims)
            and not row.source.is_on_log_scale
        ):
            yield advice.model_copy(
                update={
                    "sentence": f'{row.learner} (scale = "log") would lower',
                    "settings": {"scale": "log"},
                }
            )
        else:
            can_be_added = row.source.problem.origin.can_continue
            yield advice.model_copy(update={"learner": row.settings.to_data() if can_be_added else None})
