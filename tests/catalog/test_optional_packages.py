import sys

import pytest

import tdgbench
from tdgbench import TdgError
from tdgbench.catalog.registry import Registry

ADVICE = "'catboost' needs the package catboost: pip install catboost"


@pytest.fixture(autouse=True)
def without_catboost(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)


def test_a_group_leaves_the_method_out_and_says_so(capsys):
    names = [entry.name for entry in Registry().select_methods("yardsticks")]
    assert "recent-trees" in names and "catboost" not in names
    assert "catboost is left out" in capsys.readouterr().err


def test_the_list_shows_the_method_and_what_it_lacks():
    assert "catboost needs the package catboost" in str(tdgbench.list())
    assert Registry().find_methods("catboost")[0].settings


def test_naming_it_is_refused_before_any_work(tmp_path):
    with pytest.raises(TdgError, match=ADVICE):
        tdgbench.run("yardsticks,catboost", "moons", out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_stored_name_is_passed_over_by_the_gate_and_refused_for_a_saved_model():
    assert [entry.name for entry in Registry().select_methods("catboost,offline", optional=True)] == ["offline"]
    with pytest.raises(TdgError, match=ADVICE):
        Registry().methods["catboost"].create({})
