"""Which sections a folder's report has, in which order, and which of them get files of their own."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tdgbench.analysis.questions import question_of, side_by_side
from tdgbench.analysis.score_table import ALL_LATER, Board, Entry, boards_by_horizon
from tdgbench.analysis.selection import Choices
from tdgbench.analysis.shipped import shipped_entries
from tdgbench.analysis.standings import Standings, standings_of
from tdgbench.catalog.recipes import Recipe
from tdgbench.core.protocols import PROTOCOLS
from tdgbench.errors import TdgError
from tdgbench.lineup import SERIES_BASELINE, SUITE_BASELINE, USUAL_BASELINE
from tdgbench.reports import backtest
from tdgbench.reports.blocks import Block, Figure, Output, Section
from tdgbench.reports.figures.scores import periods_figure, seeds_figure, time_figure
from tdgbench.reports.sections.encoders import CONTROL_FOLDER, control_output, encoders_of, with_admission
from tdgbench.reports.sections.headroom import headroom_rows, headroom_section, headrooms
from tdgbench.reports.sections.horizons import horizon_blocks
from tdgbench.reports.sections.later_periods import later_periods_output
from tdgbench.reports.sections.overall import overall_output
from tdgbench.reports.sections.provenance import settings_section
from tdgbench.reports.sections.published import beside_section, published_section
from tdgbench.reports.sections.scores import difference_table, score_rows, score_table, to_best
from tdgbench.reports.sections.studies import study_output
from tdgbench.reports.sections.suite import answer, is_suite
from tdgbench.reports.sections.times import time_rows, time_table, timings_of
from tdgbench.stats.comparison import CONFIDENCE
from tdgbench.store import backtests
from tdgbench.store.folders import ORACLE_FOLDER
from tdgbench.studies import STUDIES

PROTOCOL_FOLDERS = tuple(pattern for name in PROTOCOLS for pattern in (name, f"{name}-h[0-9]*"))
SUB_FOLDERS = (
    *(study.pattern for study in STUDIES.values()),
    *PROTOCOL_FOLDERS,
    backtests.AGEING_FOLDER,
    CONTROL_FOLDER,
    *(ORACLE_FOLDER, *(f"{pattern}/{ORACLE_FOLDER}" for pattern in PROTOCOL_FOLDERS)),
)

Boards = Mapping[int, Board]  # by horizon, the judged one first


def outputs_of(
    root: Path, folders: Mapping[Path, Sequence[Entry]], choices: Choices, recipes: Mapping[str, Recipe]
) -> list[Output]:
    """`folders` has the cells of `root` and of those of its `SUB_FOLDERS` that hold any."""

    def cells(name: str) -> list[Entry]:
        entries = [entry for entry in folders.get(root / name, []) if not entry.first.oracle]
        return entries + (shipped_entries(entries) if choices.with_reference and entries else [])

    names = [f.name for f in folders if f.parent == root and f != root and any(map(f.match, PROTOCOL_FOLDERS))]
    tests = {name: cells(name) for name in ("", *names)}
    choices.require_among([entry for entries in tests.values() for entry in entries])
    chosen = {name: kept for name, own in tests.items() if (kept := choices.applied(own))}
    if any(tests.values()) and not chosen:
        raise TdgError("none of these methods has run on these data sets")
    choices.question.require_among(chosen.get("") or [entry for own in chosen.values() for entry in own])
    protocols = {name: choices.question.boards(own) for name, own in chosen.items()}
    main = protocols.pop("", {})
    own = Board([entry for entry in _judged(main).entries if not entry.shipped])
    rooms = [
        headrooms(boards_by_horizon(chosen.get(name, [])).get(horizon, Board([])), oracles)
        for name in ("", *protocols)
        for horizon, oracles in boards_by_horizon(folders.get(root / name / ORACLE_FOLDER, [])).items()
    ]
    # With no table of its own, a report prints all its sections.
    headroom = Output(headroom_section(rooms), "headroom", headroom_rows(rooms), in_terminal=bool(main))
    is_backtest = (root / backtests.FILE).exists()
    older = [*folders.get(root, []), *folders.get(root / backtests.AGEING_FOLDER, [])]
    advice = backtest.sections(root, own.over("mean"), older) if is_backtest and own.entries else []
    control = control_output(_judged(boards_by_horizon(folders.get(root / CONTROL_FOLDER, []))))
    ablations, *studies = (study_output(study, root, folders, own) for study in STUDIES.values())

    outputs = [
        *(Output(section, in_terminal=True) for section in advice),
        *(_table1(main, own, choices.baseline, recipes, headroom, control, is_backtest=is_backtest) if main else ()),
        ablations,
        *(Output(_protocol_section(name, other)) for name, other in protocols.items()),
        *(() if main else (headroom, control)),
        *studies,
    ]
    if not is_backtest:
        paper = _judged(protocols.get("paper", main))
        outputs += [Output(published_section(paper)), Output(beside_section(paper), "published")]
    tables = {"Table 1": main, "Table 2": boards_by_horizon(folders.get(root / STUDIES["ablations"].pattern, []))}
    tables |= {f"the {name} protocol": other for name, other in protocols.items()}
    outputs += [Output(settings_section(f"Settings behind {name}", _judged(table))) for name, table in tables.items()]
    return [output for output in outputs if output.section.blocks]


def _judged(boards: Boards) -> Board:
    return next(iter(boards.values()), Board([]))


def _table1(
    boards: Boards,
    own: Board,
    baseline: str | None,
    recipes: Mapping[str, Recipe],
    headroom: Output,
    control: Output,
    *,
    is_backtest: bool,
) -> Iterator[Output]:
    """Times are those of `own` alone, since the shipped runs were timed on another machine."""
    board, *further = boards.values()
    standings = standings_of(board)
    rows = score_rows(board, standings, to_best(standings))
    for other in further:
        rows += score_rows(other, theirs := standings_of(other), to_best(theirs))[1:]
    drifts = {name: recipe.drift for name, recipe in recipes.items() if recipe.drift}
    scores = with_admission(score_table(board, standings), board, {} if is_backtest else encoders_of(recipes))
    table = Output(Section("Table 1: Error on future data", [scores]), "table1", rows, True)
    by_horizon = Output(Section("Error by horizon", horizon_blocks(boards, "horizons")), "horizons", in_terminal=True)
    if board.entries[0].horizon == ALL_LATER:
        by_horizon = later_periods_output(board, "periods", in_terminal=True)
    views = side_by_side(boards)
    if is_suite(board, drifts):
        words = answer(views, question_of(board), drifts)
        overall = overall_output(board, standings, views, baseline or SUITE_BASELINE, words)
        yield from (overall, table, control, by_horizon, headroom)
    else:
        usual = SERIES_BASELINE if SERIES_BASELINE in board.rows else USUAL_BASELINE
        yield from (table, control, overall_output(board, standings, views, baseline or usual), by_horizon, headroom)
    yield Output(Section("Which differences are real", _differences(board, standings)))
    if board.scored_columns and not (is_backtest and all(len(entry.seeds) < 2 for entry in board.entries)):
        yield Output(Section("Every seed", [seeds_figure(board)]))
    if not is_backtest:  # which draws its own, with the periods' names
        yield Output(Section("Error by target period", _periods(board, "targets")))
    if own.scored_columns and (timings := timings_of(own)):
        section = Section("Training time", [*([] if is_backtest else [time_figure(own)]), time_table(own, timings)])
        yield Output(section, "times", time_rows(timings))


def _protocol_section(protocol: str, boards: Boards) -> Section:
    board = _judged(boards)
    standings = standings_of(board)
    blocks = [score_table(board, standings), *later_periods_output(board, "").section.blocks]
    blocks += [*_differences(board, standings), *_periods(board, f"targets-{protocol}")]
    return Section(f"Under the {protocol} protocol", [*blocks, *horizon_blocks(boards, f"horizons-{protocol}")])


def _differences(board: Board, standings: Standings) -> list[Block]:
    best = {entry: "best" for entry, standing in standings.items() if standing.best}
    differences = to_best(standings)
    explanation = (
        f"How far each method is behind the best of the others. A column’s intervals hold together with "
        f"{CONFIDENCE:.0%} confidence (Hsu’s method), and start at zero for a method that is clearly behind."
    )
    return [difference_table(board, differences, best, explanation)] if differences else []


def _periods(board: Board, name: str) -> list[Figure]:
    return [periods_figure(board, name)] if board.has_periods else []
