"""Files as people save them give the same rows as a clean one, or a message that names the cause."""

import csv
import gzip
import re
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError
from tdgbench.reading import delimited, limits
from tdgbench.reading.cells import key_of
from tdgbench.reading.files import read_table
from tests.tables.samples import rows_of, shop, understood, uses

SHOP = shop()
CLEAN = SHOP.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)
LINES = BODY.splitlines(keepends=True)
EXPECTED = rows_of(understood(SHOP, every="month"))


def saved(sep=",", **columns):
    return SHOP.assign(**{name: SHOP[name].map(spell) for name, spell in columns.items()}).to_csv(index=False, sep=sep)


def european(number, thousands):
    return f"{number:,}".translate(str.maketrans({",": thousands, ".": ","}))


FORMS = {
    "clean": CLEAN,
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "bars": saved("|"),
    "decimal commas": SHOP.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": SHOP.to_csv(index=False, decimal=","),
    "thousands commas": saved(price="{:,}".format),
    "thousands points": saved(";", price=lambda v: european(v, ".")),
    "thousands spaces": saved(";", price=lambda v: european(v, "\u00a0")),
    "thousands apostrophes": saved(price=lambda v: f"{v:,}".replace(",", "’")),
    "exponents": saved(price="{:.8E}".format),
    "currency": saved(price="${:,}".format),
    "units in cells": saved(temp="{} °C".format),
    "typographic minus": saved(temp=lambda v: str(v).replace("-", "−")),
    "negatives in brackets": saved(temp=lambda v: f"({-v})" if v < 0 else v),
    "trailing minus": saved(temp=lambda v: f"{-v}-" if v < 0 else v),
    "full-width digits": saved(temp=lambda v: str(v).translate(str.maketrans("0123456789.", "０１２３４５６７８９．"))),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 9),
    "no last line end": CLEAN.rstrip(),
    "windows-1252": CLEAN.encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": saved("\t").encode("utf-16"),
    "decomposed accents": HEADER + "\n" + unicodedata.normalize("NFD", "".join(LINES[:20])) + "".join(LINES[20:]),
    "padding with NUL": CLEAN.replace("Köln", "Köln\0", 1),
    "colour codes": CLEAN.replace("Köln", "\x1b[31mKöln\x1b[0m", 1),
    "line break in a cell": CLEAN.replace("São Paulo", '"São\nPaulo"', 1),
    "title": f"Übersicht: sales by date, 2020\n\n{CLEAN}",
    "padded title": f"Sales,,,,\n,,,,\n{CLEAN}",
    "export details": f"Exported,2020-07-01\nTarget,sold\n{CLEAN}",
    "separator line": "sep=;\n" + saved(";"),
    "group names": f"When,Where,Measures,,\n{CLEAN}",
    "units row": f"{HEADER}\n,,°C,EUR,\n{BODY}",
    "units row of dashes": f"{HEADER}\n,,-,-,\n{BODY}",
    "repeated header": f"{HEADER}\n{''.join(LINES[:9])}{HEADER}\n{''.join(LINES[9:])}",
    "totals row": f"{CLEAN}Total,,400.1,91234.5,\n",
    "footnote": f"{CLEAN}\nSource: the till\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": f"\n{HEADER}\n{LINES[0]}\n   \n,,,,\n{''.join(LINES[1:])},,,,\n\n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "data rows end in a separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row names under an empty heading": SHOP.to_csv(),
    "row names with no heading": SHOP.to_csv(index_label=False),
    "row names saved twice": SHOP.to_csv(index_label="Unnamed: 0"),
    "all quoted": SHOP.to_csv(index=False, quoting=1),
    "spaces after separators": SHOP.to_csv(index=False, quoting=1).replace(",", ", "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "capital names": HEADER.upper() + "\n" + BODY,
    "letter case of values": CLEAN.replace("yes", "YES", 5).replace("Köln", "KÖLN", 3),
    "a full stop after a value": CLEAN.replace("yes", "yes.", 1),
    "full-width letters": CLEAN.replace("NA", "ＮＡ", 1),
    "columns reversed": SHOP.iloc[:, ::-1].to_csv(index=False),
    "newest first": SHOP[::-1].to_csv(index=False),
    "day first": saved(date="{:%d/%m/%Y}".format),
    "month first": saved(date=lambda day: f"{day.month}/{day.day}/{day.year}"),
    "spreadsheet day numbers": saved(date=lambda day: (day - pd.Timestamp("1899-12-30")).days),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="shop.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_rows(form, file):
    found = understood(file(FORMS[form]), every="month")
    assert rows_of(found) == EXPECTED
    assert found.dataset.task.classes == ("no", "yes")
    assert tuple(map(key_of, found.columns[0].levels)) == ("köln", "na", "são paulo")


@pytest.mark.parametrize(
    "form",
    [
        "old mac line ends",
        "windows-1252",
        "byte-order mark",
        "utf-16",
        "padding with NUL",
        "line break in a cell",
        "padded title",
        "footnote",
        "empty rows",
        "all quoted",
        "spaces after separators",
    ],
)
def test_reading_in_bulk_changes_no_cell_or_row_number(form, file, monkeypatch):
    path = file(FORMS[form])
    by_row = read_table(path, ["sold"])
    monkeypatch.setattr(delimited, "HEAD_ROWS", 8)
    in_bulk = read_table(path, ["sold"])
    pd.testing.assert_frame_equal(in_bulk.cells, by_row.cells)


@pytest.mark.parametrize("name", ["a.csv.bz2", "a.csv.xz", "a.CSV.GZ", "a.tar.gz", "a.csv.zst"])
def test_a_packed_file_gives_the_same_rows(name, tmp_path):
    if name.endswith("zst"):
        (tmp_path / name).write_bytes(pa.compress(CLEAN.encode(), "zstd", asbytes=True))
    else:
        SHOP.to_csv(tmp_path / name, index=False)
    assert rows_of(understood(tmp_path / name, every="month")) == EXPECTED


def test_a_zip_archive_holds_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/shop.csv", CLEAN)
        archive.writestr("__MACOSX/data/._shop.csv", "")
    assert rows_of(understood(tmp_path / "a.zip", every="month")) == EXPECTED
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(TdgError, match="holds 2 files"):
        understood(tmp_path / "a.zip")


def test_a_folder_of_parquet_parts_gives_the_same_rows(tmp_path):
    SHOP.to_parquet(tmp_path, partition_cols=["city"])
    (tmp_path / "_SUCCESS").touch()
    assert rows_of(understood(tmp_path, every="month")) == EXPECTED


def test_arrow_and_polars_frames_give_the_same_rows():
    assert rows_of(understood(pa.table(SHOP), every="month")) == EXPECTED
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(SHOP).cast({"city": polars.Categorical, "date": polars.Date})
    assert rows_of(understood(frame, every="month")) == EXPECTED


def test_limits_apply_to_what_is_unpacked_and_not_to_dropped_parquet_columns(tmp_path, file, monkeypatch):
    long = SHOP.assign(note="x" * 5000)
    long.to_parquet(tmp_path / "a.parquet")
    long.to_excel(tmp_path / "a.xlsx")
    monkeypatch.setitem(limits.LIMITS, "bytes", 15_000)
    for path in (tmp_path / "a.parquet", tmp_path / "a.xlsx", file(gzip.compress(CLEAN.encode() * 99), "a.gz")):
        assert path.stat().st_size < 15_000
        with pytest.raises(TdgError, match="unpacked, has more than the limit of 15,000 bytes"):
            understood(path)
    assert rows_of(understood(tmp_path / "a.parquet", every="month", drop="NOTE")) == EXPECTED


def test_a_workbooks_cells_are_counted_before_it_is_opened(tmp_path, monkeypatch):
    SHOP.to_excel(tmp_path / "a.xlsx")
    monkeypatch.setitem(limits.LIMITS, "cells", 99)
    monkeypatch.delattr(openpyxl, "load_workbook")
    with pytest.raises(TdgError, match="limit of 99 cells"):
        understood(tmp_path / "a.xlsx")


def test_parquet_gives_the_same_rows_even_with_the_time_as_its_index(tmp_path):
    SHOP.set_index("date").to_parquet(tmp_path / "shop.PARQUET")
    assert rows_of(understood(tmp_path / "shop.PARQUET", every="month")) == EXPECTED


def test_pandas_types_give_the_same_rows():
    typed = SHOP.convert_dtypes().astype({"city": "category"}).assign(date=SHOP.date.dt.tz_localize("Asia/Tokyo"))
    assert rows_of(understood(typed, every="month")) == EXPECTED
    assert rows_of(understood(SHOP.convert_dtypes(dtype_backend="pyarrow"), every="month")) == EXPECTED
    assert rows_of(understood(SHOP.set_index("date").rename_axis(None), time="index", every="month")) == EXPECTED


def test_cells_that_hold_lists_are_text():
    assert uses(understood(SHOP.assign(tags=[["a"], ["b"]] * 20)))["tags"] == "category"


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on what was sold"])
    sheet = book.create_sheet("Data")
    for row in [["Sales"], [], [None, *SHOP.columns], *([None, *row] for row in SHOP.itertuples(index=False))]:
        sheet.append(row)
    sheet["D5"] = str(sheet["D5"].value)  # a number stored as text
    book.save(tmp_path / "shop.xlsx")
    found = understood(tmp_path / "shop.xlsx", every="month")
    assert rows_of(found) == EXPECTED
    assert "read sheet 'Data'" in found.notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "€", "µg/m³", "Größe", "’"])
