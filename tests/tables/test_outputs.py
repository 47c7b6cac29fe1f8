"""What --out names is written as its name says, and is never an input."""

import csv
import os
import re
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from tdgbench import TdgError
from tdgbench.deploy import fit, load_model, predict
from tdgbench.deploy.outputs import write_table
from tdgbench.disk import write_json
from tdgbench.reading.files import read_table
from tests.tables.samples import Line, rising
from tests.tables.test_models import NEW, PLUGIN

TABLE = rising().assign(sales=lambda t: (t.x > 0).map({True: "=HIGH()", False: "01"}))
ROWS = NEW.assign(x=[-2, 2, 2], year=2021)


@pytest.fixture(scope="module")
def model():
    return fit(TABLE, time="year", target="sales", method=Line, known="x")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["p.parquet", "p.XLSX", "p.jsonl", "p.tsv", "p.csv.gz", "p.zip", "p.jsonl.xz", "p"])
def test_the_format_is_the_one_that_the_name_says(name, model):
    result = predict(model, ROWS, out=name)
    written = read_table(name, []).cells
    assert [label.lstrip("'") for label in written.prediction] == ["01", "=HIGH()", "=HIGH()"]
    assert written.probability_01.astype(float).tolist() == pytest.approx(result.probability_01.tolist())
    assert Path(name).read_bytes().startswith(b"year,") == (name == "p")


def test_text_stays_text_in_a_workbook(model):
    predict(model, ROWS, out="p.xlsx")
    cells = openpyxl.load_workbook("p.xlsx").active["C"]
    assert [(cell.value, cell.data_type) for cell in cells[1:3]] == [("01", "s"), ("=HIGH()", "s")]


def test_a_format_that_is_not_written_is_refused(model):
    with pytest.raises(TdgError, match=r"\.ods files are not written"):
        predict(model, ROWS, out="p.ods")


def test_a_dash_a_link_and_a_pipe_are_written_through(model, capfd):
    predict(model, ROWS, out="-")
    printed = capfd.readouterr().out
    assert len(printed.splitlines()) == 4
    assert not os.listdir()  # noqa: PTH208

    Path("link").symlink_to("real")
    predict(model, ROWS, out="link")
    assert Path("link").is_symlink()
    assert Path("real").read_text() == printed

    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        predict(model, ROWS, out="pipe")
        assert pipe.read() == printed


def test_no_plug_in_model_or_folder_of_parts_is_written_over():
    Path("mine.txt").write_text(PLUGIN)
    Path("parts").mkdir()
    NEW.to_parquet("parts/0.parquet")
    fit(rising(), time="year", target="sales", method="mine", plugins="mine.txt", out="model")
    opened, before = load_model("model", plugins="mine.txt"), Path("model").read_bytes()
    for model, table, out in (
        ("model", NEW, "mine.txt"),
        (opened, NEW, "model"),
        (opened, "parts", "parts/0.parquet"),
        (opened, "parts", "parts/new.parquet"),
    ):
        with pytest.raises(TdgError, match="the input"):
            predict(model, table, out=out, plugins=iter(["mine.txt"]))
    assert (Path("mine.txt").read_text(), Path("model").read_bytes()) == (PLUGIN, before)
    assert len(pd.read_parquet("parts").columns) == 3


def test_a_failed_write_names_the_users_path(model, monkeypatch):
    def full(path, content):
        raise OSError(28, "No space left on device", str(path))

    Path("file").touch()
    with pytest.raises(TdgError, match=re.escape("cannot write file/p.csv")):
        predict(model, ROWS, out="file/p.csv")
    Path("loop").symlink_to("loop")
    with pytest.raises(TdgError, match="cannot write loop"):
        predict(model, ROWS, out="loop")
    monkeypatch.setattr(Path, "write_bytes", full)
    for attempt in (
        lambda: predict(model, ROWS, out="mine"),
        lambda: model.save("mine"),
        lambda: write_json(Path("mine"), 1),
    ):
        with pytest.raises(OSError, match=r"No space left on device: 'mine'$"):
            attempt()


