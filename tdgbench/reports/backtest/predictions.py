"""What the recommended method predicted on the tested periods, against what happened."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.analysis.score_table import Entry
from tdgbench.reports.backtest.errors import period_axis
from tdgbench.reports.blocks import Block, Cell, Figure, Paragraph, Table
from tdgbench.reports.figures.style import INK, look, plain_number, short
from tdgbench.stats.calibration import TILTED, Calibration, Threshold
from tdgbench.store.backtests import Overview, Summary
from tdgbench.store.folders import read_arrays
from tdgbench.store.predictions import labels_path, read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

STRETCHES = 24  # of one period, in the picture over time
FEWEST_ROWS = 10  # of a stretch or a bin; for a class, the rows in which it is expected
MOST_POINTS = 3000
MOST_CLASSES = 8  # of the confusion matrix; the rarest are put together
BINS = 10
RARE = 0.05

Tested = dict[int, np.ndarray]  # by period: its rows' times, in order


def predicted_blocks(entry: Entry, overview: Overview) -> list[Block]:
    """Nothing for records without predictions."""
    records, summary = entry.seeds[0], overview.summary
    predictions = [read_arrays(entry.folder, record).get("prediction") for record in records]
    if len(known := [p for p in predictions if p is not None]) < len(records):
        return []
    labels = [read_labels(labels_path(entry.folder, record)) for record in records]
    y, predicted = np.concatenate([own.y for own in labels]), np.concatenate(known)
    periods = {record.target: own.times for record, own in zip(records, labels, strict=True)}
    if not (classes := labels[0].classes):
        return [_values_figure(y, predicted, periods, summary, entry)]
    counts = np.bincount(y, minlength=len(classes))
    positive = int(counts[1] <= counts[0]) if overview.positive is None and len(classes) == 2 else overview.positive
    shown = int(counts.argmax()) if positive is None else positive
    # Each period is calibrated on the others, so that the picture does not flatter.
    pairs, name = [(p, own.y) for p, own in zip(known, labels, strict=True)], str(classes[shown])
    others = ([*pairs[:held], *pairs[held + 1 :]] * (entry.metric.name != TILTED) for held in range(len(pairs)))
    calibrated = np.concatenate([Calibration.of(own).apply(p) for own, p in zip(others, known, strict=True)])
    blocks: list[Block] = [
        _classes_figure(y, predicted, calibrated, periods, shown, name, summary),
        _confusion(y, predicted, classes),
    ]
    if positive is not None and (threshold := Threshold.of(calibrated[:, shown], y == shown)):
        advice = "It weighs the two alike. A fitted model suggests its own."
        blocks.append(Paragraph(f"Here is a threshold to start from. {threshold.in_words(name)} {advice}"))
    if len(classes) == 2 and 0 < counts[shown] < RARE * len(y):
        blocks.append(_catches(y == shown, calibrated[:, shown], name))
    return blocks


def _over_time(
    axes: "Axes", actual: np.ndarray, predicted: np.ndarray, periods: Tested, summary: Summary, fewest: float
) -> None:
    """Rows of one time stay in one stretch."""
    points, start = [], 0
    for period, times in periods.items():
        size = len(times)
        stretches = np.searchsorted(times, times) * int(np.clip(size // fewest, 1, STRETCHES)) // size
        for rows in np.split(np.arange(size), np.flatnonzero(np.diff(stretches)) + 1):
            place = period - 0.5 + (rows.mean() + 0.5) / size
            points.append((place, actual[start + rows].mean(), predicted[start + rows].mean()))
        start += size
    places, actuals, predictions = np.array(points).T
    axes.plot(places, actuals, color=INK, marker=".", lw=1, label="actual")
    axes.plot(places, predictions, color=look(1)["color"], marker=".", label="predicted")
    period_axis(axes, summary, list(periods))
    axes.yaxis.set_major_formatter(plain_number)
    axes.legend()


def _values_figure(y: np.ndarray, predicted: np.ndarray, periods: Tested, summary: Summary, entry: Entry) -> Figure:
    def draw(canvas: "Canvas") -> None:
        over_time, scatter = canvas.subplots(1, 2, width_ratios=[2, 1])
        _over_time(over_time, y, predicted, periods, summary, FEWEST_ROWS)
        over_time.set_ylabel(short(f"mean of {entry.first.dataset_label}"))
        rows = slice(None, None, 1 + len(y) // MOST_POINTS)
        scatter.scatter(predicted[rows], y[rows], s=4, alpha=0.3, lw=0, color=look(0)["color"], rasterized=True)
        scatter.axline((y.mean(), y.mean()), slope=1, color="0.5", lw=0.8)
        scatter.set(xlabel="predicted", ylabel="actual")

    caption = f"What {entry.row} predicted from earlier periods alone: means over stretches of time, and single rows."
    return Figure("backtest-predicted", caption, draw, (8.0, 2.8))


def _classes_figure(
    y: np.ndarray,
    predicted: np.ndarray,
    calibrated: np.ndarray,
    periods: Tested,
    shown: int,
    name: str,
    summary: Summary,
) -> Figure:
    is_shown, is_binary = y == shown, predicted.shape[1] == 2
    curves = {"as trained": predicted} | ({} if np.array_equal(predicted, calibrated) else {"calibrated": calibrated})

    def draw(canvas: "Canvas") -> None:
        over_time, calibration = canvas.subplots(1, 2, width_ratios=[2, 1])
        fewest = FEWEST_ROWS / max(is_shown.mean(), 1 / len(y))
        _over_time(over_time, 100.0 * is_shown, 100 * predicted[:, shown], periods, summary, fewest)
        over_time.set_ylabel(short(f"% of class {name}"))
        for index, (label, own) in enumerate(curves.items()):
            stated, right = (own[:, shown], is_shown) if is_binary else (own.max(1), own.argmax(1) == y)
            bins = np.array_split(np.argsort(stated, kind="stable"), int(np.clip(len(y) // FEWEST_ROWS, 1, BINS)))
            means = ([100 * values[rows].mean() for rows in bins] for values in (stated, right))
            calibration.plot(*means, label=label, **look(2 * index))
        if len(curves) > 1:
            calibration.legend()
        calibration.axline((0, 0), slope=1, color="0.5", lw=0.8)
        calibration.set(xlabel="stated probability, %", ylabel="came true, %")

    subject = f"class {name}" if is_binary else "the predicted class"
    caption = (
        f"Left: the share of class {name} over time. Right: reliability, or how often {subject} came true at each "
        "stated probability; on the line, the probabilities can be taken at face value."
    )
    return Figure("backtest-predicted", caption, draw, (8.0, 2.8))


def _confusion(y: np.ndarray, predicted: np.ndarray, classes: Sequence[object]) -> Table:
    kept = np.sort(np.argsort(-np.bincount(y, minlength=len(classes)), kind="stable")[:MOST_CLASSES])
    names = [*(str(classes[k]) for k in kept), *["all others"] * (len(classes) > MOST_CLASSES)]
    place = np.full(len(classes), len(kept))
    place[kept] = np.arange(len(kept))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (place[y], place[predicted.argmax(axis=1)]), 1)
    rows = [
        [name, *(Cell(f"{n:,}", i == j < len(kept)) for j, n in enumerate(counts[i]))] for i, name in enumerate(names)
    ]
    note = "Confusion matrix: the tested rows by their actual class and the likeliest one. Bold counts are right."
    return Table(["Actual class", *(f"Predicted\n{name}" for name in names)], rows, [note])  # type: ignore[arg-type]


def _catches(is_rare: np.ndarray, probability: np.ndarray, name: str) -> Table:
    order, rows = np.argsort(-probability, kind="stable"), []
    for share in (0.01, 0.05, 0.2):
        top = order[: max(1, round(share * len(order)))]
        caught = is_rare[top]
        rows.append(
            [
                f"{share:.0%}",
                f"{probability[top[-1]]:.3g}",
                f"{caught.sum() / is_rare.sum():.0%}",
                f"{caught.mean():.1%}",
            ]
        )
    header = ["Rows flagged", "From probability", f"Share of class {name} caught", "Flags that are right"]
    return Table(header, rows, [f"A rare class is seldom the likeliest, so act on the column probability_{name}."])
