import sys
from pathlib import Path

import pytest

from tdgbench import TdgError
from tdgbench.catalog.entries import describe_method
from tdgbench.catalog.fingerprint import _without_prose, method_fingerprint
from tdgbench.catalog.registry import Registry

PLUGIN = """import numpy as np
import tdgbench
from tdgbench import Method

class Mine(Method):
    name = "mine"

    def fit(self, sources, task):
        self.value = LEVEL

    def predict(self, x, time):
        return np.full(len(x), self.value)
"""


def code_of(path, text):
    path.write_text(text)
    return Registry(path).methods["mine"].code


def test_cached_entries_equal_freshly_imported_ones():
    Registry().select_methods("all")
    cached = Registry().methods["ctot-sde"]
    assert cached == describe_method(cached.load(), attribute=cached.attribute, module=cached.module)


def test_groups_and_names_select_in_table_order():
    names = [entry.name for entry in Registry().select_methods("ctot-sde, baselines,offline")]
    assert names == ["offline", "last-domain", "inc-finetune", "ctot-sde"]


def test_an_edit_changes_the_fingerprint_and_a_comment_does_not(tmp_path):
    path = tmp_path / "mine.py"
    plain = code_of(path, f"{PLUGIN}LEVEL = 1")
    assert code_of(path, f'"""About."""\n{PLUGIN}LEVEL = 1  # a comment') == plain
    assert code_of(path, f"{PLUGIN}LEVEL = 2") != plain


def test_an_edit_to_an_imported_file_changes_the_fingerprint(tmp_path):
    codes = set()
    for level in (1, 2):
        (tmp_path / "my_level.py").write_text(f"LEVEL = {level}")
        codes.add(code_of(tmp_path / "mine.py", f"{PLUGIN}from my_level import LEVEL"))
    assert len(codes) == 2


def test_a_library_from_outside_the_environment_is_neither_fingerprinted_nor_blamed(tmp_path, monkeypatch):
    library = tmp_path / "site-packages/borrowed.py"
    library.parent.mkdir()
    library.write_text("def fail(): 1 / 0\n")
    monkeypatch.syspath_prepend(library.parent)
    before = code_of(tmp_path / "mine.py", f"{PLUGIN}import borrowed")
    library.write_text("def fail(): 2 / 0\n")
    assert code_of(tmp_path / "mine.py", f"{PLUGIN}import borrowed") == before
    with pytest.raises(TdgError, match=r"mine\.py, line 2"):
        code_of(tmp_path / "mine.py", "import borrowed\nborrowed.fail()")


def test_a_class_without_a_file_is_fingerprinted_with_the_globals_that_it_reads():
    def in_a_notebook(level):
        cell = {"__name__": "__main__", "LEVEL": level}
        exec(PLUGIN, cell)
        return describe_method(cell["Mine"]).code

    assert in_a_notebook(1) == in_a_notebook(1) != in_a_notebook(2)


def test_an_entry_point_adds_a_method(tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text(PLUGIN)
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text("[tdgbench.methods]\nmine = their_package:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry().methods["mine"].load() is sys.modules["their_package"].Mine


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ny = 1 / 0", r"ZeroDivisionError.*mine\.py, line 2"),
        ("x = 1\ndef f(:", r"SyntaxError.*mine\.py, line 2"),
        ("import json\njson.loads('')", r"JSONDecodeError.*mine\.py, line 2"),
        ("x = 1", "defines no tdgbench.Method"),
        (PLUGIN.replace("def predict", "def guess"), "must define predict"),
        (PLUGIN.replace('"mine"', '"offline"'), "two methods are named 'offline'"),
        (PLUGIN.replace('"mine"', '"../mine"'), "cannot name a method"),
    ],
)
def test_a_faulty_plugin_is_explained(tmp_path, text, message):
    with pytest.raises(TdgError, match=message):
        code_of(tmp_path / "mine.py", text)


@pytest.mark.slow
def test_an_edit_to_the_neural_code_outdates_the_networks_and_not_the_trees(monkeypatch):
    def codes():
        return [method_fingerprint(Registry().methods[name].load()) for name in ("boosted-trees", "ctot-sde")]

    before, read = codes(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"\nEDIT = 1" * (path.parent.name == "nn"))
    assert [old == new for old, new in zip(before, codes(), strict=True)] == [True, False]


def test_a_fingerprint_is_the_same_on_every_version_of_python():
    source = b"""def f(x, *, y=u'a'):
    return f"{x['k']!r:>{y}} {y:.2f}", lambda: (yield), x[1:], not None
class A: ..."""
    assert _without_prose(source) == "edd5a97b7adecd702216fa46"
