import re
from pathlib import Path

import pytest

from tests.reports.synthetic import csv_rows

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_is_short():
    assert len(re.sub(r"\]\(.*?\)|\|", " ", (ROOT / "README.md").read_text(encoding="utf-8")).split()) <= 1100


@pytest.mark.parametrize(
    ("page", "suite"), [("README.md", "drift"), ("docs/results/drift.md", "drift"), ("docs/results/wild.md", "wild")]
)
def test_a_page_gives_the_shipped_ratio_of_blend(page, suite):
    [row] = (r for r in csv_rows(ROOT / f"results/reference/{suite}/overall.csv") if r["method"] == "blend")
    ratio, low, high = (float(row[name]) for name in ("error_ratio", "ratio_low", "ratio_high"))
    assert f"{ratio:.2f} ({low:.2f} to {high:.2f})" in (ROOT / page).read_text(encoding="utf-8")
