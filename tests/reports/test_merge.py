import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tdgbench
from tdgbench import TdgError
from tdgbench.disk import write_atomically
from tdgbench.store.folders import read_records
from tdgbench.store.packing import pack
from tdgbench.store.records import as_json
from tests.reports.synthetic import put
from tests.toys import blobs_dataset

pytestmark = pytest.mark.usefixtures("quick")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_runs_split_over_two_folders_merge_into_what_one_would_hold(tmp_path):
    for name, seeds in {"a": [0, 1], "b": [1, 2], "whole": [0, 1, 2]}.items():
        options = {"settings": {"steps": 5}, "seeds": seeds, "out": tmp_path / name}
        tdgbench.run("constant,last-domain", blobs_dataset(), **options)
    put(tmp_path / "b/oracle", "oracle-mine", 1, oracle=True)
    before = contents(tmp_path / "a")
    tdgbench.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "both")
    assert (tmp_path / "both/table1.md").read_text() == (tmp_path / "whole/table1.md").read_text()
    assert tdgbench.load_predictions(tmp_path / "both").equals(tdgbench.load_predictions(tmp_path / "whole"))
    assert len(read_records(tmp_path / "both/oracle")[0]) == 1 and contents(tmp_path / "a") == before


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"value": 2}, r"different scores for mine on toy \(target 3, seed 0\)"),
        ({"method": "yours", "data_checksum": "x"}, "different data for the data set toy"),
        ({"seed": 1, "settings": {"steps": 9}}, "different settings for mine on toy"),
        ({"seed": 1, "code": "new"}, "different code"),
        ({"seed": 1, "trained_for": "auc"}, "different training metrics"),
        ({"protocol": "rolling"}, "different protocols"),
    ],
)
@pytest.mark.parametrize("out", ["both", "a"])
def test_a_clash_is_named_and_nothing_is_written(other, message, out, tmp_path):
    put(tmp_path / "a", "mine", 1)
    put(tmp_path / "b/table2", "sound", 1)
    put(tmp_path / "b", **{"method": "mine", "value": 1} | other)
    before = contents(tmp_path)
    with pytest.raises(TdgError, match=message):
        tdgbench.merge([tmp_path / "a", tmp_path / "b"], tmp_path / out)
    assert contents(tmp_path) == before


def test_a_result_replaces_a_failure_and_a_packed_record_but_never_the_reverse(tmp_path):
    put(tmp_path / "failed", "mine", status="failed")
    whole = put(tmp_path / "whole", "mine", 1, arrays={"prediction": np.ones(3)})
    pack(tmp_path / "whole", tmp_path / "packed")
    for index, order in enumerate([("failed", "packed", "whole"), ("whole", "packed", "failed")]):
        for name in order:
            tdgbench.merge(tmp_path / name, tmp_path / str(index))
        assert read_records(tmp_path / str(index))[0] == [whole]


def test_a_damaged_or_empty_folder_is_refused(tmp_path):
    put(tmp_path / "a", "mine", 1).path(tmp_path / "a").write_text("{")
    for name, message in {"a": "damaged", "typo": "no run records"}.items():
        with pytest.raises(TdgError, match=message):
            tdgbench.merge(tmp_path / name, tmp_path / "both")


def test_a_packed_record_cannot_name_a_place_outside_the_folder(tmp_path):
    line = json.dumps(as_json(put(tmp_path / "sound", "mine", 1)) | {"dataset": "../../escaped"})
    write_atomically(tmp_path / "theirs/records/mine.jsonl.gz", gzip.compress(line.encode()))
    with pytest.raises(TdgError, match="damaged"):
        tdgbench.merge(tmp_path / "theirs", tmp_path / "both")
    assert not (tmp_path / "escaped").exists()


def test_the_records_of_the_first_release_merge_whole(tmp_path):
    source = shutil.copytree(Path(__file__).parents[1] / "fixtures/records-v1", tmp_path / "old")
    tdgbench.merge(source, tmp_path / "new")
    assert [(r.identity, r.scores) for r in read_records(tmp_path / "new")[0]] == [
        (r.identity, r.scores) for r in read_records(source)[0]
    ]


def test_sub_folders_of_any_name_are_merged_and_each_is_reported_once(tmp_path):
    for place, seed in [("a", 0), ("a/rolling", 0), ("a/wide/long", 0), ("b", 1), ("b/wide/long", 1)]:
        put(tmp_path / place, "mine", 1, seed=seed)
    out = tmp_path / "a/both"
    for _ in range(2):  # the second time, the result lies inside a folder that is merged
        assert tdgbench.merge([tmp_path / "a", tmp_path / "b"], out).folder == out
    runs = tdgbench.load_results(out, sub_folders=True)
    assert runs["folder"].tolist() == [".", ".", "rolling", "wide/long", "wide/long"]
    assert sorted(out.rglob("report.html")) == [out / "report.html", out / "wide/long/report.html"]
