"""A diagnosis through the public doors, against truths that are known."""

import json

import numpy as np
import openpyxl
import pandas
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import bvdesk
from bvdesk.cli import main
from bvdesk.studies import full_size
from tests.chance import Figure, agree, figure
from tests.tables.samples import INPUTS


def diagnosed(tmp_path, frame, *kinds, **choices):
    frame.to_csv(tmp_path / "t.csv", index=False)
    problem = {"kind": "table", "path": str(tmp_path / "t.csv"), **choices}
    return bvdesk.run(
        {"problem": problem, "learners": [{"kind": kind} for kind in kinds], "learning_sets": 2}
    ).diagnose()


def line(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=2 * frame.a - frame.b + rng.normal(size=rows))


def test_least_squares_has_the_closed_forms_error_and_variance_and_is_at_the_ceiling(tmp_path):
    found = diagnosed(tmp_path, line(), "tree", "linear").to_dict()
    tree, linear = found["learners"]
    assert found["best"] == ["Linear"] and found["rows"] == 300
    assert agree(figure(linear["full_size"]["error"]), Figure(1 + 4 / 300))
    assert linear["full_size"]["variance"]["value"] == pytest.approx(4 / 300, rel=0.5)
    assert agree(figure(found["noise_at_most"]), Figure(1)) and agree(figure(found["baseline"]), Figure(6))
    assert linear["bias2_at_least"] < 0.05 and "Better inputs" in found["advice"][-1]
    assert linear["metrics"]["rmse"] ** 2 == pytest.approx(linear["full_size"]["error"]["value"], rel=0.01)
    assert (
        tree["more_data"][1]["error"]["value"]
        <= tree["more_data"][0]["error"]["value"]
        <= tree["full_size"]["error"]["value"]
    )
    assert found["regions"] == []


def test_a_line_through_a_wave_has_bias_for_certain_and_is_told_to_change(tmp_path):
    frame = line().assign(
        y=lambda frame: 2 * np.cos(2 * frame.a) + 0.5 * np.random.default_rng(1).normal(size=300)
    )
    found = diagnosed(tmp_path, frame, "linear").to_dict()
    assert 0.8 < found["learners"][0]["bias2_at_least"] < 2  # the wave's variance, which is all bias
    assert found["noise_at_most"]["high"] > 0.25 and found["noise_at_most"]["value"] < 0.5
    assert found["advice"][0].startswith("Extra trees would lower")


def test_the_noisy_region_and_the_planted_outlier_are_found_under_the_users_names(tmp_path):
    frame = line(500).assign(
        town=np.tile(["Gent", "Oslo", "Bern", "Riga"], 125), id=[f"p{at}" for at in range(500)]
    )
    frame["y"] += np.where(frame.town == "Oslo", 3 * np.random.default_rng(1).normal(size=500), 0)
    frame.loc[3, "y"], frame.loc[41, "y"] = np.nan, 16
    found = diagnosed(tmp_path, frame, "linear", target="y").to_dict()
    assert [(one["where"], one["rows"], one["cause"]) for one in found["regions"]] == [
        ("town is Oslo", 125, "bias or noise")
    ]
    assert (found["worst_rows"][0]["row"], found["worst_rows"][0]["label"]) == (41, "p41")


@pytest.mark.slow
def test_groups_and_weights_are_respected(tmp_path):
    frame = pandas.read_csv(INPUTS / "repeated_subjects.csv")
    shuffled, grouped = (
        diagnosed(tmp_path, frame, "tree", **choices).to_dict() for choices in ({"split": "shuffled"}, {})
    )
    assert "subject_id" in shuffled["warnings"][0]
    assert (
        grouped["learners"][0]["full_size"]["error"]["low"]
        > 5 * shuffled["learners"][0]["full_size"]["error"]["value"]
    )
    rare = diagnosed(
        tmp_path, pandas.read_csv(INPUTS / "rare_positives.csv"), "linear", weight="balanced"
    ).to_dict()
    assert rare["baseline"]["value"] == pytest.approx(0.5) and "no clear gain" in str(rare["headline"])


def test_python_estimators_get_the_same_diagnosis_as_a_file_and_show_in_a_notebook(tmp_path):
    frame = line(120)
    result = bvdesk.decompose(
        {"<line>": LinearRegression(), "tree": DecisionTreeRegressor()}, frame[list("abc")], frame.y, 2
    )
    diagnosis = result.diagnose()
    own, from_file = diagnosis.to_dict(), diagnosed(tmp_path, frame, "linear").to_dict()
    assert own["learners"][0]["full_size"]["error"] == pytest.approx(
        from_file["learners"][0]["full_size"]["error"]
    )
    assert "&lt;line&gt;" in diagnosis._repr_html_() and "<line>" not in diagnosis._repr_html_()
    assert "Which model? <line>." in repr(diagnosis) and len(diagnosis.plot().axes) == 2


