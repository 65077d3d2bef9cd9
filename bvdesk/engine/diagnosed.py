"""What a diagnosis has found: a plain value that goes with an estimate, and that saved work holds."""

import json
from hashlib import sha256
from math import ceil, exp, isfinite, isinf, isnan, nan
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from bvdesk.decomposition.intervals import SKEW, Interval, RoundingError, Skewed
from bvdesk.decomposition.losses.catalogue import LossName
from bvdesk.engine.plan import Plan
from bvdesk.errors import InputError, folded, quoted, suggestion
from bvdesk.findings import Finding
from bvdesk.parameters import SweepValue

METRIC_TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
}
MULTIPLES = (2, 4)  # of the full size, at which the error is forecast
MOST_SHOWN = 8
# Settings that change no fit of a diagnosis.
_IRRELEVANT = ("title", "decomposition", "variance_sources")


def _with_open_end(stored: object) -> object:
    return stored | {"high": nan} if isinstance(stored, dict) and stored.get("high") is None else stored


def _marked(interval: Interval) -> Interval:
    """JSON keeps only the ends, so they say how it is to be shown."""
    if not isfinite(interval.value + interval.low) or isinf(interval.high):
        raise ValueError("an estimate is not a number")
    if interval.high == 0 or isinstance(interval, RoundingError):
        return Interval(0.0, 0.0, 0.0)
    is_skewed = interval.high - interval.value > SKEW * (interval.value - interval.low)
    return (Skewed if is_skewed else Interval)(**vars(interval))


def as_data(interval: Interval | None) -> dict[str, float | None] | None:
    """An open end is null."""
    return {end: None if isnan(one) else one for end, one in vars(interval).items()} if interval else None


# One that cannot be negative.
Amount = Annotated[
    Interval, BeforeValidator(_with_open_end), AfterValidator(_marked), PlainSerializer(as_data)
]


def _has_both(forecasts: dict[int, Interval | None]) -> dict[int, Interval | None]:
    return {times: forecasts.get(times) for times in MULTIPLES}


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class CurvePoint(_Value):
    """The error of learning from so many rows."""

    rows: int = Field(ge=1)
    error: Amount


class LearnerDiagnosis(_Value):
    """One learner. What cannot be had is None, and a warning says why."""

    learner: str  # with its swept values, if any
    sweep_value: SweepValue
    rows: int = Field(ge=1)  # that it learns from, which `max_rows` may hold below the full size
    measured: list[CurvePoint]
    error: Amount | None  # at the full size, as are the next two
    variance: Amount | None
    bias2_at_least: float | None
    more_data: Annotated[
        dict[int, Amount | None], AfterValidator(_has_both)
    ]  # by the multiple of the full size
    metrics: dict[str, float]
    learner_index: int | None = None  # shared by the swept values of one learner
    why_no_forecast: str | None = None
    ahead: list[CurvePoint] = []  # the forecast, as far as one is made
    cost: float | None = None  # of its decisions, for each case, if a class is sought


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
    settings: dict[str, Any] | None = None  # or else the table's keys that make the change


class Chosen(_Value):
    """The learner of least error, and the error to expect from picking it on this table."""

    learner: str
    sweep_value: SweepValue
    error: Amount
    is_clear: bool  # whether every other learner is surely worse
    beats_baseline: bool


class OtherAnswer(_Value):
    """The best learner for another question that the user may have meant."""

    assumes: str  # to follow "for"
    settings: dict[str, Any]  # the table's keys that make it the main answer
    learner: str
    error: Amount


class Operating(_Value):
    """What deciding at one threshold gives."""

    threshold: float
    recall: float
    precision: float | None  # None if there are hardly any alarms


class CalibrationBin(_Value):
    """Cases with like probabilities, and the share of them that are positive."""

    probability: float
    share: Amount  # its interval also spans the models of other tables


class Decision(_Value):
    """How well the chosen learner finds one class."""

    positive: str
    miss_cost: float | None
    leads: bool  # whether this ranks the learners, and makes the headline
    threshold: float
    is_calibrated: bool
    recall: Amount
    precision: Amount | None
    cost: Amount  # for each case
    flips: Amount | None  # the share of decisions that another table would change
    constant_cost: float  # of the better of always and never raising the alarm
    always_alarms: bool  # which that is
    curve: list[Operating]
    bins: list[CalibrationBin]


