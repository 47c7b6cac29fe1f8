"""The recommended method's predictions of classes: their reliability, their confusions, and a threshold to act on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tdgbench.analysis.score_table import Entry
from tdgbench.lineup import CONSTANT
from tdgbench.reports.backtest.plots import FEWEST_ROWS, GREY, Look, Times, period_axis, plot_over_time
from tdgbench.reports.blocks import Block, Figure, Paragraph, Table
from tdgbench.reports.figures.style import short
from tdgbench.stats.calibration import TILTED, Calibration, Threshold
from tdgbench.store.backtests import Overview, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MOST_CLASSES = 8  # in the confusion matrix, where the rarest are put together
MOST_BINS = 10  # of the reliability plot
RARE = 0.05
FLAGGED_SHARES = (0.01, 0.05, 0.2)

Forecasts = Sequence[tuple[np.ndarray, np.ndarray]]  # (probabilities, y) for each tested period


@dataclass(frozen=True, eq=False)
class TestedRows:
    y: np.ndarray
    predicted: np.ndarray  # (rows, classes) the probabilities as the method gave them
    calibrated: np.ndarray  # (rows, classes)
    times: Times


def class_blocks(
    forecasts: Forecasts, times: Times, classes: Sequence[str], entry: Entry, overview: Overview, look: Look
) -> list[Block]:
    """Return the plot and the confusion matrix and, if there is a class of interest, how to flag it."""
    predicted = np.concatenate([probabilities for probabilities, _ in forecasts])
    y = np.concatenate([labels for _, labels in forecasts])
    calibrated = predicted if entry.metric.name == TILTED else _calibrated_on_other_periods(forecasts)
    rows = TestedRows(y, predicted, calibrated, times)

    counts = np.bincount(y, minlength=len(classes))
    positive = overview.positive
    if positive is None and len(classes) == 2:
        positive = 1 if counts[1] <= counts[0] else 0
    shown = int(counts.argmax()) if positive is None else positive
    blocks: list[Block] = [_figure(rows, shown, classes[shown], overview.summary, look), _confusion(rows, classes)]
    if positive is None or entry.row == CONSTANT:
        return blocks

    threshold = Threshold.of(calibrated[:, positive], y == positive)
    if threshold is not None:
        text = (
            f"Here is a threshold to start from. {threshold.in_words(classes[positive])} It weighs the two alike. A "
            "fitted model suggests its own."
        )
        blocks.append(Paragraph(text))
    if len(classes) == 2 and 0 < counts[positive] < RARE * len(y):
        blocks.append(_catches(y == positive, calibrated[:, positive], classes[positive]))
    return blocks


def _calibrated_on_other_periods(forecasts: Forecasts) -> np.ndarray:
    """Calibrate each period on the others, so that the result does not flatter."""
    calibrated = []
    for index, (probabilities, _) in enumerate(forecasts):
        others = [*forecasts[:index], *forecasts[index + 1 :]]
        calibrated.append(Calibration.of(others).apply(probabilities))
    return np.concatenate(calibrated)


def _figure(rows: TestedRows, shown: int, name: str, summary: Summary, look: Look) -> Figure:
    is_shown = rows.y == shown
    # A stretch needs enough rows for the class to occur in it a few times.
    fewest_rows = FEWEST_ROWS * len(rows.y) / max(int(is_shown.sum()), 1)

    def draw(canvas: "Canvas") -> None:
        over_time, reliability = canvas.subplots(1, 2, width_ratios=[2, 1])
        plot_over_time(over_time, 100.0 * is_shown, 100 * rows.predicted[:, shown], rows.times, fewest_rows, look)
        period_axis(over_time, summary, list(rows.times))
        over_time.set_ylabel(short(f"% of class {name}"))

        reliability.plot(*_reliability(rows.predicted, rows.y, shown), label="as trained", **look)
        if not np.array_equal(rows.predicted, rows.calibrated):
            dashed = look | {"linestyle": "--", "markerfacecolor": "white"}
            reliability.plot(*_reliability(rows.calibrated, rows.y, shown), label="calibrated", **dashed)
            reliability.legend()
        reliability.axline((0, 0), slope=1, color=GREY, lw=0.8)
        reliability.set(xlabel="stated probability, %", ylabel="came true, %")

    subject = f"class {name}" if rows.predicted.shape[1] == 2 else "the predicted class"
    caption = (
        f"Left: the share of class {name} over time. Right: reliability, or how often {subject} came true at each "
        "stated probability; on the line, the probabilities can be taken at face value."
    )
    return Figure("backtest-predicted", caption, draw, (8.0, 2.8))


def _reliability(probabilities: np.ndarray, y: np.ndarray, shown: int) -> tuple[list[float], list[float]]:
    """Put the rows in bins by stated probability, and return each bin's mean and how often it came true, in %."""
    if probabilities.shape[1] == 2:
        stated = probabilities[:, shown]
        came_true = y == shown
    else:
        stated = probabilities.max(axis=1)
        came_true = probabilities.argmax(axis=1) == y
    count = int(np.clip(len(y) // FEWEST_ROWS, 1, MOST_BINS))
    bins = np.array_split(np.argsort(stated, kind="stable"), count)
    return [100 * stated[rows].mean() for rows in bins], [100 * came_true[rows].mean() for rows in bins]


def _confusion(rows: TestedRows, classes: Sequence[str]) -> Table:
    commonest_first = np.argsort(-np.bincount(rows.y, minlength=len(classes)), kind="stable")
    kept = np.sort(commonest_first[:MOST_CLASSES])
    names = [classes[index] for index in kept]
    if len(classes) > MOST_CLASSES:
        names.append("all others")
    place = np.full(len(classes), len(kept))
    place[kept] = np.arange(len(kept))

    counts = np.zeros((len(names), len(names)), int)  # (actual, predicted)
    np.add.at(counts, (place[rows.y], place[rows.predicted.argmax(axis=1)]), 1)
    header = ["Actual class", *(f"Predicted\n{name}" for name in names)]
    lines = [[name, *(f"{count:,}" for count in line)] for name, line in zip(names, counts, strict=True)]
    return Table(header, lines, ["Confusion matrix: the tested rows by their actual class and the likeliest one."])


def _catches(is_rare: np.ndarray, probability: np.ndarray, name: str) -> Table:
    """Return a table of what flagging the likeliest rows would catch."""
    likeliest_first = np.argsort(-probability, kind="stable")
    lines = []
    for share in FLAGGED_SHARES:
        flagged = likeliest_first[: max(1, round(share * len(probability)))]
        least_probability = probability[flagged[-1]]
        recall = is_rare[flagged].sum() / is_rare.sum()
        precision = is_rare[flagged].mean()
        lines.append([f"{share:.0%}", f"{least_probability:.3g}", f"{recall:.0%}", f"{precision:.1%}"])
    header = ["Rows flagged", "From probability", f"Share of class {name} caught", "Flags that are right"]
    return Table(header, lines, [f"A rare class is seldom the likeliest, so act on the column probability_{name}."])
