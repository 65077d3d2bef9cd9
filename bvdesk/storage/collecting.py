"""Marks a class's saved work against the lecturer's lesson."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.lessons.checking import estimate_of
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.marking import Mark, mark
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.record import Record, Results, changes_from, name_key, taught_experiment
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.hand_ins import HandIn, read_hand_ins
from bvdesk.tables.wording import counted


@dataclass(frozen=True)
class Script:
    """One student's marked work."""

    hand_in: HandIn
    marks: Mapping[str, Mark]  # by the question's id
    remarks: Sequence[str]

    @property
    def student(self) -> str:
        return self.hand_in.record.student or f"(no name: {self.hand_in.file})"

    @property
    def with_number(self) -> str:
        number = self.hand_in.record.student_number
        return f"{self.student} ({number})" if number else self.student

    def count(self, verdict: str) -> int:
        return sum(one.verdict == verdict for one in self.marks.values())


@dataclass(frozen=True)
class Collected:
    """A class's marks, and the reason why each other file in its folder has none."""

    lesson: Lesson
    scripts: Sequence[Script]
    refused: Mapping[str, str]


def collect(
    folder: Path,
    key: Lesson,
    passed_over: Collection[Path] = (),
    on_progress: Callable[[str], object] = lambda _: None,
    needs_every_key: bool = False,
) -> Collected:
    """Feedback `needs_every_key`: also those of unanswered questions, which may take further runs."""
    if not key.questions:
        raise InputError(f"The lesson {quoted(key.title)} has no questions, so there is nothing to collect.")
    if key.handout:
        raise InputError("The key is a handout, which has no answers. Use the lesson that it was made from.")
    hand_ins, refused = read_hand_ins(folder, passed_over)
    for one in hand_ins:
        if not _is_version_of(one.lesson, key):
            refused[one.file] = f"It belongs to another lesson, {quoted(one.lesson.title)}."
    students = _by_student([one for one in hand_ins if one.file not in refused])
    by_origin = defaultdict(list)
    for one, *others in students:
        by_origin[one.record.origin].append(one)
        refused |= {other.file: _why_repeated(other, one) for other in others}
    marker, scripts = _Marker(key, needs_every_key), []
    by_number = defaultdict(list)
    for one, *_ in students:
        by_number[_number_key(one.record) or one.file].append(one.file)
    for number, (one, *others) in enumerate(students, start=1):
        checkpoint()
        on_progress(f"Marking {number} of {len(students)}…")
        twins = [other.file for other in by_origin[one.record.origin][:4] if other is not one]
        script = _with_repeats(marker.script(one, twins), others, key)
        if alike := [file for file in by_number[_number_key(one.record) or one.file][:4] if file != one.file]:
            script = replace(
                script, remarks=[*script.remarks, f"It has the same number as {', '.join(alike)}."]
            )
        scripts.append(script)
    scripts.sort(key=lambda script: name_key(script.student))
    return Collected(key, scripts, dict(sorted(refused.items())))


def _wording(question: Question) -> tuple[str, str, frozenset[str]]:
    return " ".join(question.text.split()), question.kind, frozenset(question.choices)


def _is_version_of(lesson: Lesson, key: Lesson) -> bool:
    """Under the same title one shared id is enough; under another, most questions must be the same."""
    asked = {one.id: _wording(one) for one in key.questions}
    if name_key(lesson.title) == name_key(key.title):
        return any(one.id in asked for one in lesson.questions)
    return 2 * sum(asked.get(one.id) == _wording(one) for one in lesson.questions) > len(asked)


def _by_student(hand_ins: Sequence[HandIn]) -> list[list[HandIn]]:
    """Each student's files. First comes the one to mark: the latest of those with the most answers."""
    names = {one.record.origin: name_key(one.record.student) for one in hand_ins if one.record.student}
    files = defaultdict(list)
    # Of identical copies, the one with the shortest name is likely the original.
    for one in sorted(
        hand_ins, key=lambda one: (one.record.answer_count, one.saved_at, -len(one.file)), reverse=True
    ):
        record = one.record
        files[name_key(record.student) or names.get(record.origin, record.origin)].append(one)
    return [own for named in files.values() for own in _by_number(named)]


def _number_key(record: Record) -> str:
    return "".join(filter(str.isalnum, name_key(record.student_number))).lstrip("0")


def _by_number(named: list[HandIn]) -> list[list[HandIn]]:
    """Tells namesakes apart. Work whose number was corrected counts under its latest."""
    by_time = sorted(named, key=lambda one: one.saved_at)
    numbers = {one.record.origin: key for one in by_time if (key := _number_key(one.record))}
    if len(set(numbers.values())) < 2:
        return [named]
    files = defaultdict(list)
    for one in named:
        files[numbers.get(one.record.origin, "")].append(one)
    return list(files.values())


def _is_copy(one: HandIn, marked: HandIn) -> bool:
    return (one.saved_at, one.record) == (marked.saved_at, marked.record)


def _why_repeated(one: HandIn, marked: HandIn) -> str:
    if _is_copy(one, marked):
        return f"Repeated: it is a copy of {marked.file}."
    own, most = one.record.answer_count, marked.record.answer_count
    merit = f"has more answers, {most} against {own}," if most > own else "was saved later"
    reason = f"Repeated: {marked.file}, of the same student, {merit} and is marked."
    if one.record.origin != marked.record.origin:
        reason += " They were begun apart. If two students share the name, collect this one on its own."
    return reason


