"""A table's keys, as answers to the two questions that a practitioner is asked."""

from bvdesk.problems.base import Source
from bvdesk.problems.tables import TableFile
from bvdesk.tables.settings import OF_TARGET

_UNSET: dict[str, object] = {"group": None, "time": None, "split": "auto"}
_SPLITS = {
    "shuffled": "like any row",
    "row_order": "later than all rows",
    "clusters": "no near copy of a row",
}


def with_target(problem: TableFile, name: str) -> TableFile:
    """The column leaves any other role that it had."""
    freed = {key: None for key in ("group", "time", "weight") if getattr(problem, key) == name}
    ignore = [one for one in problem.ignore if one != name]
    return problem.changed(target=name, ignore=ignore, **dict.fromkeys(OF_TARGET), **freed)


def new_cases(problem: TableFile, source: Source) -> dict[str, dict[str, object]]:
    """What a new case may be, in words, with the keys that say so. The present one comes first, with none."""
    verdict, is_plain = source.verdict, source.split_data["by"] == "shuffled"
    present = verdict.assumes or ("like any row" if is_plain else ", ".join(source.design.phrases()))
    cases: dict[str, dict[str, object]] = {present: {}}
    if problem.test:
        return cases
    others = [one for one in verdict.others if one.settings.keys() & _UNSET.keys()]
    cases |= {one.assumes: _UNSET | one.settings for one in others}
    for split, words in _SPLITS.items():
        is_offered = any(
            {"split": split} == one for one in (verdict.split, *(other.settings for other in others))
        )
        if not (is_offered or split == problem.split or (is_plain and split == "shuffled")):
            cases.setdefault(words, _UNSET | {"split": split})
    if any(getattr(problem, key) != value for key, value in _UNSET.items()):
        cases["as bvdesk finds it"] = _UNSET
    return cases
