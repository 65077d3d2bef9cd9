"""Whatever took time to compute or type survives, and nothing overwrites more work with less."""

import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
import tomli_w

import bvdesk
from bvdesk.cli import main
from tests.engine.running import INPUTS, digits, experiment
from tests.test_files import without_privileges

ROOT = Path(__file__).resolve().parents[2]
ENDLESS = experiment("sine", "polynomial", "mean", learning_sets=10**6)
# Every step of the run ends in a checkpoint, so that about half of the kills land in a save.
EAGER = """
import sys, bvdesk.cli, bvdesk.storage.checkpoints as checkpoints
checkpoints.SHORTEST_SECONDS = checkpoints.LONGEST_SECONDS = 0
checkpoints.WRITING_SHARE = 1
sys.exit(bvdesk.cli.main(sys.argv[1:]))
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


def written(path, data):
    path.write_text(tomli_w.dumps(data), "utf-8")
    return str(path)


def sets_in(path):
    return [row["learning_sets"] for row in bvdesk.load(path).to_dict()["rows"]]


def started(*words):
    command = [sys.executable, "-c", EAGER, "run", *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for(condition, process):
    patience = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < patience
        time.sleep(0.005)


def assert_equals_unbroken_runs(path, data):
    for learner, row in zip(data["learners"], digits(bvdesk.load(path)), strict=True):
        if row["learning_sets"] >= 2:
            alone = data | {"learners": [learner], "learning_sets": row["learning_sets"]}
            assert row == digits(bvdesk.run(alone))[0]


@posix_only
@pytest.mark.slow
def test_killed_at_random_points_of_runs_and_saves_the_last_saved_work_opens_whole(tmp_path):
    source, out = written(tmp_path / "long.toml", ENDLESS), tmp_path / "work.bvdesk"
    rng, reached = random.Random(0), 0
    for _ in range(8):
        before = out.stat().st_mtime_ns if out.exists() else None
        with started(source, "--out", out) as process:
            wait_for(lambda: out.exists() and out.stat().st_mtime_ns != before, process)  # noqa: B023
            time.sleep(rng.uniform(0, 0.06))
            process.kill()
        # The same command goes on where the last one was killed.
        assert sum(sets_in(out)) > reached
        reached = sum(sets_in(out))
    assert_equals_unbroken_runs(out, ENDLESS)


KILLED_IN_A_SAVE = """
import itertools, os, random, sys, bvdesk
path, old, new = {path!r}, bvdesk.run({data!r}, learning_sets=4), bvdesk.run({data!r})

def save_new(fatal_call):
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls) == fatal_call and os.kill(os.getpid(), 9))
    new.save(path)
    sys.setprofile(None)
    return next(calls)

for _ in range(2):
    old.save(path + ".old.bvdesk")
    os.replace(path + ".old.bvdesk", path)
    calls = save_new(-1)
rng = random.Random(0)
for fatal_call in [*rng.sample(range(calls), 15), *range(calls - 600, calls, 40)]:
    old.save(path + ".old.bvdesk")
    os.replace(path + ".old.bvdesk", path)
    if os.fork() == 0:
        save_new(fatal_call)
        os._exit(0)
    os.wait()
    print(bvdesk.load(path).to_dict()["rows"][0]["learning_sets"])
