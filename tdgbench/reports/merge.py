"""`merge`: several folders of results as one, with its report."""

from collections.abc import Iterable
from pathlib import Path

from tdgbench.analysis.folder_scores import folders_in
from tdgbench.analysis.selection import Choices
from tdgbench.catalog.registry import Plugins, Registry, listed
from tdgbench.errors import TdgError
from tdgbench.reports.contents import SUB_FOLDERS
from tdgbench.reports.folder import Report, write_report
from tdgbench.store.locks import locked
from tdgbench.store.merging import copy_records, merged


def merge(
    folders: str | Path | Iterable[str | Path], out: str | Path, *, with_reference: bool = False, plugins: Plugins = ()
) -> Report:
    """Copy the records and predictions of `folders` into `out`, and write its report. The folders stay as they are.

    Sub-folders that a report reads, such as `oracle`, are joined too. Tuned settings and search trials are not.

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
    registry, roots, out = Registry(plugins), [Path(folder).resolve() for folder in listed(folders)], Path(out)
    if not roots:
        raise TdgError("name at least one folder to merge")
    parts: dict[Path, None] = {}
    for root in roots:
        if not (places := [place for place in folders_in(root, SUB_FOLDERS) if any(place.glob("records/*"))]):
            raise TdgError(f"there are no run records in {root}")
        parts |= dict.fromkeys(place.relative_to(root) for place in places)
    with locked(out):
        gains = {part: merged([root / part for root in roots], out.resolve() / part) for part in parts}
        for part, held in gains.items():
            copy_records(held, out / part)
        return write_report(out, registry, None, Choices(with_reference))
