"""A small worksheet, and students' saved work on it, made with no window."""

from dataclasses import replace
from functools import cache

from PIL import Image

from bvdesk.engine.driver import finish
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.lessons.record import Answer, Record, Results, taught_experiment
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.saved_work import save_work
from bvdesk.storage.work import Visit, Work, Worksheet

LESSON = """# SECRET: the best k is 5
title = "Neighbours"
question = "Compare the values of k."
answer = "SECRET: a middling one."
personal_seed = true

[[steps]]
title = "Over k"
text = "Drag the cursor."
controls = ["problem.noise"]
focus = { sweep_index = 1 }
published = [{ learner = "k-NN", sweep_value = 1, terms = { variance = 0.0987 } }]

[steps.experiment]
learning_sets = 20
learning_size = 30
test_size = 50
problem = { kind = "sine" }
learners = [{ kind = "knn", name = "k-NN" }]
sweep = { parameter = "k", values = [1, 5, 25] }

[[steps.questions]]
id = "best"
text = "Which k will err least?"
choices = ["1", "5", "25"]
answer = { least = "error" }
predict = true

[[steps.questions]]
id = "spread"
text = "What is the variance at k = 1?"
answer = { learner = "k-NN", sweep_value = 1, term = "variance" }

[[steps]]
title = "A line"

[steps.experiment]
learning_sets = 4
test_size = 20
problem = { kind = "sine" }
learners = [{ kind = "linear" }]

[[steps.questions]]
id = "noise"
text = "What is the noise?"
answer = 0.09
tolerance = 0.00123

[[steps.questions]]
id = "why"
text = "Why is the line biased?"
answer = "SECRET: it cannot bend."
"""


SLIDES = r"""# a comment
title = "Slides"
assumes = "Means."
remember = "SECRET: average."

[[steps]]
title = "Two lines"
image = "board.png"
text = '''
First.

$$\begin{align} a &= b \\ &= \textcolor{variance}{c} \end{align}$$'''

[[steps]]
title = "A fit"
text = "Look."
experiment = { learning_sets = 4, test_size = 20, problem = { kind = "sine" }, learners = [{ kind = "knn" }] }

[[steps.questions]]
id = "shape"
text = "Is it a wave?"
choices = ["Yes", "No"]
answer = "Yes"
predict = true
why = "SECRET: the truth is a sine."
whys = ["SECRET: it bends.", "SECRET: look again."]
"""


def write_slides_lesson(folder, text=SLIDES):
    folder.mkdir(exist_ok=True)
    Image.new("RGB", (30, 20), "magenta").save(folder / "board.png")
    (folder / "slides.toml").write_text(text, encoding="utf-8")
    return folder / "slides.toml"


@cache
def run_of(experiment):
    run = Run(make_plan(experiment, TableStore()))
    finish(run, 1)
    return Work(experiment, run.plan.tables, run.plan, run.totals)


def own_variance(lesson, name):
    return run_of(taught_experiment(lesson, 0, name)).estimate().rows[0].terms["variance"]


def hand_in(path, lesson, name, ran=True, record=None, **answers):
    """`record` holds what should differ from a plain student's."""
    experiments = [taught_experiment(lesson, at, name) for at in range(len(lesson.steps))]
    works = [run_of(one) if ran else Work(one, TableStore()) for one in experiments]
    record = Record(
        student=name,
        seed_name=name,
        answers={key: one if isinstance(one, Answer) else Answer(text=one) for key, one in answers.items()},
        runs={at: Results.of(work.estimate()) for at, work in enumerate(works) if ran},
    ).changed(**record or {})
    visits = {at: Visit(work, lesson.steps[at].view, lesson.steps[at].focus) for at, work in enumerate(works)}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_work(path, replace(works[0], worksheet=Worksheet(lesson, "lab", 0, record, visits)))
    return record
