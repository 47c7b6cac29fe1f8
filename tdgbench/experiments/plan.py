"""Plans: which runs an experiment consists of, with which settings. Planning loads neither torch nor data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.recipes import Recipe
from tdgbench.core.splits import targets_of
from tdgbench.errors import TdgError, unknown
from tdgbench.experiments.folds import ORACLE_BLOCKS, source_count
from tdgbench.experiments.records import ORACLE_FOLDER, Record
from tdgbench.experiments.tuned import Tuned, find_tuned
from tdgbench.storage import digest

MAX_SEEDS = 1000


@dataclass(frozen=True, eq=False)
class Run:
    method: MethodEntry
    dataset: Recipe
    protocol: str
    target: int
    seed: int
    settings: dict[str, Any]
    folder: Path
    tuned: Tuned | None = None
    overrides: tuple[str, ...] = ()
    readouts: tuple[dict[str, Any], ...] = ()  # settings to try on the fitted model; the best one scores
    pictures: bool = False
    horizon: int = 1
    oracle: bool = False

    def __str__(self) -> str:
        return f"{self.method.name} on {self.dataset.name} (target {self.target}, seed {self.seed})"

    def key(self, device: str) -> str:
        """A hash of all that decides the result."""
        inputs = (self.dataset.identity, self.target, self.seed, self.settings, self.readouts, self.pictures, device)
        unusual = {"horizon": self.horizon - 1, "oracle": self.oracle and ORACLE_BLOCKS}
        return digest(self.method.name, self.method.code, *inputs, *(item for item in unusual.items() if item[1]))

    def as_oracle(self) -> "Run":
        """The same learner, cross-fitted on the target, under a name and in a folder that no method shares."""
        name, label = f"oracle-{self.method.name}", f"Oracle ({self.method.label})"
        learner = replace(self.method, name=name, label=label, group="oracle")
        return replace(self, method=learner, folder=self.folder / ORACLE_FOLDER, oracle=True)

    def description(self) -> dict[str, Any]:
        """The fields of the record that can change without a change in the result."""
        return {
            "protocol": self.protocol,
            "trials": self.tuned.trials if self.tuned else 0,
            "validated_on": self.tuned.validated_on if self.tuned else None,
            "overrides": list(self.overrides),
            "method_label": self.method.label,
            "method_group": self.method.group,
            "method_order": self.method.order,
            "dataset_label": self.dataset.label or self.dataset.name,
            "dataset_order": self.dataset.order,
            "unit": self.dataset.unit,
        }

    def record(self, device: str, status: str, **outcome: Any) -> Record:
        return Record(
            method=self.method.name,
            dataset=self.dataset.name,
            target=self.target,
            horizon=self.horizon,
            oracle=self.oracle,
            seed=self.seed,
            status=status,
            metric=self.dataset.task.metric,
            settings=self.settings,
            device=device,
            key=self.key(device),
            code=self.method.code,
            **self.description(),
            **outcome,
        )


def plan(
    methods: Sequence[MethodEntry],
    datasets: Sequence[Recipe],
    seeds: int | Iterable[int],
    folder: Path,
    *,
    protocol: str = "paper",
    folds: int = 3,
    horizon: int = 1,
    settings: Mapping[str, Any] | None = None,
    tuned: Sequence[Path] = (),
    pictures: bool = False,
) -> list[Run]:
    """Every method on every target of every data set, with every seed.

    A run's settings are the defaults, then those found in the `tuned` folders, then `settings`.
    """
    if pictures and horizon != 1:
        raise TdgError("pictures show every domain up to the target; leave out --pictures or --horizon")
    overrides = overrides_by_method(methods, settings or {})
    chosen_seeds = seed_list(seeds)
    runs = []
    for dataset in datasets:
        for target in _targets(dataset, protocol, folds, horizon):
            sources = source_count(target, horizon)
            for method in methods:
                # Under `rolling`, one target with tuned settings beside others without would not be comparable.
                found = find_tuned([] if protocol == "rolling" else tuned, method.settings_from, dataset.name, sources)
                own = overrides[method.name]
                chosen = method.defaults(dataset.task) | _applicable(method, found) | own
                run = Run(method, dataset, protocol, target, 0, chosen, folder, found, tuple(own))
                runs += [replace(run, seed=seed, pictures=pictures, horizon=horizon) for seed in chosen_seeds]
    return runs


def _targets(dataset: Recipe, protocol: str, folds: int, horizon: int) -> list[int]:
    """The protocol's targets that keep enough sources at this horizon."""
    if not isinstance(horizon, int) or horizon < 1:
        raise TdgError(f"the horizon must be a whole number of at least 1, not {horizon!r}")
    targets = targets_of(protocol, dataset.domain_count, folds)
    if not targets:
        raise TdgError(f"{dataset.name!r} has {dataset.domain_count} domains, too few for the {protocol} protocol")
    fewest = 2 if protocol == "rolling" else 1
    if horizon > (largest := targets[-1] - fewest + 1):
        raise TdgError(
            f"a horizon of {horizon} leaves {dataset.name!r} too few sources for the {protocol} protocol; "
            f"use at most {largest}"
        )
    return [target for target in targets if source_count(target, horizon) >= fewest]


def overrides_by_method(methods: Sequence[MethodEntry], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """`key` goes to each method that has such a setting, and `method.key` to that method alone."""
    by_name = {method.name: method for method in methods}
    overrides: dict[str, dict[str, Any]] = {name: {} for name in by_name}
    for key in sorted(settings, key=lambda key: "." in key):
        owner, _, name = key.rpartition(".")
        if owner and owner not in by_name:
            raise unknown("method of this run", owner, by_name)
        candidates = [by_name[owner]] if owner else methods
        takers = [method for method in candidates if any(setting.name == name for setting in method.settings)]
        if not takers:
            raise unknown("setting", name, [setting.name for method in candidates for setting in method.settings])
        for method in takers:
            overrides[method.name] |= method.checked({name: settings[key]})
    return overrides


def _applicable(method: MethodEntry, tuned: Tuned | None) -> dict[str, Any]:
    if tuned is None:
        return {}
    names = {setting.name for setting in method.settings}
    # An ablation may lack some of its parent's settings.
    borrowed = method.settings_from != method.name
    try:
        return method.checked({name: value for name, value in tuned.settings.items() if name in names or not borrowed})
    except TdgError as error:
        raise TdgError(f"the tuned settings in {method.settings_from}.json do not fit: {error}") from None


def seed_list(seeds: int | Iterable[int]) -> list[int]:
    if isinstance(seeds, Iterable):
        return list(dict.fromkeys(map(int, seeds)))
    if not 1 <= seeds <= MAX_SEEDS:
        raise TdgError(f"the number of seeds must be between 1 and {MAX_SEEDS}, not {seeds}")
    return list(range(seeds))
