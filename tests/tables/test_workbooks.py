"""All the sheets that hold the table are read, end to end."""

import openpyxl
import pandas as pd
import pytest

from tdgbench import TdgError
from tdgbench.reading import limits
from tdgbench.reading.cells import first_of
from tdgbench.reading.files import read_table

HEADER = ["date", "shop", "sold"]
YEARS = {str(year): [HEADER, *([f"{year}-0{n}-01", "a", year + n] for n in (1, 2))] for year in (2021, 2022, 2023)}


@pytest.fixture
def read(tmp_path):
    def table(rows_by_title, wanted=("date", "sold"), **options):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in rows_by_title.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", wanted, **options)

    return table


def test_one_sheet_a_year_is_one_table(read):
    table = read({"About": [["Our sales"]], **YEARS, "2024": [HEADER], "Empty": []}, keeps_every_row=True)
    assert table.cells.sold.to_dict() == {2: 2022, 3: 2023, 12: 2023, 13: 2024, 22: 2024, 23: 2025}
    assert table.sheets == {"2021": 2, "2022": 12, "2023": 22}
    assert "so row 12 is row 2 of '2022'" in str(table.notes[0])
    assert table.warnings == []
    pd.testing.assert_frame_equal(table.written, table.cells, check_names=False)


def test_each_sheet_has_its_own_titles_totals_and_columns(read):
    later = [["Sales of 2022"], ["SOLD", "Date", "price"], [5, "2022-01-01", 1.5], ["Total"]]
    table = read({"2021": YEARS["2021"], "2022": later})
    assert table.cells.where(table.cells.notna(), None).to_dict("list") == {
        "date": ["2021-01-01", "2021-02-01", "2022-01-01"],
        "shop": ["a", "a", None],
        "sold": [2022, 2023, 5],
        "price": [None, None, 1.5],
    }
    assert str(table.notes[1]) == "in sheet '2022', skipped 1 row of totals or notes (row 4)"
    assert [str(warning).split(",")[0] for warning in table.warnings] == [
        "sheet '2021' lacks 'price'",
        "sheet '2022' lacks 'shop'",
    ]


def test_only_the_named_sheets_are_read_in_the_workbooks_order(read):
    assert list(read(YEARS, sheets=["2023", 2021]).sheets) == ["2021", "2023"]
    assert read({"Old": YEARS["2021"], "New": YEARS["2022"]}, sheets=["new"]).sheets == {"New": 2}
    with pytest.raises(TdgError, match="unknown sheet '20222'; did you mean '2022'"):
        read(YEARS, sheets=["20222"])


@pytest.mark.parametrize(
    "other", [[["column", "meaning"], ["sold", "units in the month"]], [["date", "shop"], ["2024-01-01", "a"]]]
)
def test_a_sheet_with_only_some_of_the_columns_is_left_out_with_a_warning(other, read):
    table = read({"Other": other, **YEARS}, wanted=["sold"])
    assert list(table.sheets) == list(YEARS)
    assert "sheet 'Other' has some of the table's columns, but was not read" in str(table.warnings[0])


def test_with_none_of_the_wanted_names_the_first_sheet_with_cells_is_read(read):
    assert list(read({"Empty": [], **YEARS}, wanted=["price"]).sheets) == ["2021"]


def test_an_error_names_its_sheet(read):
    two_tables = [*YEARS["2022"], [], ["year", "kind", "mean"], [2022, "a", 1.5], [2023, "a", 2.5]]
    with pytest.raises(TdgError, match=r"t\.xlsx, sheet '2022', row 5: a second table starts here"):
        read(YEARS | {"2022": two_tables})


def test_a_message_about_a_cell_says_how_rows_are_numbered(read):
    cells = read(YEARS).column("sold")
    assert "row 23 (each further sheet adds 10 to the numbers of its rows)" in first_of(cells, cells == 2025)


def test_limits_apply_to_all_the_sheets_together(read, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "rows", 5)
    with pytest.raises(TdgError, match="limit of 5 rows"):
        read(YEARS)


def test_other_files_have_no_sheets(tmp_path):
    (tmp_path / "t.csv").write_text("date,sold\n2021-01-01,1\n")
    assert read_table(tmp_path / "t.csv", ["sold"], sheets=["2021"]).sheets == {}
