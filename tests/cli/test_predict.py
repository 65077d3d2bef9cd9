"""`bvdesk predict`, on files as people save them."""

import pandas
import pytest

import bvdesk
from bvdesk.cli import main
from bvdesk.tables import new_files
from tests.api.test_model_in_use import LINEAR, diagnosed, houses

MODELS = ["prediction", "low", "high", "instability", "unusual"]


def dated(rows, seed):
    X, y = houses(rows, seed)
    days = pandas.Timestamp("2020-01-01") + pandas.to_timedelta(X["Age"].abs().mul(300).round(), "D")
    return X.round(3).assign(built=days.dt.strftime("%d/%m/%Y")), y.round(3)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    diagnosed(folder, *dated(120, 0), LINEAR, missing=[-999]).save(folder / "work.bvdesk")
    (folder / "table.csv").unlink()
    return folder / "work.bvdesk"


def scored(work, new, *more):
    out = new.with_name("out.csv")
    assert main(["predict", str(work), str(new), "--out", str(out), *more]) == 0
    marks = {"sep": ";", "decimal": ","} if new.name == "other.csv" else {}
    return pandas.read_csv(out, **marks, dtype={"id": str}, keep_default_na=False)


def test_any_spelling_of_the_file_gives_the_same_predictions_with_its_columns_carried(
    work, tmp_path, monkeypatch
):
    new = dated(60, 1)[0].assign(id=[f"{at:03}" for at in range(60)], note='two\nlines, "quoted"')
    new.to_csv(tmp_path / "plain.csv", index=False)
    plain = scored(work, tmp_path / "plain.csv")
    assert list(plain.columns) == [*new.columns, *MODELS]
    pandas.testing.assert_frame_equal(plain[new.columns], new, check_dtype=False)
    in_python = (
        bvdesk.load(work)
        .diagnose()
        .predict(new.assign(built=pandas.to_datetime(new["built"], dayfirst=True)))
    )
    assert plain["prediction"].tolist() == pytest.approx(in_python["prediction"].tolist())

    other = new[new.columns[::-1]].rename(columns=str.upper)
    (tmp_path / "other.csv").write_text(
        "New houses\n\n" + other.to_csv(index=False, sep=";", decimal=","), "cp1252"
    )
    other.to_excel(tmp_path / "other.xlsx", index=False)
    monkeypatch.setattr(new_files, "PART_BYTES", 700)
    for name in ("plain.csv", "other.csv", "other.xlsx"):
        assert scored(work, tmp_path / name)["prediction"].tolist() == pytest.approx(
            plain["prediction"].tolist()
        )


def test_one_row_is_read_by_the_tables_date_order_and_markers(work, tmp_path, capsys):
    found = []
    for built, age in (("03/04/2020", "-999"), ("2020-04-03", "")):
        (tmp_path / "one.csv").write_text(f"area,age,town,built,low\n1,{age},=1+1,{built},5\n")
        found.append(scored(work, tmp_path / "one.csv"))
    assert found[0]["prediction"][0] == found[1]["prediction"][0]
    assert (found[0]["town"][0], found[0]["low (yours)"][0], found[0]["unusual"][0]) == ("'=1+1", 5, True)
    assert 'such as "=1+1"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "more", "words"),
    [
        ("area,town,built\n1,Spa,2020-01-01\n", [], 'lacks the column "Age"'),
        ("area,Age,town,built\nbig,1,Spa,2020-01-01\n", [], "big"),
        ("area,Age,town,built\n", [], "no rows"),
        ("area,Age,town,built\n1,1,Spa,2020-01-01\n", ["--learner", "Lime"], 'Did you mean "Line"'),
        ("area,Age,town,built\n1,1,Spa,2020-01-01\n", ["--out", "new.csv"], "made from it"),
    ],
)
def test_what_cannot_be_scored_is_refused_and_nothing_is_written(
    work, tmp_path, monkeypatch, capsys, content, more, words
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text(content)
    assert main(["predict", str(work), "new.csv", "--out", "out.csv", *more]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists() and (tmp_path / "new.csv").read_text() == content


def test_reading_options_are_about_the_new_file_when_the_work_is_saved(work, tmp_path):
    (tmp_path / "us.csv").write_text("area|age|town|built\n1|1|Spa|04/03/2020\n")
    (tmp_path / "iso.csv").write_text("area,age,town,built\n1,1,Spa,2020-04-03\n")
    american = scored(work, tmp_path / "us.csv", "--date-order", "month_first", "--separator", "|")
    assert american["prediction"][0] == scored(work, tmp_path / "iso.csv")["prediction"][0]


@pytest.mark.parametrize("text", ["x\n1.5\n-2\n", '"X"\r\n1,5\r\n-2\r\n', "id,x\na,1.5\nb,-2\n"])
def test_a_model_with_one_input_scores_a_file_of_that_column_alone(tmp_path, text):
    table = pandas.DataFrame({"x": [at * 7 % 40 / 10 - 2 for at in range(40)]})
    diagnosed(tmp_path, table, (3 * table["x"]).rename("y"), LINEAR).save(tmp_path / "work.bvdesk")
    (tmp_path / "new.csv").write_bytes(text.encode())
    out = tmp_path / "out.xlsx"
    assert main(["predict", str(tmp_path / "work.bvdesk"), str(tmp_path / "new.csv"), "--out", str(out)]) == 0
    assert list(pandas.read_excel(out, engine="openpyxl")["prediction"]) == pytest.approx([4.5, -6], abs=0.01)
