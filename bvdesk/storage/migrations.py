"""Turns what earlier releases saved into today's form. No other module knows of their formats.

Format 1 held an experiment's results; 2 added given predictions and further keys; 3 added worksheets.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bvdesk.decomposition.term_names import RELABELLED
from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, VariantGroup
from bvdesk.findings import Finding
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array
from bvdesk.lessons.lesson import Lesson
from bvdesk.problems.table_source import TableSource
from bvdesk.problems.tables import TableFile
from bvdesk.storage.lesson_files import read_lesson
from bvdesk.tables.checks.catalogue import examined
from bvdesk.tables.roles import ROW_COUNTER, assign_roles
from bvdesk.tables.table import Table
from bvdesk.tables.verdict import NOTHING_FOUND, Verdict

FORMAT = 4
# Their `predict` need not give the class that their `predict_proba` finds likeliest.
_OVERRULING = ("ThresholdClassifier", "SVC")


def upgraded(description: Any) -> Any:
    """A `work.json` with today's keys. Its `format` stays, and whatever is damaged is left for the checks."""
    if not isinstance(description, dict) or description.get("format") not in (1, 2, 3):
        return description
    try:
        return _from_format_3(description)
    except (AttributeError, TypeError):
        raise ValueError("its description has the wrong form") from None


def _from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 only lack some of its keys."""
    learners = [lane | {"groups": [_group(part) for part in lane["parts"]]} for lane in old["lanes"]]
    new = {"build": None, "table_digest": None} | old
    new |= {
        "has_worksheet": old["format"] == 3,
        "table": _table(old["table"]),
        "row_labels": _table(old.get("beside")),
        "diagnosis": old.get("diagnosis") and _diagnosis(old["diagnosis"]),
        "learners": learners,
    }
    if given := old.get("given"):
        new["experiment"] = {
            "problem": {"kind": "predictions"},
            "learners": [{"kind": "predictions", "label": name} for name in given["learners"]],
            "learning_sets": min(learner["rounds"] for learner in learners),
            **{key: given[key] for key in ("loss", "decomposition")},
        }
    return new


def _diagnosis(old: dict[str, Any]) -> dict[str, Any]:
    """`todays_diagnosis` fills in what only the plan knows."""
    best = next(
        (one for one in old["learners"] if [one["learner"]] == old["best"][:1] and one["error"]), None
    )
    chosen = best and {
        **{key: best[key] for key in ("learner", "error")},
        "sweep_value": None,
        "is_clear": len(old["best"]) == 1,
        "beats_baseline": not old["baseline"] or best["error"]["value"] < old["baseline"]["value"],
    }
    return old | {
        "inputs": [],
        "target": "",
        "guess": "the best constant",
        "noise_loss": "brier" if old["noise_loss_title"] == "Brier score" else old["loss"],
        "learners": [one | {"sweep_value": None, "rows": old["rows"]} for one in old["learners"]],
        "chosen": chosen,
        "findings": [],
    }


def todays_diagnosis(format: int, diagnosis: Diagnosis, plan: Plan) -> Diagnosis:
    """With its table's names and, of two classes, with the Brier score halved."""
    if format > 3:
        return diagnosis
    source = plan.sources[0]
    data: dict[str, Any] = diagnosis.model_dump() | {
        "inputs": list(source.input_names),
        "target": source.target_name,
        "split": source.split_data if source.row_count else None,
    }
    if len(source.class_names) == 2:
        is_scored = diagnosis.loss == "brier"
        keys = ["noise_at_most", "true_noise"]
        keys += ["baseline", "learners", "chosen", "advice", "regions", "worst_rows"] * is_scored
        data |= {key: _halved(data[key]) for key in keys}
        data["warnings"] += [
            "Its advice gives Brier scores as an earlier release did: twice as large."
        ] * is_scored
    return Diagnosis.model_validate(data)


def _halved(value: Any) -> Any:
    """Every number with a fraction in these parts of a diagnosis is a loss, but for metrics and settings."""
    if isinstance(value, dict):
        return {key: item if key in ("metrics", "learner") else _halved(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_halved, value))
    return value / 2 if isinstance(value, float) else value


