"""Warnings about columns that would make a backtest look better, or worse, than the truth."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from tdgbench.core.data import Dataset, Domain
from tdgbench.features.thin_period import RECENT
from tdgbench.features.wild_cells import label_errors, ordinary_bounds
from tdgbench.options import option
from tdgbench.reading.columns import FEWEST_ROWS
from tdgbench.reading.typed_table import TypedTable
from tdgbench.tables.contents import names_images
from tdgbench.wording import some

SAMPLE_ROWS = 5000
UNFINISHED = 0.6  # of the rows of a usual period

Columns = Mapping[str, np.ndarray]  # in order of time


def doubts_about(table: TypedTable, dataset: Dataset) -> Iterator[str]:
    task, target, domains = dataset.raw_task, table.labels.name, dataset.domains
    y, times, ids = map(np.concatenate, zip(*((d.y, d.row_times, d.ids) for d in domains), strict=True))
    order = np.argsort(times, kind="stable")
    if table.times.meanings and dataset.periods and (far := _far_times(times[order])).any():
        ends = " to ".join(map(dataset.periods.label, dataset.periods.numbers(times[order[[0, -1]]]).tolist()))
        yield (
            f"row {some(np.sort(ids[order[far]]))}: a time far from the rest stretches the table from {ends}; "
            "look for a wrong or made-up date"
        )
    yield from _unfinished(dataset)
    for name, own in table.columns.items():
        if name in (column.name for column in dataset.contents):
            continue
        if names_images(own):
            yield f"column {name!r} looks like paths of images; to use the images, give {option('image', name)}"
        elif own.column.kind == "text":
            yield f"column {name!r} looks like an identifier, and was left out; {option('text')} would read it as text"
    dated = [name for name, own in table.columns.items() if own.column.kind == "date"]
    dated += [name for name in table.raw.unnamed if table.raw.cells[name].dtype.kind == "M"]
    if dated and not table.times.meanings:
        yield f"row order is the time, though {dated[0]!r} holds dates; to use them, give {option('time', dated[0])}"

    columns = {c.name: np.concatenate([d.x[:, index] for d in domains]) for index, c in enumerate(task.columns)}
    numeric = {column.name: columns[column.name] for column in task.columns if column.kind == "number"}
    if not task.classes:
        yield from _wild(target, y, label_errors(domains, task), ids)
    for name, values in numeric.items():
        yield from _wild(name, values, ordinary_bounds(values).errors(values), ids)
    yield from _missing_value_codes(numeric if task.classes else {target: y, **numeric})
    if len(y) >= FEWEST_ROWS:
        inputs = {column.name: columns[column.name] for column in task.columns if column.role != "entity"}
        inputs |= {c.name: np.concatenate([d.texts[c.name] == "" for d in domains]) * 1.0 for c in dataset.contents}
        yield from _giveaways(inputs, numeric, y, bool(task.classes))


def doubts_about_rows(dataset: Dataset, new: Domain) -> Iterator[str]:
    """Of the `new` rows, which are among the data set's."""
    yield from _unfinished(dataset)
    y = np.concatenate([domain.y for domain in dataset.domains if domain.time < new.row_times.min()] or [new.y])
    if not dataset.task.classes and (wild := ordinary_bounds(y).wild(new.y)).any() and new.ids is not None:
        yield (
            f"column {dataset.label!r}, row {some(np.sort(new.ids[wild]))}: {new.y[wild][0]:.12g} lies far beyond the "
            f"model's values; look for a typing error or another unit"
        )


def _unfinished(dataset: Dataset) -> Iterator[str]:
    *earlier, last = (len(domain.y) for domain in dataset.domains[-1 - RECENT :])
    if (periods := dataset.periods) and periods.every and (share := last / float(np.median(earlier))) < UNFINISHED:
        label = periods.label(int(periods.numbers(dataset.domains[-1].row_times)[0]))
        yield (
            f"the last period, {label}, looks unfinished, with {share:.0%} of the usual rows; it counts by its rows. "
            "If it holds totals that are still growing, leave it out"
        )


def _giveaways(columns: Columns, numeric: Columns, y: np.ndarray, classes: bool) -> Iterator[str]:
    identifiers = [name for name, values in numeric.items() if _is_identifier(values)]
    for name in identifiers:
        yield f"column {name!r} looks like an identifier, but is used as a quantity; leave it out with {option('drop')}"
    rows = np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS]
    sample = {name: values[rows] for name, values in columns.items() if name not in identifiers}
    alone = [name for name, values in sample.items() if _determines(values, y[rows], classes)]
    rows = np.random.default_rng(0).permutation(len(y))[: 10 * SAMPLE_ROWS]  # enough of a rare class
    outcomes = _unusual_outcomes(y[rows], classes)
    alone += [name for name in sample if name not in alone and _marks(columns[name][rows], outcomes)]
    rows = rows[:SAMPLE_ROWS]
    cure = f"that is not known at the time of prediction with {option('drop')}"
    for name in alone:
        yield f"column {name!r} gives the target away; leave out a column {cure}"
    terms = {name: values for name, values in sample.items() if name in numeric and name not in alone}
    if not classes and (together := _terms_of_sum(terms, y[rows])):
        verb = "give" if len(together) > 1 else "gives"
        yield f"{some(map(repr, together), 8)} {verb} the target away, as a weighted sum; leave out any {cure}"


