"""The ladder's figure and table: what each kind of information is worth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tdgbench.analysis.ladder import NO_TIME, RUNGS, TIME, Ladder
from tdgbench.analysis.score_table import Entry
from tdgbench.analysis.standings import ratio_of
from tdgbench.core.data import KINDS, Kind
from tdgbench.reports.blocks import Figure, Output, Paragraph, Section, Table
from tdgbench.reports.figures.overall import RATIO_TICKS
from tdgbench.reports.figures.style import COLOURS, INK, plain_number
from tdgbench.reports.sections.overall import estimate_line, estimate_text
from tdgbench.reports.sections.scores import NOT_RUN
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

TITLE = "The ladder: what each kind of information is worth"
KIND_NAMES: dict[Kind, str] = {"classification": "classes", "regression": "values"}
CSV_HEADER = ("dataset", "rung", "method", "track", "protocol", "metric", "periods", "rows", "mean", "ratio_to_no_time")
MEANINGS = (
    "No time: the sources as one pool. Time: also when each row happened. Unlabelled inputs: also the tested period’s "
    "inputs. These are fitted anew for each period. Arriving labels: one fit, and then the labels of each fifth of a "
    "period once it is predicted. Oracle: half of the tested period’s labels, from before and after each row."
)


def ladder_output(ladder: Ladder, *, is_validation: bool) -> Output:
    """Nothing, unless a data set has every rung, under a metric that gives error ratios."""
    if not ratio_of(ladder.pairs(TIME, NO_TIME)):
        return Output(Section(TITLE, []))
    lines = [_line(rung, cells[rung], cells[NO_TIME]) for cells in ladder.cells for rung in RUNGS]
    section = Section(
        TITLE, [Paragraph(ladder_text(ladder), bold=True), _figure(ladder), _table(ladder, is_validation)]
    )
    return Output(section, "ladder", [CSV_HEADER, *lines], in_terminal=True)


def ladder_text(ladder: Ladder) -> str:
    """Return a sentence on what each rung is worth."""
    time, unlabelled, online, oracle = (estimate_line(ratio_of(ladder.pairs(rung, NO_TIME))) for rung in RUNGS[1:])
    return (
        f"Over {counted(len(ladder.cells), 'data set')}, the best method that knows the time has {time} of the error "
        f"of the best that ignores it. The best that also sees the tested inputs has {unlabelled}, the best that gets "
        f"labels as they arrive {online}, and the oracle {oracle}."
    )


def _line(rung: str, entry: Entry, base: Entry) -> tuple[object, ...]:
    record = entry.first
    runs = entry.seeds[0]
    which = (record.dataset, rung.lower(), entry.row, record.track, record.protocol, entry.metric.name)
    return *which, len(runs), sum(run.rows for run in runs), entry.mean, _ratio(entry, base)


def _ratio(entry: Entry, base: Entry) -> float | None:
    ratio = ratio_of([(entry, base)])
    return ratio.value if ratio else None


def _table(ladder: Ladder, is_validation: bool) -> Table:
    count = len(ladder.cells)
    rows = []
    for rung in RUNGS:
        labels = {cells[rung].first.kind: cells[rung].label for cells in ladder.cells}
        ratios = [
            estimate_text(ratio_of(ladder.pairs(rung, base))) if rung != base else "1" for base in (NO_TIME, TIME)
        ]
        wins = sum(entry.loss < base.loss for entry, base in ladder.pairs(rung, TIME))
        ahead = NOT_RUN if rung == TIME else f"{wins} of {count}"
        rows.append([rung, *ratios, ahead, *(labels.get(kind, NOT_RUN) for kind in KINDS)])
    header = ["Rung", "Error ratio\nto no time", "Error ratio\nto time", "Ahead of time\ndata sets"]
    header += [f"Method\nfor {KIND_NAMES[kind]}" for kind in KINDS]

    metrics = dict.fromkeys(cells[TIME].metric.label or cells[TIME].metric.name for cells in ladder.cells)
    periods = "these same periods, which flatters it" if is_validation else "the validation periods"
    notes = [
        f"Geometric means of {' and '.join(metrics)} over {counted(count, 'data set')}, on the same tested rows, with "
        f"{CONFIDENCE:.0%} intervals. Below 1 is better. Each rung’s method is its best on {periods}.",
        MEANINGS,
    ]
    if any(entry.shipped for cells in ladder.cells for entry in cells.values()):
        notes.append("Methods that were not run in this folder have the reference results shipped with tdgbench.")
    return Table(header, rows, notes, text_columns=(0, 4, 5), caption=notes[:2])


def _figure(ladder: Ladder) -> Figure:
    def draw(canvas: "Canvas") -> None:
        from matplotlib.ticker import AutoLocator

        axes = canvas.subplots()
        for kind, colour in zip(KINDS, COLOURS, strict=False):
            of_kind = [cells for cells in ladder.cells if cells[TIME].first.kind == kind]
            for place, cells in enumerate(of_kind):
                label = None if place else f"a data set of {KIND_NAMES[kind]}"
                ratios: Sequence[float] = [_ratio(cells[rung], cells[NO_TIME]) or float("nan") for rung in RUNGS]
                axes.plot(ratios, color=colour, lw=0.8, alpha=0.45, label=label)

        means = [ratio for rung in RUNGS if (ratio := ratio_of(ladder.pairs(rung, NO_TIME)))]
        axes.plot([mean.value for mean in means], color=INK, lw=2.4, marker="o", zorder=4, label="geometric mean")
        for place, mean in enumerate(means):
            if mean.low and mean.high:
                axes.vlines(place, mean.low, mean.high, color=INK, lw=1.4, zorder=4)
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
            point = (place, mean.value)
            axes.annotate(f"{mean.value:.2f}", point, (7, 7), textcoords="offset points", bbox=box, zorder=5)

        axes.axhline(1, color="0.6", lw=0.8, zorder=0)
        axes.set(yscale="log", ylabel="error ratio to no time", xmargin=0.08)
        axes.set_xticks(range(len(RUNGS)), RUNGS)
        bottom, top = axes.get_ylim()
        ticks = [tick for tick in RATIO_TICKS if bottom <= tick <= top]
        if len(ticks) < 4:
            ticks = [tick for tick in AutoLocator().tick_values(bottom, top) if bottom <= tick <= top]
        axes.set_yticks(ticks, [plain_number(tick) for tick in ticks])
        axes.minorticks_off()
        canvas.legend(loc="outside lower center", ncols=3)

    caption = (
        "The error of each rung’s best method, over that of the best method that ignores time. Lower is better. "
        f"Upright lines are {CONFIDENCE:.0%} intervals over the data sets."
    )
    return Figure("ladder", caption, draw, (7.5, 4.2))
