"""A backtest's folder holds one backtest. Nothing that was there is overwritten or mixed with it."""

from collections.abc import Sequence
from pathlib import Path

from tdgbench.console import say
from tdgbench.disk import write_atomically
from tdgbench.errors import TdgError
from tdgbench.experiments.plan import Run
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.store.backtests import AGEING_FOLDER, FILE
from tdgbench.store.folders import read_records, record_files, set_aside

_REPORT_TABLES = ("runs.csv", "table1.csv", "times.csv")


def require_own_folder(out: Path, table: Source) -> None:
    if out.exists() and not out.is_dir():
        raise TdgError(f"{out} is a file; {option('out')} names a folder")
    if not (out / FILE).exists() and any(out.glob("records/*")):
        raise TdgError(f"{out} holds the results of another experiment; choose another {option('out')}")
    if isinstance(table, str | Path) and Path(table).resolve() in [(out / name).resolve() for name in _REPORT_TABLES]:
        raise TdgError(f"the report would overwrite {table}; choose another {option('out')}")


def set_aside_other_runs(out: Path, runs: Sequence[Run], ageing: Sequence[Run], device: str) -> None:
    """A report shows all the records in its folder, so a backtest with other options moves to one of its own."""
    others = {}
    for folder, own in ((out, runs), (out / AGEING_FOLDER, ageing)):
        planned = {record.identity: record.key for record in (run.record(device) for run in own)}
        current = {r.path(folder) for r in read_records(folder)[0] if planned.get(r.identity) == r.key}
        others[folder] = [path for path in record_files(folder) if path not in current]
    if not any(others.values()):
        return
    taken = [int(path.name) for path in out.glob("earlier/*") if path.name.isdecimal()]
    aside = out / "earlier" / str(max(taken, default=0) + 1)
    if (out / FILE).exists():
        write_atomically(aside / FILE, (out / FILE).read_bytes())
    for folder, paths in others.items():
        set_aside(folder, paths, aside / folder.relative_to(out))
    say(f"the earlier backtest in {out} had other options or data; its records are now in {aside}")
