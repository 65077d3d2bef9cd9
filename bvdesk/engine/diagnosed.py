"""What a diagnosis has found: a plain value that goes with an estimate, and that saved work holds."""

import json
from hashlib import sha256
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bvdesk.decomposition.intervals import SKEW, Interval, Skewed
from bvdesk.engine.plan import Plan
from bvdesk.findings import Finding

METRIC_TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
}
MULTIPLES = (2, 4)  # of the full size, at which the error is forecast
# Settings that change no fit of a diagnosis.
_IRRELEVANT = ("title", "learning_sets", "precision", "decomposition", "variance_sources")


def _marked(interval: Interval) -> Interval:
    """JSON keeps only the ends, so they say how it is to be shown."""
    is_skewed = interval.high - interval.value > SKEW * (interval.value - interval.low)
    return Skewed(**vars(interval)) if is_skewed else interval


Amount = Annotated[Interval, AfterValidator(_marked)]  # one that cannot be negative


def _has_both(forecasts: dict[int, Interval | None]) -> dict[int, Interval | None]:
    return {times: forecasts.get(times) for times in MULTIPLES}


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class CurvePoint(_Value):
    """The error of learning from so many rows."""

    rows: int = Field(ge=1)
    error: Amount


class LearnerDiagnosis(_Value):
    """One learner. What cannot be had is None, and a warning says why."""

    learner: str
    measured: list[CurvePoint]
    error: Amount | None  # at the full size, as are the next two
    variance: Amount | None
    bias2_at_least: float | None
    more_data: Annotated[
        dict[int, Amount | None], AfterValidator(_has_both)
    ]  # by the multiple of the full size
    metrics: dict[str, float]


class Region(_Value):
    """Rows where the best learner errs clearly more than elsewhere."""

    where: str
    rows: int
    error: Amount
    variance: Amount | None
    cause: str  # "variance", or "bias or noise"


class WorstRow(_Value):
    """A row that the best learner gets most wrong."""

    row: int
    label: str
    observed: str
    predicted: str
    error: float
    cause: str


class Advice(_Value):
    """A change, and how much it would lower the best learner's error."""

    sentence: str
    gain: Interval | None = None
    times: int | None = None  # the multiple of the rows, if the change is more data
    learner: dict[str, object] | None = None  # the settings, if it is another learner


class Diagnosis(_Value):
    """The learners as they would be if they learnt from all the rows."""

    key: str  # of what was diagnosed
    rows: int = Field(ge=1)
    loss: str
    loss_title: str
    setting: str
    baseline: Amount | None
    baseline_metrics: dict[str, float]
    noise_at_most: Amount | None
    noise_loss_title: str
    true_noise: float | None  # in that loss, where the problem is generated
    learners: list[LearnerDiagnosis]
    best: list[str]
    advice: list[Advice]
    regions: list[Region]
    worst_rows: list[WorstRow]
    findings: list[Finding]
    warnings: list[str]  # the findings' sentences, and all others
    share_done: float
    fits: int
    seconds: float


def diagnosis_key(plan: Plan) -> str:
    """Equal for plans that have the same diagnosis."""
    experiment, source = plan.experiment, plan.sources[0]
    unused = (*_IRRELEVANT, *["learning_size"] * bool(source.row_count))
    data = {key: value for key, value in experiment.to_data().items() if key not in unused}
    data["problem"] = experiment.problem.without_own_set().to_data() | dict.fromkeys(experiment.problem.files)
    return sha256(
        json.dumps([data, source.table and source.table.fingerprint], sort_keys=True).encode()
    ).hexdigest()