def _wild(name: str, values: np.ndarray, errors: np.ndarray, ids: np.ndarray) -> Iterator[str]:
    if errors.any():
        bounds = ordinary_bounds(values)
        yield (
            f"column {name!r}, row {some(np.sort(ids[errors]))}: {values[errors][0]:.12g} lies alone, far beyond the "
            f"other values ({bounds.low:.6g} to {bounds.high:.6g}), and training takes it as the nearest of them; "
            f"correct it, or give it to {option('na_values')}"
        )


def _far_times(times: np.ndarray) -> np.ndarray:
    """Which of the sorted `times` lie beyond a gap that dwarfs all else, or are a few strays beyond a long one."""
    gaps, few = np.diff(times), max(1, len(times) // 50)
    body = times[few:-few] if len(times) >= FEWEST_ROWS else times
    long = gaps > max(np.ptp(body) / 4, 3 * np.diff(body).max(), 10 * np.median(gaps[gaps > 0]))
    far = np.zeros(len(times), bool)
    for at in np.flatnonzero(long | (gaps > 0.9 * np.ptp(times))) if np.count_nonzero(gaps) > 1 else ():
        far[slice(at + 1) if at < len(times) / 2 else slice(at + 1, None)] = True
    return far


def _is_identifier(values: np.ndarray) -> bool:
    """Whole numbers that never repeat, and count up with time or fill their range."""
    if (np.floor(values) != values).any() or len(np.unique(values)) < len(values):
        return False
    return bool((np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values))


def _determines(values: np.ndarray, y: np.ndarray, classes: bool) -> bool:
    """Whether rows that are neighbours in this column have all but the same target. The rows come shuffled."""

    def unevenness(ordered: np.ndarray) -> float:
        steps = np.diff(ordered)
        return float(np.mean(steps != 0 if classes else np.abs(steps)))

    return unevenness(y[np.argsort(values, kind="stable")]) < 0.05 * unevenness(y)


def _unusual_outcomes(y: np.ndarray, classes: bool) -> np.ndarray:
    """A code for each row: 0 for the commonest label, and else one for its class, or 1 for any other value."""
    distinct, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if classes:
        return np.where(codes == counts.argmax(), 0, codes + 1)
    return (y != distinct[counts.argmax()]) * int(counts.max() > len(y) / 2)


def _marks(values: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether the column leaves its usual state, such as being empty, for most rows of one outcome and no others."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    for marked in (codes != counts.argmax(), np.isnan(values)):
        found = np.bincount(outcomes[marked], minlength=1)
        if (outcome := found.argmax()) and found[outcome] >= max(
            10, 0.98 * found.sum(), (outcomes == outcome).sum() / 2
        ):
            return True
    return False


def _terms_of_sum(columns: Columns, y: np.ndarray) -> list[str]:
    """The columns that matter in a least-squares fit, if it leaves next to nothing unexplained."""
    names = [name for name, values in columns.items() if np.isnan(values).mean() < 0.1 and np.nanstd(values) > 0]
    if not names:
        return []
    x = np.column_stack([columns[name] for name in names])
    complete = np.isfinite(x).all(axis=1)
    x, y = x[complete], y[complete]
    if len(y) < 5 * len(names) or not y.std():
        return []
    x, y = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300), (y - y.mean()) / y.std()
    weights = np.linalg.lstsq(x, y, rcond=1e-8)[0]
    exact = (y - x @ weights).std() < 0.005
    return [name for name, weight in zip(names, weights, strict=True) if exact and abs(weight) > 0.01]


def _missing_value_codes(columns: Columns) -> Iterator[str]:
    """A repeated -200 or 9999 that stands well apart from a column's other values."""
    holders = defaultdict(list)
    for name, values in columns.items():
        for code in (np.nanmin(values), np.nanmax(values)):
            if (code < 0 and code % 1 == 0) or re.fullmatch(r"-?9{2,}(\.9+)?", f"{code:.12g}"):
                others = values[np.isfinite(values) & (values != code)]
                distinct = np.unique(np.append(others, code))
                if (
                    len(distinct) >= 5
                    and (values == code).sum() > 2
                    and np.abs(others - code).min() > max(others.std(), 10 * np.median(np.diff(distinct)))
                ):
                    holders[f"{code:.12g}"].append(name)
    for text, names in holders.items():
        yield (
            f"{text} stands far from the other values in {some(map(repr, names))}; "
            f"if it means a missing value, give {option('na_values', text)}"
        )
