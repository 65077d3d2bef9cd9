"""When a run starts, and what state it leaves."""

import pytest

import bvdesk
from bvdesk.engine import task
from bvdesk.engine.plan import ImportNotAllowed
from bvdesk.state.running.runner import DRAG_SECONDS, RunState
from bvdesk.state.stepping import PLAY_SECONDS
from bvdesk.state.viewpoint import DIM_SECONDS
from tests.engine.running import experiment, sweep
from tests.state.driving import terms_of

SINE = experiment("sine", "polynomial")
NOISE = "problem", "noise"


@pytest.fixture
def rounds_played(monkeypatch):
    played, draw = [], task._draw_round
    monkeypatch.setattr(
        task,
        "_draw_round",
        lambda group, index: (played.append(group.variants[0].kind), draw(group, index))[1],
    )
    return played


def test_opened_work_runs_once_and_ends_on_the_digits_of_the_command_line(desk):
    assert desk.runner.state is RunState.IDLE
    desk.load(SINE)
    assert desk.runner.state is RunState.RUNNING
    assert desk.terms() == terms_of(bvdesk.run(SINE))
    assert (desk.runner.state, desk.scheduler.starts) == (RunState.DONE, 1)


@pytest.mark.parametrize("goes_on_by", ["an edit", "the command"])
def test_stop_keeps_what_is_done_and_the_run_goes_on_to_the_digits_of_an_unbroken_one(desk, goes_on_by):
    desk.load(SINE | {"learning_sets": 1_000_000})
    desk.run_until_estimate()
    desk.stop()
    done = desk.settle().rows[0].sets
    assert desk.runner.state is RunState.PAUSED and 2 <= done < 1_000_000
    desk.set_automatic(goes_on_by == "an edit")
    assert desk.runner.state is RunState.PAUSED
    desk.document.edit(("learning_sets",), done + 7)
    if goes_on_by == "the command":
        desk.run()
    assert desk.terms() == terms_of(bvdesk.run(SINE | {"learning_sets": done + 7}))


def test_a_run_stopped_before_it_has_anything_leaves_the_desk_idle(desk):
    desk.load(SINE)
    desk.stop()
    assert desk.settle() is None and desk.runner.state is RunState.IDLE


def test_only_what_is_new_is_fitted(desk, rounds_played):
    desk.load(SINE | {"learning_sets": 10, "test_size": 300})
    desk.settle()
    rounds_played.clear()
    desk.double_sets()
    desk.settle()
    desk.document.edit(("learners",), [*desk.document.experiment.learners, {"kind": "linear"}])
    desk.settle()
    assert sorted(rounds_played) == ["linear"] * 20 + ["polynomial"] * 10
    rounds_played.clear()
    for _ in range(2):
        desk.document.undo()
        desk.settle()
    assert [row.sets for row in desk.runner.estimate.rows] == [10]
    assert not rounds_played


def test_switching_the_decomposition_needs_no_refit_and_no_command(desk, rounds_played):
    desk.load(experiment("gaussians", "linear"))
    desk.settle()
    desk.set_automatic(False)
    rounds_played.clear()
    desk.document.edit(("decomposition",), "james")
    assert desk.settle().decomposition.name == "james"
    assert not rounds_played


@pytest.mark.parametrize("command", ["run", "double_sets", "set_automatic"])
def test_without_automatic_runs_an_edit_dims_the_old_result_until_a_command(desk, command):
    desk.load(SINE)
    desk.settle()
    desk.set_automatic(False)
    desk.document.edit(NOISE, 0.5)
    assert desk.runner.state is RunState.IDLE and desk.shows_result
    desk.scheduler.wait(DIM_SECONDS)
    assert desk.viewpoint.is_dimmed and not desk.shows_result
    desk.set_automatic(True) if command == "set_automatic" else getattr(desk, command)()
    assert desk.terms()[0]["noise"] == 0.25 and desk.shows_result


def test_a_drag_lets_each_run_show_something_and_ends_on_the_last_value(desk):
    shown = []
    desk.runner.estimated.connect(lambda: shown.append(desk.runner.estimate.experiment.problem.noise))
    desk.load(SINE)
    for noise in (0.4, 0.5, 0.6):
        desk.document.edit(NOISE, noise)
    desk.settle()
    assert list(dict.fromkeys(shown)) == [0.3, 0.6] and desk.runner.state is RunState.DONE


def test_a_drag_does_not_wait_long_for_a_slow_run(desk):
    shown = set()
    desk.runner.estimated.connect(lambda: shown.add(desk.runner.estimate.experiment.problem.noise))
    desk.load(SINE)
    desk.document.edit(NOISE, 0.5)
    desk.scheduler.wait(DRAG_SECONDS)
    desk.settle()
    assert shown == {0.5}


