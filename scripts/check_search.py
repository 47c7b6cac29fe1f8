"""Which rule should let a search leave the defaults? python scripts/check_search.py FOLDER

Each rule's choice is scored against the defaults on a period that its search never scored, and that is final in no
suite. There are three replays, which take about 11 processor minutes:

- New searches stop one period early, and their choices are scored on the next period with three new seeds.
- The shipped searches' choices are scored on the period before their oldest check, with one new seed.
- The shipped shared searches' choices are scored on each data set's last validation period, against the stored runs.

The four candidate rules and the measure were written down before the first two replays, which decided. The measure
is the mean log ratio of a choice's error to the defaults', with losses counted three times. Within 0.003 of the best,
the rule with cheaper choices wins.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from choose_tuned import TRIALS, Line, candidates_of, read_lines, rivals_tried
from scipy import stats
from tabulate import tabulate

import tdgbench
from tdgbench.catalog.registry import Registry, package_folder
from tdgbench.core.protocols import Forecast, Protocol
from tdgbench.experiments.plan import plan
from tdgbench.experiments.runner import Runner
from tdgbench.experiments.tuning.dataset_search import CHECKS
from tdgbench.grouping import grouped
from tdgbench.stats.confirmation import LEVEL, cheapest_of_best, clearly_better, leads
from tdgbench.store.folders import read_records
from tdgbench.store.tuned import SHARED

NEW_SEARCHES = {
    "linear,recent-trees,last-domain,inc-finetune": (
        "moons,appliance,elec2,shuttle,onp,computers,hotel,air-quality,chicago"
    ),
    "ctot-ode": "moons",
}
# ONP and Rot-MNIST have no period with two sources before their checks.
SHIPPED_DATASETS = ("moons", "appliance", "elec2", "shuttle", "house")
# The cheaper methods with a stored rival of their defaults, and those on which the candidate rules differ.
SHARED_METHODS = (
    "linear,last-domain,recent-trees,inc-finetune,cdot,lssae,ctot-plus,sde-edg,offline,drain,ctot-sde,gi,koodos,evos"
)


@dataclass(frozen=True)
class Replay:
    """A finished search, and the period and seeds on which its choices are scored."""

    method: str
    dataset: str
    lines: list[Line]
    period: int
    seeds: int


def t_test(errors: np.ndarray, level: float = LEVEL, margin: float = 0.0) -> list[int]:
    """Return the rows whose lead over the defaults exceeds the margin, by a paired one-sided t-test."""
    critical = stats.t.isf(level, errors.shape[1] - 1)
    ahead = [leads(row, errors[0]) for row in errors]
    return [row for row in range(1, len(errors)) if ahead[row].mean() - margin > critical * stats.sem(ahead[row])]


def one_standard_error(errors: np.ndarray) -> list[int]:
    """Return the best row, if it leads the defaults by more than one standard error."""
    relative = errors / np.where(errors.any(axis=0), errors.mean(axis=0), 1)
    best = int(relative.mean(axis=1).argmin())
    ahead = relative[0] - relative[best]
    return [best] if ahead.mean() > stats.sem(ahead) else []


# Each takes the errors and the number of rivals that were tried, and returns the rows that pass.
TESTS: dict[str, Callable[[np.ndarray, int], list[int]]] = {
    "t-test": lambda errors, tried: t_test(errors),
    "t-test, Bonferroni": lambda errors, tried: t_test(errors, level=LEVEL / tried),
    "Dunnett": clearly_better,
    "t-test, margin of 1 %": lambda errors, tried: t_test(errors, margin=0.01),
}
# These two are no candidates, and would double the cost of the second replay, so that one leaves them out.
BEST_TRIAL = "best trial, unchecked"
ONE_ERROR = "one standard error"


def chosen_settings(rule: str, search: list[Line]) -> dict:
    if rule == BEST_TRIAL:
        trials = [line for line in search if line["stage"] == "trial" and line["value"]]
        return json.loads(min(trials, key=lambda line: float(line["value"]))["settings"])
    candidates = candidates_of(search)
    if len(candidates) == 1:
        return candidates[0].settings
    errors = np.array([candidate.errors for candidate in candidates])
    passed = one_standard_error(errors) if rule == ONE_ERROR else TESTS[rule](errors, rivals_tried(search))
    return candidates[cheapest_of_best(errors, [candidate.seconds for candidate in candidates], passed)].settings


def new_replays(folder: Path) -> list[Replay]:
    replays = []
    for methods, datasets in NEW_SEARCHES.items():
        tuning = tdgbench.tune(methods, datasets, protocol="validation", out=folder, jobs=1)
        for (method, dataset), tuned in tuning.chosen.items():
            lines = read_lines(folder / "tuning" / "trials" / method / f"{dataset}.csv")
            replays.append(Replay(method, dataset, lines, tuned.validated_on + 1, seeds=3))
    return replays


def shipped_replays() -> list[Replay]:
    replays = []
    for path in sorted(TRIALS.glob("*.csv")):
        for dataset, lines in grouped(read_lines(path), lambda line: line["dataset"]).items():
            if dataset in SHIPPED_DATASETS and len(lines) > 1:
                replays.append(Replay(path.stem, dataset, lines, int(lines[0]["target"]) - CHECKS, seeds=1))
    return replays


def ratios(replay: Replay, rule: str, runner: Runner, folder: Path) -> tuple[float, float]:
    """Return the error and the processor time of the rule's choice, each as a multiple of the defaults'."""
    defaults = candidates_of(replay.lines)[0].settings
    choice = chosen_settings(rule, replay.lines)
    if choice == defaults:
        return 1.0, 1.0
    registry = Registry()
    method = registry.methods[replay.method]
    datasets = registry.select_datasets(replay.dataset)
    errors = []
    seconds = []
    for settings in (choice, defaults):
        number = [json.loads(line["settings"]) for line in replay.lines].index(settings)
        runs = plan(
            [method],
            datasets,
            replay.seeds,
            folder / f"line-{number}",
            protocol=Protocol("validation"),
            forecasts=[Forecast(replay.period)],
            settings=method.former_settings | settings,
        )
        records = runner.complete(runs)
        one_wrong_row = 100 / records[0].rows if records[0].metric == "error_pct" else 0.0
        errors.append(fmean(max(record.value, one_wrong_row) for record in records))
        seconds.append(fmean(record.cpu_seconds for record in records))
    return errors[0] / errors[1], seconds[0] / seconds[1]


def shared_ratios(method: str, rule: str, runner: Runner, folder: Path) -> tuple[float, float]:
    """Return the geometric mean error ratio of the rule's choice over the drift suite, and NaN for the time."""
    search = [line for line in read_lines(TRIALS / f"{method}.csv") if line["dataset"] == SHARED]
    choice = chosen_settings(rule, search)
    if choice == candidates_of(search)[0].settings:
        return 1.0, np.nan
    registry = Registry()
    suite = (registry.select_methods(method), registry.select_datasets("drift"))
    settings = registry.methods[method].former_settings | choice
    runs = plan(*suite, 1, folder, protocol=Protocol.given("validation", folds=4), settings=settings)
    last_runs = {run.dataset.name: run for run in runs}
    records = [record for record in runner.complete(list(last_runs.values())) if record.ok]
    stored, _ = read_records(package_folder("reference") / "drift" / "validation")
    with_defaults = {record.identity: record.value for record in stored}
    return geometric_mean(record.value / with_defaults[record.identity] for record in records), np.nan


