"""Run records of each format open whole. The scripts in tests/fixtures wrote them, each with the code of its day."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import tdgbench
from tdgbench.store.folders import read_records

FIXTURES = Path(__file__).parents[1] / "fixtures"


def assert_whole(folder, version):
    records, damaged = read_records(folder)
    assert records and not damaged
    for record in records:
        stored = json.loads(record.path(folder).read_text())
        assert stored.items() <= (dataclasses.asdict(record) | {"format": version}).items()
    return records


def test_records_of_format_2_open_whole_and_a_probe_can_confirm_them(tmp_path, quick):
    shutil.unpack_archive(FIXTURES / "format-2.zip", tmp_path)
    records = assert_whole(tmp_path / "runs", 2)
    assert {(r.fit_seconds, r.peak_memory, r.inputs, r.rows_checked) for r in records} == {(None, None, "", False)}
    for folder in ("runs", "packed"):
        states = {cell.method: cell.state for cell in tdgbench.status(tmp_path / folder, probe=60).cells}
        assert states == {"constant": "current", "trend": "unknown"}


def test_records_of_format_3_open_whole():
    probed, carried = assert_whole(FIXTURES / "records-v3", 3)
    assert (carried.base_method, carried.method_label) == ("level", "level (shift=0.5, sources=3)")
    assert carried.code != carried.latest_code == probed.code
    assert carried.curves["level"]["steps"] == [1, 2, 3]
    rows = tdgbench.load_predictions(FIXTURES / "records-v3")
    assert (rows.prediction - rows.label).abs().mean() == pytest.approx(carried.value)
