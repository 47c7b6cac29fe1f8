import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tdgbench import TdgError, backtest, fit, predict
from tdgbench.catalog.recipes import LoadedRecipe
from tdgbench.disk import cache_folder
from tdgbench.encoders.images import picture
from tests.tables.reviews import photos
from tests.tables.samples import understood

OPTIONS = {"target": "colour", "time": "date", "every": "month", "image": "photo"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path / "cache"))
    photos(tmp_path / "data").to_csv(tmp_path / "data/t.csv", index=False)
    return tmp_path / "data/t.csv"


@pytest.mark.parametrize("method", ["linear", "boosted-trees", pytest.param("last-domain", marks=pytest.mark.slow)])
def test_paths_count_from_the_tables_folder_and_pixels_need_no_encoder(method, table, tmp_path):
    fit(table, method=method, out=tmp_path / "m.tdg", **OPTIONS)
    later = photos(tmp_path / "later", 10, seed=1)
    later.to_csv(tmp_path / "later/t.csv", index=False)
    assert predict(tmp_path / "m.tdg", tmp_path / "later/t.csv").prediction.tolist() == later.colour.tolist()


def test_or_from_the_working_folder_with_names_as_a_mac_saves_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, folder = photos(tmp_path), unicodedata.normalize("NFD", "café  photos")
    (tmp_path / "photos").rename(folder)
    (tmp_path / "lists").mkdir()
    frame.assign(photo=frame.photo.str.replace("photos", folder)).to_csv("lists/t.csv", index=False)
    answers = predict(fit("lists/t.csv", method="linear", **OPTIONS), "lists/t.csv")
    assert answers.prediction.tolist() == frame.colour.tolist()


def test_paths_that_are_not_named_draw_a_hint(table):
    assert "give --image photo" in understood(table, "colour").warnings[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "is not a file"),
        (lambda path: path.write_text("<html>"), "is in no format that can be read"),
        (lambda path: path.write_bytes(path.read_bytes()[:200]), "is damaged"),
    ],
)
def test_an_unreadable_image_is_named_with_its_row_before_anything_is_written(spoil, cause, table, tmp_path):
    spoil(table.parent / "photos/0-7.png")
    with pytest.raises(TdgError, match=f"column 'photo', row 9: the image .*0-7.png {cause}"):
        backtest(table, out=tmp_path / "out", **OPTIONS)
    assert not (tmp_path / "out").exists()


def test_addresses_are_not_fetched(tmp_path):
    with pytest.raises(TdgError, match="holds addresses"):
        fit(photos(tmp_path).assign(photo="http://127.0.0.1:9/a.png"), method="linear", **OPTIONS)


def test_an_empty_cell_is_an_average_image(table, tmp_path):
    later = photos(tmp_path / "later", 2, seed=1).assign(photo=None)
    assert predict(fit(table, method="linear", **OPTIONS), later).probability_red.between(0.3, 0.7).all()


def test_the_cache_and_a_backtest_go_by_the_files_content(table, capsys):
    def identity():
        return LoadedRecipe(understood(table, "colour", image="photo").dataset).identity

    def encoded():
        fit(table, method="constant", **OPTIONS)
        return [line.split(" of")[0] for line in capsys.readouterr().err.splitlines() if line.startswith("encoding")]

    shutil.copy(table.parent / "photos/0-0.png", table.parent / "photos/0-2.png")
    assert (encoded(), encoded(), before := identity()) == (["encoding 59 images"], [], identity())
    Image.new("RGB", (5, 5), "red").save(table.parent / "photos/0-0.png")
    assert encoded() == ["encoding 1 image"] and identity() != before


def test_a_damaged_cache_is_named(table):
    fit(table, method="constant", **OPTIONS)
    [file] = cache_folder().glob("vectors/*")
    file.write_bytes(b"x" * 5000)
    with pytest.raises(TdgError, match=f"{file.name}, cannot be used .*; delete it"):
        fit(table, method="constant", **OPTIONS)


def test_a_picture_is_read_as_a_viewer_shows_it(tmp_path):
    def read(image, **options):
        image.save(tmp_path / "a.png", **options)
        return np.asarray(picture(str(tmp_path / "a.png")))

    turned = Image.Exif()
    turned[0x0112] = 6
    assert read(Image.new("L", (4, 2), 9), exif=turned).tolist() == np.full((4, 2, 3), 9).tolist()
    assert read(Image.new("RGBA", (1, 1), (0, 0, 0, 0))).ravel().tolist() == [255] * 3
    assert read(Image.fromarray(np.full((1, 1), 2**15, np.uint16))).ravel().tolist() == [128] * 3


@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0", b"Exif\0\0II*\0\x08\0\0\0\xff\xff"])
@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_a_damaged_exif_block_is_ignored(kind, exif, tmp_path):
    Image.new("RGB", (4, 2), "white").save(tmp_path / f"a.{kind}", exif=exif)
    assert np.asarray(picture(str(tmp_path / f"a.{kind}"))).tolist() == np.full((2, 4, 3), 255).tolist()


def scans(folder, rows, seed):
    """Return a table of noisy 16-bit images, dark and bright in turn, that use only the lowest 8 bits."""
    rng = np.random.default_rng(seed)
    table = photos(folder, rows, seed).assign(colour=["dark", "bright"] * (rows // 2))
    for shade, path in zip(table.colour, table.photo, strict=True):
        pixels = rng.integers(60, size=(8, 8)) + (20 if shade == "dark" else 180)
        Image.fromarray(pixels.astype(np.uint16)).save(folder / path)
    return table


def test_a_saved_model_reads_deep_images_with_the_range_of_those_that_it_was_fitted_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit(scans(tmp_path, 60, seed=0), method="linear", out="m.tdg", **OPTIONS)
    later = scans(tmp_path, 10, seed=1)
    for shade in ("dark", "bright"):
        assert set(predict("m.tdg", later[later.colour == shade]).prediction) == {shade}


AS_CELLS = {
    "bytes": lambda path: path.read_bytes(),
    "records": lambda path: {"bytes": path.read_bytes(), "path": path.name},
    "records of paths": lambda path: {"bytes": None, "path": str(path)},
}


@pytest.mark.parametrize("form", AS_CELLS)
def test_images_inside_a_parquet_file_are_read_as_their_files_are(form, table, tmp_path):
    frame = pd.read_csv(table)
    inside = frame.assign(photo=[AS_CELLS[form](table.parent / path) for path in frame.photo])
    inside.to_parquet(tmp_path / "t.parquet")
    expected = predict(fit(table, method="linear", **OPTIONS), table).probability_red.tolist()
    model = fit(tmp_path / "t.parquet", method="linear", **OPTIONS)
    assert predict(model, tmp_path / "t.parquet").probability_red.tolist() == expected
    assert predict(model, inside).probability_red.tolist() == expected


def test_bytes_that_are_no_image_are_named_by_their_row(table):
    frame = pd.read_csv(table)
    cells = [(table.parent / path).read_bytes() for path in frame.photo]
    with pytest.raises(TdgError, match="column 'photo', row 1: the image is in no format that can be read"):
        fit(frame.assign(photo=[b"<html>", *cells[1:]]), method="linear", **OPTIONS)
