import io
from functools import cache
from itertools import combinations
from threading import Event

import numpy as np
import pytest
from PIL import Image

import bvdesk
from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.export import drawing
from bvdesk.export.animation import animated, write_animation
from bvdesk.export.outputs import figure_file
from bvdesk.export.page import Page
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Rule
from tests.figures.scenes import labelled, of_kind, scene_of

SWEEP = {"parameter": "degree", "values": [1, 5]}


@cache
def swept(sets=6):
    return scene_of({"kind": "sine"}, {"kind": "polynomial"}, sweep=SWEEP, learning_sets=sets)


def test_a_page_has_its_size_its_type_and_one_panel():
    page = Page(1, (4, 3), 12)
    assert Image.open(io.BytesIO(figure_file(swept(), "overview", "png", 50, page))).size == (200, 150)
    svg = figure_file(swept(), "overview", "svg", page=page).decode()
    assert "12px" in svg and "variance" in svg and "Bayes" not in svg


@pytest.mark.filterwarnings("ignore:constrained_layout not applied")
def test_type_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="30 pt does not fit"):
        figure_file(swept(), "overview", "png", 30, Page(None, (2, 1.5), 30))


def test_plots_side_by_side_are_equally_large_and_their_labels_keep_apart_and_inside():
    canvas = drawing.draw(figure_of(swept(), "overview"))
    canvas.draw_without_rendering()
    left, right = canvas.axes
    assert (*left.bbox.size, left.bbox.y0) == pytest.approx((*right.bbox.size, right.bbox.y0))
    assert {text.get_text() for text in right.texts} == {
        "error",
        "noise",
        "bias²",
        "variance",
        "training\nerror",
    }
    boxes = [text.get_window_extent().padded(-1) for text in (*left.texts, *right.texts)]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(canvas.bbox.contains(*box.max) for box in boxes)


def test_a_sweeps_frames_move_the_cursor_while_the_axes_hold_still():
    first, second = animated(swept(), "overview", "sweep")
    assert [one.note for one in (first, second)] == ["Polynomial, degree = 1", "Polynomial, degree = 5"]
    assert [of_kind(one.panels[1], Rule)[0].at for one in (first, second)] == [1, 5]
    stills = [figure_of(swept(), "pointwise"), *animated(swept(), "pointwise", "sweep")]
    assert stills[1].panels[0].y == stills[2].panels[0].y
    assert stills[1].panels[0].y.high >= stills[0].panels[0].y.high


def test_each_frame_of_a_growing_run_is_what_a_run_of_that_many_sets_finds():
    frames = animated(swept(), "tradeoff", "run")
    assert [frame.note for frame in frames] == [f"After {sets} learning sets" for sets in range(2, 7)]
    for sets in (2, 4, 6):
        variances = [row.terms["variance"].value for row in swept(sets).estimate.rows]
        assert labelled(frames[sets - 2].panels[0], "variance").y == pytest.approx(variances)
    assert len({(frame.panels[0].y.low, frame.panels[0].y.high) for frame in frames}) == 1


def test_a_result_saves_as_a_gif_whose_every_frame_has_the_warning(tmp_path, monkeypatch):
    problem = {"kind": "friedman1_table", "protocol": "bootstrap"}
    result = bvdesk.run(
        {
            "problem": problem,
            "learners": [{"kind": "linear"}],
            "learning_sets": 3,
            "sweep": {"parameter": "ln_lambda", "values": [0, 8]},
        }
    )
    notes, add = [], drawing._add_footnote
    monkeypatch.setattr(drawing, "_add_footnote", lambda *given: (notes.append(given[1]), add(*given)))
    result.save(tmp_path / "sweep.gif", view="tradeoff")
    with Image.open(tmp_path / "sweep.gif") as gif:
        first = np.array(gif.convert("L"), int)
        gif.seek(1)
        assert gif.n_frames == 2 and np.abs(first - np.array(gif.convert("L"))).max() > 50
    assert len(notes) >= 2 and all(result.to_dict()["warnings"][0][:40] in some[0] for some in notes)


def test_a_stopped_animation_leaves_the_old_file_and_nothing_else(tmp_path):
    path, stop = tmp_path / "old.gif", Event()
    path.write_bytes(b"old")
    with pytest.raises(Cancelled), cancelled_by(stop):
        write_animation(path, swept(), "compare", report=lambda share: share > 0.5 and stop.set())
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [b"old"]


def test_predictions_made_elsewhere_cannot_be_animated(tmp_path):
    result = bvdesk.from_predictions(np.random.default_rng(0).random((4, 9)), np.linspace(0, 1, 9))
    with pytest.raises(InputError, match="An animation takes a sweep"):
        result.save(tmp_path / "run.gif")
