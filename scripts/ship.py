"""Take what the given output folders hold into the repository: python scripts/ship.py FOLDER...

Records and search trials go to results/reference, whose reports are then redrawn. Tuned settings go to methods/tuned.
"""

import shutil
import sys
from pathlib import Path

import tdgbench
from tdgbench.experiments.records import read_arrays, read_records, write_record
from tdgbench.experiments.tuned import read_tuned, write_tuned
from tdgbench.reports.runs import write_runs

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "results" / "reference"


def ship(out: Path) -> None:
    folders = [path.parent for path in out.rglob("records") if "tuning" not in path.relative_to(out).parts]
    found = {folder: read_records(folder) for folder in folders}
    for folder, (records, damaged) in found.items():
        unsound = [r for r in records if r.status == "failed" or r.data_missing or (r.overrides and folder == out)]
        if faults := damaged + [f"{r.path(folder)}: {r.reason or 'settings were given by hand'}" for r in unsound]:
            sys.exit("\n".join([*faults, f"nothing was taken from {out}"]))

    for folder, (records, _) in found.items():
        destination = REFERENCE / folder.relative_to(out)
        for record in records:
            write_record(destination, record, read_arrays(folder, record))
        write_runs(destination, read_records(destination)[0])
    for path in out.glob("tuned/*.json"):
        for dataset, tuned in read_tuned(path).items():
            write_tuned(ROOT / "methods" / "tuned", path.stem, dataset, tuned)
    if (trials := out / "tuning" / "trials").is_dir():
        shutil.copytree(trials, REFERENCE / "tuning" / "trials", dirs_exist_ok=True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        ship(Path(name))
    for reported in (REFERENCE / "rolling", REFERENCE):
        if (reported / "records").is_dir():
            print(tdgbench.report(reported))
