"""Running a pretrained model: text through sentence-transformers, and images through transformers."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tdgbench.core.seeding import borrowed_generators
from tdgbench.encoders.files import Found, first_line
from tdgbench.encoders.images import Cell, picture
from tdgbench.errors import TdgError

Encode = Callable[[Sequence[Any]], np.ndarray]  # (cells, width)
SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
IMAGES_AT_ONCE = 32


@functools.lru_cache(maxsize=2)
def loaded(found: Found, device: str) -> Encode:
    with _blamed(found, "be loaded"), _quietly(), borrowed_generators():
        encode = (_for_images if found.kind == "image" else _for_text)(found, device)

    def checked(cells: Sequence[Any]) -> np.ndarray:
        with _blamed(found, f"encode this {found.kind}"):
            vectors = np.asarray(encode(cells), np.float32)
        if not np.isfinite(vectors).all():
            raise TdgError(f"the encoder {found.encoder} gave NaN or infinity; choose another")
        return vectors

    return checked


def _for_text(found: Found, device: str) -> Encode:
    """A model that was not made for sentences gives the mean of its tokens' vectors."""
    from sentence_transformers import SentenceTransformer

    for part in (path.parent for path in found.folder.rglob("pytorch_model.bin")):
        if not any(part.glob("*.safetensors")):
            raise TdgError(f"its part {part.name} has no safetensors weights")
    weights = {"use_safetensors": True, "dtype": "float32"}
    model = SentenceTransformer(str(found.folder), device=device, model_kwargs=weights, **SAFELY)
    return lambda cells: np.asarray(model.encode(list(cells), show_progress_bar=False))


def _for_images(found: Found, device: str) -> Encode:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(found.folder, **SAFELY)
    model, loading = AutoModel.from_pretrained(
        found.folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **SAFELY
    )
    # A classifier's file has no weights for the pooling layer, which would be drawn at random.
    if untrained := [name for name in loading["missing_keys"] if not name.startswith("pooler.")]:
        raise TdgError(f"its file lacks weights, such as {untrained[0]}")
    model, side = getattr(model, "vision_model", model).to(device).eval(), found.encoder.side
    scaled = {"size": {"height": side, "width": side}, "do_center_crop": False} if side else {}

    @torch.inference_mode()
    def batch(cells: Sequence[Cell]) -> np.ndarray:
        pixels = [processor(picture(cell), return_tensors="pt", **scaled)["pixel_values"] for cell in cells]
        outputs = model(pixel_values=torch.cat(pixels).to(device))
        pooled = None if loading["missing_keys"] else outputs.get("pooler_output")
        return (outputs.last_hidden_state[:, 0] if pooled is None else pooled).flatten(1).cpu().numpy()

    return lambda cells: np.vstack([batch(cells[n : n + IMAGES_AT_ONCE]) for n in range(0, len(cells), IMAGES_AT_ONCE)])


@contextlib.contextmanager
def _blamed(found: Found, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, TdgError) and action != "be loaded":
            raise
        cause = str(error) if isinstance(error, TdgError) else first_line(error)
        raise TdgError(f"the encoder {found.encoder} could not {action} ({cause})") from error


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Loading draws a bar and lists the weights that go unused."""
    from transformers.utils import logging as theirs

    with contextlib.ExitStack() as stack:
        if theirs.is_progress_bar_enabled():
            stack.callback(theirs.enable_progress_bar)
            theirs.disable_progress_bar()
        for logger in map(logging.getLogger, ("transformers", "sentence_transformers")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
