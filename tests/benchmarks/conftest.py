"""Collects the benchmarks' figures, and prints those that docs/reference/performance.md quotes."""

from collections import defaultdict
from pathlib import Path

import pytest
from tabulate import tabulate

from tdgbench.core.seeding import one_thread
from tests.benchmarks.measuring import FULL

FIGURES = defaultdict(dict)  # by topic, and then by name


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def figures():
    with one_thread():
        yield FIGURES


@pytest.fixture
def quick_if_tiny(request):
    """Among the ordinary tests, runs start no worker and draw no figure."""
    if not FULL:
        request.getfixturevalue("quick")


def pytest_terminal_summary(terminalreporter):
    if not FULL:
        return
    for topic, measured in FIGURES.items():
        table = tabulate(measured.items(), [topic, "figure"], floatfmt=".3g", tablefmt="github")
        terminalreporter.write_line(f"\n{table}")