def test_an_experiment_too_large_fails_saying_what_to_reduce_until_it_is_mended(desk):
    desk.load(SINE | {"test_size": 10_000_000, "sweep": sweep("ln_lambda", *range(-90, 90))})
    desk.settle()
    assert desk.runner.state is RunState.FAILED and "Reduce test_size" in desk.runner.error.reason
    desk.document.edit(("test_size",), 20)
    assert desk.runner.error is None
    desk.settle()
    assert desk.runner.state is RunState.DONE


def test_a_refusal_of_settings_that_a_drag_has_left_is_not_shown(desk):
    failures = []
    desk.runner.failed.connect(lambda: failures.append(desk.runner.error))
    desk.load(experiment("sine", {"kind": "knn", "k": 5000}))
    desk.document.edit(("learners", 0, "k"), 3)
    desk.settle()
    assert desk.runner.state is RunState.DONE and not failures


def test_another_package_is_not_imported_unasked(desk):
    desk.load(experiment("sine", {"kind": "sklearn", "estimator": "not_installed.Model"}))
    desk.settle()
    assert isinstance(desk.runner.error, ImportNotAllowed)


def test_step_mode_adds_one_set_at_a_time_and_play_stops_at_the_last(desk):
    desk.load(SINE)
    for sets in (1, 2):
        desk.stepping.step()
        assert (desk.settle().rows[0].sets, desk.viewpoint.focus.set_number) == (sets, sets - 1)
        assert desk.runner.state is RunState.PAUSED
    desk.stepping.play(True)
    for sets in (3, 4, 5, 6):
        assert desk.stepping.is_playing and desk.settle().rows[0].sets == sets
        desk.scheduler.wait(PLAY_SECONDS)
    assert not desk.stepping.is_playing
    desk.stepping.step()
    assert desk.settle().rows[0].sets == 1
    desk.run()
    assert desk.terms() == terms_of(bvdesk.run(SINE))


def test_a_diagnosis_out_of_step_mode_runs_all_the_sets(desk):
    desk.load(SINE)
    desk.stepping.step()
    desk.settle()
    desk.set_diagnosing(True)
    estimate = desk.settle()
    assert (desk.runner.state, estimate.rows[0].sets, estimate.diagnosis.share_done) == (RunState.DONE, 6, 1)


def test_a_diagnosis_follows_the_settings_until_it_is_switched_off(desk):
    desk.load(SINE)
    desk.settle()
    desk.set_diagnosing(True)
    assert desk.can_stop
    desk.document.edit(NOISE, 0.5)
    assert desk.settle().diagnosis.true_noise == pytest.approx(0.25)
    desk.set_diagnosing(False)
    assert desk.settle().diagnosis is None


def test_two_desks_share_nothing(new_desk):
    first, second = new_desk(), new_desk()
    first.load(SINE)
    second.load(SINE)
    second.settle()
    first.document.edit(NOISE, 0.5)
    first.viewpoint.show_view("fits")
    assert first.terms()[0]["noise"] == 0.25
    assert second.terms() == terms_of(bvdesk.run(SINE))
    assert not second.document.can_undo and second.viewpoint.wanted_view != "fits"


RACED = {
    "problem": {"kind": "friedman1_table", "rows": 4000},
    "learners": [{"kind": "mean", "max_rows": "auto"}, {"kind": "linear", "max_rows": "auto"}],
    "learning_sets": 10,
}


@pytest.mark.slow
def test_a_raced_table_is_saved_whole_and_a_further_learner_changes_no_other(new_desk, tmp_path):
    desk, later = new_desk(), new_desk()
    desk.load(RACED)
    terms = desk.terms()
    later.open(desk.save(tmp_path / "work.bvdesk"))
    assert later.terms() == terms and later.runner.state is RunState.DONE
    assert later.runner.estimate.diagnosis.chosen == desk.runner.estimate.diagnosis.chosen
    desk.document.edit(("learners",), [*RACED["learners"], {"kind": "knn"}])
    desk.run_until_estimate()
    assert [row.terms["error"].value for row in desk.runner.estimate.rows[:2]] == [
        one["error"] for one in terms
    ]
    assert desk.terms()[:2] == terms


def test_the_size_and_the_full_protocol_give_way_to_each_other(desk):
    desk.load({"problem": {"kind": "sample", "name": "iris"}, "learners": [{"kind": "knn"}]})
    desk.document.edit(("learning_size",), 30)
    assert desk.document.experiment.problem.protocol == "disjoint"
    desk.document.edit(("problem", "protocol"), "full")
    assert desk.document.is_at_full_size and desk.document.experiment.learning_size is None