def test_it_is_saved_in_every_format_and_reopens_with_no_fit(tmp_path, monkeypatch):
    diagnosis = diagnosed(tmp_path, line(60), "linear", "knn")
    for ending in ("bvdesk", "json", "html", "xlsx", "csv", "md", "tex", "svg"):
        diagnosis.save(tmp_path / f"d.{ending}")
    assert json.loads((tmp_path / "d.json").read_text()) == diagnosis.to_dict()
    assert pandas.read_csv(tmp_path / "d.csv")["error"][0] == pytest.approx(
        diagnosis.to_dict()["learners"][0]["full_size"]["error"]["value"]
    )
    book = openpyxl.load_workbook(tmp_path / "d.xlsx")
    assert (
        isinstance(book["Worst rows"]["B2"].value, float)
        and book["Answer"]["B2"].value == diagnosis.to_dict()["headline"]
    )
    page = (tmp_path / "d.html").read_text(encoding="utf-8")
    assert page.index("Which model?") < page.index("<figure>") < page.index("Method")
    monkeypatch.setattr(full_size, "LEAST_ROWS", 10**6)  # a new diagnosis would now be refused
    assert bvdesk.load(tmp_path / "d.bvdesk").diagnose().to_dict() == diagnosis.to_dict()
    assert (
        main(
            ["run", str(tmp_path / "d.bvdesk"), "--learning-sets", "10", "--out", str(tmp_path / "d.bvdesk")]
        )
        == 0
    )
    assert bvdesk.load(tmp_path / "d.bvdesk").diagnose().to_dict() == diagnosis.to_dict()


def test_the_command_line_diagnoses_a_bare_table_alike_on_any_number_of_workers(capsys):
    found = []
    for workers in "12":
        assert (
            main(["diagnose", str(INPUTS / "clean.csv"), "--target", "price", "--json", "--workers", workers])
            == 0
        )
        found.append(json.loads(capsys.readouterr().out))
    assert found[0] == found[1] and len(found[0]["learners"]) == 2 and found[0]["best"][0] == "Linear"


def test_a_learner_that_needs_more_rows_than_the_small_sets_have_is_still_measured():
    experiment = {
        "problem": {"kind": "friedman1_table", "rows": 100},
        "learners": [{"kind": "knn", "k": 60}],
        "learning_sets": 2,
    }
    found = bvdesk.run(experiment).diagnose().to_dict()
    assert (
        found["learners"][0]["full_size"]["error"] and found["learners"][0]["more_data"][0]["error"] is None
    )
    assert "no forecast" in " ".join(found["warnings"])


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda: bvdesk.run("height", learning_sets=2), "with inputs"),
        (lambda: bvdesk.run("curve-fitting", learning_sets=2), "at least 16 rows"),
        (lambda: bvdesk.from_predictions([[1.0, 2.5, 3], [2, 2, 2]], [1.5, 2, 3]), "elsewhere"),
    ],
)
def test_what_cannot_be_diagnosed_is_refused_with_its_cause(result, cause):
    with pytest.raises(bvdesk.InputError, match=cause):
        result().diagnose()


@pytest.mark.slow
@pytest.mark.standard_learners
def test_the_lessons_ceiling_lies_close_above_the_noise_and_tells_bias_from_variance():
    found = bvdesk.run("noise-ceiling", learning_sets=2).diagnose().to_dict()
    linear, _, tree, _ = found["learners"]
    assert found["noise_at_most"]["high"] > 1 and found["noise_at_most"]["value"] < 1.3
    assert linear["bias2_at_least"] > linear["full_size"]["error"]["value"] / 2
    assert tree["full_size"]["variance"]["value"] > tree["full_size"]["error"]["value"] / 2


def test_one_mistyped_target_is_the_first_thing_to_check(tmp_path):
    frame = line(100)
    frame.loc[7, "y"] = 300
    assert (
        diagnosed(tmp_path, frame, "linear")
        .to_dict()["advice"][0]
        .startswith("First check the row 9, with the target 300")
    )


def test_no_forecast_reaches_a_noise_that_is_known():
    experiment = {
        "problem": {"kind": "sine", "noise": 0.3},
        "learners": [{"kind": "knn", "k": 3}],
        "learning_size": 30,
    }
    (found,) = bvdesk.run(experiment).diagnose().to_dict()["learners"]
    assert all(one["error"]["value"] > 0.09 for one in found["more_data"])


def test_the_sample_with_a_diagnosis_opens_with_it():
    found = bvdesk.load(INPUTS.parents[1] / "storage" / "samples" / "diagnosed.bvdesk").diagnose().to_dict()
    assert found["learners"][0]["full_size"]["error"]["value"] == 216.21632733889732


def test_the_command_line_takes_another_loss(capsys):
    assert main(["diagnose", str(INPUTS / "rare_positives.csv"), "--loss", "log", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["loss"] == "log"
