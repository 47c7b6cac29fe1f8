"""Reports: a pure function of the records in a folder. Nothing here trains, or imports torch."""

from tdgbench.reports.choices import Choices
from tdgbench.reports.duel import Comparison, compare
from tdgbench.reports.folder import Report, report, write_report

__all__ = ["Choices", "Comparison", "Report", "compare", "report", "write_report"]