def table(by_rule: dict[str, list[tuple[float, float]]]) -> str:
    rows = []
    for rule, pairs in by_rule.items():
        errors = np.array([error for error, _ in pairs])
        measure = np.where(errors > 1, 3 * np.log(errors), np.log(errors)).mean()
        counts = [(errors < 1).sum(), (errors == 1).sum(), (errors > 1).sum()]
        time = np.exp(np.log([time for _, time in pairs]).mean())
        rows.append([rule, *counts, geometric_mean(errors), errors.max(), measure, time])
    headers = ["rule", "better", "same", "worse", "error ratio", "worst ratio", "measure", "time ratio"]
    return tabulate(rows, headers, floatfmt=".3f")


def main(folder: Path) -> None:
    new = new_replays(folder / "search")
    shipped = shipped_replays()
    with Runner(folder, jobs=1) as runner:
        of_new = {}
        for rule in (BEST_TRIAL, ONE_ERROR, *TESTS):
            of_new[rule] = [ratios(replay, rule, runner, folder / "new") for replay in new]
        of_shipped = {}
        for rule in TESTS:
            of_shipped[rule] = [ratios(replay, rule, runner, folder / "shipped") for replay in shipped]
        of_shared = {}
        for rule in (ONE_ERROR, *TESTS):
            of_shared[rule] = [
                shared_ratios(name, rule, runner, folder / "suite") for name in SHARED_METHODS.split(",")
            ]
    print(f"New searches\n{table(of_new)}\n")
    print(f"Shipped searches\n{table(of_shipped)}\n")
    print(f"Both\n{table({rule: of_new[rule] + of_shipped[rule] for rule in TESTS})}\n")
    print(f"Shared searches\n{table(of_shared)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
