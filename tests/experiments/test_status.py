"""Results that stay true: after an edit of each kind, just what it changed is stale, and is all that `run` repeats."""

import dataclasses
import gzip
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import tdgbench
from tdgbench import status
from tdgbench.catalog import fingerprint
from tdgbench.catalog.entries import describe_method
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.cli import app
from tdgbench.experiments import fits, jobs, plan
from tdgbench.features.scaling import Scales
from tdgbench.features.target import Standardised
from tdgbench.store.folders import read_arrays, read_records, write_record
from tdgbench.store.packing import pack
from tests.toys import line_dataset

METHOD = """
from dataclasses import dataclass
import numpy as np
import tdgbench

@dataclass(frozen=True)
class Config:
    shift: float = 0.0

class Mine(tdgbench.Method):
    name = "{name}"
    input_encoding = "{encoding}"
    Config = Config

    def fit(self, sources, task):
        self.level = sources[-1].y.mean() + 0.01 * np.random.randn()

    def predict(self, x, time):
        return 0.5 * x[:, 0] + self.level + self.config.shift
"""
RECIPE = """
import numpy as np
import tdgbench

def build():
    inputs = np.random.default_rng(ord("{name}"[0])).normal(size=(7, 30, 1))
    return [tdgbench.Domain(x, x[:, 0] + time, float(time)) for time, x in enumerate(inputs)]

RECIPE = tdgbench.Recipe("{name}", tdgbench.Task("regression", (1,)), 7, build, columns=(tdgbench.Column("x0"),))
"""
CELLS = [(method, dataset) for method in ("net", "tree") for dataset in ("east", "west")]
NET, EAST = CELLS[:2], CELLS[::2]
FITS, PROBES = 6, 2  # Of a cell, which has three origins and two seeds.


