"""What a table must admit if its data sets were read by pretrained encoders, and the control that was not."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tdgbench.analysis.score_table import Board, Entry
from tdgbench.analysis.standings import standings_of
from tdgbench.catalog.recipes import Recipe
from tdgbench.reports.blocks import Output, Section, Table
from tdgbench.reports.sections.scores import score_table
from tdgbench.suites import CONTROL_FOLDER


def encoders_of(recipes: Mapping[str, Recipe]) -> dict[str, str]:
    return {name: c.encoder.name for name, recipe in recipes.items() for c in recipe.columns if c.encoder}


def with_admission(table: Table, board: Board, encoders: Mapping[str, str]) -> Table:
    """`encoders` has their names, by data set."""
    if not (
        used := dict.fromkeys(encoders[own] for entry in board.entries if (own := entry.first.dataset) in encoders)
    ):
        return table
    note = (
        f"The inputs come from pretrained encoders ({', '.join(used)}), which may have seen data from the tested "
        "periods and after them. The errors can thus be lower than they could have been at the time."
    )
    brief = "The inputs come from pretrained encoders, which may have seen the tested periods."
    return replace(table, notes=[note, *table.notes], caption=[*table.caption, brief])


def is_control(entries: Iterable[Entry], recipes: Mapping[str, Recipe]) -> bool:
    """Whether every data set of these cells has text or images, and reads them with no pretrained encoder."""
    for name in {entry.first.dataset for entry in entries}:
        contents = [column for column in recipes[name].columns if column.is_content] if name in recipes else []
        if not contents or any(column.encoder for column in contents):
            return False
    return True


def control_output(board: Board) -> Output:
    title, blocks = "Control: the same rows with no pretrained encoder", []
    if board.entries:
        table = score_table(board, standings_of(board))
        note = "Text is read by its words and an image by its pixels, so the features have seen only the sources."
        blocks = [replace(table, notes=[note, *table.notes])]
    return Output(Section(title, blocks), CONTROL_FOLDER, in_terminal=True)
