"""Fonts and footnotes. The only installed fonts are those that a test makes."""

import io

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection
from matplotlib import font_manager

import bvdesk
from bvdesk.export.drawing import draw, render
from bvdesk.figures.marks import Axis, Figure, Line, Panel

NAME = "決定木"


@pytest.fixture(autouse=True)
def fonts(monkeypatch, tmp_path):
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    (tmp_path / "damaged.ttf").write_bytes(b"not a font")
    return tmp_path


def install_font(folder, family, letters, is_truetype=True):
    """A collection of one font, whose every letter is a triangle."""
    pen = TTGlyphPen(None) if is_truetype else T2CharStringPen(1000, None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    names, builder = [".notdef", "triangle"], FontBuilder(1000, isTTF=is_truetype)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "triangle"))
    if is_truetype:
        builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    else:
        builder.setupCFF(family, {}, dict.fromkeys(names, pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family})
    builder.setupOS2()
    builder.setupPost()
    collection = TTCollection()
    collection.fonts = [builder.font]
    collection.save(folder / f"{family}.ttc")


def figure_of(label, panels=1):
    axis, line = Axis("x", 0, 1), Line(np.arange(2.0), np.arange(2.0), label=label)
    return Figure([Panel("", axis, axis, [line])] * panels)


def footnote(canvas):
    return " ".join(" ".join(text.get_text() for text in canvas.texts).split())


@pytest.mark.filterwarnings("error:Glyph .* missing")
def test_letters_come_from_as_many_installed_fonts_as_it_takes(fonts):
    install_font(fonts, "Chinese", NAME)
    install_font(fonts, "Korean", "선형")
    canvas = draw(figure_of(f"{NAME} 선형"))
    canvas.savefig(io.BytesIO(), format="png", dpi=30)
    assert footnote(canvas) == ""


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_a_footnote_asks_for_a_font_until_one_is_installed(fonts):
    install_font(fonts, "LastResort", NAME)
    assert "Install a font" in footnote(draw(figure_of(NAME)))
    assert b"Install a font" not in render(figure_of(NAME), "svg")
    install_font(fonts, "Later", NAME)
    assert footnote(draw(figure_of(NAME))) == ""


def test_a_pdf_embeds_a_postscript_font_as_type_3_and_prefers_truetype(fonts):
    install_font(fonts, "Cubic", NAME, is_truetype=False)
    pdf = render(figure_of(NAME), "pdf")
    assert [word in pdf for word in (b"+Cubic", b"/Type3", b"/FontFile2")] == [True, True, False]
    install_font(fonts, "Quadratic", NAME)
    pdf = render(figure_of(NAME), "pdf")
    assert [word in pdf for word in (b"+Quadratic", b"/Type3", b"/FontFile2")] == [True, False, True]


def test_only_the_first_few_warnings_are_written():
    warnings = [f"Fit {number} failed." for number in range(10)]
    svg = render(figure_of("error"), "svg", warnings=warnings).decode()
    assert [warning in svg for warning in warnings] == [True] * 3 + [False] * 7
    assert "and 7 more" in svg
    assert footnote(draw(figure_of("α²\x07\u200b"))) == ""


@pytest.mark.parametrize("panels", [0, 1, 2])
def test_warnings_lie_within_the_figure_and_below_all_else(fonts, panels):
    install_font(fonts, "Wide", NAME)
    canvas = draw(figure_of("error", panels), ["The fit failed. " * 500, NAME * 50])
    canvas.draw_without_rendering()
    (note,) = (text.get_window_extent() for text in canvas.texts)
    assert canvas.bbox.contains(*note.min) and canvas.bbox.contains(*note.max)
    assert note.height < canvas.bbox.height / 3
    legends = [legend.get_window_extent() for legend in canvas.legends]
    assert len(legends) == (panels == 2)
    plots = [axes.get_tightbbox() for axes in canvas.axes]
    assert all(note.y1 < box.y0 for box in (*legends, *plots))
    assert not any(legend.overlaps(plot) for legend in legends for plot in plots)


def test_a_results_warnings_go_with_its_figures(tmp_path):
    problem = {"kind": "sample", "name": "diabetes", "protocol": "bootstrap"}
    result = bvdesk.run({"problem": problem, "learners": [{"kind": "linear"}], "learning_sets": 4})
    start = " ".join(result.to_dict()["warnings"][0].split()[:4])
    result.save(tmp_path / "figure.svg")
    assert start in (tmp_path / "figure.svg").read_text("utf-8")
    assert any(start in text.get_text() for text in result.plot().texts)
