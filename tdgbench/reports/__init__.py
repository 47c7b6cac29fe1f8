"""Reports: a pure function of the records in a folder. Nothing here trains, or imports torch."""

from tdgbench.analysis.selection import Choices
from tdgbench.reports.comparison import Comparison, compare
from tdgbench.reports.folder import Report, report, write_report

__all__ = ["Choices", "Comparison", "Report", "compare", "report", "write_report"]
