"""What a table of scores shows, in a few sentences: who leads, by how much, whether that is clear, and at what cost."""

from collections.abc import Mapping

from tdgbench.analysis.score_table import Board
from tdgbench.analysis.standings import Standing, Standings, place_among_rows, ratios_to, standings_by_row
from tdgbench.reports.blocks import Block, Paragraph
from tdgbench.reports.digits import seconds_text
from tdgbench.reports.sections.overall import estimate_line, p_text, usual_seconds
from tdgbench.stats.overall import Ratio, datasets_needed
from tdgbench.wording import counted, some


def summary_blocks(board: Board, standings: Standings, baseline: str) -> list[Block]:
    """Return the verdict as a paragraph, unless no methods were compared."""
    text = verdict_text(board, standings, baseline)
    return [Paragraph(text, bold=True)] if text else []


def verdict_text(board: Board, standings: Standings, baseline: str) -> str:
    """Return the verdict that both a report and the leaderboard give. It is empty if no methods were compared."""
    by_row = standings_by_row(standings)
    if not by_row:
        return ""
    first_place = min(map(place_among_rows, by_row.values()))
    first_by_rank = [row for row, results in by_row.items() if place_among_rows(results) == first_place]
    names = some(board.rows[row] for row in first_by_rank)
    best_mean = f"{names} {'has' if len(first_by_rank) == 1 else 'share'} the best mean"

    if len({entry.first.dataset for entry in standings}) == 1:
        behind = sum(map(_is_clearly_behind, standings.values()))
        sentences = [f"{best_mean}.", f"Clearly behind: {behind or 'none'} of {counted(len(by_row), 'method')}."]
        return " ".join([*sentences, *_cost(first_by_rank[0], baseline, board)])

    ratios = ratios_to(baseline, board)
    if len(ratios) < 2:
        return " ".join([f"{best_mean} rank.", *_cost(first_by_rank[0], baseline, board)])

    # A ratio over fewer data sets does not compare with the rest.
    leader, *others = sorted(ratios, key=lambda row: (-ratios[row].datasets, ratios[row].value, row != baseline))
    sentences = _lead(leader, others[0], baseline, ratios, board)
    if leader not in first_by_rank:
        sentences.append(f"{best_mean} rank.")
    sentences += _cost(leader, baseline, board)
    return " ".join([*sentences, *_other_verdicts(leader, baseline, ratios, board)])


def _lead(leader: str, second: str, baseline: str, ratios: Mapping[str, Ratio], board: Board) -> list[str]:
    """Return the sentences on the gap between the baseline and the best other method."""
    opening = f"{board.rows[leader]} leads over {counted(ratios[leader].datasets, 'data set')}"
    contenders = len(ratios) - 1
    if leader == baseline:
        gap = f"{opening}. Next is {board.rows[second]}, with {estimate_line(ratios[second])} of its error."
        return [gap, _clarity(ratios[second], "worse", contenders)]
    gap = f"{opening}, with {estimate_line(ratios[leader])} of the error of {board.rows[baseline]}."
    sentences = [gap, _clarity(ratios[leader], "better", contenders)]
    if second != baseline and ratios[second].datasets == ratios[leader].datasets:
        sentences.append(f"Next is {board.rows[second]}, with {ratios[second].value:.2f}.")
    return sentences


def _clarity(ratio: Ratio, direction: str, contenders: int) -> str:
    among = counted(contenders, "contender")
    if ratio.p is None or ratio.datasets < datasets_needed(contenders):
        return f"That gap is not clear: among {among}, a verdict needs {datasets_needed(contenders)} data sets."
    finding = "clear" if ratio.verdict == direction else "not clear"
    return f"That gap is {finding} (p {p_text(ratio.p, '= ')} among {among})."


def _cost(leader: str, baseline: str, board: Board) -> list[str]:
    seconds = {row: usual_seconds(entry for entry in board.entries if entry.row == row) for row in (leader, baseline)}
    if not seconds[leader]:
        return []
    updates = " with all its updates" if board.is_online else ""
    sentence = f"A fit of {board.rows[leader]}{updates} takes {seconds_text(seconds[leader])} processor seconds"
    if leader != baseline and seconds[baseline]:
        sentence += f", against {seconds_text(seconds[baseline])} for {board.rows[baseline]}"
    return [f"{sentence}."]


def _other_verdicts(leader: str, baseline: str, ratios: Mapping[str, Ratio], board: Board) -> list[str]:
    name = board.rows[baseline]
    sentences = []
    if better := [board.rows[row] for row, ratio in ratios.items() if ratio.verdict == "better" and row != leader]:
        sentences.append(f"Other methods that are clearly better than {name}: {some(better)}.")
    if worse := sum(ratio.verdict == "worse" for ratio in ratios.values()):
        sentences.append(f"Clearly worse than {name}: {worse} of {counted(len(ratios) - 1, 'method')}.")
    return sentences


def _is_clearly_behind(standing: Standing) -> bool:
    return standing.to_best is not None and standing.to_best.ruled_out
