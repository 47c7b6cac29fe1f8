import re
from pathlib import Path

import pytest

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


def score_rows(page):
    text = re.sub(r"<sup>[a-z]</sup>|</?sup>", "", page.read_text(encoding="utf-8"))
    return [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if re.match(r"\|.*±", line)]


def test_the_readme_shows_the_reference_scores():
    reference = score_rows(ROOT / "results/reference/table1.md")
    assert reference
    assert score_rows(ROOT / "README.md") == reference
