import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tdgbench import TdgError
from tdgbench.catalog.registry import Registry
from tdgbench.core.protocols import Protocol
from tdgbench.datasets import mars, un_votes, yearbook
from tests.datasets.test_recipes import loaded


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [("huffpost", 63_907, 11), ("arxiv-cs", 31_413, 8), ("us-platforms", 32_959, 2), ("mars", 6_691, 24)],
)
def test_the_known_counts(name, rows, classes):
    y = np.concatenate([domain.y for domain in loaded(name)])
    assert (len(y), len(set(y))) == (rows, classes)


@pytest.mark.slow
def test_huffpost_by_year_has_wild_times_counts_and_origin():
    assert [len(d.y) for d in loaded("huffpost-yearly")] == [7446, 8325, 10_599, 13_140, 11_721, 8786, 3890]
    forecasts = Registry().datasets["huffpost-yearly"].forecasts(Protocol.given("fixed"))
    times = [domain.time for domain in loaded("huffpost-yearly")]
    assert [(times[f.origin], times[f.target]) for f in forecasts] == [(2015, 2016), (2015, 2017), (2015, 2018)]


def test_each_wild_data_set_has_a_control_with_the_same_rows_and_no_encoder():
    for wild, control in zip(*map(Registry().select_datasets, ("wild", "wild-control")), strict=True):
        assert wild.columns[0].encoder.revision and not control.columns[0].encoder
        assert (wild.build, wild.final_count()) == (control.build, control.final_count())


def test_un_votes_joins_the_us_votes_and_reads_their_table_once(monkeypatch, tmp_path):
    """The real table of votes is too slow to read here."""
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path))
    days = [(pd.Timestamp(day) - pd.Timestamp(0)).days for day in ("1949-12-31", "1950-01-01", "2020-01-01")]
    tables = {
        "calls": pd.DataFrame({"rcid": [1, 2, 3], "date": days, "short": ["A", None, "C"], "descr": ["X", "Y", "Z"]}),
        "votes": pd.DataFrame(
            {"rcid": [1, 1, 2, 3], "country_code": ["FR", *["US"] * 3], "vote": ["yes", "no", "abstain", "no"]}
        ),
    }
    monkeypatch.setattr(un_votes, "_read", tables.get)
    for _ in range(2):
        rows = [(d.time, *d.texts["resolution"], *d.y) for d in un_votes.build("calls", "votes")]
        assert rows == [(1945, "a. x", 2), (1950, ". y", 1)]
        tables["votes"] = None


def test_the_checksum_of_mars_is_that_of_its_images_however_they_are_packed():
    def packed(top, second=b"b"):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, lines in zip(mars.LISTS, ("c/0003b.JPG 24", "c/0003a.JPG 0", "c/0021a.JPG 3"), strict=True):
                archive.writestr(top + name, lines)
            for name, image in {"0003a": b"a", "0003b": second, "0021a": b"c"}.items():
                archive.writestr(f"{top}c/{name}.JPG", image)
        return content.getvalue()

    abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    assert mars.checksum(packed("")) == mars.checksum(packed("msl-images/")) == abc != mars.checksum(packed("", b"x"))
    assert mars.checksum(b"<html>") == ""


def test_yearbook_on_a_made_up_file(tmp_path, monkeypatch):
    h5py = pytest.importorskip("h5py")
    monkeypatch.setenv("TDGBENCH_DATA", str(tmp_path))
    [described] = yearbook.YEARBOOK.files
    (path := tmp_path / described.path).parent.mkdir(parents=True)
    with h5py.File(path, "w") as file:
        for year in range(1930, 2014):
            for part, labels in (("train", [0, 1, 1]), ("test", [year % 2])):
                file[f"{year}/{part}/images"] = np.full((len(labels), 32, 32), year - 1930, np.uint8)
                file[f"{year}/{part}/labels"] = labels
    with pytest.raises(TdgError, match="its checksum differs"):
        yearbook.YEARBOOK.load()
    recipe = replace(yearbook.YEARBOOK, files=(replace(described, sha256=described.checksum(path.read_bytes())),))
    origin = recipe.load().domains[recipe.origin]
    assert (origin.time, origin.y.tolist(), origin.x.shape) == (1970, [0, 1, 1, 0], (4, 1, 32, 32))
    assert origin.x == pytest.approx(40 / 255)