def _group(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"findings": [{"code": "saved", "message": one} for one in old.get("warnings", ())]}


def _table(old: dict[str, Any] | None) -> dict[str, Any] | None:
    """Its warnings were all plain sentences."""

    def with_remarks(holder: dict[str, Any]) -> dict[str, Any]:
        return {"remarks" if key == "warnings" else key: value for key, value in holder.items()}

    return old and with_remarks(old) | {"columns": [*map(with_remarks, old["columns"])], "findings": []}


def row_labels_folder(format: int) -> str:
    return "beside" if format <= 3 else "row_labels"


def old_drafts(folder: Path) -> list[Path]:
    """The lesson editor's safety copies as release 1.1 kept them, which was as lesson files."""
    return list(folder.glob("*.toml"))


def lesson_in_old_draft(path: Path) -> Lesson | None:
    """None if the copy is in today's form."""
    return read_lesson(path) if path.suffix == ".toml" else None


def outdated_findings(version: str, group: VariantGroup) -> tuple[Finding, ...]:
    """About results that the first release computed wrongly."""
    if version != "1.0.0":
        return ()
    learner = group.variants[0]
    faults = [fault for inner in learner.parts() if (fault := _first_release_fault(inner, group))]
    # The rule may be swept, nested in an ensemble, or among the values that a selection tries.
    if any("mean_of_best" in repr(variant.to_data() | {"name": None}) for variant in group.variants):
        faults.append(
            "it averaged thresholds from separate peaks of the score, as further learning sets will not"
        )
    return tuple(
        Finding(
            "outdated",
            f"{learner.name or learner.describe()}: bvdesk {version} computed these results, and {fault}. "
            "Run the experiment anew, with another seed or from its own file, to correct them.",
        )
        for fault in faults
    )


def with_inputs_as_saved(version: str, experiment: Experiment, table: Table) -> Experiment:
    """The first release learnt from row counters. Its results must be shown, and continued, with them."""
    problem = experiment.problem
    if version != "1.0.0" or not isinstance(problem, TableFile):
        return experiment
    counters = [
        table.names[at] for at, why in assign_roles(table, problem).set_aside.items() if why == ROW_COUNTER
    ]
    return experiment.changed(problem=problem.amended({"keep": counters})) if counters else experiment


def with_split_as_saved(experiment: Experiment, table: Table) -> tuple[Experiment, Verdict]:
    """Earlier releases shuffled the rows and changed no input, so their verdict only names what is wrong."""
    problem = experiment.problem
    if "split" in problem.parameters() and problem.origin.is_fitted_here:
        problem = problem.changed(split="shuffled")
    verdict = examined(table, problem, may_change=False) if isinstance(problem, TableFile) else NOTHING_FOUND
    return experiment.model_copy(update={"problem": problem}), verdict


def was_prepared_otherwise(format: int, plan: Plan) -> bool:
    """Earlier releases marked no gaps, and told only 30 categories apart."""
    sources = [one for one in plan.sources if isinstance(one, TableSource)] if format <= 3 else []
    return any(one.dataset.input_layout.gap_marks or one.dataset.input_layout.encoded for one in sources)


def _first_release_fault(learner: Learner, group: VariantGroup) -> str | None:
    settings, labels = learner.to_data(), group.source.shape.labels
    if learner.kind == "boosting" and not labels and 0 < np.ptp(group.source.truth) < 1e-5:
        return "its boosting was wrong for so small a target"
    is_overruled = any(name in settings.get("estimator", "") for name in _OVERRULING)
    if is_overruled and group.layout.loss.needs_probabilities:
        return "it altered this estimator's probabilities"
    is_weighted = isinstance(settings.get("params", {}).get("class_weight"), dict)
    if is_weighted and labels and labels.values != tuple(range(len(labels.values))):
        return "it may have weighted the wrong class"
    return None


def never_measured(format: int, sums: Mapping[str, Array]) -> dict[str, Array]:
    """Those of today's sums that work of this format lacks, as unknown: the variance from the labels."""
    return {RELABELLED: np.full_like(sums[RELABELLED], np.nan)} if format < 4 and RELABELLED in sums else {}
