import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bvdesk
from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.saved_work import load_work, save_work
from bvdesk.storage.work import Work
from tests.engine.mutations import mutated
from tests.engine.running import INPUTS, digits, experiment, sweep

# Files of each format, as they were first written. Every later release must open them: never write them anew.
SAMPLES = Path(__file__).with_name("samples")
SAMPLE = SAMPLES / "classes.bvdesk"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(folder, changes):
    """The sample with some members replaced, or dropped where the change is None."""
    with zipfile.ZipFile(folder / "changed.bvdesk", "w") as archive:
        for name, content in (members_of(SAMPLE) | changes).items():
            if content is not None:
                archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return folder / "changed.bvdesk"


def description():
    return json.loads(members_of(SAMPLE)["work.json"])


def as_npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def assert_opens_or_is_refused(path):
    try:
        result = bvdesk.load(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert json.dumps(result.to_dict(pointwise=True), allow_nan=False)
        assert "error" in repr(result)


@pytest.mark.parametrize(
    "data",
    [
        experiment("sine", "knn", "extra_trees", sweep=sweep("k", 1, 3), variance_sources=True),
        experiment("gaussians", "tree", loss="log", sweep=sweep("learning_size", 20, 30)),
        experiment("gaussian", "mean", precision=0.2),
        experiment(
            {"kind": "sample", "name": "iris"},
            "knn",
            sweep=sweep("problem.protocol", "disjoint", "bootstrap"),
        ),
        experiment(
            {"kind": "table", "path": "never read.csv"}, "knn", sweep=sweep("problem", "sine", "diabetes")
        ),
    ],
)
def test_saved_work_opens_equal_and_continues_to_the_digits_of_an_unbroken_run(tmp_path, data, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, path = bvdesk.run(data), tmp_path / "work.bvdesk"
    first.save(path)
    assert bvdesk.load(path).to_dict(pointwise=True) == first.to_dict(pointwise=True)
    assert digits(bvdesk.run(path, learning_sets=24)) == digits(bvdesk.run(data, learning_sets=24))


@pytest.mark.parametrize("fate", ["deleted", "changed"])
def test_saved_work_carries_its_table(tmp_path, fate):
    table = Path(shutil.copy(INPUTS / "question_marks.csv", tmp_path))
    data = experiment({"kind": "table", "path": str(table)}, "tree")
    unbroken = bvdesk.run(data, learning_sets=10)
    bvdesk.run(data).save(tmp_path / "work.bvdesk")
    table.unlink()
    if fate == "changed":
        table.write_text("a,b\n1,2\n")
    bvdesk.load(tmp_path / "work.bvdesk").save(tmp_path / "again.bvdesk")
    continued = bvdesk.run(tmp_path / "again.bvdesk", learning_sets=10)
    assert digits(continued) == digits(unbroken)
    warnings = continued.to_dict()["warnings"]
    if fate == "changed":
        assert "question_marks.csv has changed" in warnings.pop(0)
    assert warnings == unbroken.to_dict()["warnings"]


def test_a_result_saved_in_mid_run_goes_on_to_the_end(tmp_path):
    data = experiment("sine", "knn", "mean", learning_sets=60)
    steps = bvdesk.stream(data, workers=1)
    early, *_ = steps
    early.save(tmp_path / "early.bvdesk")
    assert digits(bvdesk.load(tmp_path / "early.bvdesk")) == digits(early)
    assert digits(bvdesk.run(tmp_path / "early.bvdesk")) == digits(bvdesk.run(data))


def test_work_that_was_never_run_keeps_its_experiment_and_notes(tmp_path):
    work = Work(Experiment.parse(experiment("sine", "knn")), TableStore(), notes="λ is large")
    save_work(tmp_path / "new.bvdesk", work)
    loaded = load_work(tmp_path / "new.bvdesk")
    assert (loaded.experiment, loaded.notes) == (work.experiment, work.notes)
    with pytest.raises(InputError, match="no results"):
        bvdesk.load(tmp_path / "new.bvdesk")


def test_the_experiment_of_format_1_still_runs():
    rows = bvdesk.run(SAMPLES / "experiment.toml").to_dict()["rows"]
    assert [(row["sweep_value"], row["learning_sets"]) for row in rows] == [(1, 4), (2, 4), (5, 4), (None, 4)]


def test_the_saved_work_of_format_1_opens_whole_and_can_be_continued():
    stored = bvdesk.load(SAMPLE).to_dict()
    assert sorted(stored["table"]["classes"]) == ["-1", "1"]
    assert [(row["sweep_value"], row["learning_sets"]) for row in stored["rows"]] == [
        (1, 4),
        (3, 4),
        (None, 4),
    ]
    table = {"kind": "table", "path": str(INPUTS / "signed_labels.csv")}
    for sets in (4, 8):
        continued = bvdesk.run(SAMPLE, learning_sets=sets).to_dict()["rows"]
        fresh = bvdesk.run(stored["experiment"] | {"problem": table}, learning_sets=sets).to_dict()["rows"]
        for old, new in zip(continued, fresh, strict=True):
            assert old["measures"] == pytest.approx(new["measures"])
            assert all(old["terms"][name] == pytest.approx(term) for name, term in new["terms"].items())


@pytest.mark.parametrize("sets", [4, 8])
def test_the_saved_squared_errors_of_format_1_open_whole_and_can_be_continued(sets):
    continued, fresh = (
        bvdesk.run(SAMPLES / name, learning_sets=sets).to_dict()["rows"]
        for name in ("numbers.bvdesk", "experiment.toml")
    )
    for old, new in zip(continued, fresh, strict=True):
        assert all(old["terms"][name] == pytest.approx(term) for name, term in new["terms"].items())


def test_a_newer_format_is_refused_with_the_reason(tmp_path):
    with pytest.raises(InputError, match=r"newer release \(format 5\)"):
        bvdesk.load(rewritten(tmp_path, {"work.json": {"format": 5}}))


@pytest.mark.parametrize(
    "changes",
    [
        {"work.json": None},
        {"work.json": b"[" * 100_000},
        {"work.json": b"\xff\xfe\x00"},
        {"table/values.npy": None},
        {"sums/0/0/first.npy": None},
        {"sums/0/0/first.npy": as_npy(np.zeros(3))},
        {"sums/0/0/first.npy": as_npy(np.array([print], dtype=object))},
        {"sums/0/0/first.npy": b"\x93NUMPY\x01\x00\x04\x00{((("},
        {"sums/0/0/first.npy": b"\x93NUMPY\x01\x00\x07\x00{[]: 1}"},
        {"sums/0/0/rounds.npy": as_npy(np.full((20, 2), -1.0))},
        {"sums/1/0/measure.root_input.npy": as_npy(np.full((4, 1), 1e15))},
    ],
)
def test_a_damaged_file_is_refused(tmp_path, changes):
    with pytest.raises(InputError, match="damaged"):
        bvdesk.load(rewritten(tmp_path, changes))


def test_what_is_not_a_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.bvdesk", "nul\0.bvdesk"):
        with pytest.raises(InputError, match=r"not a file|Cannot read"):
            bvdesk.load(path)


@settings(max_examples=200)
@given(st.data())
def test_any_change_to_the_bytes_gives_a_result_or_a_refusal(tmp_path, data):
    content = bytearray(SAMPLE.read_bytes())
    start = data.draw(st.integers(0, 1000) | st.integers(-1500, -1) | st.integers(0, len(content)))
    content[start : start + data.draw(st.sampled_from([1, 1, 1, 4, 10**6]))] = data.draw(
        st.binary(max_size=4)
    )
    (tmp_path / "any.bvdesk").write_bytes(content)
    assert_opens_or_is_refused(tmp_path / "any.bvdesk")


@settings(max_examples=300)
@given(st.deferred(lambda: mutated(description())))
@pytest.mark.slow
def test_any_change_to_the_description_gives_a_result_or_a_refusal(tmp_path, changed):
    assert_opens_or_is_refused(rewritten(tmp_path, {"work.json": changed}))


def test_stabilised_trees_of_the_first_release_go_on_with_a_warning():
    warnings = bvdesk.run(SAMPLES / "stabilised.bvdesk", learning_sets=6).to_dict()["warnings"]
    (warning,) = (one for one in warnings if "1.0.0" in one)
    assert "mean-of-best" in warning and "separate peaks" in warning


def warnings_beside(folder, sample, table, content):
    (folder / table).write_bytes(content)
    return " ".join(bvdesk.run(shutil.copy(SAMPLES / sample, folder), workers=1).to_dict()["warnings"])


def test_the_first_releases_work_does_not_blame_the_file_for_being_read_otherwise(tmp_path):
    content = (SAMPLES / "rooms.csv").read_bytes()
    told = warnings_beside(tmp_path, "rooms.bvdesk", "rooms.csv", content)
    assert "changed" not in told
    # That release kept no digest, so an edit cannot be told from another reading.
    assert "rooms.csv, as this release reads it, differs" in told


def test_work_with_a_digest_speaks_of_its_file_only_if_the_bytes_differ(tmp_path):
    content = (SAMPLES / "dated.csv").read_text().encode()  # with the line ends that it was saved with
    assert "dated.csv" not in warnings_beside(tmp_path, "dated.bvdesk", "dated.csv", content)
    shorter = b"\n".join(content.splitlines()[:-2])
    assert "dated.csv has changed" in warnings_beside(tmp_path, "dated.bvdesk", "dated.csv", shorter)
