"""A result is of one kind whatever its origin, its findings are values, and drawing it changes nothing."""

import json
import zipfile

import numpy as np
import pytest
import sklearn
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

import bvdesk
from bvdesk.cli import main
from bvdesk.storage.migrations import FORMAT
from tests.engine.running import experiment

X, Y = load_diabetes(return_X_y=True, as_frame=True)


class NeedsSettings(Ridge):
    def fit(self, x, y):
        assert sklearn.get_config()["working_memory"] == 77
        return super().fit(x, y)


ORIGINS = {
    "experiment": lambda: bvdesk.run(experiment("sine", "gaussian_process", learning_sets=4)),
    "estimator": lambda: bvdesk.decompose(Ridge(), X.assign(copy=2 * Y), Y, 4),
    "predictions": lambda: bvdesk.from_predictions(
        {"few": np.outer([1, 2], Y), "many": np.outer([1, 2, 4, 3], Y)}, Y
    ),
}


@pytest.mark.parametrize("origin", ORIGINS)
def test_work_of_any_origin_is_saved_in_the_newest_format_and_comes_back_whole(origin, tmp_path, capsys):
    result, path = ORIGINS[origin](), tmp_path / "work.bvdesk"
    result.save(path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("work.json"))["format"] == FORMAT
    assert bvdesk.load(path).to_dict() == bvdesk.run(path).to_dict() == result.to_dict()
    assert main(["run", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()


@pytest.mark.parametrize(
    ("origin", "cause"), [("estimator", "Python estimator"), ("predictions", "elsewhere")]
)
def test_the_origin_says_why_work_cannot_go_on(origin, cause, tmp_path):
    ORIGINS[origin]().save(path := tmp_path / "work.bvdesk")
    for go_on in (lambda: bvdesk.run(path, learning_sets=8), bvdesk.load(path).diagnose):
        with pytest.raises(bvdesk.InputError, match=cause):
            go_on()


def test_a_leak_is_set_aside_from_a_table_and_comes_first_where_x_stays_untouched(tmp_path):
    X.assign(copy=2 * Y, y=Y).to_csv(path := tmp_path / "leaky.csv", index=False)
    result = bvdesk.run(experiment({"kind": "table", "path": str(path)}, "linear", learning_sets=4))
    for record, key in (
        (result.to_dict(), "keep"),
        (result.diagnose().to_dict(), "keep"),
        (ORIGINS["estimator"]().to_dict(), "ignore"),
    ):
        leak = record["findings"][0]
        assert (leak["code"], leak["columns"], leak["cure"]) == ("leak", ["copy"], {key: ["copy"]})
        assert leak["message"] == record["warnings"][0]


def test_drawing_the_learning_curve_leaves_the_result_as_it_was(tmp_path):
    result = bvdesk.decompose(Ridge(), X[:60], Y[:60], 4)
    assert result.plot("learning_curve").axes
    with pytest.raises(bvdesk.InputError, match="belongs to a diagnosis"):
        result.save(tmp_path / "curve.png", view="learning_curve")


def test_a_view_refits_under_the_scikit_learn_settings_of_the_run():
    fussy = {"kind": "sklearn", "estimator": "tests.api.test_one_result.NeedsSettings"}
    bagged = {"kind": "bagging", "size": 3, "base": fussy}
    with sklearn.config_context(working_memory=77):
        result = bvdesk.run(experiment("sine", bagged, learning_sets=2), allow_import=True)
    assert result.to_dict()["rows"][0]["failed"] == 0
    assert len(result.plot("members").axes) >= 2
