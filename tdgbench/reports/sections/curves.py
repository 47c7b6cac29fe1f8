"""Which training curves a report draws."""

from collections.abc import Sequence

from tdgbench.analysis.rivals import is_plug_in
from tdgbench.analysis.score_table import Entry
from tdgbench.grouping import grouped
from tdgbench.options import option
from tdgbench.reports.blocks import Block, Output, Paragraph, Section
from tdgbench.reports.figures.curves import curve_panels, curves_figure
from tdgbench.reports.figures.style import Looks
from tdgbench.wording import some

TITLE = "Training curves"
MOST_PANELS = 100  # on one page, since each takes some hundredths of a second to draw


def curves_outputs(entries: Sequence[Entry], looks: Looks) -> list[Output]:
    """Returns a section for the plug-ins, which the terminal shows too, and one for the built-in methods."""
    plug_ins, room = _blocks([entry for entry in entries if is_plug_in(entry)], looks, MOST_PANELS)
    built_in, _ = _blocks([entry for entry in entries if not is_plug_in(entry)], looks, room)
    if not plug_ins:
        return [Output(Section(TITLE, built_in))]
    return [
        Output(Section(TITLE, plug_ins), in_terminal=True),
        Output(Section("The rivals’ training curves", built_in, folded=True)),
    ]


def _blocks(entries: Sequence[Entry], looks: Looks, room: int) -> tuple[list[Block], int]:
    """Returns a figure for each method that fits into `room` panels, and the room that is left."""
    blocks: list[Block] = []
    left_out = []
    for first, *others in grouped(entries, lambda entry: entry.first.base_method).values():
        found = curve_panels([first, *others])
        if len(found) > room:
            left_out.append(first.first.base_label)
            # The first method is drawn in part, so that choosing it alone always shows something.
            found = dict(list(found.items())[:room]) if room == MOST_PANELS else {}
        if found:
            blocks.append(curves_figure(first.first, found, looks[first.row]["color"]))
            room -= len(found)
    if left_out:
        advice = f"report with {option('methods')} and {option('datasets')} to choose some"
        blocks.append(Paragraph(f"There is no room for all the curves of {some(left_out)}; {advice}."))
    return blocks, room
