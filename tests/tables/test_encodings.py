"""Text comes back as it was written, or a message asks for its encoding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError
from tdgbench.deploy import fit, load_model, predict
from tdgbench.reading.encodings import as_utf8, encoding_named
from tdgbench.reading.files import read_table
from tests.tables.samples import Line, rising

FOREIGN = [
    ("да", "cp1251"),
    ("Москва", "koi8-r"),
    ("Київ", "koi8-u"),
    ("Αθήνα", "Windows-1253"),
    ("Wrocław", "cp1250"),
    ("Łódź", "latin2"),
    ("Aydın", "cp1254"),
    ("東京", "shift_jis"),
    ("北京", "gbk"),
    ("서울", "euc-kr"),
    ("Zürich", "mac-roman"),
    ("Köln", "cp850"),
]
WESTERN = ["Köln", "ação", "créée", "Hyvää", "¿Qué?", "l’été", "5 m³", "£5", "°C", "µg/m³", "„Größe“", "SÃO", "1ª", "à"]


@pytest.fixture
def read(tmp_path):
    def table(word, saved_as, encoding=None):
        (tmp_path / "t.csv").write_bytes(f"x,y\n1,a\n2,{word}\n".encode(saved_as))
        return read_table(tmp_path / "t.csv", ["y"], encoding=encoding_named(encoding) if encoding else "")

    return table


@pytest.mark.parametrize(("word", "encoding"), FOREIGN)
def test_another_encoding_is_asked_for_and_then_read(word, encoding, read):
    try:
        [message] = read(word, encoding).warnings
    except TdgError as error:  # Windows-1252 lacks a few bytes
        message = error
    assert "give its --encoding" in str(message)
    for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        table = read(word, saved_as, encoding)
        assert (table.cells.y.tolist(), table.warnings) == (["a", word], [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-32-be", "iso-2022-jp", "utf-8-sig"])
def test_an_encoding_whose_bytes_are_also_utf8_is_obeyed(encoding, read):
    assert read("да", encoding, encoding).cells.y[3] == read("да", "utf-8", encoding).cells.y[3] == "да"


@pytest.mark.parametrize("word", WESTERN)
def test_western_text_needs_no_option(word, read):
    assert read(word, "cp1252").cells.y[3] == word


def test_a_guess_that_cannot_be_checked_is_shown(read):
    assert "if 'Plzeò' in row 3 is misspelt, give its --encoding" in str(read("Plzeň", "cp1250").warnings[0])


def test_a_utf8_file_that_one_stray_byte_garbles_is_pointed_out():
    _, warning = as_utf8("t.csv", "y\nZürich\n".encode() + b"K\xf6ln\n", "")
    assert "'ZÃ¼rich' in row 2" in warning


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.sampled_from(["", "cp1251", "gbk"]))
def test_valid_utf8_is_utf8_whatever_it_says(text, encoding):
    content = f"{text},text/html; charset=windows-1252,Zürich".encode()
    assert as_utf8("t.csv", content, encoding) == (content, "")


@pytest.mark.parametrize("name", ["cp9999", "base64", "rot13", 1251])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(TdgError, match=f"--encoding takes a name such as .* not {name!r}"):
        encoding_named(name)


def test_a_model_keeps_its_encoding_for_files_that_are_not_utf8(tmp_path):
    table = rising().assign(region=lambda t: t.region.map({"north": "север", "south": "юг"}))
    table.to_csv(file := tmp_path / "t.csv", index=False, encoding="cp1251")
    fit(file, time="year", target="sales", method=Line, encoding="windows-1251", out=tmp_path / "m")
    model = load_model(tmp_path / "m", method=Line)
    for saved_as, encoding in (("cp1251", None), ("utf-8", None), ("utf-16", None), ("koi8-r", "koi8-r")):
        table.to_csv(file, index=False, encoding=saved_as)
        result = predict(model, file, keep="region", encoding=encoding)
        assert result.region.tolist() == table.region.tolist()
        assert result.prediction.tolist() == pytest.approx(table.sales.tolist(), abs=2000)
