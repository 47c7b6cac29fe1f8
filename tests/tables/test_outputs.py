"""What --out names is written as its name says, and is never an input."""

import os
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tdgbench import TdgError
from tdgbench.deploy import fit, load_model, predict
from tdgbench.reading.files import read_table
from tdgbench.reading.raw_table import Conventions
from tests.tables.samples import Line, rising
from tests.tables.test_models import NEW, PLUGIN

TABLE = rising().assign(sales=lambda t: (t.x > 0).map({True: "=HIGH()", False: "01"}))
ROWS = NEW.assign(x=[-2, 2, 2], year=2021)


@pytest.fixture(scope="module")
def model():
    return fit(TABLE, time="year", target="sales", method=Line)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["p.parquet", "p.XLSX", "p.jsonl", "p.tsv", "p.csv.gz", "p.zip", "p.jsonl.xz", "p"])
def test_the_format_is_the_one_that_the_name_says(name, model):
    result = predict(model, ROWS, out=name)
    written = read_table(name, [], Conventions()).cells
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
    for attempt in (lambda: predict(model, ROWS, out="mine"), lambda: model.save("mine")):
        with pytest.raises(OSError, match=r"No space left on device: 'mine'$"):
            attempt()
