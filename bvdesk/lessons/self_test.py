"""Test yourself: questions on freshly drawn experiments, whose keys are computed."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.compare import COMPARE, Stack, stacked_panel
from bvdesk.figures.views.fits import FITS
from bvdesk.figures.wording import term_text
from bvdesk.lessons.checking import estimate_of
from bvdesk.lessons.questions import Question
from bvdesk.problems.table_store import TableStore

LEAD = 1.5  # the largest term's interval must start at so many times the end of every other
CLEAR, SAME = 1.2, 1.15  # a change exceeds this ratio between the intervals; no change stays within that
NOTICEABLE = 0.03  # of the error: a term below it is too small to ask about
MOST_DRAWS = 40
OWED = 2  # right answers, before a missed kind stops coming back
OUTCOMES = {"falls": "It will fall", "stays": "It will stay about the same", "rises": "It will rise"}
_SIGNS = {  # how each term shows in a picture of fits
    "noise": "the cases lie far from the truth itself, which no learner can mend",
    "bias2": "the average misses the truth, so the learner errs in the same way every time",
    "variance": "what is learnt differs widely from one learning set to the next",
}


@dataclass(frozen=True)
class Kind:
    """A family of questions. One without a `change` asks for the largest term."""

    id: str
    chapter: str
    setting: str  # its words in braces are the drawn values
    draws: Mapping[str, Sequence[Any]]
    experiment: Mapping[str, Any]  # a text in braces stands for a drawn value
    change: str = ""
    after: Mapping[str, Any] | None = None  # the keys of the experiment that the change replaces
    whys: Mapping[str, Mapping[str, str]] | None = None  # by term, and by what becomes of it


@dataclass(frozen=True)
class Trial:
    """One question, with the picture to judge from and the one that settles it."""

    kind: Kind
    experiment: Experiment
    setting: str
    question: Question
    picture: Figure
    outcome: Figure


@cache
def kinds() -> list[Kind]:
    data = tomllib.loads((files("bvdesk.resources") / "self-test.toml").read_text(encoding="utf-8"))
    return [Kind(**one) for one in data["kinds"]]


def tested_chapters() -> list[str]:
    return list(dict.fromkeys(kind.chapter for kind in kinds()))


def next_kind(chapter: str, owed: Sequence[str], asked: Sequence[str], random: Random) -> Kind:
    """A missed kind comes back as every second question. Otherwise it is one that has waited longest.

    With no `chapter`, it is of any. `asked` holds the ids so far, the latest last.
    """
    offered = [kind for kind in kinds() if chapter in ("", kind.chapter)]
    missed = [kind for kind in offered if kind.id in owed]
    if missed and not (asked and asked[-1] in owed):
        offered = missed
    latest = {name: at for at, name in enumerate(asked)}
    return min(random.sample(offered, len(offered)), key=lambda kind: latest.get(kind.id, -1))


def owed_after(owed: Sequence[str], kind: Kind, is_right: bool) -> list[str]:
    """A kind stands in the list once for each right answer that it still needs."""
    count = max(0, owed.count(kind.id) - 1) if is_right else OWED
    return [name for name in owed if name != kind.id] + [kind.id] * count


def draw_trial(kind: Kind, random: Random) -> Trial:
    """Draws until a case is clear."""
    for _ in range(MOST_DRAWS):
        checkpoint()
        if trial := _trial(kind, random):
            return trial
    raise InputError("Every case that was drawn was too close to call. Ask for the next question.")


def largest_term(terms: Mapping[str, Interval]) -> str | None:
    """None if it is too close to call."""
    largest = max(terms, key=lambda name: terms[name].value)
    others = (one for name, one in terms.items() if name != largest)
    return largest if all(terms[largest].low > LEAD * one.high for one in others) else None


def outcome_of(before: Interval, after: Interval, error: float) -> str | None:
    """One of `OUTCOMES`, or None if it is too close to call."""
    if not max(before.value, after.value) > NOTICEABLE * error:
        return None
    if after.low > CLEAR * max(before.high, 0):
        return "rises"
    if before.low > CLEAR * max(after.high, 0):
        return "falls"
    is_near = max(before.high, after.high) < SAME * min(before.low, after.low)
    return "stays" if is_near else None


def _filled(template: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(template, Mapping):
        return {key: _filled(one, values) for key, one in template.items()}
    if isinstance(template, list):
        return [_filled(one, values) for one in template]
    return values[template[1:-1]] if isinstance(template, str) and template.startswith("{") else template


def _trial(kind: Kind, random: Random) -> Trial | None:
    values = {name: random.choice(options) for name, options in kind.draws.items()}
    for group in [one for one in values.values() if isinstance(one, dict) and "kind" not in one]:
        values |= group  # values that belong together
    data, tables = _filled(kind.experiment, values) | {"seed": random.randrange(10**6)}, TableStore()
    experiment = Experiment.parse(data)
    before = estimate_of(experiment, tables)
    scene, picture = Scene(before), _picture(before)
    if kind.after is None:
        question, last, rows = _about_largest(kind, scene), picture, {"": scene.row}
    else:
        after = estimate_of(Experiment.parse(data | _filled(kind.after, values)), tables)
        question = _about_change(kind, kind.change.format_map(values), scene, after.rows[0], random)
        last, rows = _picture(after, "After the change"), {"before": scene.row, "after": after.rows[0]}
    if question is None:
        return None
    stacks = [
        Stack(name, {term: one.value for term, one in _terms(row).items()}) for name, row in rows.items()
    ]
    bars = stacked_panel(scene, "The terms, and their sum", stacks)
    outcome = Figure([bars] if scene.row.source.row_count else [*last.panels, bars])
    return Trial(kind, experiment, kind.setting.format_map(values), question, picture, outcome)


def _picture(estimate: Estimate, title: str = "") -> Figure:
    """The fits, with no number that would give the answer away. A table has its terms instead."""
    if estimate.rows[0].source.row_count:
        return figure_of(Scene(estimate), COMPARE.name)
    figure = figure_of(Scene(estimate, Focus(layers=("points", "bayes", "others", "average"))), FITS.name)
    return Figure([replace(panel, title=title, handles=None) for panel in figure.panels])


def _terms(row: Row) -> dict[str, Interval]:
    """With no input the picture shows the estimates alone, and nothing of the noise."""
    return {name: row.terms[name] for name in row.parts if row.source.has_inputs or name != "noise"}


def _about_largest(kind: Kind, scene: Scene) -> Question | None:
    terms = _terms(scene.row)
    if (largest := largest_term(terms)) is None:
        return None
    titles = {name: scene.title_of(name).capitalize() for name in terms}
    measured = ", ".join(f"{scene.title_of(name)} {term_text(name, one)}" for name, one in terms.items())
    return Question(
        id=kind.id,
        text="What holds it back most?" if "noise" in terms else "Noise apart, what holds it back most?",
        choices=tuple(titles.values()),
        answer=titles[largest],
        why=f"Here {_SIGNS[largest]}. Measured: {measured}.",
        whys=tuple("" if name == largest else f"That leads when {_SIGNS[name]}." for name in terms),
    )


def _about_change(kind: Kind, change: str, scene: Scene, after: Row, random: Random) -> Question | None:
    whys, before = kind.whys or {}, scene.row
    for term in random.sample(list(whys), len(whys)):
        old, new = before.terms[term], after.terms[term]
        outcome = outcome_of(old, new, max(row.terms["error"].value for row in (before, after)))
        if outcome in whys[term]:
            assert outcome is not None
            title = scene.title_of(term)
            measured = f"The {title} goes from {term_text(term, old)} to {term_text(term, new)}."
            return Question(
                id=kind.id,
                text=f"{change} What will the **{title}** do?",
                choices=tuple(OUTCOMES.values()),
                answer=OUTCOMES[outcome],
                why=f"{measured} {whys[term][outcome]}",
            )
    return None
