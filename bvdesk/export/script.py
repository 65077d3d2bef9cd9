"""A Python script that reproduces a result's numbers, from whatever folder it is run."""

from contextlib import suppress
from pathlib import Path
from pprint import pformat
from textwrap import wrap

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.plan import Plan
from bvdesk.errors import InputError
from bvdesk.export.report import as_run
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.storage.experiment_file import located
from bvdesk.storage.saved_work import ENDING, load_work
from bvdesk.version import VERSION


def python_script(estimate: Estimate, saved: Path | None = None) -> str:
    """If the table's file no longer gives the table, the script runs `saved`, the file of this work."""
    plan = estimate.plan
    if not plan.origin.can_continue:
        raise plan.origin.refusal("no script can bring the numbers back")
    experiment = located(plan.experiment, Path.cwd())
    data, options = as_run(estimate, experiment), ", allow_import=True" * bool(experiment.foreign_imports())
    if _file_gives_table(plan):
        definition = f"experiment = {pformat(data, sort_dicts=False, width=100, compact=True)}"
    elif saved and _holds_experiment(saved, plan):
        definition = f"experiment = {str(saved.absolute())!r}  # saved work, with its own copy of the table"
        options = f", learning_sets={data['learning_sets']}{options}"
    else:
        raise InputError(
            f"{' or '.join(experiment.problem.files.values())} is gone, or is not the table of these "
            f"results. Save your work as a {ENDING} file, which holds the table, and copy the script again."
        )
    chosen = "".join(f"# {line}\n" for line in wrap(" ".join(plan.sources[0].verdict.sentence.split()), 100))
    return (
        f"# Made with bvdesk {VERSION}\n{chosen}import bvdesk\n\n{definition}\n\n"
        f"result = bvdesk.run(experiment{options})\nprint(result)\n"
    )


def _file_gives_table(plan: Plan) -> bool:
    problem, table = plan.experiment.problem, plan.sources[0].table
    if table is None or not isinstance(problem, TableFile):
        return True
    with suppress(InputError):  # it is gone, or cannot be read
        return TableStore().table(problem.path, problem).fingerprint == table.fingerprint
    return False


def _holds_experiment(path: Path, plan: Plan) -> bool:
    def meaning(one: Plan) -> object:
        experiment = one.experiment
        return [planned.key for planned in one.learners], experiment.learner_names(), experiment.decomposition

    with suppress(InputError):  # it is gone, or is an experiment's file
        work = load_work(path, plan.experiment.foreign_imports())
        return work.plan is not None and meaning(work.plan) == meaning(plan)
    return False
