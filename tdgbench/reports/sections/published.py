"""Other people's figures, as published, and why they may not be comparable with ours."""

import csv
from dataclasses import dataclass
from pathlib import Path

from tdgbench.analysis.score_table import Board, is_built_in
from tdgbench.grouping import grouped
from tdgbench.reports.blocks import Cell, Paragraph, Section, Table
from tdgbench.reports.digits import number
from tdgbench.reports.sections.provenance import conditions
from tdgbench.reports.sections.scores import NOT_RUN, score_text

EVERYWHERE = (
    "Most rows were not run side by side. The DRAIN paper repeats the GI paper’s baselines, whose networks differ from "
    "ours on Rot-MNIST and House, and later papers repeat DRAIN’s. Search budgets differ too.",
    "The CTOT paper’s own figures are not given, because we do not have them.",
)
BY_DATASET = {
    "moons": "The GI and CTOT code tests on the rotation by 162°, as we do. The DRAIN code cuts the same array "
    "elsewhere: its domains mix two angles and its test is mostly at 180°. Every domain holds the same 200 points, "
    "which favours methods that match rows across time.",
    "shuttle": "Errors are under 1 % in the DRAIN and Koodos papers and 6 to 7.5 % in the CODA paper, so they cannot "
    "share one set-up. Neither the GI nor the DRAIN code shows how Shuttle was prepared.",
    "elec2": "The GI, CDOT and CIDA code tests on fortnight 30; the DRAIN and CTOT code on fortnight 41, as we do. "
    "DRAIN’s copy of the data was standardised with the target included.",
    "house": "GI’s settings test on 2018, with prices cut to whole units and a scaling that saw every year. DRAIN and "
    "CTOT test on 2019, as we do.",
    "appliance": "Predicting the sources’ median for every row beats each of these figures, so they say little.",
}


@dataclass(frozen=True)
class Published:
    """A line of published.csv. The figures stay text, to keep the digits that they were published with."""

    method: str  # our name for it, if we have the method
    label: str
    dataset: str
    metric: str
    mean: str
    sd: str
    source: str

    @property
    def text(self) -> str:
        return f"{self.mean} ± {self.sd}" if self.sd else self.mean


def published_for(board: Board) -> list[Published]:
    wanted = {(entry.first.dataset, entry.metric.name) for entry in board.entries if is_built_in(entry.first)}
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        return [Published(**line) for line in csv.DictReader(file) if (line["dataset"], line["metric"]) in wanted]


def published_section(board: Board) -> Section:
    """Every published figure for the board's data sets."""
    figures, title = published_for(board), "Published figures"
    if not figures:
        return Section(title, [])
    columns = [column for column in board.columns if any(figure.dataset == column.name for figure in figures)]
    sources = _numbered_sources(figures)
    rows = []
    for label, row in grouped(figures, lambda figure: figure.label).items():
        cells = {figure.dataset: Cell(figure.text, mark=sources[figure.source]) for figure in row}
        rows.append([Cell(label), *(cells.get(column.name, Cell(NOT_RUN)) for column in columns)])
    lead = "These are other people’s results, as they reported them. None enters our tables or our statistics."
    if any((record.protocol, record.horizon) != ("paper", 1) for record in board.records):
        lead += " They are for the last domain, one step ahead, which is not what our table scores."
    table = Table(["Method", *(column.heading for column in columns)], rows, _source_notes(sources))
    return Section(title, [Paragraph(lead), table, *_caveats(board, figures)])


def beside_section(board: Board) -> Section:
    """Our figure beside the published one, for each cell of the paper protocol that has both."""
    figures = published_for(board)
    pairs = [
        (column, entry, figure)
        for column in board.columns
        for entry in column.scored
        for figure in figures
        if (figure.method, figure.dataset) == (entry.row, column.name)
        and all((record.protocol, record.horizon) == ("paper", 1) for record in entry.records)
    ]
    shown = [figure for _, _, figure in pairs]
    sources = _numbered_sources(shown)
    rows: list[list[Cell | str]] = [
        [
            *(f"{column.label}, {column.unit}", entry.label, str(len(entry.seeds)), score_text(entry, column)),
            Cell(figure.text, mark=sources[figure.source]),
            number(entry.mean - float(figure.mean), len(figure.mean.partition(".")[2]), signed=True),
        ]
        for column, entry, figure in pairs
    ]
    header = ["Data set", "Method", "Our seeds", "Ours", "Published", "Ours − published"]
    ours = Board([entry for entry in board.entries if any(entry is paired for _, paired, _ in pairs)])
    table = Table(header, rows, [*_source_notes(sources), *conditions(ours)], text_columns=(0, 1))
    return Section("Our figures beside the published ones", [table, *_caveats(board, shown)] if pairs else [], True)


def _numbered_sources(figures: list[Published]) -> dict[str, str]:
    return {source: f"[{n}]" for n, source in enumerate(dict.fromkeys(figure.source for figure in figures), start=1)}


def _source_notes(sources: dict[str, str]) -> list[str]:
    return [f"{mark} {source}." for source, mark in sources.items()]


def _caveats(board: Board, figures: list[Published]) -> list[Paragraph]:
    names = {figure.dataset for figure in figures} & BY_DATASET.keys()
    particular = [f"{column.label}: {BY_DATASET[column.name]}" for column in board.columns if column.name in names]
    return [
        Paragraph("Why they may not be comparable with ours", bold=True),
        *map(Paragraph, (*EVERYWHERE, *particular)),
    ]
