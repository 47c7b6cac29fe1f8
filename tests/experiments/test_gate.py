import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest

import tdgbench
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.experiments import gate
from tdgbench.experiments.gate import GATED_ON_VALIDATION
from tdgbench.methods.blend import Blend
from tdgbench.methods.ctot import CtotOde
from tdgbench.methods.lag_trees import LagTrees
from tdgbench.methods.recent_trees import RecentTrees
from tdgbench.stats.tolerance import final_tolerance, screening_tolerance
from tdgbench.store.folders import read_records, write_record
from tdgbench.store.tuned import Tuned, write_tuned
from tests.toys import command, line_dataset

PLUGIN = Path(__file__).with_name("plugin.py")


pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick")]


def outcomes(check):
    return [verdict.outcome for verdict in check.verdicts]


def test_the_gate_catches_ctot_with_random_matching():
    class RandomMatching(CtotOde):
        name = "ctot-ode"

        def link(self, points, others):
            return np.random.randint(len(others), size=len(points))

    assert outcomes(tdgbench.check(RandomMatching, "drifting-slope")) == ["regression"]


def test_the_gate_catches_ctot_predicting_for_the_last_sources_time():
    class StandingStill(CtotOde):
        name = "ctot-ode"

        def predict(self, x, time):
            return super().predict(x, self.source_times[-1])

    assert outcomes(tdgbench.check(StandingStill, "drifting-slope")) == ["regression"]


def test_sound_ctot_passes_on_fresh_seeds():
    assert outcomes(tdgbench.check("ctot-ode", "moons,drifting-slope", first_seed=100)) == ["ok", "ok"]


class BlendWithLateLabels(Blend):
    """An error by one: it never learns from the newest source."""

    name = "blend"

    def fit(self, sources, task):
        super().fit(sources[:-1], task)


class TreesAtTheFirstTime(RecentTrees):
    name = "recent-trees"

    def predict(self, x, time):
        return super().predict(x, np.full_like(time, self.source_times[0]))


class LagTreesWithColumnsOneOff(LagTrees):
    name = "lag-trees"

    def predict(self, x, time):
        return super().predict(np.roll(x, 1, axis=1), time)


@pytest.mark.parametrize(
    ("broken", "dataset"),
    [(BlendWithLateLabels, "computers"), (TreesAtTheFirstTime, "congress"), (LagTreesWithColumnsOneOff, "wages")],
)
def test_the_gate_catches_a_break_on_real_data(monkeypatch, broken, dataset):
    if not Registry().datasets[dataset].is_present:
        pytest.skip(f"the files of {dataset} are not in TDGBENCH_DATA")
    assert broken.name in GATED_ON_VALIDATION[dataset]
    monkeypatch.setattr(gate, "CONFIRMING_SEEDS", 2)  # quicker, and harder to convince
    assert outcomes(tdgbench.check(broken, dataset)) == ["regression"]


def chosen_cells(methods=None, datasets=None):
    stored = [record for own in gate._stored_records(package_folder("reference")).values() for record in own]
    pairs = gate._chosen_cells(Registry(), stored, methods, datasets, shipped=True)
    return {(method.name, dataset.name) for method, dataset in pairs}, {(r.method, r.dataset) for r in stored}


@pytest.mark.parametrize(
    ("named", "cell"),
    [
        ({}, ("blend", "computers")),
        ({"methods": "gi"}, ("gi", "house")),
        ({"methods": "lag-trees"}, ("lag-trees", "wages")),
        ({"datasets": "congress"}, ("recent-trees", "congress")),
        ({"datasets": "elec2"}, ("gi", "elec2")),
    ],
)
def test_what_is_left_to_the_default_has_stored_results(named, cell):
    chosen, stored = chosen_cells(**named)
    assert cell in chosen <= stored


def test_the_gates_own_real_cells_test_no_final_period():
    records = [r for r in read_records(package_folder("reference") / "gate")[0] if r.dataset in GATED_ON_VALIDATION]
    recipes = Registry().datasets
    assert records and all(
        r.target < recipes[r.dataset].domain_count - recipes[r.dataset].final_count() for r in records
    )


