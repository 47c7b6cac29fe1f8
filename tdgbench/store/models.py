"""A saved model's file: one line with the format and a checksum, then safetensors. See docs/model-format.md."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from tdgbench.core.stages import Arrays
from tdgbench.errors import TdgError
from tdgbench.storage import require_known_format

FORMAT = 2
_MAGIC = b"tdgbench-model"
_DESCRIPTION = "description"


def model_bytes(description: dict[str, Any], arrays: Arrays) -> bytes:
    text = np.frombuffer(json.dumps(description, default=_plain).encode(), np.uint8)
    body = safetensors.numpy.save({name: np.array(a, order="C") for name, a in (arrays | {_DESCRIPTION: text}).items()})
    return b"%s %d %s\n%s" % (_MAGIC, FORMAT, hashlib.sha256(body).hexdigest().encode(), body)


def read_model(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        with path.open("rb") as file:
            head = file.readline(200)
            body = file.read() if head.startswith(_MAGIC) else None
    except OSError as error:
        raise TdgError(f"cannot read the model {path}: {error.strerror}") from None
    if body is None:
        raise TdgError(f"{path} is not a tdgbench model; make one with `tdgbench fit`")
    fields = re.fullmatch(rb" (\d+) (.*)\n", head.removeprefix(_MAGIC))
    if fields:
        require_known_format(path, int(fields[1]), FORMAT)
    if not fields or fields[2] != hashlib.sha256(body).hexdigest().encode():
        raise damaged(path, "its checksum does not match")
    try:
        arrays = {name: array.copy() for name, array in safetensors.numpy.load(body).items()}
        description = json.loads(arrays.pop(_DESCRIPTION).tobytes())
        return _from_format_1(description, arrays) if int(fields[1]) == 1 else (description, arrays)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None


def damaged(path: Path, cause: str) -> TdgError:
    return TdgError(f"the model {path} is damaged ({cause}); restore it from a copy, or fit it again")


def _from_format_1(description: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Every method then took encoded numbers, with no bounds and no mean labels. Only networks knew their times."""
    unbounded = np.full(len(arrays["preprocessing/numeric"]), np.inf)
    added = {"native": np.array(False), "low": -unbounded, "high": unbounded}
    added |= {"averaged": np.empty((0, 2)), "means": np.empty((0, 0))}
    table = description["table"] | {"label_type": {}, "first_format": True}
    return description | {"source_times": [], "table": table}, arrays | {
        f"preprocessing/{name}": a for name, a in added.items()
    }


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"JSON cannot hold {type(value).__name__}")
