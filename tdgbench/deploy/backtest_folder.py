"""A backtest's folder holds one backtest. Nothing that was there is overwritten or mixed with it."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from tdgbench.console import say
from tdgbench.core.data import Dataset
from tdgbench.disk import cache_folder, write_atomically
from tdgbench.errors import TdgError
from tdgbench.experiments.plan import Run
from tdgbench.hashing import digest
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.store.backtests import AGEING_FOLDER, FILE, is_overview
from tdgbench.store.folders import read_records, record_files, set_aside

FITS_FOLDER = ".cache/fits"
# What a backtest and its report write, beside backtest.json and the records.
WRITTEN = (
    *(f"{name}.{suffix}" for name in ("table1", "times", "horizons") for suffix in ("csv", "md", "tex")),
    *("report.html", "runs.csv", "names.json", "figures/*", "labels/*", "earlier/*", f"{AGEING_FOLDER}/*"),
)


def require_own_folder(out: Path, table: Source) -> None:
    """Raise unless the folder is a backtest's, or has nothing that one would overwrite."""
    cure = f"choose another {option('out')}"
    if out.exists() and not out.is_dir():
        raise TdgError(f"{out} is a file; {option('out')} names a folder")
    taken = [path for pattern in (FILE, *WRITTEN) for path in out.glob(pattern)]
    if isinstance(table, str | Path) and Path(table).resolve() in [path.resolve() for path in taken]:
        raise TdgError(f"the report would overwrite {table}; {cure}")
    if is_overview(out / FILE):
        return
    if any(out.glob("records/*")):
        raise TdgError(f"{out} holds the results of another experiment; {cure}")
    if taken:
        raise TdgError(f"the report would overwrite {taken[0]}, which is not from a backtest; {cure}")


def set_aside_other_runs(out: Path, runs: Sequence[Run], ageing: Sequence[Run], device: str) -> None:
    """A report shows all the records in its folder, so a backtest with other options moves to one of its own."""
    others = {out: _other_records(out, runs, device)}
    others[out / AGEING_FOLDER] = _other_records(out / AGEING_FOLDER, ageing, device)
    if not any(others.values()):
        return
    taken = [int(path.name) for path in out.glob("earlier/*") if path.name.isdecimal()]
    aside = out / "earlier" / str(max(taken, default=0) + 1)
    if (out / FILE).exists():
        write_atomically(aside / FILE, (out / FILE).read_bytes())
    for folder, paths in others.items():
        set_aside(folder, paths, aside / folder.relative_to(out))
    say(f"the earlier backtest in {out} had other options or data; its records are now in {aside}")


def remember_folder(dataset: Dataset, out: Path) -> None:
    """Note in the user's cache where this table's fits are kept. The note holds a path, and nothing of the table."""
    with contextlib.suppress(OSError):  # Without the note, `fit` only takes longer.
        write_atomically(_note_path(dataset), os.fsencode(out.resolve() / FITS_FOLDER))


def kept_fits_of(dataset: Dataset) -> Path | None:
    """Return the folder of fits of the latest backtest of these labels, if it is still there."""
    try:
        folder = Path(os.fsdecode(_note_path(dataset).read_bytes()))
    except OSError:
        return None
    return folder if folder.is_dir() else None


def _note_path(dataset: Dataset) -> Path:
    return cache_folder() / "backtests" / digest([(domain.time, domain.y) for domain in dataset.domains])


def _other_records(folder: Path, runs: Sequence[Run], device: str) -> list[Path]:
    """Return the files of the folder's records that are not those of these runs."""
    planned = {record.identity: record.key for record in (run.record(device) for run in runs)}
    current = {record.path(folder) for record in read_records(folder)[0] if planned.get(record.identity) == record.key}
    return [path for path in record_files(folder) if path not in current]
