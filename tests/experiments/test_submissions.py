import dataclasses
import shutil
from unittest import mock

import numpy as np
import pytest

import tdgbench
from tdgbench import TdgError, suites
from tdgbench.core.protocols import Protocol
from tdgbench.store.folders import read_arrays, read_records, write_record
from tdgbench.store.submissions import TEMPLATE


@pytest.fixture(autouse=True)
def small_suite():
    suite = suites.Suite("small", "", "moons,periodic,drifting-slope", Protocol("rolling", 2), 1, "rolling")
    with mock.patch.dict(suites.SUITES, {"small": suite}, clear=True):  # unlike monkeypatch, it restores their order
        yield


@pytest.fixture
def folder(tmp_path):
    for window in tdgbench.windows("my-method", suite="small", out=tmp_path / "mine/small"):
        [target] = window.targets
        shape = (len(target.x), 2) if window.task.is_classification else len(target.x)
        target.submit(np.full(shape, 0.5), ids=target.ids)
    (tmp_path / "mine/submission.toml").write_text(TEMPLATE)
    return tmp_path / "mine"


def rewrite(folder, arrays=True, **fields):
    record = read_records(place := folder / "small")[0][0]
    kept = read_arrays(place, record) if arrays else None
    write_record(place, dataclasses.replace(record, arrays_sha256="", **fields), kept)


def test_a_whole_submission_passes_and_is_packed_without_predictions(folder, tmp_path):
    assert tdgbench.check_submission(folder, pack_into=tmp_path / "rows").faults == {"small": []}
    packed = tmp_path / "rows/my-method"
    assert [r.scores for r in read_records(packed / "small")[0]] == [
        r.scores for r in read_records(folder / "small")[0]
    ]
    assert (packed / "submission.toml").read_text() == TEMPLATE and not list(packed.rglob("*.npz"))


def test_a_whole_kind_of_task_may_be_left_out(folder):
    shutil.rmtree(folder / "small/records/drifting-slope")
    assert tdgbench.check_submission(folder).passed


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda f: shutil.rmtree(f / "small/records/moons"), r"2 runs of 6 are missing, such as moons (target 8"),
        (lambda f: next(f.glob("small/records/moons/*/*t9*.json")).unlink(), "1 run of 6 is missing"),
        (lambda f: rewrite(f, status="skipped"), "1 run of 6 is missing"),
        (lambda f: rewrite(f, status="failed"), "1 run failed"),
        (lambda f: rewrite(f, value=1.0), "are not those of its prediction"),
        (lambda f: rewrite(f, blocks={}), "are not those of its prediction"),
        (lambda f: rewrite(f, data_checksum="x"), "other data"),
        (lambda f: rewrite(f, settings={"depth": 3}), "different settings"),
        (lambda f: rewrite(f, device="cpu"), "1 run came before tdgbench checked"),
        (lambda f: rewrite(f, arrays=False), "has no prediction"),
        (lambda f: shutil.copytree(f / "small", f / "again"), "more than one folder"),
    ],
)
def test_each_fault_is_named_and_nothing_is_packed(spoil, fault, folder, tmp_path):
    spoil(folder)
    result = tdgbench.check_submission(folder, pack_into=tmp_path / "rows")
    assert not result.passed and fault in str(result) and not (tmp_path / "rows").exists()


def test_runs_on_validation_periods_are_no_submission(tmp_path):
    for window in tdgbench.windows("my-method", "moons", suite="small", protocol="validation", out=tmp_path):
        window.skip("not yet")
    (tmp_path / "submission.toml").write_text(TEMPLATE)
    result = tdgbench.check_submission(tmp_path)
    assert not result.passed and "no run of the final test" in str(result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEMPLATE.replace("https://", "javascript:"), "starts with https://"),
        (TEMPLATE.replace("authors", "author"), "unknown field `author`"),
        (TEMPLATE.replace('"Who made it"', '" "'), "authors is empty"),
        (TEMPLATE.replace('"my-method"', "my-method"), "line 1"),
        (TEMPLATE.replace("my-method", "my_method"), "did you mean 'my-method'"),
        (TEMPLATE + "format = 2", "upgrade tdgbench"),
    ],
)
def test_a_bad_description_is_explained(text, message, folder):
    (folder / "submission.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(TdgError, match=message):
        tdgbench.check_submission(folder)
