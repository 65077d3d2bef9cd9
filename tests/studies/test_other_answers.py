"""The answers that a table gets by default, against ten-fold figures from scikit-learn's ridge and trees."""

import json

import numpy as np
import pandas
import pytest
from sklearn.neighbors import KNeighborsRegressor

import bvdesk
from bvdesk.cli import main
from tests.tables.samples import INPUTS

LEARNERS = [{"kind": "tuned_linear"}, {"kind": "extra_trees", "size": 20}]


def run(path, **keys):
    problem = {"kind": "table", "path": str(INPUTS / path), **keys}
    return bvdesk.run({"problem": problem, "learners": LEARNERS, "learning_sets": 10}, workers=1)


@pytest.mark.parametrize(
    ("name", "low", "high", "other"),
    [
        ("wild_input", 0, 0.6, None),
        ("subject_in_id", 0.35, 1, (0, 0.05)),
        ("clustered_places", 5, 20, (0.1, 0.4)),
        ("smote_before", 0.25, 1, (0, 0.1)),
        ("time_year", 10, 100, (0.3, 0.6)),
        ("time_row_order", 10, 100, (1.5, 3)),
        ("subject_as_input", 0.85, 1.05, (18, 28)),
        ("leak_sum", 1700, 2500, (0, 1e-9)),
        ("leak_mostly_missing", 0.35, 0.55, (0, 0.05)),
        ("many_towns", 0.08, 0.13, None),
        ("zip_codes", 0.2, 0.27, None),
        ("zero_for_missing", 6.8, 8.4, None),
    ],
)
def test_a_misleading_table_gets_the_right_answer_and_the_other_one(name, low, high, other):
    answer = run(f"{name}.csv").diagnose().to_dict()
    assert low <= min(one["full_size"]["error"]["value"] for one in answer["learners"]) <= high
    assert [other[0] <= one["error"]["value"] <= other[1] for one in answer["other_answers"]] == [
        True
    ] * bool(other)


def test_an_other_answer_s_settings_make_it_the_main_one():
    (other,) = run("repeated_subjects.csv").diagnose().to_dict()["other_answers"]
    switched = run("repeated_subjects.csv", **other["settings"]).diagnose().to_dict()
    assert other["assumes"] == "a known subject_id"
    assert switched["chosen"]["error"]["value"] == pytest.approx(other["error"]["value"])
    assert switched["split"] == {"by": "shuffled", "column": None, "found": False}


def test_what_was_chosen_is_in_the_json_the_report_and_saved_work(tmp_path):
    result = run("repeated_subjects.csv")
    result.save(tmp_path / "report.html")
    result.save(tmp_path / "work.bvdesk")
    assert "bvdesk chose to test on a new subject_id" in (tmp_path / "report.html").read_text("utf-8")
    for record in (result.to_dict(), bvdesk.load(tmp_path / "work.bvdesk").to_dict()):
        assert record["split"] == {"by": "group", "column": "subject_id", "found": True}


def test_saved_work_goes_on_with_its_split_whatever_the_checks_would_now_say(tmp_path, monkeypatch):
    run("repeated_subjects.csv").save(tmp_path / "work.bvdesk")
    monkeypatch.setattr("bvdesk.tables.checks.catalogue.CHECKS", ())
    assert bvdesk.run(tmp_path / "work.bvdesk").to_dict()["split"]["by"] == "group"


def test_the_user_s_own_estimator_gets_the_split_and_both_answers():
    frame = pandas.read_csv(INPUTS / "clustered_places.csv")
    y = frame.pop(frame.columns[-1])
    answer = bvdesk.diagnose(frame, y, KNeighborsRegressor(), workers=1).to_dict()
    assert answer["chosen"]["error"]["value"] > 5 and answer["other_answers"][0]["error"]["value"] < 0.5
    shuffled = bvdesk.decompose(KNeighborsRegressor(), np.array(frame), y, split="shuffled").to_dict()
    assert shuffled["split"]["by"] == "shuffled" and shuffled["findings"][0]["code"] == "duplicates"


def test_the_command_line_has_a_flag_for_each_key(capsys):
    def answer(name, *flags):
        assert main(["diagnose", str(INPUTS / name), "--json", "--workers", "1", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    assert answer("time_year.csv", "--split", "shuffled")["split"]["by"] == "shuffled"
    assert 'in "pressure"' in answer("zero_for_missing.csv", "--missing", "pressure=0")["warnings"][0]
    assert answer("zip_codes.csv", "--type", "zip_code=number")["findings"] == []