class Bench:
    """Two methods on two data sets, each in a plug-in file of its own, with a count of the fits and loads since."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.out = folder / "out"
        self.patch = monkeypatch
        self.fits = Counter()
        self.splits = 0
        for name, encoding in [("net", "numbers"), ("tree", "native")]:
            (folder / f"{name}.py").write_text(METHOD.format(name=name, encoding=encoding))
        for name in ("east", "west"):
            (folder / f"{name}.py").write_text(RECIPE.format(name=name))
        self.plugins = sorted(folder.glob("*.py"))
        store, split_at = fits.Fit.store, fits.split_at

        def counted_store(fit, run, *given, **details):
            self.fits[run.method.name, run.dataset.name] += 1
            return store(fit, run, *given, **details)

        def counted_split(*given):
            self.splits += 1
            return split_at(*given)

        monkeypatch.setattr(fits.Fit, "store", counted_store)
        monkeypatch.setattr(fits, "split_at", counted_split)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def edit_the_harness(self):
        self.patch.setattr(plan, "harness_fingerprint", lambda: "edited")

    def run(self, out=None, seeds=2):
        self.fits.clear()
        self.splits = 0
        options = {"protocol": "rolling", "seeds": seeds, "plugins": self.plugins, "out": out or self.out}
        return tdgbench.run("net,tree", "east,west", **options).records

    def states(self, probe=100):
        self.fits.clear()
        self.splits = 0
        return {
            (cell.method, cell.dataset): cell.state
            for cell in status(self.out, probe=probe, plugins=self.plugins).cells
        }


@pytest.fixture
def bench(tmp_path, monkeypatch, quick):
    monkeypatch.setattr("tdgbench.experiments.benchmark.write_report", lambda *arguments: None)
    monkeypatch.setattr("tdgbench.store.probes.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr("tdgbench.catalog.registry._built_in_methods", list)
    monkeypatch.setattr("tdgbench.catalog.registry._modules", lambda package: [])
    bench = Bench(tmp_path, monkeypatch)
    bench.run()
    return bench


def states(stale=(), unknown=()):
    return {cell: "stale" if cell in stale else "unknown" if cell in unknown else "current" for cell in CELLS}


def each(cells, count):
    return dict.fromkeys(cells, count)


def feature_step_that_halves(bench):
    apply = Scales.apply
    bench.patch.setattr(Scales, "apply", lambda step, rows: dataclasses.replace(rows, x=apply(step, rows).x / 2))
    bench.edit_the_harness()


def feature_step_that_restores_wrongly(bench):
    restored = Standardised.restored
    bench.patch.setattr(Standardised, "restored", lambda *given: restored(*given) + 1)
    bench.edit_the_harness()


def upgrade_of_a_library(bench):
    bench.patch.setattr(plan, "deciding_versions", lambda further: {"numpy": "99"})
    bench.edit_the_harness()


# Each edit, with the cells that it makes stale, and the fits that `run` then makes in each cell.
EDITS = {
    "a comment": (lambda bench: bench.edit("net", "import tdgbench", "import tdgbench  # Why not."), [], {}),
    "a rename": (lambda bench: bench.edit("net", "self.level", "self.height"), [], each(NET, PROBES)),
    "a new setting": (lambda bench: bench.edit("net", "0.0\n", "0.0\n    idle: int = 1\n"), [], each(NET, PROBES)),
    "a default": (lambda bench: bench.edit("net", "= 0.0", "= 0.1"), NET, each(NET, FITS)),
    "arithmetic": (lambda bench: bench.edit("net", "0.5 *", "0.5001 *"), NET, each(NET, FITS)),
    "arithmetic with few sources": (
        lambda bench: bench.edit("net", "0.01 *", "(0.01 if len(sources) > 4 else 1) *"),
        NET,
        each(NET, FITS),
    ),
    "a feature step's wording": (Bench.edit_the_harness, [], {}),
    "a feature step": (feature_step_that_halves, NET, each(NET, FITS)),
    "a feature step's way back": (feature_step_that_restores_wrongly, CELLS, each(CELLS, FITS)),
    "a recipe's wording": (lambda bench: bench.edit("east", "inputs", "draws"), [], {}),
    "a column's name": (lambda bench: bench.edit("east", '"x0"', '"rain"'), [], each(EAST, PROBES)),
    "a recipe": (lambda bench: bench.edit("east", "+ time,", "+ 2 * time,"), EAST, each(EAST, FITS)),
    "a recipe's last period": (lambda bench: bench.edit("east", "+ time,", "+ min(time, 5),"), EAST, each(EAST, 2)),
    "a library": (upgrade_of_a_library, [], each(CELLS, PROBES)),
}


@pytest.mark.parametrize(("edit", "stale", "repeated"), EDITS.values(), ids=EDITS)
def test_an_edit_outdates_just_what_it_changed(bench, edit, stale, repeated):
    edit(bench)
    before = {path: path.read_bytes() for path in bench.out.rglob("*") if path.is_file()}
    assert bench.states() == states(stale)
    assert {path: path.read_bytes() for path in bench.out.rglob("*") if path.is_file()} == before

    shutil.rmtree(bench.folder / "cache", ignore_errors=True)
    records = bench.run()
    assert bench.fits == repeated
    assert bench.states(probe=0) == states()
    bench.run()
    assert (bench.fits, bench.splits) == ({}, 0)

    # The folder now holds what a fresh one would.
    for kept, fresh in zip(records, bench.run(bench.folder / "fresh"), strict=True):
        assert (kept.scores, kept.settings, kept.data_checksum) == (fresh.scores, fresh.settings, fresh.data_checksum)
        assert (kept.latest_code, kept.latest("inputs"), kept.key) == (fresh.code, fresh.inputs, fresh.key)
    assert len(tdgbench.load_predictions(bench.out)) == len(CELLS) * FITS * 30


def test_a_record_names_the_code_that_made_it_and_the_code_that_a_probe_showed_to_agree(bench):
    [made_by] = {record.code for record in read_records(bench.out)[0] if record.method == "net"}
    bench.edit("net", "self.level", "self.height")
    today = Registry(bench.plugins).methods["net"].code
    records = [record for record in bench.run() if (record.method, record.dataset) == NET[0]]
    probed = [(record.target, record.seed) for record in records if record.code == today != made_by]
    carried = [record for record in records if record.code == made_by]
    assert (probed, len(carried)) == ([(4, 0), (6, 0)], 4)
    assert all((r.agreed["code"], r.agreed["probes"]) == (today, "t4-h1-s0, t6-h1-s0") for r in carried)
    assert all(len(read_arrays(bench.out, record)["prediction"]) == 30 for record in carried)


def test_a_curve_that_today_would_be_another_is_not_carried_over(bench):
    bench.edit("net", "        self.level = ", "        self.log('loss', 1)\n        self.level = ")
    bench.run(seeds=3)
    bench.edit("net", "'loss', 1", "'loss', 2")
    curves = [record.curves["loss"]["values"] for record in bench.run(seeds=3) if record.curves]
    assert curves == [[2]] * len(NET) * PROBES


def test_nothing_is_called_current_without_evidence_and_probes_are_bounded_and_remembered(bench):
    bench.edit("net", "self.level", "self.height")
    assert (bench.states(probe=0), bench.splits) == (states(unknown=NET), 0)
    for record in read_records(bench.out)[0]:
        write_record(bench.out, dataclasses.replace(record, cpu_seconds=10 if record.dataset == "east" else 1000))
    assert (bench.states(probe=100), bench.fits) == (states(unknown=[("net", "west")]), {("net", "east"): PROBES})
    assert "2,000 processor seconds" in str(status(bench.out, probe=0, plugins=bench.plugins))

    assert (bench.states(probe=0), bench.splits) == (states(unknown=[("net", "west")]), 0)
    bench.run()
    assert bench.fits == {("net", "west"): PROBES}


def test_an_edited_method_is_probed_before_cheaper_cells(bench):
    for record in read_records(bench.out)[0]:
        write_record(bench.out, dataclasses.replace(record, cpu_seconds=22 if record.method == "net" else 10))
    upgrade_of_a_library(bench)
    bench.edit("net", "0.5 *", "0.6 *")
    assert bench.states(probe=100) == states(stale=NET, unknown=CELLS[2:])


@pytest.mark.parametrize(("new", "probe", "code"), [("1 / 2 *", 100, 0), ("0.6 *", 0, 0), ("0.6 *", 100, 1)])
def test_the_exit_code_tells_only_of_cells_that_are_shown_to_be_stale(bench, new, probe, code):
    bench.edit("net", "0.5 *", new)
    command = ["status", str(bench.out), f"--probe={probe}", *(f"--plugin={path}" for path in bench.plugins)]
    assert [CliRunner().invoke(app, command + flags).exit_code for flags in ([], ["--exit-code"])] == [0, code]


def test_a_cell_too_costly_to_probe_is_still_confirmed_by_its_inputs(bench):
    for record in read_records(bench.out)[0]:
        write_record(bench.out, dataclasses.replace(record, cpu_seconds=1000))
    feature_step_that_halves(bench)
    assert (bench.states(probe=100), bench.fits) == (states(unknown=NET), {})


def test_a_recipe_that_no_longer_loads_leaves_its_cells_not_known(bench, capsys):
    bench.edit("east", "size=(7,", "size=(1 / 0,")
    assert bench.states() == states(unknown=EAST)
    assert "east.py, line" in capsys.readouterr().err


def as_an_earlier_release_packed_it(bench, **changes):
    pack(bench.out, bench.folder / "packed")
    bench.out = bench.folder / "packed"
    for path in bench.out.glob("records/*.jsonl.gz"):
        lines = []
        for line in gzip.decompress(path.read_bytes()).splitlines():
            stored = {k: v for k, v in json.loads(line).items() if k not in ("harness", "inputs", "fit_key", "agreed")}
            lines.append(json.dumps(stored | {"format": 2, "key": "old", "code": "old"} | changes))
        path.write_bytes(gzip.compress("\n".join(lines).encode()))


def test_packed_records_of_format_2_are_not_known_until_probed_and_run_repeats_only_the_stale(bench):
    as_an_earlier_release_packed_it(bench)
    assert bench.states(probe=0) == states(unknown=CELLS)
    feature_step_that_halves(bench)
    assert (bench.states(), bench.fits) == (states(stale=NET), each(CELLS, PROBES))
    bench.run()
    assert bench.fits == each(NET, FITS)
    assert bench.states(probe=0) == states()


def test_other_scores_on_another_processor_are_no_proof_of_staleness(bench):
    as_an_earlier_release_packed_it(bench, processor="another")
    bench.edit("net", "0.5 *", "0.6 *")
    assert bench.states() == states(unknown=NET)


def test_a_method_that_now_fails_is_stale_and_one_that_is_absent_is_not_known(bench):
    bench.edit("net", "0.5 *", "np.nan *")
    bench.plugins.remove(bench.folder / "tree.py")
    found = status(bench.out, probe=100, plugins=bench.plugins)
    assert [cell.state for cell in found.cells] == ["stale", "stale", "unknown", "unknown"]
    assert "2 cells are stale: a probe failed.\n  net on east, west" in str(found)
    assert "give its --plugin" in found.table()


def test_a_users_data_under_a_benchmarks_name_is_not_judged_by_the_benchmark(tmp_path, quick):
    tdgbench.run("constant", line_dataset("drifting-slope"), seeds=1, out=tmp_path)
    assert [cell.state for cell in status(tmp_path).cells] == ["unknown"]
    assert [cell.state for cell in status(tmp_path, datasets=line_dataset("drifting-slope")).cells] == ["current"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"probe": -1}, "at least 0"), ({"probe": np.nan}, "at least 0"), ({}, "there are no results in")],
)
def test_a_bad_request_is_explained(tmp_path, options, message):
    with pytest.raises(tdgbench.TdgError, match=message):
        status(tmp_path / "absent", **options)


def test_a_shipped_cell_is_never_current_before_a_probe_and_its_probe_tells_an_edit(tmp_path, monkeypatch, quick):
    monkeypatch.setattr("tdgbench.store.probes.cache_folder", lambda: tmp_path)
    records = [r for r in read_records(package_folder("reference") / "gate")[0] if r.method == "constant"]
    for record in records:
        write_record(tmp_path, dataclasses.replace(record, key="", fit_key="", processor=jobs.processor()))

    def state(method, probe):
        [cell] = status(tmp_path, methods=method, probe=probe).cells
        return cell.state

    class Edited(Registry().methods["constant"].load()):
        name = "constant"

        def predict(self, x, time):
            return super().predict(x, time) + 0.01

    assert [state("constant", 0), state("constant", 60), state(Edited, 60)] == ["unknown", "current", "stale"]


@pytest.mark.parametrize(
    ("file", "changes_methods", "changes_harness"),
    [
        ("features/scaling.py", [False, False], True),
        ("features/categories.py", [False, True], True),
        ("core/linear_model.py", [False, False], True),
        ("core/fitting.py", [True, True], True),
        ("metrics.py", [True, True], False),
        ("reports/folder.py", [False, False], False),
    ],
)
def test_a_file_of_the_harness_is_in_the_fingerprints_that_it_can_decide(
    tmp_path, monkeypatch, file, changes_methods, changes_harness
):
    plugins = [tmp_path / "net.py", tmp_path / "tree.py"]
    plugins[0].write_text(METHOD.format(name="net", encoding="numbers"))
    plugins[1].write_text(METHOD.format(name="tree", encoding="native") + "LIMIT = tdgbench.MANY_CATEGORIES")
    monkeypatch.setattr("tdgbench.catalog.registry._built_in_methods", list)
    methods = [entry.load() for entry in Registry(plugins).methods.values()]
    read = Path.read_bytes

    def fingerprints(added):
        monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + (added if path.match(file) else b""))
        return [*(describe_method(method).code for method in methods), fingerprint.harness_fingerprint.__wrapped__()]

    before = fingerprints(b"")
    assert fingerprints(b"\n# A comment.") == before
    changed = [old != new for old, new in zip(before, fingerprints(b"\nEDIT = 1"), strict=True)]
    assert changed == [*changes_methods, changes_harness]
