"""Warnings about cells that look like mistakes. They change nothing in how the table is read."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tdgbench.core.data import Dataset, Domain
from tdgbench.core.notes import Note
from tdgbench.features.thin_period import is_thin, usual_rows
from tdgbench.features.wild_cells import label_errors, ordinary_bounds
from tdgbench.options import option
from tdgbench.reading.columns import FEWEST_ROWS
from tdgbench.tables.datasets import PreparedTable
from tdgbench.wording import some


def doubts_about(prepared: PreparedTable) -> Iterator[Note]:
    """Yield a warning for stray times, an unfinished last period, wild values, codes for "missing" and identifiers."""
    dataset = prepared.dataset
    task = dataset.raw_task
    y = np.concatenate([domain.y for domain in dataset.domains])
    ids = np.concatenate([domain.ids for domain in dataset.domains if domain.ids is not None])
    if prepared.spec.time:
        yield from _stray_times(dataset, ids)
    yield from unfinished_period(dataset)
    numeric = {column.name: prepared.numbers[column.name] for column in task.columns if column.kind == "number"}
    if not task.classes:
        yield from _wild_values(dataset.label, y, label_errors(dataset.domains, task), ids)
    for name, values in numeric.items():
        yield from _wild_values(name, values, prepared.wild_cells[name], ids)
    yield from _codes_for_missing(numeric if task.classes else {dataset.label: y, **numeric})
    for name, values in numeric.items():
        if _is_identifier(values):
            cure = f"leave it out with {option('drop')}"
            yield Note("identifier", f"column {name!r} looks like an identifier, but is used as a quantity; {cure}")


def unfinished_period(dataset: Dataset) -> Iterator[Note]:
    """Yield a warning if the last period is unfinished."""
    if ends_unfinished(dataset):
        assert dataset.periods
        sizes = [len(domain.y) for domain in dataset.domains]
        label = dataset.periods.label(int(dataset.periods.numbers(dataset.domains[-1].row_times)[0]))
        yield Note(
            "unfinished-period",
            f"the last period, {label}, looks unfinished, with {sizes[-1] / usual_rows(sizes):.0%} of the usual rows. "
            "It is learnt from, but not tested on. If it holds totals that are still growing, leave it out",
        )


def wild_labels(dataset: Dataset, old_y: np.ndarray, new: Domain) -> Iterator[Note]:
    """Yield a warning if some new values of the target lie far beyond the old ones."""
    if dataset.task.classes or new.ids is None:
        return
    is_wild = ordinary_bounds(old_y).wild(new.y)
    if is_wild.any():
        yield Note(
            "wild-value",
            f"column {dataset.label!r}, row {some(np.sort(new.ids[is_wild]))}: {new.y[is_wild][0]:.12g} lies far "
            "beyond the model's values; look for a typing error or another unit",
        )


def ends_unfinished(dataset: Dataset) -> bool:
    """Return whether the last period is one of the calendar, and thin."""
    return bool(dataset.periods and dataset.periods.every) and is_thin([len(domain.y) for domain in dataset.domains])


def _stray_times(dataset: Dataset, ids: np.ndarray) -> Iterator[Note]:
    assert dataset.periods
    times = np.concatenate([domain.row_times for domain in dataset.domains])
    order = np.argsort(times, kind="stable")
    is_far = _are_far(times[order])
    if is_far.any():
        first, last = map(dataset.periods.label, dataset.periods.numbers(times[order[[0, -1]]]).tolist())
        yield Note(
            "stray-time",
            f"row {some(np.sort(ids[order[is_far]]))}: a time far from the rest stretches the table from {first} to "
            f"{last}; look for a wrong or made-up date",
        )


def _are_far(times: np.ndarray) -> np.ndarray:
    """Return which of the sorted times lie beyond a gap that dwarfs all else, or are a few strays beyond a long one."""
    gaps = np.diff(times)
    is_far = np.zeros(len(times), bool)
    if np.count_nonzero(gaps) <= 1:
        return is_far
    few = max(1, len(times) // 50)
    body = times[few:-few] if len(times) >= FEWEST_ROWS else times
    long_gap = max(np.ptp(body) / 4, 3 * np.diff(body).max(), 10 * np.median(gaps[gaps > 0]))
    for place in np.flatnonzero(gaps > min(long_gap, 0.9 * np.ptp(times))):
        if place < len(times) / 2:
            is_far[: place + 1] = True
        else:
            is_far[place + 1 :] = True
    return is_far


def _wild_values(name: str, values: np.ndarray, is_wild: np.ndarray, ids: np.ndarray) -> Iterator[Note]:
    if is_wild.any():
        bounds = ordinary_bounds(values)
        yield Note(
            "wild-value",
            f"column {name!r}, row {some(np.sort(ids[is_wild]))}: {values[is_wild][0]:.12g} lies alone, far beyond the "
            f"other values ({bounds.low:.6g} to {bounds.high:.6g}), and training takes it as the nearest of them; "
            f"correct it, or give it to {option('na_values')}",
        )


def _is_identifier(values: np.ndarray) -> bool:
    """Return whether a column has whole numbers that never repeat, and that count up with time or fill their range."""
    if len(values) < FEWEST_ROWS:
        return False
    for part in (values[:1000], values):
        if (np.floor(part) != part).any() or len(np.unique(part)) < len(part):
            return False
    return bool((np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values))


def _codes_for_missing(columns: dict[str, np.ndarray]) -> Iterator[Note]:
    """Yield a warning for each repeated -200 or 9999 that stands well apart from a column's other values."""
    names_by_code = defaultdict(list)
    for name, values in columns.items():
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            text = f"{extreme:.12g}"
            looks_like_code = (extreme < 0 and extreme % 1 == 0) or re.fullmatch(r"-?9{2,}(\.9+)?", text)
            if looks_like_code and _stands_apart(extreme, values):
                names_by_code[text].append(name)
    for text, names in names_by_code.items():
        yield Note(
            "missing-value-code",
            f"{text} stands far from the other values in {some(map(repr, names))}; "
            f"if it means a missing value, give {option('na_values', text)}",
        )


def _stands_apart(extreme: float, values: np.ndarray) -> bool:
    others = values[np.isfinite(values) & (values != extreme)]
    if (values == extreme).sum() <= 2 or not len(others) or np.abs(others - extreme).min() <= others.std():
        return False
    distinct = np.unique(np.append(others, extreme))
    return bool(len(distinct) >= 5 and np.abs(others - extreme).min() > 10 * np.median(np.diff(distinct)))
