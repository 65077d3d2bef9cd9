"""What a student has put into a lesson: a name, answers and figures, with the results that they rest on."""

import struct
from collections.abc import Iterator, Mapping
from hashlib import sha256
from math import isfinite
from pathlib import PurePath
from typing import Any, Self
from unicodedata import category, normalize
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, field_validator

from bvdesk.decomposition.intervals import Interval, RoundingError
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.lessons.lesson import Lesson
from bvdesk.parameters import show_value

MAX_NAME, MAX_ANSWER = 100, 20_000  # characters
MAX_FIGURES = 100
_MAX_PIXELS = 40_000_000


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"
    )

    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class ResultRow(_Frozen):
    """One row of a table of results."""

    learner: str
    sweep_value: str | None  # as labels show it; None if the learner does not follow the sweep
    across_value: str | None
    terms: dict[str, tuple[float, float, float]]  # the value, and the ends of its interval


class Results(_Frozen):
    """A run's terms: all that marking needs of it."""

    rows: tuple[ResultRow, ...]
    changes: tuple[str, ...] = ()  # how its settings differ from the step's

    @classmethod
    def of(cls, estimate: Estimate, changes: tuple[str, ...] = ()) -> "Results":
        def shown(values: Any, at: int | None) -> str | None:
            return None if at is None else show_value(values.values[at])

        sweep = estimate.sweep
        rows = (
            ResultRow(
                learner=row.learner,
                sweep_value=shown(sweep, row.position.along),
                across_value=shown(sweep and sweep.across, row.position.across),
                terms={name: _ends(term) for name, term in row.terms.items() if isfinite(term.value)},
            )
            for row in estimate.rows
        )
        return cls(rows=tuple(rows), changes=changes)


def _ends(term: Interval) -> tuple[float, float, float]:
    if isinstance(term, RoundingError):  # which tables show as 0
        return 0.0, 0.0, 0.0
    value = float(term.value)
    return (value, float(term.low), float(term.high)) if isfinite(term.low + term.high) else (value,) * 3


class Answer(_Frozen):
    """An answer as it was typed. An empty one, to a prediction, means that the student passed."""

    text: str = Field(max_length=MAX_ANSWER)
    seen: Results | None = None  # what was on screen then, if the settings were not the step's


class Capture(_Frozen):
    """A figure that the student has kept for the report."""

    step: NonNegativeInt
    caption: str
    png: bytes = Field(repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return _size_of(self.png)

    @field_validator("png")
    @classmethod
    def _is_an_image(cls, png: bytes) -> bytes:
        width, height = _size_of(png) if png.startswith(b"\x89PNG\r\n\x1a\n") and len(png) > 24 else (0, 0)
        if not 0 < width * height <= _MAX_PIXELS:
            raise ValueError("not a figure")
        return png


def _size_of(png: bytes) -> tuple[int, int]:
    width, height = struct.unpack(">II", png[16:24])
    return width, height


class Record(_Frozen):
    """One student's way through one lesson."""

    origin: str = Field(default_factory=lambda: uuid4().hex)  # the same in every copy of the work
    student: str = Field(default="", max_length=MAX_NAME)
    student_number: str = Field(default="", max_length=MAX_NAME)
    seed_name: str = Field(default="", max_length=MAX_NAME)  # the name that fixed the learning sets
    answers: dict[str, Answer] = {}  # by the question's id
    runs: dict[int, Results] = {}  # each step's finished run with the step's own settings
    figures: tuple[Capture, ...] = Field(default=(), max_length=MAX_FIGURES)

    def answer_to(self, question_id: str) -> str:
        return self.answers[question_id].text if question_id in self.answers else ""

    @property
    def answer_count(self) -> int:
        return sum(bool(answer.text.strip()) for answer in self.answers.values())


def name_key(name: str) -> str:
    """Equal for one name however it is typed: in any case, width or spacing, with accents composed or not."""
    folded = normalize("NFKD", normalize("NFKD", name).casefold())
    # Turkish has a dotted capital I and a dotless small one.
    folded = folded.replace("ı", "i").replace("i\N{COMBINING DOT ABOVE}", "i").replace("’", "'")
    return " ".join("".join(letter for letter in folded if category(letter) != "Cf").split())


def taught_experiment(lesson: Lesson, step: int, seed_name: str = "") -> Experiment:
    """A step's experiment as a student meets it: under the lesson's title and, if so, with their own seed."""
    experiment = lesson.steps[step].experiment_or_idle
    changes: dict[str, object] = {"title": experiment.title or lesson.title}
    if lesson.personal_seed and (name := name_key(seed_name)):
        changes["seed"] = int.from_bytes(sha256(f"{experiment.seed} {name}".encode()).digest()[:6])
    return experiment.model_copy(update=changes)


def changes_from(taught: Experiment, own: Experiment) -> tuple[str, ...]:
    """The settings of `own` that differ, such as "problem.noise = 0.5". A table's folder does not count."""
    return tuple(f"{key} = {show_value(value)[:60]}" for key, value in changed_settings(taught, own).items())


def changed_settings(taught: Experiment, own: Experiment) -> dict[str, Any]:
    """The same settings, by names such as "learners.1.k". The value is None where `own` has none."""
    if taught == own:
        return {}
    before, after = _settings(taught), _settings(own)
    return {key: after.get(key) for key in {**after, **before} if before.get(key) != after.get(key)}


def _settings(experiment: Experiment) -> dict[str, object]:
    data = experiment.model_copy(update={"title": None}).to_data()
    data["problem"] |= {key: PurePath(path).name for key, path in experiment.problem.files.items()}
    data["problem"].pop("own_set", None)  # it changes no term
    data["learners"] = dict(enumerate(data["learners"], start=1))
    return dict(_flattened(data))


def _flattened(data: Mapping[Any, object], place: str = "") -> Iterator[tuple[str, object]]:
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{place}{key}.")
        else:
            yield f"{place}{key}", value
