"""What becomes of tuned settings when their method changes, and those of each stored format."""

import dataclasses
import json
import runpy
import shutil
from pathlib import Path

import pytest

import tdgbench
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.experiments.tuned_settings import announce, find_tuned_settings
from tdgbench.store.tuned import Tuned, read_tuned, shipped_folder, write_tuned
from tests.toys import line_dataset

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
PLUGIN = """
from dataclasses import dataclass

import numpy as np

import tdgbench
from tdgbench import choice, setting


@dataclass(frozen=True)
class Config:
    shift: float = setting(0.0, "added to the prediction", choice(0.0, 0.5))
    slope: float = setting(1.0, "the weight of the first input", choice(1.0))
    note: str = setting("", "has no effect")


class Level(tdgbench.Method):
    name = "level"
    Config = Config

    def fit(self, sources, task):
        self.level = np.mean(sources[-1].y - sources[-1].x[:, 0] * self.config.slope)

    def predict(self, x, time):
        return x[:, 0] * self.config.slope + self.level + self.config.shift
"""
RISING = line_dataset(rate=0.5)  # a shift of 0.5 is right
LEVEL = line_dataset(rate=0)  # the defaults are right


def search(folder, data=RISING, **options):
    plugin = folder / "searched.py"
    plugin.write_text(PLUGIN)
    [tuned] = tdgbench.tune("level", data, trials=2, plugins=plugin, out=folder, **options).chosen.values()
    return tuned


def run_edited(folder, capsys, old, new, data=RISING):
    """Return the record of a run of the edited method, and the warnings."""
    assert old in PLUGIN
    plugin = folder / "edited.py"
    plugin.write_text(PLUGIN.replace(old, new))
    capsys.readouterr()
    [record] = tdgbench.run("level", data, seeds=1, plugins=plugin, out=folder).records
    return record, [line for line in capsys.readouterr().err.splitlines() if line.startswith("warning")]


def found(folder, method="offline", dataset="house"):
    registry = Registry()
    [entry], [recipe] = registry.select_methods(method), registry.select_datasets(dataset)
    return find_tuned_settings([folder], entry, recipe, recipe.domain_count - 1)


SHIFT = '0.0, "added to the prediction", choice(0.0, 0.5)'


@pytest.mark.parametrize(
    ("old", "new", "settings", "trials", "warning"),
    [
        ("    def fit", "    # A comment.\n    def fit", {"shift": 0.5}, 2, ""),
        ("np.mean", "np.median", {"shift": 0.5}, 2, "are used, but were searched with earlier code"),
        ("choice(0.0, 0.5)", "choice(0.0, 0.5, 2.0)", {"shift": 0.5}, 2, "earlier code"),
        ("setting(1.0", "setting(0.9", {"shift": 0.0, "slope": 0.9}, 0, "not used: they beat defaults with slope=1.0"),
        ("    note", '    more: int = setting(3, "", formerly=1)\n    note', {"shift": 0.5, "more": 1}, 2, "earlier"),
        ("    note", "    #", {"shift": 0.5}, 2, "earlier code"),
        (SHIFT, '2.0, "", choice(2.0, 3.0)', {"shift": 2.0}, 0, "not used: shift=0.5 is outside the range"),
        (SHIFT, '0.0, ""', {"shift": 0.0}, 0, "not used: shift=0.5 is outside the range"),
        (SHIFT, '0.4, "", choice(0.5)', {"shift": 0.4}, 0, "shift=0.0, and that default is now 0.4"),
        ("shift", "offset", {"offset": 0.0}, 0, "not used: unknown level setting 'shift'"),
    ],
)
def test_after_an_edit_tuned_settings_never_win_silently(tmp_path, quick, capsys, old, new, settings, trials, warning):
    assert search(tmp_path).settings["shift"] == 0.5
    record, warnings = run_edited(tmp_path, capsys, old, new)
    assert settings.items() <= record.settings.items()
    assert record.trials == trials
    assert len(warnings) == (1 if warning else 0)
    assert warning in "".join(warnings)


def test_a_search_that_kept_the_defaults_follows_them_and_keeps_what_was_held_fixed(tmp_path, quick, capsys):
    assert search(tmp_path, LEVEL, settings={"slope": 1.0, "note": "mine"}).kept_defaults
    defaults = PLUGIN[PLUGIN.index(SHIFT) : PLUGIN.index(', "the weight')]
    edited = '2.0, "", choice(3.0))\n    more: int = setting(3, "", formerly=1)\n    slope: float = setting(7.0'
    record, warnings = run_edited(tmp_path, capsys, defaults, edited, LEVEL)
    assert record.settings == {"shift": 2.0, "more": 3, "slope": 1.0, "note": "mine"}
    assert (record.trials, warnings) == (2, [])


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_format_opens_whole_and_stays_whole_when_its_file_is_rewritten(tmp_path, version):
    path = Path(shutil.copy(FIXTURES / f"tuned-v{version}.json", tmp_path / "method.json"))
    stored = json.loads(path.read_text())
    entries = read_tuned(path)
    assert stored["format"] == version
    for dataset, fields in stored["datasets"].items():
        assert fields.items() <= dataclasses.asdict(entries[dataset]).items()
    write_tuned(tmp_path, "method", "further", Tuned({}, 1, 1, None, None))
    assert entries.items() <= read_tuned(path).items()


def test_an_entry_of_format_2_is_used_with_a_warning_while_its_values_are_in_range(tmp_path, capsys):
    text = (FIXTURES / "tuned-v2.json").read_text()
    (tmp_path / "offline.json").write_text(text)
    in_range = found(tmp_path, dataset="moons")
    assert in_range.settings.items() >= {"steps": 1022, "learning_rate": 0.0181, "weight_decay": 0.0}.items()
    (tmp_path / "offline.json").write_text(text.replace("0.0181", "0.9"))
    outside = found(tmp_path, dataset="moons")
    assert (outside.tuned, outside.settings) == (None, {})
    announce(in_range.notes * 2 + outside.notes)
    first, second = capsys.readouterr().err.splitlines()
    assert "for moons are used" in first
    assert "for moons are not used: learning_rate=0.9" in second


@pytest.mark.parametrize(
    ("version", "complete", "former"), [(1, False, {"loss": "paper"}), (2, False, {}), (2, True, {"loss": "paper"})]
)
def test_a_former_value_is_for_tuned_settings_from_before_the_setting(tmp_path, version, complete, former):
    settings = {"steps": 700}
    if complete:
        settings = json.loads((FIXTURES / "tuned-v2.json").read_text())["datasets"]["elec2"]["settings"] | settings
        del settings["loss"]
    entry = {"settings": settings, "validated_on": 5, "trials": 12, "score": 7.5, "default_score": 9.0}
    (tmp_path / "offline.json").write_text(json.dumps({"format": version, "datasets": {"house": entry}}))
    assert found(tmp_path).settings == {"steps": 700} | former


def test_the_shipped_settings_are_what_the_rule_chooses_from_the_stored_trials(tmp_path):
    """If this fails after a change to a default or a range, run scripts/choose_tuned.py."""
    shipped = {"trials": package_folder("reference") / "tuning", "tuned": shipped_folder()}
    for name, folder in shipped.items():
        shutil.copytree(folder, tmp_path / name)
    runpy.run_path(str(ROOT / "scripts/choose_tuned.py"))["main"](tmp_path / "trials", tmp_path / "tuned")
    for name, folder in shipped.items():
        for path in folder.rglob("*.*"):
            assert path.read_text() == (tmp_path / name / path.relative_to(folder)).read_text(), path
