"""With real pretrained models, which the first run downloads. One test has them all, since loading is slow."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tdgbench import Column, DataUnavailable, Encoder, TdgError, fit, load_model, predict, run
from tdgbench.datasets._wild import DINOV2, MINILM
from tdgbench.encoders import files
from tdgbench.encoders.vectors import vectors_of
from tests.tables.reviews import photos, reviews

MONTHS = {"time": "date", "every": "month", "method": "linear"}
TABLE = reviews(120).drop(columns="score")


def downloaded(encoder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TDGBENCH_OFFLINE", "0")
        try:
            return files.find(encoder).folder
        except DataUnavailable as error:
            pytest.skip(str(error))


@pytest.mark.slow
def test_real_encoders(monkeypatch, tmp_path, capsys):
    text_folder, _ = downloaded(MINILM, monkeypatch), downloaded(DINOV2, monkeypatch)
    from sentence_transformers import SentenceTransformer

    # The library's own vectors, with each distinct text encoded once.
    cells = np.array(["a dog barks", "", "shares fell sharply on monday", "a dog barks"], object)
    ours = vectors_of(Column("note", "text", encoder=MINILM), cells, range(4), "cpu")
    theirs = SentenceTransformer(str(text_folder)).encode(list(cells))
    assert np.allclose(ours[[0, 2, 3]], theirs[[0, 2, 3]], atol=1e-5) and np.isnan(ours[1]).all()
    assert "encoding 2 texts" in capsys.readouterr().err

    # It knows words that the sources never had, which the words alone cannot.
    model = fit(TABLE, target="happy", encoder=str(MINILM), out=tmp_path / "m.tdg", **MONTHS)
    notes = ["a wonderful order", "an excellent parcel", "a terrible order", "a horrible parcel"]
    later = TABLE[:4].assign(note=notes, items=1.0)
    answers = predict(tmp_path / "m.tdg", later)
    assert answers.probability_yes[:2].min() > answers.probability_yes[2:].max() + 0.1
    assert str(load_model(tmp_path / "m.tdg").encoders["note"]) == str(MINILM)
    capsys.readouterr()
    fit(TABLE, target="happy", encoder=str(MINILM), **MONTHS | {"method": "last-domain"})
    assert "encoding" not in capsys.readouterr().err

    # A copy in a folder is the same encoder, until it changes.
    copy = shutil.copytree(text_folder, tmp_path / "copy")
    pd.testing.assert_frame_equal(predict(model, later, encoder=copy), answers)
    from_folder = fit(TABLE, target="happy", encoder=copy, **MONTHS)
    (copy / "sentence_bert_config.json").write_text('{"max_seq_length": 4}')
    with pytest.raises(TdgError, match=f"with the encoder {MINILM}, and .*copy is another"):
        predict(model, later, encoder=copy)
    with pytest.raises(TdgError, match="not those of the encoder that the model was fitted with"):
        predict(from_folder, later)

    # Code that comes with a model is not run.
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Part: pass")
    (copy / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Part"}]))
    with pytest.raises(TdgError, match="could not be loaded"):
        fit(TABLE, target="happy", encoder=copy, **MONTHS)
    assert not (tmp_path / "ran").exists()

    # Text and images in one table, each with the encoder of its kind.
    monkeypatch.chdir(tmp_path)
    both, small = photos(tmp_path, 40).assign(note="the same"), Encoder(DINOV2.name, DINOV2.revision, side=28)
    model = fit(both, target="colour", image="photo", text="note", encoder=[small, MINILM], **MONTHS)
    assert {name: own.name for name, own in model.encoders.items()} == {"photo": DINOV2.name, "note": MINILM.name}
    later = photos(tmp_path, 6, seed=1).assign(note="the same")
    assert predict(model, later).prediction.tolist() == later.colour.tolist()
    with pytest.raises(TdgError, match="encodes image, which no column holds; name one with --image"):
        fit(TABLE, target="happy", encoder=small, **MONTHS)


def test_a_missing_extra_is_named_before_any_run(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "PACKAGES", ("no_such_package",))
    with pytest.raises(TdgError, match=r"pip install '\.\[encoders\]'"):
        fit(TABLE, target="happy", encoder="a/b", **MONTHS)
    monkeypatch.setattr("tdgbench.Recipe.paths", lambda self: [])
    with pytest.raises(TdgError, match=r"\[encoders\]"):
        run("constant", "moons,un-votes", out=tmp_path, protocol="validation")
    assert not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nobody/no-such-model", "is not on this machine.*TDGBENCH_OFFLINE forbids downloads"),
        ("./models/gone", "is no folder on this machine"),
        ("pickled", "has no safetensors weights"),
    ],
)
def test_an_encoder_that_cannot_be_had_is_refused(name, message, tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickled").mkdir()
    (tmp_path / "pickled/pytorch_model.bin").touch()
    with pytest.raises(TdgError, match=message):
        fit(TABLE, target="happy", encoder=name, **MONTHS)


def test_a_model_without_an_encoder_takes_none():
    with pytest.raises(TdgError, match="fitted with no encoder"):
        predict(fit(TABLE, target="happy", **MONTHS), TABLE, encoder="a/b")