def alarm_rate(worse_by, cells, draws):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(draws):
        stored, fresh = (10 + rng.normal(size=5)).tolist(), (10 + worse_by + rng.normal(size=10)).tolist()
        suspect = np.mean(fresh[:2]) - np.mean(stored) > screening_tolerance(stored, 2, 0)
        alarms += suspect and np.mean(fresh) - np.mean(stored) > final_tolerance(stored, fresh, 0, cells)
    return alarms / draws


def test_a_sound_cell_checked_alone_rarely_fails():
    assert alarm_rate(0, cells=1, draws=2000) <= 0.003


def test_a_whole_check_of_forty_sound_cells_rarely_fails():
    assert 40 * alarm_rate(0, cells=40, draws=40_000) < 0.02


def test_four_deviations_are_caught_among_forty_cells():
    assert alarm_rate(4, cells=40, draws=2000) > 0.95


def test_users_gate_their_own_plugin_against_their_own_results(tmp_path):
    plugin, out = Path(shutil.copy(PLUGIN, tmp_path)), tmp_path / "out"
    tdgbench.run("shifted", "drifting-slope", seeds=3, out=out, plugins=plugin, settings={"shift": 0.2}, jobs=1)
    stored = {path: path.read_bytes() for path in out.rglob("*.json")}
    assert command("check", "--against", out, "--plugin", plugin, "--jobs", 1).returncode == 0

    plugin.write_text(plugin.read_text().replace("+ self.config.shift", "- self.config.shift"))
    result = command("check", "--against", out, "--plugin", plugin, "--jobs", 1)
    assert (result.returncode, "regression" in result.stdout) == (1, True)
    assert {path: path.read_bytes() for path in out.rglob("*.json")} == stored


def test_the_gate_repeats_each_variant_and_keeps_to_the_searched_settings_unless_others_are_named(tmp_path):
    def tune_by_hand(shift):
        tuned = Tuned({"shift": shift}, validated_on=4, trials=3, score=1, default_score=2)
        write_tuned(tmp_path / "tuned", "shifted", "line", tuned)

    options = {"datasets": line_dataset(), "plugins": PLUGIN}
    tune_by_hand(0.5)
    tdgbench.run("shifted", seeds=2, out=tmp_path, **options)
    tdgbench.run("shifted", seeds=2, out=tmp_path, defaults=True, sources=2, **options)
    tune_by_hand(0.0)
    verdicts = tdgbench.check(against=tmp_path, **options).verdicts
    assert [(v.method, v.now == v.stored) for v in verdicts] == [("shifted", True), ("shifted@sources=2", True)]
    assert outcomes(tdgbench.check(against=tmp_path, tuned=tmp_path, **options)) == ["regression", "ok"]


@pytest.mark.parametrize(("processor", "seeds"), [(None, 10), ("another", 2)])
def test_a_small_change_is_looked_into_only_on_the_stored_processor(tmp_path, processor, seeds):
    stored = tdgbench.run("constant", "drifting-slope", seeds=3, out=tmp_path, jobs=1).records
    for record, factor in zip(stored, (0.95, 0.95, 1.3), strict=True):
        scores = {"mae": factor * record.value}
        changed = dataclasses.replace(record, scores=scores, processor=processor or record.processor)
        write_record(tmp_path, changed, {})
    [verdict] = tdgbench.check(against=tmp_path, jobs=1).verdicts
    assert (verdict.outcome, verdict.seeds) == ("ok", seeds)


def test_a_missing_cell_a_failed_run_and_other_data_each_fail_the_gate(tmp_path):
    tdgbench.run("shifted", line_dataset(), seeds=2, out=tmp_path, plugins=PLUGIN, jobs=1)
    for options, expected in [
        ({"methods": "shifted,constant"}, ["ok", "missing"]),
        ({"settings": {"fault": "raise"}}, ["failed"]),
        ({"datasets": line_dataset(seed=1)}, ["other data"]),
    ]:
        check = tdgbench.check(**{"datasets": line_dataset()} | options, against=tmp_path, plugins=PLUGIN, jobs=1)
        assert (outcomes(check), check.passed) == (expected, False)
