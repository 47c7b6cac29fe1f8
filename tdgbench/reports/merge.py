"""`merge`: several folders of results as one, with its report."""

from collections.abc import Iterable
from pathlib import Path

from tdgbench.analysis.folder_scores import folders_in
from tdgbench.analysis.selection import Choices
from tdgbench.catalog.registry import Plugins, Registry, listed
from tdgbench.errors import TdgError
from tdgbench.reports.contents import SUB_FOLDERS
from tdgbench.reports.folder import Report, write_report
from tdgbench.store.folders import read_records, result_folders
from tdgbench.store.locks import locked
from tdgbench.store.merging import copy_records, merged


def merge(
    folders: str | Path | Iterable[str | Path], out: str | Path, *, with_reference: bool = False, plugins: Plugins = ()
) -> Report:
    """Copy the records and predictions of `folders` into `out`, and write its report. The folders stay as they are.

    Every sub-folder with records is joined with those of its name, and gets a report unless the one above it shows
    its runs. The first report is returned. Tuned settings and search trials are not copied.

    Raises:
        TdgError: If two folders have different data under one name, different protocols, different settings or code
            for one method on one data set, or different scores for one run. Nothing is written then.

    Example:
        >>> first = tdgbench.run("constant", "moons", seeds=[0], out="laptop", jobs=1)
        >>> second = tdgbench.run("constant", "moons", seeds=[1], out="server", jobs=1)
        >>> print(tdgbench.merge(["laptop", "server"], "both"))
        Table 1: Error on future data
        ...over 2 seeds...
    """
    registry = Registry(plugins)
    roots = [Path(folder).resolve() for folder in listed(folders)]
    out = Path(out)
    if not roots:
        raise TdgError("name at least one folder to merge")
    parts = sorted({part for root in roots for part in _parts_of(root, out.resolve())})
    with locked(out):
        gains = {part: merged([root / part for root in roots], out.resolve() / part) for part in parts}
        for part, held in gains.items():
            copy_records(held, out / part)
        reported = _folders_to_report(out, parts)
        reports = [write_report(folder, registry, None, Choices(with_reference)) for folder in reported]
    return reports[0]


def _parts_of(root: Path, out: Path) -> list[Path]:
    """Returns the ways from `root` to its folders with records. They leave out `out`, which may lie inside it."""
    places = [place for place in result_folders(root) if _has_records(place)]
    if not root.is_relative_to(out):
        places = [place for place in places if not place.is_relative_to(out)]
    if not places:
        raise TdgError(f"there are no run records in {root}")
    return [place.relative_to(root) for place in places]


def _folders_to_report(out: Path, parts: Iterable[Path]) -> list[Path]:
    """Returns `out` and its merged sub-folders, less those whose runs are in the report of a folder above them."""
    reported = []
    covered: set[Path] = set()
    for folder in sorted({out, *(out / part for part in parts)}):
        places = folders_in(folder, SUB_FOLDERS)
        has_methods = any(not record.oracle for place in places for record in read_records(place)[0])
        if has_methods and folder not in covered:
            reported.append(folder)
            covered.update(places)
    return reported or [out]  # whose report then says what is lacking


def _has_records(folder: Path) -> bool:
    return any(folder.glob("records/*"))
