"""Steps with no experiment: their formulas, their pieces and their images."""

import io
import json
import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from PIL import Image

import bvdesk
from bvdesk.cli import main
from bvdesk.errors import InputError
from bvdesk.figures.palette import colour
from bvdesk.lessons.checking import doubts_about
from bvdesk.lessons.formulas import Typeface, lines_of
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.text import formula_faults, piece_count, rich_text, stray_latex
from bvdesk.state.draft import Draft
from bvdesk.storage.lesson_files import read_lesson, write_lesson
from tests.lessons.classes import SLIDES, write_slides_lesson

ALIGN = (
    r"\begin{align} a &= \textcolor{variance}{\underbrace{b}_{\text{x < y}}} \\ &= \frac{c}{d} \\ \end{align}"
)


def drawing(html):
    return b64decode(re.search(r"base64,([^\"]*)", html)[1]).decode()


def test_an_align_splits_only_at_its_own_line_breaks():
    inner = r"\begin{cases} 1 & x \\ 0 & y \end{cases}"
    lines = lines_of(rf"\begin{{aligned}} f &= {inner} \\[2pt] &= \sum_{{i \\ j}} \{{ \end{{aligned}}")
    assert [line.strip() for line in lines] == [f"f &= {inner}", r"&= \sum_{i \\ j} \{"]
    assert lines_of(inner) == []


@pytest.mark.parametrize("form", ["{}", "$${}$$", "$$\n{}\n$$"])
def test_a_slide_comes_by_paragraph_by_line_and_by_row(form):
    text = f"# Head\n\nFirst.\n\n{form.format(ALIGN)}\n\n| k |\n|---|\n| one |\n| two |\n\n- a\n- b"
    assert piece_count(text) == 6 and not formula_faults(text)
    shown = [rich_text(text, Typeface(), pieces=count) for count in range(1, 7)]
    assert "Head" in shown[0] and "<img" not in shown[0]
    assert [len(ElementTree.fromstring(drawing(html))) for html in shown[1:4]] == [1, 2, 2]
    assert len({re.search(r'width="\d+" height="\d+"', html)[0] for html in shown[1:]}) == 1
    assert [html.count("transparent") for html in shown[3:]] == [1, 0, 0]
    assert ["<li" in html for html in shown[4:]] == [False, True]


@pytest.mark.parametrize("is_dark", [False, True])
def test_a_term_has_the_colour_that_it_has_in_the_plots(is_dark):
    fills = set(re.findall(r'fill="([^"]*)"', drawing(Typeface(is_dark=is_dark).image_of(ALIGN, True))))
    assert fills == {colour("variance", is_dark), colour("ink", is_dark)}
    assert "noise, bias, variance" in formula_faults(r"$\textcolor{url(x)}{a}$")[0]


def test_an_image_goes_with_its_lesson_into_a_copy_a_draft_and_a_handout(tmp_path):
    source = write_slides_lesson(tmp_path / "here")
    lesson, picture = read_lesson(source), (source.parent / "board.png").read_bytes()
    assert main(["handout", str(source), "--out", str(tmp_path / "handout.toml")]) == 0
    write_lesson(tmp_path / "copy.toml", lesson)
    write_lesson(source, lesson.changed(title="New"), keeps_comments=True)
    assert source.read_text("utf-8") == SLIDES.replace('"Slides"', '"New"')
    (source.parent / "board.png").unlink()
    assert read_lesson(tmp_path / "copy.toml") == Draft.from_json(Draft(lesson).to_json()).lesson() == lesson
    for path in (tmp_path / "copy.toml", tmp_path / "handout.toml"):
        assert b64decode(read_lesson(path).images["board.png"]) == picture
    assert "SECRET" not in (tmp_path / "handout.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../outside.png", "lesson's folder"),
        ("gone.png", "gone.png"),
        ("slides.toml", "PNG or JPEG"),
        ("cut.png", "whole"),
    ],
)
def test_an_image_that_is_no_picture_of_the_lessons_own_is_refused(tmp_path, name, cause):
    path = write_slides_lesson(tmp_path / "here")
    Image.new("RGB", (4, 4)).save(tmp_path / "outside.png")
    Image.effect_noise((40, 40), 50).save(content := io.BytesIO(), "png")
    (path.parent / "cut.png").write_bytes(content.getvalue()[:200])
    path.write_text(SLIDES.replace("board.png", name), encoding="utf-8")
    with pytest.raises(InputError, match=rf"steps\[1\].image: .*{cause}"):
        read_lesson(path)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({}, "is empty"),
        ({"text": "a", "controls": ["learning_size"]}, "needs an experiment"),
        ({"questions": [{"id": "a", "text": "?", "answer": {"term": "error"}}]}, "no experiment"),
        ({"questions": [{"id": "a", "text": "?", "choices": [1, 2], "whys": ["x"]}]}, "2 choices and 1"),
    ],
)
def test_a_faulty_slide_is_named(step, cause):
    with pytest.raises(InputError, match=cause):
        Lesson.parse({"title": "T", "steps": [step]})


def test_running_a_lesson_runs_its_first_experiment_and_one_of_slides_alone_is_refused(tmp_path, capsys):
    path = write_slides_lesson(tmp_path)
    assert main(["run", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["experiment"]["learners"][0]["kind"] == "knn"
    path.write_text('title = "T"\n[[steps]]\ntext = "Hello"\n', encoding="utf-8")
    with pytest.raises(InputError, match="only slides"):
        bvdesk.run(path)


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        (r"\( \hat y \)", r"$\hat y$"),
        (r"\[ \hat y \]", r"$$\hat y$$"),
        (r"$\operatorname*{var}_y$", r"$\operatorname{var}_y$"),
        ("$$\\alpha % why\n+ 5\\% \\tag{1}$$", r"$$\alpha + 5\%$$"),
        (
            r"\begin{eqnarray} a &=& b \label{x} \\ &=& c \nonumber \end{eqnarray}",
            r"\begin{align} a &= b \\ &= c \end{align}",
        ),
    ],
)
def test_latex_from_a_document_is_drawn_as_the_plain_form_is(pasted, plain):
    assert drawing(rich_text(pasted, Typeface())) == drawing(rich_text(plain, Typeface()))
    assert not stray_latex(pasted) and piece_count(pasted) == piece_count(plain)


def test_latex_that_would_show_as_it_was_typed_is_named():
    typos = [r"$ \alpha $", r"$\alpha", r"\textbf{a}", "$\frac{1}{n}$", "| a |\n|---|\n| $|x|$ |"]
    assert all(map(stray_latex, typos))
    assert not any(map(stray_latex, [r"C:\Users", r"`\(\alpha\)`", "$5 or $6"]))
    assert "plain text" in doubts_about(Lesson.parse({"title": r"$\sigma$", "steps": [{"text": "a"}]}))[0]


@pytest.mark.parametrize("fault", [("title =", "handout = true\ntitle ="), ("First.", r"$\nosuch$")])
def test_no_pdf_is_made_of_a_handouts_predictions_or_of_a_faulty_formula(tmp_path, qapp, fault):
    path = write_slides_lesson(tmp_path, SLIDES.replace(*fault, 1))
    assert main(["slides", str(path), "--out", str(tmp_path / "s.pdf")]) == 2
    assert not (tmp_path / "s.pdf").exists()
