"""Tuned settings on disk: one JSON file a method, with an entry for each data set."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tdgbench.catalog.registry import package_folder
from tdgbench.disk import write_json
from tdgbench.errors import TdgError
from tdgbench.store.migrations import require_known_format
from tdgbench.store.migrations.tuned import upgraded_tuned

FORMAT = 2
SHARED = "shared"  # the sub-folder of the settings that were searched for several data sets at once


@dataclass(frozen=True)
class Tuned:
    settings: dict[str, Any]
    validated_on: int  # the index of the domain whose score chose them
    trials: int
    score: float | None  # on that domain, of the chosen trial
    default_score: float | None  # on that domain, of the defaults
    metric: str = ""  # that the trials were trained for and scored by; format 1 names none, and had the usual one
    looks: int = 0  # at that domain: the trials, times the read-outs tried on each; 0 where it was not counted
    kept_defaults: bool = False  # no trial was confirmed to be better
    from_older_format: bool = False  # not stored: it says which format the entry was read from


def tuned_folders(out: Path, tuned: str | Path | None = None) -> list[Path]:
    """Where tuned settings are looked for, in order: a search into `out`, or the folder given; then the shipped."""
    if tuned is not None and not Path(tuned).is_dir():
        raise TdgError(f"there is no folder of tuned settings at {tuned}")
    own = [out / "tuned"] if tuned is None else [Path(tuned), Path(tuned) / "tuned"]
    return [place for folder in (*own, package_folder("methods") / "tuned") for place in (folder, folder / SHARED)]


def find_tuned(folders: Sequence[Path], method: str, dataset: str, sources: int) -> Tuned | None:
    """The first tuned settings whose search saw nothing beyond the first `sources` domains."""
    for folder in folders:
        found = read_tuned(folder / f"{method}.json").get(dataset)
        if found and found.validated_on < sources:
            return found
    return None


def read_tuned(path: Path) -> dict[str, Tuned]:
    if not path.is_file():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        version = require_known_format(path, stored["format"], FORMAT)
        entries = {dataset: upgraded_tuned(entry, version) for dataset, entry in stored["datasets"].items()}
        return msgspec.convert(entries, dict[str, Tuned])
    except (msgspec.ValidationError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise TdgError(f"{path} is damaged ({type(error).__name__}: {error}); mend it or delete it") from None


def write_tuned(folder: Path, method: str, dataset: str, tuned: Tuned) -> None:
    path = folder / f"{method}.json"
    entries = read_tuned(path) | {dataset: tuned}
    datasets = {name: dataclasses.asdict(entries[name]) for name in sorted(entries)}
    for entry in datasets.values():
        del entry["from_older_format"]
    write_json(path, {"format": FORMAT, "datasets": datasets})
