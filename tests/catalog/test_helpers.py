"""A plug-in's score is that of its own code: with the helpers beside it, as they are now."""

import importlib
import sys
import time

import pytest

import tdgbench
from tdgbench import TdgError
from tdgbench.catalog.fingerprint import method_fingerprint
from tests.toys import line_dataset

PLUGIN = """
import importlib, numpy as np, tdgbench
{top}
class Mine(tdgbench.Method):
    name = "{name}"
    tasks = ("regression",)
    def fit(self, sources, task):
        {inside}
        self.level = {level}
    def predict(self, x, time):
        return np.full(len(x), self.level)
"""


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("tdgbench.catalog.plugins._IN_USE", {})
    monkeypatch.setattr("tdgbench.catalog.plugins._FOLDERS", [])
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] in ("levels", "outer", "lib")]:
        del sys.modules[name]


def write(folder, level, name="mine", top="", inside="pass", uses="levels.LEVEL"):
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    for file, text in {
        "levels.py": f"LEVEL = {level}",
        "outer.py": "import levels",
        "lib/net.py": f"LEVEL = {level}",
        "mine.py": PLUGIN.format(top=top, name=name, inside=inside, level=uses),
    }.items():
        (folder / file).write_text(text)
    importlib.invalidate_caches()
    return folder / "mine.py"


def bias(out, *plugins):
    return tdgbench.run("own", line_dataset(), seeds=1, out=out, plugins=plugins).records[0].scores["bias"]


@pytest.mark.slow
def test_two_plug_ins_with_helpers_of_one_name_are_refused_together_and_score_apart(tmp_path, quick):
    first, second = (write(tmp_path / n, level, n, "import levels") for n, level in (("v1", 0), ("v2", 50)))
    with pytest.raises(TdgError, match=r"v2/mine.py imports 'levels' from its own folder, but .*v1 has one too"):
        bias(tmp_path / "out", first, second)
    scores = [bias(tmp_path / f"out{n}", plugin) for n, plugin in enumerate((first, second, first))]
    assert scores[1] > scores[0] + 40 and scores[2] == scores[0]


def test_a_helper_that_another_of_the_users_files_would_replace_is_refused(tmp_path, quick, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "here", 0).parent)
    with pytest.raises(TdgError, match="here has one too"):
        bias(tmp_path / "out", write(tmp_path / "there", 50, top="import levels"))


@pytest.mark.parametrize(
    ("inside", "uses"),
    [
        ("import outer", "outer.levels.LEVEL"),
        ("from lib.net import LEVEL", "LEVEL"),
        ("from lib import net", "net.LEVEL"),
        ("pass", "importlib.import_module('levels').LEVEL"),
    ],
)
def test_a_run_is_repeated_after_an_edit_to_a_helper_imported_in_a_function(tmp_path, quick, inside, uses):
    before, after = (bias(tmp_path / "out", write(tmp_path, level, inside=inside, uses=uses)) for level in (0, 50))
    assert after > before + 40


@pytest.mark.parametrize(
    ("top", "inside", "uses"),
    [
        ("import outer", "pass", "outer.levels.LEVEL"),
        ("import lib.net", "pass", "lib.net.LEVEL"),
        ("", "from lib import net", "net.LEVEL"),
    ],
)
def test_a_notebooks_class_changes_with_the_modules_that_it_calls(tmp_path, monkeypatch, top, inside, uses):
    monkeypatch.syspath_prepend(tmp_path)
    cell = {"__name__": "notebook"}
    monkeypatch.setitem(sys.modules, "notebook", type(time)("notebook"))
    exec(write(tmp_path, 0, top=top, inside=inside, uses=uses).read_text(), cell)
    before = method_fingerprint(cell["Mine"])
    assert method_fingerprint(cell["Mine"]) == before
    write(tmp_path, 50)
    assert method_fingerprint(cell["Mine"]) != before
