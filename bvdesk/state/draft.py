"""A lesson while it is being written, when it need not be valid, and the files that keep it meanwhile."""

import json
import re
import uuid
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import FieldPath, InputError
from bvdesk.figures.scene import Focus
from bvdesk.files import own_folder, read_bytes, shown_name
from bvdesk.lessons.lesson import Lesson, Step, find_control
from bvdesk.parameters import Settings
from bvdesk.state.editing.sweeps import is_swept
from bvdesk.storage.lesson_files import lesson_data, read_image
from bvdesk.storage.migrations import lesson_in_old_draft, old_drafts

StepData = dict[str, Any]
FOLDER = "unsaved-lessons"
MAX_BYTES = 100_000_000
_EDITORS_WORDS = {"steps": "step", "questions": "question", "id": "name", "answer": "key"}


def sliders_of(experiment: Experiment) -> dict[str, str]:
    """The parameters that a step can keep at hand: each one's title, by its name."""
    names = [
        "learning_size",
        "learning_sets",
        *(f"problem.{name}" for name in experiment.problem.parameters()),
    ]
    for number, learner in enumerate(experiment.learners, start=1):
        for depth, part in enumerate(learner.parts()):
            names += [f"learners.{number}.{'base.' * depth}{name}" for name in part.parameters()]
    return {
        name: ": ".join(filter(None, (control.owner, control.declared.title)))
        for name in names
        if (control := find_control(experiment, name))
        and control.declared.numeric
        and control.declared.slider
        and not is_swept(experiment, control.path)
    }


def unwrapped(text: str) -> str:
    """Without the line breaks that only kept the file's lines short."""
    if re.search(r"```|\||\$\$|\\begin|^#", text, re.MULTILINE):  # there, lines matter
        return text
    return re.sub(r"(?<=\S)\n(?!\n| *([-*+]|\d+[.)]) ) *", " ", text)


def _in_editors_words(field: FieldPath) -> str:
    """Such as "Step 1, question 2, name"."""
    parts = (f" {key + 1}" if isinstance(key, int) else f", {_EDITORS_WORDS.get(key, key)}" for key in field)
    return "".join(parts).removeprefix(", ").capitalize()


def _as_data(settings: Settings) -> dict[str, Any]:
    return settings.to_data()


class _StoredDraft(BaseModel):
    model_config = ConfigDict(defer_build=True)

    head: dict[str, Any]
    steps: list[StepData]


class Draft:
    """The lesson's keys and each step's, as plain values. Keys that no form edits stay as they are."""

    def __init__(self, lesson: Lesson) -> None:
        self.head: dict[str, Any] = {key: value for key, value in lesson if key != "steps"}
        self.steps: list[StepData] = [
            dict(step) | {"questions": stored.get("questions", [])}
            for step, stored in zip(lesson.steps, lesson_data(lesson)["steps"], strict=True)
        ]

    def to_json(self) -> str:
        """With its faults, which a lesson's file could not hold."""
        return json.dumps({"head": self.head, "steps": self.steps}, default=_as_data)

    @classmethod
    def from_json(cls, content: bytes) -> "Draft":
        """Raises a `ValueError` if it is not what `to_json` gives."""
        stored = _StoredDraft.model_validate(json.loads(content))
        # What is typed may have a fault, so it is taken as it is.
        typed = [
            {key: step.pop(key) for key in ("title", "text", "tries", "questions") if key in step}
            for step in stored.steps
        ]
        steps = [Step.parse(step | {"title": "Untitled step"}) for step in stored.steps]
        draft = cls(Lesson.parse({"title": "Untitled lesson", "steps": steps[:1]}))
        draft.head |= stored.head
        draft.steps = [
            dict(step) | {"title": "", "questions": []} | own for step, own in zip(steps, typed, strict=True)
        ]
        return draft

    def lesson(self) -> Lesson:
        """Raises an `InputError` that says, in the editor's words, where the first fault is."""
        if not self.head["title"].strip():
            raise InputError("The lesson needs a title.")
        used = {step["image"] for step in self.steps}
        images = {name: one for name, one in self.head["images"].items() if name in used}
        try:
            return Lesson.parse(self.head | {"images": images, "steps": self.steps})
        except InputError as error:
            raise InputError(f"{_in_editors_words(error.field)}: {error.reason}") from None

    def add_step(self, at: int, experiment: Experiment, view: str, focus: Focus) -> None:
        controls = ["learning_size"] * ("learning_size" in sliders_of(experiment))
        step = Step.parse({"experiment": experiment, "view": view, "focus": focus, "controls": controls})
        self.steps.insert(at, dict(step) | {"questions": []})

    def add_slide(self, at: int) -> None:
        self.steps.insert(at, dict(Step.parse({"title": "New slide"})) | {"questions": []})

    def set_image(self, at: int, path: Path) -> None:
        """Raises an `InputError` if the file is no picture."""
        encoded, images, name = read_image(path), self.head["images"], shown_name(path)
        names = (name if number == 1 else f"{number}/{name}" for number in count(1))
        name = next(one for one in names if images.get(one, encoded) == encoded)
        self.head["images"], self.steps[at]["image"] = images | {name: encoded}, name

    def retake_step(self, at: int, experiment: Experiment, view: str, focus: Focus) -> None:
        step = self.steps[at]
        controls = [name for name in step["controls"] if find_control(experiment, name)]
        published = step["published"] if experiment == step["experiment"] else ()
        step |= {
            "experiment": experiment,
            "view": view,
            "focus": focus,
            "controls": controls,
            "published": published,
            "cursor_stops": step["cursor_stops"] if experiment == step["experiment"] else (),
        }

    def add_question(self, at: int) -> dict[str, Any]:
        taken = {question["id"] for step in self.steps for question in step["questions"]}
        question = {
            "id": next(name for number in count(1) if (name := f"q{number}") not in taken),
            "text": "",
        }
        self.steps[at]["questions"].append(question)
        return question


def new_draft_path() -> Path:
    return own_folder(FOLDER) / f"{uuid.uuid4().hex}.json"


def kept_drafts() -> list[Path]:
    """Of editors both live and dead."""
    return [*own_folder(FOLDER).glob("*.json"), *old_drafts(own_folder(FOLDER))]


def read_draft(path: Path) -> Draft:
    if lesson := lesson_in_old_draft(path):
        return Draft(lesson)
    content = read_bytes(path, MAX_BYTES)
    try:
        return Draft.from_json(content)
    except ValueError:
        raise InputError(f"The kept lesson {path} is damaged.") from None
