"""What a report shows of a method in the making: sweeps, sources, curves and costs; and its runs as a frame."""

import re

import numpy as np
import pytest

import tdgbench
from tdgbench import TdgError, load_results, report
from tdgbench.store.records import variant_label, variant_name
from tests.reports.synthetic import csv_rows, put, put_seeds
from tests.reports.test_folder import curves, text_of
from tests.reports.test_kinds import VERMILION, rows_of
from tests.toys import blobs_dataset


def put_variant(folder, errors, sources=None, **swept):
    parts = [*(f"{name}={value}" for name, value in swept.items()), *([f"sources={sources}"] if sources else [])]
    variant = ", ".join(parts)
    fields = {"settings": swept, "swept": list(swept), "overrides": list(swept), "sources": sources, "variant": variant}
    name, label = variant_name("knn", variant), variant_label("knn", variant)
    put_seeds(folder, name, errors, method_label=label, protocol="validation", fit_seconds=2.0, **fields)


def ticks(axes):
    return [tick.get_text() for tick in axes.get_xticklabels()]


def test_a_sweep_has_a_table_and_a_plot_in_the_order_of_its_values(tmp_path, canvases):
    for k, errors in {15: [8, 10], 1: [4, 6], 5: [1, 3]}.items():
        put_variant(tmp_path, errors, k=k)
    put(tmp_path, "offline", 30, protocol="validation", method_group="baselines")
    text = str(report(tmp_path))
    assert rows_of(tmp_path / "sweep.md") == ["knn (k=1)", "knn (k=5)", "knn (k=15)"]
    assert [line["mean"] for line in csv_rows(tmp_path / "sweep.csv")] == ["5.0", "2.0", "9.0"]
    [axes] = canvases["sweep-k"].axes
    assert (curves(axes), ticks(axes), axes.lines[0].get_color()) == ([[5, 2, 9]], ["1", "5", "15"], VERMILION)
    assert "knn (k=5), the best of its 3 rows, ranks 1 of 4 on toy." in text
    assert "each value of k for knn." in text and "flattered" not in text
    report(tmp_path, methods="knn")
    assert len(rows_of(tmp_path / "table1.md")) == 3


def test_a_table_says_when_a_methods_rows_were_made_by_different_code(tmp_path, canvases):
    put_variant(tmp_path, [1], k=1)
    put(tmp_path, "knn", 2, protocol="validation")
    assert "different versions" not in str(report(tmp_path))
    put(tmp_path, "knn", 2, protocol="validation", code="edited")
    assert "The rows of knn were made by different versions of its code." in str(report(tmp_path))


def test_a_grid_has_a_plot_for_each_setting_with_a_line_for_each_value_of_the_other(tmp_path, canvases):
    for k, norm, error in [(1, "l1", 1), (2, "l1", 2), (1, "l2", 3), (2, "l2", 4)]:
        put_variant(tmp_path, [error], k=k, norm=norm)
    report(tmp_path)
    assert curves(canvases["sweep-k"].axes[0]) == [[1, 2], [3, 4]]
    assert curves(canvases["sweep-norm"].axes[0]) == [[1, 3], [2, 4]]
    assert [text.get_text() for text in canvases["sweep-k"].legends[0].texts] == ["knn (norm=l1)", "knn (norm=l2)"]


def test_the_plot_of_sources_ends_with_the_row_that_had_all_of_them(tmp_path, canvases):
    for sources, error in {None: 7, 10: 5, 2: 3}.items():
        put_variant(tmp_path, [error], sources)
    put(tmp_path, "other", 1, protocol="validation")
    report(tmp_path)
    [axes] = canvases["sources"].axes
    assert (curves(axes), ticks(axes)) == ([[3, 5, 7]], ["2", "10", "all"])
    assert rows_of(tmp_path / "sources.md") == ["knn (sources=2)", "knn (sources=10)", "knn"]


def test_a_sweep_on_final_periods_says_that_choosing_by_it_flatters(tmp_path, quick):
    results = tdgbench.run("last-domain", blobs_dataset(), seeds=1, out=tmp_path, sweep={"steps": [1, 2]})
    assert "has a flattered score" in " ".join(str(results).split())
    assert load_results(tmp_path)["setting_steps"].tolist() == [1, 2]


