import pytest
from PySide6.QtWidgets import QTextBrowser

import bvdesk
from bvdesk.figures.views.catalogue import VIEWS, views_of
from tests.gui.driving import (
    command,
    load,
    open_lesson,
    press,
    settle,
    shown_terms,
    wait_until,
)
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS


@pytest.mark.slow
def test_next_walks_through_every_step_of_every_lesson_with_its_controls(window):
    places = [
        place
        for some in window.library.by_topic().values()
        for place in some
        if not place.lesson.is_worksheet
    ]
    window.open_lesson(places[0])
    window.desk.runner.open = lambda *_: None  # the runs have tests of their own
    for place in places:
        for index, step in enumerate(place.lesson.steps):
            here = window.desk.document.place
            assert (here.path, here.index) == (place.path, index)
            assert len(window.lesson_panel.controls.fields) == len(step.controls)
            assert window.desk.viewpoint.wanted_view == step.view
            window.lesson_panel.next.click()
    assert window.toast.text() == "This is the last lesson."


def test_a_lesson_opens_on_its_page_after_a_result_that_has_no_such_page(window):
    settle(window)
    window.desk.runner.open = lambda *_: None  # holds the old result on screen, as a slow first fit does
    open_lesson(window, "tree-synthesis")
    assert wait_until(lambda: not window.results.is_busy)
    assert window.results.page == "synthesis"


def test_published_figures_stand_beside_ours_only_for_the_published_problem(window):
    def titles():
        settle(window)
        return [heading.title for heading in window.results.table.page.sheet.headings]

    open_lesson(window, "pruning")
    window.desk.document.edit(("learning_sets",), 2)
    assert titles()[:5] == ["learner", "published", "error", "bias² + noise", "variance"]
    window.desk.document.edit(("problem", "noise"), 2)
    assert "published" not in titles()


@pytest.mark.slow
def test_every_view_of_every_kind_of_problem_draws_from_the_first_set_on(window):
    table = {"kind": "table", "path": str(INPUTS / "clean.csv"), "target": "price"}
    select = {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 3]}
    seen = set()
    for problem in ({"kind": "friedman1"}, {"kind": "gaussians"}, {"kind": "sample", "name": "iris"}, table):
        across = {"parameter": "problem.noise", "values": [0, 1]} if problem["kind"] == "friedman1" else None
        sweep = {"parameter": "max_tests", "values": [0, 3, "none"], "across": across}
        settings = {"learning_size": 15, "test_size": 40, "variance_sources": True}
        load(
            window,
            problem=problem,
            learners=[{"kind": "tree"}, {"kind": "linear"}, select, {"kind": "random_forest", "size": 2}],
            sweep=sweep,
            **settings,
        )
        for _ in range(1 + (problem is table or across is not None)):
            command(window, "Next learning set")
            settle(window)
            for view in views_of(window.desk.runner.estimate):
                window.desk.viewpoint.show_view(view)
                settle(window)
                figure = window.plot_area.figure_view.figure
                assert figure.panels or figure.note
                seen.add(view)
    # The others take a diagnosis, a prior or a sweep of problems.
    assert seen == set(VIEWS) - {"learning_curve", "decision", "picking", "posterior", "average"}


def test_a_lecturer_saves_a_lesson_with_its_table_and_a_lab_finds_it(
    open_window, answer_files, tmp_path, monkeypatch
):
    window = open_window()
    problem = {"kind": "table", "path": str(INPUTS / "clean.csv"), "target": "price"}
    load(window, problem=problem, learners=[{"kind": "knn"}], learning_sets=4)
    settle(window)
    (folder := tmp_path / "lab").mkdir()
    answer_files(folder / "houses.toml")

    command(window, "Write a lesson…")
    editor = window.lab.writing.editor
    editor.page.title.setText("Houses")
    editor.outline.setCurrentRow(1)
    editor.page.text.setPlainText("Look at $σ^2$ and <script>")
    press(editor, "Save")
    moved = folder.rename(tmp_path / "share")
    (moved / "broken.toml").write_text("steps = 3")
    assert str(INPUTS) not in (moved / "houses.toml").read_text("utf-8")
    monkeypatch.setenv("BVDESK_LESSONS", str(moved))
    lab = open_window()
    lab.open_lesson(lab.library.by_topic()["My lessons"][0])
    settle(lab)
    assert shown_terms(lab) == shown_terms(window) == terms_of(bvdesk.run(moved / "houses.toml"))
    assert "<i>σ</i><sup>2</sup> and &lt;script&gt;" in lab.lesson_panel.text.text()
    assert any(fault.startswith("broken.toml") for fault in lab.library.faults)


def test_help_has_the_glossary_the_methods_and_every_shortcut(window):
    command(window, "Glossary")
    glossary, methods, shortcuts = (
        page.toPlainText()
        for page in sorted(window.findChildren(QTextBrowser), key=lambda page: page.accessibleName())
        if not window.results.isAncestorOf(page)
    )
    assert "Bayes model" in glossary
    assert "disjoint" in methods
    assert "F11" in shortcuts