class Diagnosis(_Value):
    """The learners as they would be if they learnt from all the rows."""

    key: str  # of what was diagnosed
    rows: int = Field(ge=1)
    inputs: list[str]
    target: str
    loss: LossName
    setting: str
    guess: str  # what the baseline does, such as "always guessing the mean"
    baseline: Amount | None
    baseline_metrics: dict[str, float]
    noise_at_most: Amount | None
    noise_loss: LossName
    true_noise: float | None  # in that loss, where the problem is generated
    learners: list[LearnerDiagnosis]
    best: list[str]  # empty, as `chosen` is None, until every learner has been measured
    chosen: Chosen | None
    advice: list[Advice]
    regions: list[Region]
    worst_rows: list[WorstRow]
    findings: list[Finding]
    warnings: list[str]  # the findings' sentences, and all others
    split: dict[str, Any] | None = None  # as the JSON has it
    choice: str = ""  # what bvdesk chose about the table, in a sentence
    assumes: str = ""  # what the main answer is for, if another split gives another
    other_answers: list[OtherAnswer] = []
    decision: Decision | None = None
    # A prediction's standard deviation over other tables; under the error rate, the share that would flip.
    instability: Amount | None = None
    groups: int | None = None  # how many, if the rows are split by them
    share_done: float
    fits: int
    seconds: float


def diagnosis_key(plan: Plan) -> str:
    """Equal for plans that have the same diagnosis."""
    experiment, source = plan.experiment, plan.sources[0]
    # At the full size the run's own folds are what is diagnosed. Otherwise the diagnosis has its own.
    of_run = ("learning_sets", "precision", *["learning_size"] * bool(source.row_count))
    unused = (*_IRRELEVANT, *of_run * (not source.folds))
    data = {key: value for key, value in experiment.to_data().items() if key not in unused}
    data["problem"] = experiment.problem.without_own_set().to_data() | dict.fromkeys(experiment.problem.files)
    return sha256(
        json.dumps([data, source.table and source.table.fingerprint], sort_keys=True).encode()
    ).hexdigest()


def at_their_best(diagnosis: Diagnosis) -> list[LearnerDiagnosis]:
    """The measured learners or, if their swept values are too many to draw, each at its best one."""
    measured = {at: one for at, one in enumerate(diagnosis.learners) if one.error}
    if len(measured) <= MOST_SHOWN:
        return list(measured.values())
    best: dict[int, LearnerDiagnosis] = {}
    for at, one in measured.items():
        rival = best.setdefault(key := at if one.learner_index is None else one.learner_index, one)
        if one.error and rival.error and one.error.value < rival.error.value:
            best[key] = one
    return list(best.values())


def learner_named(diagnosis: Diagnosis, name: str | None) -> LearnerDiagnosis:
    """With no name, the chosen one."""
    if name is None and diagnosis.chosen is None:
        raise InputError("The diagnosis has not got as far as choosing a learner. Let it finish.")
    wanted = diagnosis.chosen.learner if name is None and diagnosis.chosen else str(name)
    found = [one for one in diagnosis.learners if one.learner == wanted]
    found += [one for one in diagnosis.learners if folded(one.learner) == folded(wanted)]
    if not found:
        names = [one.learner for one in diagnosis.learners]
        raise InputError(f"there is no learner {quoted(wanted)}. {suggestion(wanted, names)}", ("learner",))
    if found[0].error is None:
        raise InputError(f"{found[0].learner} has not been fitted to every fold.", ("learner",))
    return found[0]


class RowsNeeded(NamedTuple):
    """Groups, where the rows are split by them. `high` is None if it is out of sight."""

    value: int
    low: int
    high: int | None


def rows_needed(diagnosis: Diagnosis, learner: LearnerDiagnosis, error: float) -> RowsNeeded | None:
    """Inverts the learning curve, and each end of its band. None if no size within sight gets there."""
    points = [*learner.measured, *learner.ahead]
    chosen, own = diagnosis.chosen, learner.error
    luck = chosen.error.value - own.value if chosen and own and chosen.learner == learner.learner else 0.0
    sizes = np.log([one.rows * (diagnosis.groups or diagnosis.rows) / diagnosis.rows for one in points])

    def reached(errors: list[float]) -> int | None:
        above = np.flatnonzero(~(np.array(errors) <= error))
        if not errors or (above.size and above[-1] == len(errors) - 1):
            return None
        last = int(above[-1]) if above.size else None
        if last is None or isnan(errors[last]):
            return ceil(exp(sizes[0 if last is None else last + 1]) - 1e-6)
        return ceil(exp(np.interp(error, errors[last : last + 2][::-1], sizes[last : last + 2][::-1])) - 1e-6)

    value = reached([one.error.value + luck for one in points])
    if value is None:
        return None
    return RowsNeeded(
        value,
        reached([one.error.low for one in points]) or value,
        reached([one.error.high + luck for one in points]),
    )


def check_fitted(diagnosis: Diagnosis) -> None:
    if diagnosis.share_done == 1 and diagnosis.chosen is None:
        causes = [one.message for one in diagnosis.findings if one.code == "failed_fits"]
        raise InputError(" ".join(["No learner could be fitted to every fold.", *causes[:2]]))
