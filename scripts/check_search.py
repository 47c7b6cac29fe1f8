"""Does the search help? python scripts/check_search.py FOLDER [METHODS [DATASETS]]

The last source stands in for the target: the search sees the periods before it alone. Its choice, and the best trial
that it would take without its checks, are then scored there against the defaults, with three new seeds.
"""

import csv
import json
import sys
from pathlib import Path
from statistics import fmean, geometric_mean

from tabulate import tabulate

import tdgbench
from tdgbench.store.tuned import Tuned, write_tuned

METHODS, DATASETS = "boosted-trees,last-domain,inc-finetune", "moons,onp,shuttle,elec2,house,appliance"


def errors(out: Path, methods: str, datasets: str) -> dict[tuple[str, str], float]:
    """Floored at one wrong row."""
    records = tdgbench.run(methods, datasets, seeds=3, protocol="validation", out=out).records
    cells: dict[tuple[str, str], list[float]] = {}
    for r in (r for r in records if r.value is not None):
        cells.setdefault((r.method, r.dataset), []).append(max(r.value, 100 / r.rows * (r.metric == "error_pct")))
    return {cell: fmean(values) for cell, values in cells.items()}


def main(folder: Path, methods: str = METHODS, datasets: str = DATASETS) -> None:
    chosen = tdgbench.tune(methods, datasets, protocol="validation", out=folder / "confirmed").chosen
    for (method, dataset), tuned in chosen.items():
        lines = (folder / "confirmed/tuning/trials" / method / f"{dataset}.csv").read_text().splitlines()
        trials = [line for line in csv.DictReader(lines) if line["stage"] == "trial" and line["value"]]
        best = min(trials, key=lambda line: float(line["value"]))
        unchecked = Tuned(json.loads(best["settings"]), tuned.validated_on, tuned.trials, float(best["value"]), None)
        write_tuned(folder / "best trial" / "tuned", method, dataset, unchecked)

    defaults, rows = errors(folder / "defaults", methods, datasets), []
    for rule in ("best trial", "confirmed"):
        ratios = [error / defaults[cell] for cell, error in errors(folder / rule, methods, datasets).items()]
        counts = sum(ratio < 1 for ratio in ratios), ratios.count(1), sum(ratio > 1 for ratio in ratios)
        rows.append((rule, *counts, geometric_mean(ratios), max(ratios)))
    print(tabulate(rows, ["rule", "better", "same", "worse", "error ratio", "worst ratio"], floatfmt=".3f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
