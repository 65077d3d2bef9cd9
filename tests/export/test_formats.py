"""Every export is opened again, by a reader that is not ours."""

import base64
import csv
import io
import json
import re
import runpy
from functools import partial
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pandas
import pytest
from matplotlib.image import imread

import bvdesk
from bvdesk.errors import InputError
from bvdesk.export.drawing import render
from bvdesk.export.report import report
from bvdesk.export.script import python_script
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import views_of
from bvdesk.lessons.text import rich_text
from tests.engine.running import INPUTS, digits, estimate_of, experiment, sweep

TARGET, MARKUP, SIGNS = "=1+1", "<b>size</b>", "50% $a_b$ & co"
NAMES = [TARGET, MARKUP, SIGNS, "a|b \\input{x}"]
TABLE = {"kind": "table", "path": str(INPUTS / "text_stays_text.csv"), "target": TARGET}


@pytest.fixture(scope="module")
def awkward():
    return bvdesk.run(experiment(TABLE, *({"kind": "linear", "name": name} for name in NAMES), title=MARKUP))


@pytest.fixture(scope="module")
def swept():
    return bvdesk.run(experiment("sine", "tree", "linear", sweep=sweep("max_tests", 1, 4, "none")))


@pytest.fixture
def saved(tmp_path):
    def save(result, ending, **options):
        result.save(tmp_path / f"out{ending}", **options)
        return tmp_path / f"out{ending}"

    return save


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.sources = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def svg_text(content):
    return " ".join(
        "".join(text.itertext()) for text in ElementTree.fromstring(content).findall(".//{*}text")
    )


@pytest.mark.parametrize(
    ("ending", "read"), [(".csv", pandas.read_csv), (".XLSX", partial(pandas.read_excel, engine="openpyxl"))]
)
def test_tables_for_programs_hold_every_digit(swept, saved, ending, read):
    frame, rows = read(saved(swept, ending)), swept.to_dict()["rows"]
    assert list(frame["learner"]) == [row["learner"] for row in rows]
    assert frame["sweep_value"][2] == "none"
    for term in ("error", "noise", "bias2", "variance", "train_error"):
        for suffix, end in (("", "value"), ("_low", "low"), ("_high", "high")):
            expected = [row["terms"][term][end] for row in rows]
            assert list(frame[term + suffix]) == pytest.approx(expected, rel=1e-12)


def test_the_json_file_is_the_result(swept, saved):
    assert json.loads(saved(swept, ".json").read_text()) == swept.to_dict()


def test_pointwise_terms_average_to_the_overall_ones(swept, saved):
    frame = pandas.read_csv(saved(swept, ".csv", pointwise=True))
    for number, row in enumerate(json.loads(saved(swept, ".json", pointwise=True).read_text())["rows"]):
        variances = row["pointwise"]["terms"]["variance"]
        assert list(frame["variance"][50 * number :][:50]) == pytest.approx(variances)
        assert sum(variances) / 50 == pytest.approx(row["terms"]["variance"]["value"])


def test_a_workbook_has_the_paired_differences(swept, saved):
    frame = pandas.read_excel(saved(swept, ".xlsx"), "Differences", engine="openpyxl")
    *trees, linear = (row["terms"]["error"]["value"] for row in swept.to_dict()["rows"])
    assert list(frame["error"]) == pytest.approx([linear - tree for tree in trees])


@pytest.mark.parametrize("pointwise", [False, True])
def test_no_cell_of_a_csv_starts_a_formula(awkward, saved, pointwise):
    text = saved(awkward, ".csv", pointwise=pointwise).read_text("utf-8-sig")
    cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {f"'{TARGET}", *NAMES[1:]} <= cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize("pointwise", [False, True])
def test_text_stays_text_in_a_workbook(awkward, saved, pointwise):
    book = openpyxl.load_workbook(saved(awkward, ".xlsx", pointwise=pointwise))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert set(NAMES) <= {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_text_stays_text_in_markdown(awkward, saved):
    text = saved(awkward, ".md").read_text("utf-8")
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("|")]
    assert len({len(row) for row in rows}) == 1
    assert [re.sub(r"\\(.)", r"\1", row[0]).strip() for row in rows[2:]] == NAMES
    assert not re.search(r"(?<!\\)[<$_]", text)


