"""Reports: a pure function of the records in a folder. Nothing here trains, or imports torch."""

from tdgbench.reports.folder import Report, report, write_report

__all__ = ["Report", "report", "write_report"]
