import shutil

import pytest

import tdgbench
from tdgbench.catalog.registry import package_folder


@pytest.mark.slow
def test_a_table_admits_its_encoders_and_the_control_stands_beside_it(tmp_path, quick):
    shutil.copytree(package_folder("reference") / "wild/validation", tmp_path / "wild")
    shown = " ".join(str(tdgbench.report(tmp_path / "wild", methods="linear,offline", datasets="mars")).split())
    table, _, control = shown.partition("Control: the same rows")
    assert "pretrained encoders (facebook/dinov2-small), which may have seen" in table
    assert "mars-pixels" in control and "may have seen" not in str(tdgbench.report(tmp_path / "wild/control"))
