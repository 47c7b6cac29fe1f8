"""Running an encoder, on tiny models with random weights that are made here."""

import json

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image

from tdgbench import Column, Encoder, TdgError
from tdgbench.disk import cache_folder
from tdgbench.encoders.vectors import vectors_of

pytestmark = pytest.mark.slow
LAYERS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
SIDE = 32  # of the images that the models were "trained" on


@pytest.fixture
def transformers(tmp_path, monkeypatch):
    monkeypatch.setenv("TDGBENCH_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    return pytest.importorskip("transformers")


@pytest.fixture
def text_model(transformers, tmp_path):
    """Like a classifier's, its file has no weights for the pooling layer."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog", "cat"]
    config = transformers.BertConfig(vocab_size=len(words), **LAYERS)
    transformers.BertModel(config, add_pooling_layer=False).save_pretrained(tmp_path / "model")
    (tmp_path / "model/vocab.txt").write_text("\n".join(words))
    return tmp_path / "model"


def image_model(transformers, kind, folder):
    """Return the folder of a model whose processor is set as that of the well-known one of its kind."""
    if kind == "dinov2":
        config = transformers.Dinov2Config(image_size=SIDE, patch_size=8, **LAYERS)
        crop = {"do_center_crop": True, "crop_size": {"height": SIDE, "width": SIDE}}
        processor = {"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 40}, **crop}
    elif kind == "resnet":
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1])
        processor = {"image_processor_type": "ConvNextImageProcessor", "size": SIDE, "crop_pct": 0.8}
    else:
        config = transformers.ViTConfig(image_size=SIDE, patch_size=8, **LAYERS)
        processor = {"image_processor_type": "ViTImageProcessor", "size": SIDE}
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return str(folder)


def texts_encoded(folder):
    column = Column("note", "text", encoder=Encoder(str(folder)))
    return vectors_of(column, np.array(["dog", "cat"], object), range(2), "cpu")


def sound_and_faulty_encoded(encoder, folder):
    """Return the vectors of a wide grey picture, and of the same with a white stripe at its left edge."""
    pixels = np.full((60, 120, 3), 100, np.uint8)
    Image.fromarray(pixels).save(folder / "sound.png")
    pixels[:, :8] = 255
    Image.fromarray(pixels).save(folder / "faulty.png")
    cells = np.array([str(folder / "sound.png"), str(folder / "faulty.png")], object)
    return vectors_of(Column("photo", "image", encoder=encoder), cells, range(2), "cpu")


def rename_weights(folder, part):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    renamed = {f"other.{name}" if part in name else name: values.copy() for name, values in weights.items()}
    safetensors.numpy.save_file(renamed, folder / "model.safetensors", {"format": "pt"})


def test_a_text_model_needs_no_pooling_layer(text_model):
    dog, cat = texts_encoded(text_model)
    assert not np.allclose(dog, cat)


@pytest.mark.parametrize("part", ["", "LayerNorm"], ids=["all", "some"])
def test_a_text_model_whose_weights_have_other_names_is_refused_and_nothing_is_cached(part, text_model):
    rename_weights(text_model, part)
    for _ in range(2):
        with pytest.raises(TdgError, match=r"could not be loaded \(its file lacks \d+ weights, such as embeddings"):
            texts_encoded(text_model)


def test_a_text_model_without_its_vocabulary_is_refused(text_model):
    (text_model / "vocab.txt").unlink()
    with pytest.raises(TdgError, match="tokenizer"):
        texts_encoded(text_model)


def test_an_image_model_whose_weights_have_other_names_is_refused(transformers, tmp_path):
    name = image_model(transformers, "vit", tmp_path / "model")
    rename_weights(tmp_path / "model", "embeddings")
    with pytest.raises(TdgError, match="its file lacks 4 weights"):
        sound_and_faulty_encoded(Encoder(name), tmp_path)


@pytest.mark.parametrize("side", [0, 16])
@pytest.mark.parametrize("kind", ["dinov2", "resnet", "vit"])
def test_a_fault_at_the_edge_of_a_picture_is_seen(kind, side, transformers, tmp_path):
    encoder = Encoder(image_model(transformers, kind, tmp_path / "model"), side=side)
    sound, faulty = sound_and_faulty_encoded(encoder, tmp_path)
    assert np.abs(sound - faulty).max() > 1e-4


@pytest.mark.parametrize("kind", ["dinov2", "resnet"])
def test_a_cropping_encoder_sees_only_the_centre_and_has_its_own_cache(kind, transformers, tmp_path):
    name = image_model(transformers, kind, tmp_path / "model")
    sound_and_faulty_encoded(Encoder(name), tmp_path)
    sound, faulty = sound_and_faulty_encoded(Encoder(name, crop=True), tmp_path)
    np.testing.assert_allclose(sound, faulty, atol=1e-6)
    assert len(list(cache_folder().glob("vectors/*"))) == 2
