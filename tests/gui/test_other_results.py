"""Given predictions, the Poisson deviance and a second swept parameter, in the window."""

import numpy as np

import bvdesk
from tests.engine.running import experiment, sweep
from tests.gui.driving import card_menu, choose, command, field, load, settle, shown_terms
from tests.state.driving import terms_of


def test_given_predictions_are_shown_split_anew_and_saved_with_notes(open_window, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "given.bvdesk"
    given, y = {name: rng.dirichlet([1, 1], (6, 30)) for name in "ab"}, rng.integers(2, size=30)
    bvdesk.from_predictions(given, y).save(path)
    window = open_window(path)
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.from_predictions(given, y))
    assert not window.commands.all["More sets"].isEnabled() and not window.settings.isVisible()
    card_menu(window)["James"].trigger()
    window.results.notes.setPlainText("mine")
    settle(window)
    command(window, "Save")
    expected = terms_of(bvdesk.from_predictions(given, y, decomposition="james"))
    assert shown_terms(window) == terms_of(bvdesk.load(path)) == expected
    assert open_window(path).desk.document.notes == "mine"
    command(window, "New experiment")
    settle(window)
    assert window.settings.isVisible() and window.plot_area.drawn_scene.row.learner == "Degree 3"


def test_counts_offer_the_poisson_deviance_and_another_problem_drops_it(window):
    load(window, **experiment("counts", "knn"))
    choose(field(window, "loss").editor.choice, "Poisson")
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.run(experiment("counts", "knn", loss="poisson")))
    choose(window.settings.problem.kind, "Sine")
    settle(window)
    assert window.plot_area.drawn_scene.estimate.loss.name == "squared"


def test_the_plots_show_one_value_of_a_second_parameter_and_name_it(window):
    load(
        window,
        **experiment("sine", "knn", sweep=sweep("k", 1, 4) | {"across": sweep("learning_size", 10, 30)}),
    )
    settle(window)
    choose(window.plot_area.controls.across, "N = 10")
    settle(window)
    assert window.plot_area.figure_view.figure.panels[1].title == "k-NN, N = 10"
    window.results.table.selectRow(2)
    settle(window)
    assert window.results.verdict.text().startswith("k-NN, N = 30, neighbours k = 1")
    choose(window.settings.sweep.along.parameter, "Problem: noise")
    assert window.desk.document.experiment.sweep.across.parameter == "learning_size"
    choose(window.settings.sweep.across.parameter, "nothing")
    assert window.desk.document.experiment.sweep.across is None