def _with_repeats(script: Script, others: Sequence[HandIn], key: Lesson) -> Script:
    """Names the student's other files, and leaves to check each prediction that differs in one of them."""
    marked, marks, remarks = script.hand_in, dict(script.marks), list(script.remarks)
    others = [one for one in others if not _is_copy(one, marked)]
    for one in others:
        when = "later" if one.saved_at > marked.saved_at else "earlier"
        remarks.append(
            f"Also handed in {one.file}, saved {when}, with {counted(one.record.answer_count, 'answer')}."
        )
    for name in (one.id for one in key.questions if one.predict and one.id in marked.record.answers):
        guesses = [
            f"{quoted(guess) if guess else 'passed over'} in {one.file}"
            for one in others
            if name in one.record.answers
            and (guess := one.record.answer_to(name)) != marked.record.answer_to(name)
        ]
        if guesses:
            found, doubt = (
                marks[name],
                f"The prediction {name} was made more than once: {', '.join(guesses)}.",
            )
            verdict = "check" if found.verdict in ("right", "wrong") else found.verdict
            marks[name] = replace(found, verdict=verdict, remark=f"{found.remark} {doubt}".strip())
            remarks.append(doubt)
    return Script(marked, marks, remarks)


class _Marker:
    """Marks against one lesson. It makes, from that lesson alone, the runs that students did not finish."""

    def __init__(self, key: Lesson, needs_every_key: bool) -> None:
        self._key, self._needs_every_key, self._tables = key, needs_every_key, TableStore()
        self._runs: dict[tuple[int, int], Results | None] = {}  # by step and seed

    def script(self, hand_in: HandIn, twins: Sequence[str]) -> Script:
        record, marks = hand_in.record, {}
        theirs = {one.id: (at, one) for at, step in enumerate(hand_in.lesson.steps) for one in step.questions}
        is_other_version = len(theirs) != len(self._key.questions)
        for at, step in enumerate(self._key.steps):
            for question in step.questions:
                if question.id not in theirs:
                    marks[question.id] = Mark("blank", remark="Their version of the lesson does not ask it.")
                    is_other_version = True
                    continue
                own_at, asked = theirs[question.id]
                changes = changes_from(
                    step.experiment_or_idle, hand_in.lesson.steps[own_at].experiment_or_idle
                )
                marks[question.id] = self._mark(question, at, hand_in, own_at, asked, changes)
                is_other_version |= bool(changes) or _wording(asked) != _wording(question)
        remarks = ["It comes from another version of the lesson."] * is_other_version
        remarks += ["It has no answers."] * (not record.answer_count)
        remarks += [
            f"The prediction {one.id} was passed over."
            for one in self._key.questions
            if one.predict and one.id in record.answers and not record.answer_to(one.id).strip()
        ]
        remarks += [f"It was begun as the same work as {', '.join(twins)}."] * bool(twins)
        return Script(hand_in, marks, [*remarks, *self._about_name(hand_in)])

    def _about_name(self, hand_in: HandIn) -> Iterator[str]:
        record = hand_in.record
        if self._key.student_number and not record.student_number:
            yield "It has no student number."
        if not record.student:
            yield "It has no name."
        elif self._key.personal_seed and name_key(record.seed_name) != name_key(record.student):
            owner = f"those of the name {quoted(record.seed_name)}" if record.seed_name else "not personal"
            yield f"Its learning sets are {owner}."

    def _mark(
        self,
        question: Question,
        at: int,
        hand_in: HandIn,
        own_at: int,
        asked: Question,
        changes: Sequence[str],
    ) -> Mark:
        answer, run = hand_in.record.answers.get(question.id), hand_in.record.runs.get(own_at)
        is_answered, notes = bool(answer and answer.text.strip()), []
        needs_key = is_answered or self._needs_every_key
        if run is None and needs_key and not changes and isinstance(question.answer, OwnResult):
            run = self._run(at, hand_in.record.seed_name)
            if run and is_answered:
                notes.append("They did not finish the step's run, so it was made for them.")
        found = mark(question, answer, run)
        if found.verdict in ("right", "wrong"):
            doubt = ""
            if _wording(asked) != _wording(question):
                doubt = f"Their version asks {quoted(asked.text, 200)}."
                doubt += f" Its choices are: {'; '.join(asked.choices)}." * (
                    asked.choices != question.choices
                )
            elif changes and not isinstance(question.answer, OwnResult):
                doubt = f"Their version of the step has {', '.join(changes[:6])}."
            if doubt:
                notes.append(f"{doubt} By the present key the answer is {found.verdict}.")
                found = replace(found, verdict="check")
        return replace(found, remark=" ".join(filter(None, (found.remark, *notes))))

    def _run(self, step: int, seed_name: str) -> Results | None:
        experiment = taught_experiment(self._key, step, seed_name)
        if (step, experiment.seed) not in self._runs:
            try:
                results = Results.of(estimate_of(experiment, self._tables))
            except InputError:  # its table is gone, or it needs consent; the answer is then left to check
                results = None
            self._runs[step, experiment.seed] = results
        return self._runs[step, experiment.seed]
