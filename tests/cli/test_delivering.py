"""What happens around a command's outputs costs neither its own work nor anybody else's."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import bvdesk
from bvdesk.cli import main
from bvdesk.engine.run import Run
from bvdesk.storage import checkpoints
from tests.cli.test_no_lost_work import sets_in, written
from tests.engine.running import INPUTS, experiment

TABLE = experiment({"kind": "table", "path": str(INPUTS / "years.csv")}, "mean", learning_sets=10)
LONG = experiment("sine", "mean", learning_sets=40)


@pytest.fixture
def in_mid_run(monkeypatch):
    """Has something done once, when the first learning sets have finished."""

    def arrange(action):
        fold = Run.fold

        def fold_and_act(*arguments):
            monkeypatch.setattr(Run, "fold", fold)
            fold(*arguments)
            action()

        monkeypatch.setattr(Run, "fold", fold_and_act)

    return arrange


@pytest.fixture
def other_work(tmp_path):
    bvdesk.run(experiment("gaussian", "mean", learning_sets=2), workers=1).save(tmp_path / "other.bvdesk")
    return (tmp_path / "other.bvdesk").read_bytes()


@pytest.fixture
def eager_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "SHORTEST_SECONDS", 0)


def advised_words(told):
    return shlex.split(told.partition("run:\n")[2])[1:]


def kept_files():
    return list(Path(os.environ["BVDESK_HOME"]).glob("*/*.bvdesk"))


@pytest.mark.parametrize(("command", "data"), [("run", LONG), ("diagnose", TABLE)])
def test_work_that_a_window_saves_to_the_output_meanwhile_is_kept(
    tmp_path, in_mid_run, other_work, eager_checkpoints, capsys, command, data
):
    out = tmp_path / "x.bvdesk"
    in_mid_run(lambda: out.write_bytes(other_work))
    assert main([command, written(tmp_path / "e.toml", data), "--workers=1", f"--out={out}"]) == 0
    assert (tmp_path / "x (earlier).bvdesk").read_bytes() == other_work
    assert sets_in(out) == [data["learning_sets"]]
    assert "x (earlier).bvdesk" in capsys.readouterr().err


def test_work_that_arrives_while_a_checkpoint_is_being_written_is_kept(
    tmp_path, other_work, eager_checkpoints, monkeypatch
):
    out, fsync = tmp_path / "x.bvdesk", os.fsync

    def fsync_while_a_window_saves(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        out.write_bytes(other_work)

    monkeypatch.setattr(os, "fsync", fsync_while_a_window_saves)
    assert main(["run", written(tmp_path / "e.toml", LONG), "--workers=1", f"--out={out}"]) == 0
    assert (tmp_path / "x (earlier).bvdesk").read_bytes() == other_work


def test_a_runs_own_checkpoints_are_simply_replaced(tmp_path, eager_checkpoints):
    assert main(["run", written(tmp_path / "e.toml", LONG), f"--out={tmp_path / 'x.bvdesk'}"]) == 0
    assert [path.name for path in tmp_path.glob("*.bvdesk")] == ["x.bvdesk"]


@pytest.mark.parametrize("command", ["run", "diagnose"])
def test_an_output_that_fails_at_the_end_is_written_later_with_no_fit(tmp_path, in_mid_run, capsys, command):
    (stick := tmp_path / "stick").mkdir()
    outputs = [f"--out={stick / 'first.json'}", f"--out={tmp_path / 'second.json'}"]
    in_mid_run(lambda: shutil.rmtree(stick))
    assert main([command, written(tmp_path / "e.toml", TABLE), "--json", "--workers=1", *outputs]) == 2
    printed, result = capsys.readouterr(), json.loads((tmp_path / "second.json").read_text())
    assert json.loads(printed.out) == result and "Cannot write" in printed.err
    stick.mkdir()
    in_mid_run(lambda: pytest.fail("it was fitted again"))
    assert main(advised_words(printed.err)) == 0
    assert json.loads((stick / "first.json").read_text()) == result  # which holds its seconds
    assert not kept_files()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("command", ["run", "diagnose"])
def test_standard_output_on_a_full_disk_is_named_and_the_work_is_kept(tmp_path, capsys, command):
    with Path("/dev/full").open("w") as full, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main([command, written(tmp_path / "e.toml", TABLE), "--workers=1"]) == 2
    told = capsys.readouterr().err
    assert "Cannot write to standard output: No space left" in told
    assert sets_in(advised_words(told)[1]) == [10]


def test_a_short_run_leaves_the_longer_one_that_waits_to_be_continued(tmp_path, capsys):
    source, work = written(tmp_path / "e.toml", LONG), str(tmp_path / "work.bvdesk")
    assert main(["run", source, "--learning-sets=2", "--out", work]) == 0
    assert main(["run", work, "--learning-sets=40"]) == 0
    assert main(["run", source, "--learning-sets=4"]) == 0
    assert [sets_in(path) for path in kept_files()] == [[40]]


def test_a_quick_look_leaves_the_work_that_another_command_kept(tmp_path, in_mid_run, capsys):
    (stick := tmp_path / "stick").mkdir()
    source = written(tmp_path / "e.toml", LONG)
    in_mid_run(lambda: shutil.rmtree(stick))
    assert main(["run", source, f"--out={stick / 'terms.csv'}"]) == 2
    kept = advised_words(capsys.readouterr().err)[1]
    for sets in (40, 50):
        assert main(["run", source, f"--learning-sets={sets}"]) == 0
    assert sets_in(kept) == [40]
