"""Warnings about columns that would make a backtest look better, or worse, than the truth."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from tdgbench.core.outliers import ordinary_bounds
from tdgbench.tables.columns import FEWEST_ROWS
from tdgbench.wording import some

SAMPLE_ROWS = 5000

Columns = Mapping[str, np.ndarray]  # in order of time


def suspects(numeric: Columns, others: Columns, target: str, y: np.ndarray, classes: bool) -> Iterator[str]:
    yield from _missing_value_codes(numeric if classes else {target: y, **numeric})
    if len(y) < FEWEST_ROWS:
        return
    identifiers = [name for name, values in numeric.items() if _is_identifier(values)]
    for name in identifiers:
        yield f"column {name!r} looks like an identifier, but is used as a quantity; leave it out with --drop"
    rows = np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS]
    sample = {name: values[rows] for name, values in {**numeric, **others}.items() if name not in identifiers}
    alone = [name for name, values in sample.items() if _determines(values, y[rows], classes)]
    cure = "that is not known at the time of prediction with --drop"
    for name in alone:
        yield f"column {name!r} gives the target away; leave out a column {cure}"
    terms = {name: values for name, values in sample.items() if name in numeric and name not in alone}
    if not classes and (together := _terms_of_sum(terms, y[rows])):
        verb = "give" if len(together) > 1 else "gives"
        yield f"{some(map(repr, together), 8)} {verb} the target away, as a weighted sum; leave out any {cure}"


def wild_cells(columns: Columns, rows: np.ndarray) -> Iterator[str]:
    """`rows` has each cell's row number."""
    for name, values in columns.items():
        bounds = ordinary_bounds(values)
        if (wild := bounds.wild(values)).any():
            yield (
                f"column {name!r}, row {some(np.sort(rows[wild]))}: {values[wild][0]:.12g} lies far beyond the other "
                f"values ({bounds.low:.6g} to {bounds.high:.6g}), and training takes it as the nearest of them; "
                "correct it, or give it to --na-values"
            )


def far_times(times: np.ndarray) -> np.ndarray:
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
            f"if it means a missing value, give --na-values={text}"
        )
