"""Reports: a pure function of the records in a folder. Nothing here trains, or imports torch."""

from tdgbench.analysis.selection import Choices
from tdgbench.reports.comparison import Comparison, compare
from tdgbench.reports.folder import Report, report, write_report
from tdgbench.reports.frames import load_results
from tdgbench.reports.leaderboard import leaderboard
from tdgbench.reports.merge import merge

__all__ = [
    "Choices",
    "Comparison",
    "Report",
    "compare",
    "leaderboard",
    "load_results",
    "merge",
    "report",
    "write_report",
]