def test_curves_are_drawn_for_each_seed_from_the_latest_fit_or_the_one_that_failed(tmp_path, canvases):
    def loss(*values):
        return {"loss": {"steps": [1, 2, 3], "values": list(values)}}

    put(tmp_path, "mine", 1, target=2, curves=loss(9, 9, 9))
    put(tmp_path, "mine", 1, target=3, curves=loss(3, 2, 1))
    put(tmp_path, "mine", seed=1, target=2, status="failed", curves=loss(5, 1000, None))
    put(tmp_path, "mine", 1, seed=1, target=3, curves=loss(8, 8, 8))
    text = " ".join(str(report(tmp_path)).split())
    [axes] = canvases["curves-mine"].axes
    np.testing.assert_array_equal(curves(axes), [[3, 2, 1], [5, 1000, np.nan]])
    assert (axes.get_ylabel(), axes.get_yscale(), list(axes.lines[-1].get_xdata())) == ("loss", "log", [3])
    assert "Plot: figures/curves-mine.png" in text and "A cross marks" in text


def test_a_page_draws_a_limited_number_of_curves_and_names_the_methods_left_out(tmp_path, canvases, monkeypatch):
    monkeypatch.setattr("tdgbench.reports.sections.curves.MOST_PANELS", 3)
    logged = {name: {"steps": [1], "values": [1.0]} for name in ("loss", "accuracy")}
    put(tmp_path, "built-in", 1, curves=logged, method_group="baselines")
    put(tmp_path, "mine", 1, curves=logged)
    report(tmp_path)
    assert [name for name in canvases if name.startswith("curves")] == ["curves-mine"]
    assert "no room for all the curves of built-in" in text_of(tmp_path / "report.html")


def test_fitting_predicting_and_memory_are_shown_apart(tmp_path, canvases):
    for seed, (fit, memory) in enumerate([(2.0, 30e6), (4.0, 90e6), (9.0, 50e6)]):
        costs = {"cpu_seconds": fit + 0.25, "fit_seconds": fit, "predict_seconds": 0.25, "peak_memory": int(memory)}
        put(tmp_path, "new", 1, seed=seed, **costs)
    put(tmp_path, "old", 1, cpu_seconds=1.0)
    report(tmp_path)
    assert re.search(r"new +\| +4.0 \+ 0.25 \|.*peak MB.*new +\| +90 \|", text_of(tmp_path / "times.md"), re.DOTALL)
    parts = [(line["fit_seconds"], line["peak_memory"]) for line in csv_rows(tmp_path / "times.csv")]
    assert parts == [("4.0", "90000000"), ("", "")]


def test_a_folder_loads_as_one_row_for_each_run(tmp_path):
    put_seeds(tmp_path, "a", [1, 3], settings={"steps": 7})
    put(tmp_path, "b", status="failed", reason="it broke")
    put(tmp_path / "table2", "a", 50)
    runs = load_results(str(tmp_path))
    assert runs[["method", "seed", "status"]].to_numpy().tolist() == [
        ["a", 0, "ok"],
        ["a", 1, "ok"],
        ["b", 0, "failed"],
    ]
    assert runs["value"].mean() == runs["error_pct"].mean() == 2 and runs["settings"][0] == {"steps": 7}
    assert load_results(tmp_path, sub_folders=True)["folder"].tolist() == [".", ".", ".", "table2"]


def test_a_folder_with_only_sub_folders_gives_theirs(tmp_path):
    put(tmp_path / "stages/real-rows", "a", 50)
    assert load_results(tmp_path)[["folder", "value"]].to_numpy().tolist() == [["stages/real-rows", 50]]


def test_a_shipped_suite_loads_by_its_name_and_agrees_with_its_table():
    means = load_results("table1").groupby(["method", "dataset"])["value"].mean()
    table = csv_rows(tdgbench.catalog.registry.package_folder("reference") / "table1.csv")
    shown = {(line["method"], line["dataset"]): line["mean"] for line in table}
    assert {method for method, _ in means.index} == {"offline", "last-domain", "inc-finetune", "ctot-ode", "ctot-sde"}
    assert means.to_dict() == pytest.approx({cell: float(shown[cell]) for cell in means.index})


@pytest.mark.parametrize(
    ("source", "message"), [("drfit", "did you mean 'drift'"), ("no/such", "no folder no"), (".", "no run records")]
)
def test_a_source_that_has_no_results_is_refused_with_the_cause(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TdgError, match=message):
        load_results(source)