def test_text_stays_text_in_latex(awkward, saved):
    text = saved(awkward, ".tex").read_text("utf-8")
    rows = [re.split(r"(?<!\\)&", line) for line in text.splitlines() if line.endswith(r"\\")]
    assert {len(row) for row in rows} == {len(re.search(r"tabular\}\{(\w+)", text)[1])}
    assert [row[0].strip() for row in rows[1:]] == [
        TARGET,
        r"\textless{}b\textgreater{}size\textless{}/b\textgreater{}",
        r"50\% \$a\_b\$ \& co",
        r"a\textbar{}b \textbackslash{}input\{x\}",
    ]
    assert text.isascii()


def test_the_report_is_whole_in_one_file_and_text_stays_text_in_it():
    estimate = estimate_of(TABLE, {"kind": "linear", "name": SIGNS}, title=MARKUP, seed=7)
    page = Page(report(Scene(estimate), notes="<script>mine</script>"))
    assert {MARKUP, SIGNS, "<script>mine</script>"} <= set(page.texts)
    assert "script" not in page.tags
    assert all(words in " ".join(page.texts) for words in ("seed = 7", bvdesk.__version__))
    assert all(source.startswith("data:image/svg+xml;base64,") for source in page.sources)
    drawn = " ".join(svg_text(base64.b64decode(source.partition(",")[2])) for source in page.sources)
    assert all(name in drawn for name in (TARGET, MARKUP, SIGNS))


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_any_name_leaves_a_sound_svg(saved):
    names = ["$\\frac{$", "_first", "bell\x07", "決定木"]
    result = bvdesk.run(experiment("sine", *({"kind": "mean", "name": name} for name in names)))
    text = svg_text(saved(result, ".svg").read_bytes())
    assert all(name.strip("\x07") in text for name in names)


def test_figure_files_are_fit_for_a_paper(swept, saved):
    pixels = imread(saved(swept, ".png"))
    assert pixels.shape[1] >= 1800
    assert pixels.std() > 0.02
    pdf = saved(swept, ".pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data",
    [
        experiment("gaussians", {"kind": "tree", "max_tests": 3}, variance_sources=True),
        experiment("gaussian", "shrunk_mean", sweep=sweep("strength", 0, 5)),
    ],
)
def test_every_view_can_be_written(data):
    estimate = bvdesk.run(data)._estimate
    for name in views_of(estimate):
        assert svg_text(render(figure_of(Scene(estimate), name), "svg"))


def test_an_unknown_ending_or_view_is_refused(swept, saved):
    with pytest.raises(InputError, match=r"\.csv \.xlsx"):
        saved(swept, ".doc")
    with pytest.raises(InputError, match='no "selection" view'):
        saved(swept, ".png", view="selection")


def test_an_export_never_replaces_the_table_that_was_learned_from(tmp_path):
    path, content = tmp_path / "mine.csv", (INPUTS / "clean.csv").read_bytes()
    path.write_bytes(content)
    with pytest.raises(InputError, match="learned from"):
        bvdesk.run(experiment({"kind": "table", "path": str(path)}, "knn")).save(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (TABLE, {"title": "'''\"\\\n", "sweep": sweep("max_tests", 2, "none")}),
        ("gaussians", {"precision": 0.2, "learning_sets": 100, "loss": "brier"}),
        ("sine", {"sweep": sweep("learning_size", 10, 20), "seed": 2**62}),
    ],
)
def test_the_python_script_reproduces_the_numbers(tmp_path, problem, settings):
    estimate = estimate_of(problem, "tree", **settings)
    (tmp_path / "script.py").write_text(python_script(estimate), "utf-8")
    assert digits(runpy.run_path(tmp_path / "script.py")["result"]) == digits(estimate)


def test_a_lessons_text_has_formulas_and_emphasis_but_no_markup_of_its_own():
    assert rich_text("**$5** or $6 <img src=x>").endswith(
        "><strong>$5</strong> or $6 &lt;img src=x&gt;</p>\n"
    )
    listed = " ".join(rich_text("- $x_1^{2} < sin y$").split())
    assert "><i>x</i><sub>1</sub><sup>2</sup> &lt; sin <i>y</i></li>" in listed


def test_a_signed_class_is_a_number_in_a_csv_and_no_formula(tmp_path):
    rows = "".join(f"{at % 7},{['-1', '+2.5', '-1+2'][at % 3]}\n" for at in range(30))
    (tmp_path / "t.csv").write_text(f"x,y\n{rows}")
    problem = {"kind": "table", "path": str(tmp_path / "t.csv"), "types": {"y": "text"}}
    result = bvdesk.run({"problem": problem, "learners": [{"kind": "majority"}], "learning_sets": 4})
    result.save(tmp_path / "cases.csv", view="cases")
    assert set(pandas.read_csv(tmp_path / "cases.csv", dtype=str)["observed"]) == {"-1", "+2.5", "'-1+2"}
