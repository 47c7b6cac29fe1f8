"""Which sections a folder's report has, in which order, and which of them get files of their own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tdgbench.core.splits import PROTOCOLS
from tdgbench.experiments.records import ORACLE_FOLDER, Record
from tdgbench.reports import plots, studies
from tdgbench.reports.grid import Grid, entries_of
from tdgbench.reports.headroom import headroom_rows, headroom_section, headrooms
from tdgbench.reports.pictures import picture_figures
from tdgbench.reports.provenance import settings_section
from tdgbench.reports.published import beside_section, published_section
from tdgbench.reports.scores import difference_table, score_rows, score_table, to_best
from tdgbench.reports.sections import Block, Figure, Section
from tdgbench.reports.shipped import shipped_entries
from tdgbench.reports.standings import Standings, differences_to, standings_of
from tdgbench.reports.times import time_rows, time_table, timings_of

PROTOCOL_FOLDERS = tuple(pattern for name in PROTOCOLS for pattern in (name, f"{name}-h[0-9]*"))
SUB_FOLDERS = (
    *("table2", "sensitivity/*/*", "sample-share/*", "boundary", "stages/*", *PROTOCOL_FOLDERS),
    *(ORACLE_FOLDER, *(f"{pattern}/{ORACLE_FOLDER}" for pattern in PROTOCOL_FOLDERS)),
)
ABLATED = "ctot-sde"


@dataclass(frozen=True)
class Part:
    section: Section
    stem: str = ""  # also written as STEM.md
    csv: Sequence[Sequence[object]] = ()  # and then as STEM.csv and STEM.tex too
    in_terminal: bool = False


def parts_of(root: Path, folders: Mapping[Path, Sequence[Record]], *, with_reference: bool) -> list[Part]:
    """`folders` has the records of `root` and of those of its `SUB_FOLDERS` that hold any."""

    def grid(name: str, *, shipped: bool = False) -> Grid:
        records = [record for record in folders.get(root / name, []) if not record.oracle]
        entries = entries_of(root / name, records) + (shipped_entries(records) if shipped and records else [])
        return Grid(sorted(entries, key=lambda entry: (entry.first.method_order, entry.row)))

    def below(name: str) -> studies.Folders:
        return {folder: records for folder, records in folders.items() if root / name in folder.parents}

    own, ablations = grid(""), grid("table2")
    main = grid("", shipped=True) if with_reference else own
    names = [f.name for f in folders if f.parent == root and f != root and any(map(f.match, PROTOCOL_FOLDERS))]
    protocols = {name: grid(name, shipped=with_reference) for name in names}
    rooms = [
        headrooms(methods, Grid(entries_of(place, folders[place])))
        for name, methods in ({"": main} | protocols).items()
        if (place := root / name / ORACLE_FOLDER) in folders
    ]
    is_backtest = (root / "backtest.json").exists()

    parts = [
        *(_backtest(root, folders[root]) if is_backtest and root in folders else ()),
        *(_table1(main, own, is_backtest=is_backtest) if own.entries else ()),
        *([_table2(ablations)] if ablations.entries else ()),
        *(Part(_protocol_section(name, other)) for name, other in protocols.items()),
        # With no table of its own, a report prints all its sections.
        Part(headroom_section(rooms), "headroom", headroom_rows(rooms), in_terminal=bool(own.entries)),
        Part(Section("Decision boundaries and trajectories", picture_figures([grid("boundary"), own]))),
        Part(studies.sensitivity_section(below("sensitivity"))),
        Part(studies.sample_share_section(below("sample-share"))),
        Part(studies.stages_section(below("stages")), "stages"),
    ]
    if not is_backtest:
        paper = protocols.get("paper", main)
        parts += [Part(published_section(paper)), Part(beside_section(paper), "published")]
    tables = {"Table 1": main, "Table 2": ablations} | {f"the {name} protocol": g for name, g in protocols.items()}
    parts += [Part(settings_section(f"Settings behind {name}", table)) for name, table in tables.items()]
    return [part for part in parts if part.section.blocks]


def _backtest(root: Path, records: Sequence[Record]) -> list[Part]:
    from tdgbench.reports import backtest

    return [Part(section, in_terminal=True) for section in backtest.sections(root, list(records))]


def _table1(grid: Grid, own: Grid, *, is_backtest: bool) -> Iterator[Part]:
    """Times are those of `own` alone, since the shipped runs were timed on another machine."""
    standings = standings_of(grid)
    section = Section("Table 1: Error on future data", [score_table(grid, standings)])
    yield Part(section, "table1", score_rows(grid, standings, to_best(standings)), in_terminal=True)
    yield Part(Section("Which differences are real", _differences(grid, standings)))
    if grid.scored_columns:
        yield Part(Section("Every seed", [plots.seeds_figure(grid)]))
    if not is_backtest:  # which draws its own, with the periods' names
        yield Part(Section("Error by target period", _periods(grid, "targets")))
    if own.scored_columns and (timings := timings_of(own)):
        section = Section("Training time", [plots.time_figure(own), time_table(own, timings)])
        yield Part(section, "times", time_rows(timings))


def _table2(grid: Grid) -> Part:
    standings, differences = standings_of(grid), differences_to(ABLATED, grid.columns)
    blocks = [score_table(grid, standings)]
    if differences:
        parents = {entry: "parent" for entry in grid.entries if entry.row == ABLATED and entry.seeds}
        explanation = f"Each ablation’s error minus that of {grid.rows[ABLATED]}: above zero, the ablation is worse."
        blocks.append(difference_table(grid, differences, parents, explanation))
    return Part(
        Section("Table 2: Ablations", blocks), "table2", score_rows(grid, standings, differences), in_terminal=True
    )


def _protocol_section(protocol: str, grid: Grid) -> Section:
    standings = standings_of(grid)
    blocks = [score_table(grid, standings), *_differences(grid, standings), *_periods(grid, f"targets-{protocol}")]
    return Section(f"Under the {protocol} protocol", blocks)


def _differences(grid: Grid, standings: Standings) -> list[Block]:
    best = {entry: "best" for entry, standing in standings.items() if standing.best}
    differences = to_best(standings)
    explanation = "Each method’s error minus the best one’s."
    return [difference_table(grid, differences, best, explanation)] if differences else []


def _periods(grid: Grid, name: str) -> list[Figure]:
    several_targets = any(len(runs) > 1 for entry in grid.entries for runs in entry.seeds)
    return [plots.periods_figure(grid, name)] if several_targets else []