"""


@posix_only
def test_killed_between_any_two_calls_of_a_save_the_file_is_the_old_or_the_new(tmp_path):
    path = tmp_path / "work.bvdesk"
    script = KILLED_IN_A_SAVE.format(data=experiment("sine", "mean", learning_sets=9), path=str(path))
    assert set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split()) == {
        "4",
        "9",
    }
    if sys.platform == "linux":  # a draft gets a name only once it is whole
        assert all(sets_in(draft) == [9] for draft in tmp_path.glob(".*.part"))


def test_a_draft_that_a_power_cut_left_goes_with_the_next_write(tmp_path):
    dead, live = (tmp_path / f".{letter * 32}.part" for letter in "ab")
    for draft in (dead, live):
        draft.touch()
    os.utime(dead, (0, 0))
    bvdesk.run(experiment("sine", "mean")).save(tmp_path / "table.csv")
    assert (dead.exists(), live.exists()) == (False, True)


@posix_only
@pytest.mark.parametrize(
    ("name", "out"), [("SIGINT", "my work.bvdesk"), ("SIGTERM", "work.bvdesk"), ("SIGINT", "table.csv")]
)
def test_a_stopped_run_saves_what_is_done_and_says_how_to_go_on(tmp_path, name, out, capsys):
    home = Path(os.environ["BVDESK_HOME"])
    with started(written(tmp_path / "long.toml", ENDLESS), "--out", tmp_path / out) as process:
        wait_for(lambda: [*tmp_path.glob("*.bvdesk"), *home.glob("*/*.bvdesk")], process)
        os.killpg(process.pid, getattr(signal, name))
        told, command = process.stderr.read().splitlines()
    assert process.returncode == 1
    words = shlex.split(command)[1:]
    saved = sets_in(words[1])
    assert re.search(rf"Stopped at {min(saved):,} .*of 1,000,000", told)
    assert_equals_unbroken_runs(words[1], ENDLESS)
    assert main([*words, "--json", "--learning-sets", str(max(saved) + 2)]) == 0
    assert (tmp_path / out).exists() and not list(home.glob("*/*.bvdesk"))
    assert {row["learning_sets"] for row in json.loads(capsys.readouterr().out)["rows"]} == {max(saved) + 2}


@posix_only
def test_a_stopped_run_leaves_the_fuller_work_in_its_place(tmp_path):
    out, source = tmp_path / "work.bvdesk", written(tmp_path / "long.toml", ENDLESS)
    bvdesk.run(experiment("gaussian", "mean", learning_sets=4)).save(out)
    changed = json.loads(zipfile.ZipFile(out).read("work.json")) | {"notes": "an hour's typing"}
    replace_description(out, changed)
    before = out.read_bytes()
    with started(source, "--out", out) as process:
        wait_for(lambda: list(Path(os.environ["BVDESK_HOME"]).glob("*/*.bvdesk")), process)
        process.send_signal(signal.SIGINT)
        assert "To go on" in process.stderr.read()
    assert out.read_bytes() == before


def replace_description(path, description):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"work.json": json.dumps(description)}).items():
            archive.writestr(name, content)


@posix_only
def test_an_output_that_cannot_be_written_is_found_before_the_run(capsys):
    import bvdesk.cli.running  # noqa: F401  (another user may not read the source)

    with without_privileges():
        assert main(["run", "absent.toml", "--out", "/usr/work.bvdesk"]) == 2
    assert "Cannot write /usr/work.bvdesk" in capsys.readouterr().err


def test_one_output_that_fails_costs_neither_the_others_nor_the_printed_table(tmp_path, capsys):
    source = written(tmp_path / "e.toml", experiment("sine", "mean"))
    outputs = [f"--out={tmp_path / name}" for name in ("figure.png", "table.csv", "work.bvdesk")]
    assert main(["run", source, "--view", "root", *outputs]) == 2
    assert sets_in(tmp_path / "work.bvdesk") == [6] and (tmp_path / "table.csv").exists()
    assert "variance" in capsys.readouterr().out


@pytest.mark.parametrize("less", [{"learning_sets": 4}, {"learning_sets": 4, "seed": 1}])
def test_fuller_work_is_kept_beside_the_file_that_replaces_it(tmp_path, less):
    path, data = tmp_path / "work.bvdesk", experiment("sine", "mean", learning_sets=40)
    for copy in ("work (earlier).bvdesk", "work (earlier 2).bvdesk"):
        bvdesk.run(data).save(path)
        with pytest.warns(UserWarning, match=re.escape(copy)):
            bvdesk.run(data | less).save(path)
        assert (sets_in(path), sets_in(tmp_path / copy)) == ([4], [40])


@pytest.mark.filterwarnings("error")
def test_work_that_loses_nothing_simply_replaces_the_file(tmp_path):
    path, data = tmp_path / "work.bvdesk", experiment("sine", "mean")
    path.write_text("not saved work")
    for changes in ({}, {}, {"learning_sets": 8}, {"learning_sets": 8, "seed": 1}):
        bvdesk.run(data | changes).save(path)
    assert list(tmp_path.iterdir()) == [path]


def work_on_a_table(table, work):
    for path in (table, work):
        path.parent.mkdir(parents=True, exist_ok=True)
    table.write_bytes((INPUTS / "clean.csv").read_bytes())
    result = bvdesk.run(experiment({"kind": "table", "path": str(table)}, "linear"))
    result.save(work)
    return result


@pytest.mark.parametrize(
    ("table", "work", "stored"),
    [
        ("alice/lab/data/t.csv", "alice/lab/w.bvdesk", "data/t.csv"),
        ("alice/data/t.csv", "alice/lab/w.bvdesk", "../data/t.csv"),
        ("alice/data/t.csv", "stick/w.bvdesk", "t.csv"),
    ],
)
def test_what_is_handed_in_does_not_give_the_home_folder_away(tmp_path, monkeypatch, table, work, stored):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "alice"))
    result = work_on_a_table(tmp_path / table, tmp_path / work)
    description = zipfile.ZipFile(tmp_path / work).read("work.json").decode()
    assert json.loads(description)["experiment"]["problem"]["path"] == stored
    assert "alice" not in description
    assert digits(bvdesk.run(tmp_path / work, learning_sets=20))[0]["learning_sets"] == 20
    result.save(tmp_path / "report.html")
    assert "alice" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_changed_table_is_announced_and_taken_only_on_request(tmp_path, capsys):
    table, work = tmp_path / "t.csv", tmp_path / "w.bvdesk"
    old = work_on_a_table(table, work)
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))  # only saved again
    assert bvdesk.run(work).to_dict()["warnings"] == old.to_dict()["warnings"]
    table.write_text("\n".join(table.read_text().splitlines()[:41]))
    rows = []
    for flags in ([], ["--reread-table"]):
        assert main(["run", str(work), "--json", "--learning-sets", "8", *flags]) == 0
        printed = capsys.readouterr()
        rows.append(json.loads(printed.out)["table"]["rows"])
        assert ("t.csv has changed" in printed.out) == ("--reread-table" in printed.err) == (not flags)
    assert rows == [60, 40]


def test_results_that_the_first_release_got_wrong_say_so_for_ever(tmp_path):
    learner = {"kind": "sklearn", "estimator": "sklearn.svm.SVC", "params": {"class_weight": {"1": 5}}}
    data = experiment({"kind": "table", "path": str(INPUTS / "signed_labels.csv")}, learner, learning_sets=2)
    bvdesk.run(data, 1).save(path := tmp_path / "old.bvdesk")
    assert not bvdesk.load(path).to_dict()["warnings"]
    replace_description(path, json.loads(zipfile.ZipFile(path).read("work.json")) | {"version": "1.0.0"})
    bvdesk.run(path, 1, learning_sets=4).save(path)
    (warning,) = bvdesk.load(path).to_dict()["warnings"]
    assert "wrong class" in warning


def test_further_sets_of_saved_work_are_kept_until_there_is_a_file_for_them(tmp_path, capsys):
    work = tmp_path / "work.bvdesk"
    bvdesk.run(experiment("sine", "mean"), learning_sets=4).save(work)
    assert main(["run", str(work), "--learning-sets", "30"]) == 0
    assert f"--out {work}" in capsys.readouterr().err and sets_in(work) == [4]
    assert main(["run", str(work), "--learning-sets", "30", "--out", str(work)]) == 0
    assert "Going on from 30" in capsys.readouterr().err and sets_in(work) == [30]