def test_an_out_that_cannot_be_written_is_found_before_the_table_is_read(monkeypatch):
    def read_only(**_):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)  # permissions do not bind the superuser
    with pytest.raises(TdgError, match=r"cannot write new/m: .*Read-only"):
        fit("absent.csv", target="sales", method=Line, out="new/m")


def records(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def keeping(model, cells, out, copies=1):
    with Path("new.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["year", "x", "region", "own"], *[[2021, 1, "north", c] for c in cells] * copies])
    return predict(model, "new.csv", keep="own", out=out)


@pytest.mark.parametrize("copies", [1, 60])  # a long file is read in bulk
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["-16.50", "2", "-1e-05"], [-16.5, 2, -1e-5]),
        (["-16,5", "1.234,5"], [-16.5, 1234.5]),
        (["-3", "12"], [-3, 12]),
        (["  a  b ", "e\u0301", "-"], None),
        (["007", "12"], None),
        (["+1", "-1", "-5%"], None),
        (["1.1", "1.10"], None),
        (["12345678901234567", "1"], None),
    ],
)
def test_kept_cells_stay_as_they_were_and_numbers_are_numbers(cells, values, copies, model):
    assert keeping(model, cells, "p.csv", copies).own.tolist() == (values or cells) * copies
    assert [record[0] for record in records("p.csv")[1:]] == cells * copies
    keeping(model, cells, "p.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("p.xlsx").active["A"][1:]] == (values or cells)


def test_signed_classes_are_written_as_they_are_and_formulas_are_not():
    write_table(Path("p.csv"), pd.DataFrame([["+1", "-1", "-1+A1", " =A1", "\t@A1", "-1+2"]]))
    assert records("p.csv")[1] == ["+1", "-1", "'-1+A1", "' =A1", "'\t@A1", "'-1+2"]


def test_control_characters_make_no_further_row_and_survive_a_workbook(model):
    cells = ["a\r=1+1", "b\x0bc", "d\r\ne"]
    keeping(model, cells, "p.csv")
    assert [record[0] for record in records("p.csv")[1:]] == cells
    keeping(model, cells, "p.xlsx")
    assert read_table("p.xlsx", [], keeps_every_row=True).written.own.tolist() == cells
    with pytest.raises(TdgError, match="a cell holds 32,767 characters"):
        keeping(model, ["x" * 40_000], "p.xlsx")


@given(st.lists(st.text('a"\r\n\x0b\x00, ').map("t_x0041_{}".format), min_size=1, max_size=4))
def test_any_text_is_written_whole(tmp_path_factory, cells):
    folder = tmp_path_factory.getbasetemp()
    for name in ("any.csv", "any.xlsx"):
        write_table(folder / name, pd.DataFrame({"own": cells}))
    assert [record[0] for record in records(folder / "any.csv")[1:]] == cells
    assert [unescape(cell.value) for cell in openpyxl.load_workbook(folder / "any.xlsx").active["A"][1:]] == cells


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx", "p.jsonl", "p.parquet"])
def test_kept_cells_of_any_type_can_be_written(name, model):
    odd = {"text": " a ", "list": [[1], [2], []], "bytes": b"\xff", "far": float("inf"), "span": pd.Timedelta("1D")}
    odd |= {"month": pd.Period("2020-01"), "flag": True, "moment": pd.Timestamp("2020-01-01", tz="UTC")}
    ROWS.assign(**odd).to_parquet("new.parquet")
    predict(model, "new.parquet", keep=list(odd), out=name)
    assert read_table(name, [], keeps_every_row=True).written.text.tolist() == [" a "] * 3


def test_a_dictionary_or_a_series_is_one_row(model):
    whole = predict(model, ROWS)
    for row in (ROWS.iloc[0], ROWS.iloc[0].to_dict()):
        pd.testing.assert_frame_equal(predict(model, row), whole.head(1).reset_index(drop=True))
    pd.testing.assert_frame_equal(predict(model, ROWS.to_dict("list")), whole.reset_index(drop=True))
    with pytest.raises(TdgError, match="lacks 'year'"):
        predict(model, {"a": 1})
