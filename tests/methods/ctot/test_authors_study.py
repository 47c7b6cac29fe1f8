import dataclasses

import numpy as np
import pytest

import tdgbench
from tdgbench.catalog.registry import Registry
from tdgbench.studies import STUDIES

STUDY = STUDIES["authors"]
MOONS, HOUSE = STUDY.arms


@pytest.mark.parametrize("arm", STUDY.arms, ids=lambda arm: arm.datasets)
def test_no_tuned_value_can_enter_the_replication(arm):
    registry = Registry()
    method = registry.methods[arm.methods]
    kind = registry.datasets[arm.datasets].task.kind
    searched = {setting.name for setting in method.settings if setting.space and setting.only in (None, kind)}
    assert searched <= method.checked(arm.settings).keys()


def test_the_label_on_house_has_the_releases_unit():
    recipe = Registry().datasets["house"]
    if not recipe.is_present:
        pytest.skip("the files of house are not on this machine")
    labels = np.concatenate([domain.y for domain in recipe.load().domains[:-1]])
    assert HOUSE.settings["label_scale"] == pytest.approx(labels.std(), rel=1e-3)


@pytest.mark.slow
def test_a_shortened_replication_reaches_its_table(tmp_path, quick, monkeypatch):
    shortened = dataclasses.replace(MOONS, settings=MOONS.settings | {"pretrain_steps": 2, "steps": 2})
    monkeypatch.setitem(STUDIES, "authors", dataclasses.replace(STUDY, arms=(shortened,)))
    [record] = tdgbench.study("authors", seeds=1, out=tmp_path, jobs=1).records
    assert record.ok
    assert record.settings["kl_weight"] == 0.05
    assert "the release’s settings" in (tmp_path / "authors.md").read_text()
