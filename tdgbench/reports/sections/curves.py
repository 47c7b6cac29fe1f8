"""Which training curves a report draws."""

from collections.abc import Iterable

from tdgbench.analysis.rivals import is_plug_in
from tdgbench.analysis.score_table import Entry
from tdgbench.grouping import grouped
from tdgbench.options import option
from tdgbench.reports.blocks import Block, Output, Paragraph, Section
from tdgbench.reports.figures.curves import curve_panels, curves_figure
from tdgbench.reports.figures.style import Looks
from tdgbench.wording import some

MOST_PANELS = 60  # on one page, since each takes a tenth of a second to draw


def curves_outputs(entries: Iterable[Entry], looks: Looks) -> list[Output]:
    """Returns a section for the plug-ins, which the terminal shows too, and one for the built-in methods."""
    by_method = grouped(entries, lambda entry: entry.first.base_method)
    blocks: dict[bool, list[Block]] = {True: [], False: []}  # by whether they are of a plug-in
    room = MOST_PANELS
    left_out = []
    for cells in sorted(by_method.values(), key=lambda cells: not is_plug_in(cells[0])):
        first = cells[0]
        found = curve_panels(cells)
        if len(found) > room:
            left_out.append(first.first.base_label)
            # The first method is drawn in part, so that choosing it alone always shows something.
            found = dict(list(found.items())[:room]) if room == MOST_PANELS else {}
        if found:
            blocks[is_plug_in(first)].append(curves_figure(first.first, found, looks[first.row]["color"]))
            room -= len(found)
    if left_out:
        advice = f"choose some with {option('methods')} and {option('datasets')} on `report`"
        blocks[not blocks[False]].append(
            Paragraph(f"There is no room for all the curves of {some(left_out)}; {advice}.")
        )
    title = "The rivals’ training curves" if blocks[True] else "Training curves"
    return [
        Output(Section("Training curves", blocks[True]), in_terminal=True),
        Output(Section(title, blocks[False], folded=True)),
    ]