def test_a_lone_sign_among_digits_keeps_its_spelling(word, encoding, file):
    for text, names in ((f"{word};y\n1;2\n", [word, "y"]), (f"y;{word}\n" + "1.5;-2.25\n" * 200, ["y", word])):
        assert list(read_table(file(text.encode(encoding)), ["y"]).cells) == names


@given(st.lists(st.text("aé订,;\"'= ", min_size=1, max_size=6).map(lambda t: f"x{t}x"), min_size=2, max_size=6))
def test_text_survives_being_saved(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "words.csv"
    pd.DataFrame({"day": "2020-01-01", "word": words, "y": 1.5}).to_csv(path, index=False)
    assert list(read_table(path, ["y"]).cells.word) == [" ".join(word.split()) for word in words]


@pytest.mark.parametrize("rows", [3, 300])  # a long file is read in bulk
@pytest.mark.parametrize("cell", ["word " * 40_000 + "end", "a,b" * 50_000, "0" * 200_000 + "x"], ids=len)
def test_a_cell_may_have_any_length(cell, rows, file):
    table = pd.DataFrame({"note": ["short"] * rows, "y": range(rows)})
    table.loc[[0, rows - 1], "note"] = cell
    limit = csv.field_size_limit()
    assert read_table(file(table.to_csv(index=False)), ["y"]).cells.note.tolist() == table.note.tolist()
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("last", ["Average,3", "fair,"])
def test_a_last_row_with_a_category_of_its_own_is_data(last, file):
    assert len(read_table(file(f"grade,size\ngood,1\npoor,2\n{last}\n"), ["size"]).cells) == 3


def test_a_row_cut_short_and_a_repeated_name_draw_warnings(file):
    assert "row 42: fewer cells" in understood(file(f"{CLEAN}2020-07-01,Köln,1")).warnings[0]
    assert "called 'temp (4)'" in understood(file(CLEAN.replace("price", "temp"))).warnings[0]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "a.csv is empty"),
        (",,\n,,\n", "a.csv", "a.csv is empty"),
        (HEADER, "a.csv", "no rows of data"),
        (BODY, "a.csv", "unknown column 'sold'"),
        (CLEAN.replace("sold", "sould"), "a.csv", "unknown column 'sold'; did you mean 'sould'?"),
        (f"{CLEAN}2020-07-01,Paris, TX,1,2,no\n", "a.csv", "row 42: 6 cells, but the header in row 1 has 5"),
        ("date,sold\n2020-01-01,1,5\n2020-02-01,2,5\n", "a.csv", "row 2: 3 cells"),
        (f'{HEADER}\n{LINES[0]}2020-01-02,"Köln,1,2,no\n{BODY}', "a.csv", "row 3: unexpected end of data"),
        (saved(" "), "a.csv", "one column was found"),
        ("a" * 200_000, "a.csv", "no rows of data"),
        (f'{HEADER}\n2020-01-02,"Köln,1,2,no\n{BODY * 200}', "a.csv", "row 2: unexpected end of data"),
        (bytes(range(256)), "a.csv", "not text in UTF-8"),
        (CLEAN, "a.xlsx", "not a readable xlsx workbook"),
        (CLEAN, "a.parquet", "not a readable Parquet file"),
        (CLEAN, "a.xls", "save the table as CSV"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(content, name, message, file):
    with pytest.raises(TdgError, match=re.escape(message)) as caught:
        understood(file(content, name))
    assert "\n" not in str(caught.value)


def test_what_is_no_file_is_refused(tmp_path):
    for source, message in (
        (tmp_path / "no.csv", "there is no file"),
        (tmp_path, "not a file"),
        ([1], "not list"),
    ):
        with pytest.raises(TdgError, match=message):
            understood(source)


@pytest.mark.parametrize(
    ("what", "limit"), [("bytes", 99), ("rows", 39), ("columns", 4), ("cells", 199), ("classes", 1), ("periods", 5)]
)
def test_a_table_past_a_limit_is_refused(what, limit, file, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, what, limit)
    with pytest.raises(TdgError, match=f"more than the limit of {limit} {what}"):
        understood(file(CLEAN), every="month")


def test_a_file_of_several_megabytes_gives_the_same_rows(file):
    table = shop(5000, step=1).assign(note="x" * 1000)
    assert rows_of(understood(file(table.to_csv(index=False)))) == rows_of(understood(table))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_lines_may_have_a_byte_order_mark(encoding, file):
    text = SHOP.to_json(orient="records", lines=True, date_format="iso", force_ascii=False)
    assert rows_of(understood(file(text.encode(encoding), "a.jsonl"), every="month")) == EXPECTED


def test_parquet_parts_are_read_in_their_order(tmp_path):
    for part in range(12):
        pd.DataFrame({"n": [part]}).to_parquet(tmp_path / f"part.{part}.parquet")
    assert read_table(tmp_path, []).cells.n.tolist() == list(range(12))


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_parts_that_a_log_may_have_removed_are_refused(log, tmp_path):
    for folder in (tmp_path / log).parent, tmp_path / "data":
        folder.mkdir()
    (tmp_path / log).write_text("{}")
    SHOP.to_parquet(tmp_path / "data/0.parquet")
    for folder in (tmp_path, tmp_path / "data"):
        with pytest.raises(TdgError, match="may include rows that were deleted"):
            understood(folder)


def test_an_int96_time_keeps_a_year_past_2262(tmp_path):
    ends = pd.Series(["9999-12-31", "2020-06-01"] * 20).astype("datetime64[us]")
    SHOP.assign(ends=ends).to_parquet(tmp_path / "t", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "t", []).cells.ends.dt.year.tolist() == [9999, 2020] * 20
    assert rows_of(understood(tmp_path / "t")) == rows_of(understood(SHOP.assign(ends=ends)))


@pytest.mark.parametrize("notes", [",,Last is an estimate,Provisional,", "Source: us,,,net,\n,own list,in C,in EUR,"])
def test_notes_under_several_columns_are_dropped(notes, file):
    assert rows_of(understood(file(f"{CLEAN}{notes}\n"), every="month")) == EXPECTED


def test_a_last_row_with_words_for_numbers_and_a_known_category_is_no_note(file):
    assert len(read_table(file(f"{CLEAN},,pending,pending,yes\n"), ["sold"]).cells) == 41


def test_merged_cells_hold_their_value_and_a_merged_title_is_still_a_title(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Sales"], ["month", "shop", "a", "b"], ["2020-01", "x", 1, 2], [None, "y", 3], ["2020-02", None, 5]]
    for row in [*rows, [None, "z"], ["2020-03", "z", None, 8], ["Source: our own books"]]:
        book.active.append(row)
    for cells in ("A1:D1", "A3:A4", "A5:A6", "B4:B5", "C4:D4", "C5:D6", "A8:D9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["month"], keeps_every_row=True)
    for found in (table.cells, table.written):
        assert found.where(found.notna(), None).to_dict("list") == {
            "month": ["2020-01", "2020-01", "2020-02", "2020-02", "2020-03"],
            "shop": ["x", "y", "y", "z", "z"],
            "a": [1, 3, 5, 5, None],
            "b": [2, 3, 5, 5, 8],
        }
