"""A saved model's file: one line with the format and a checksum, then safetensors.

See docs/reference/model-format.md.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from tdgbench.core.saving import json_number
from tdgbench.core.stages import Arrays
from tdgbench.errors import TdgError
from tdgbench.hashing import digest
from tdgbench.store.migrations import require_known_format
from tdgbench.store.migrations.models import upgraded_model

FORMAT = 3
_MAGIC = b"tdgbench-model"
_DESCRIPTION = "description"
MALFORMED = (msgspec.MsgspecError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)

Part = TypeVar("Part")


def described(part: object, arrays: Arrays) -> Any:
    """Dataclasses as JSON values. Each array is added to `arrays`, and its key stands in its place."""

    def plain(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return json_number(value)
        arrays[key := digest(value)] = value  # so that the fits of a model store their common history once
        return key

    return msgspec.to_builtins(part, str_keys=True, enc_hook=plain)


def rebuilt(kind: type[Part], description: Any, arrays: Arrays) -> Part:
    """The reverse of `described`. It raises one of `MALFORMED` for what does not have the types of `kind`."""
    return msgspec.convert(description, kind, str_keys=True, dec_hook=lambda _, key: arrays[key])


def model_bytes(description: dict[str, Any], arrays: Arrays) -> bytes:
    text = np.frombuffer(json.dumps(description, default=json_number).encode(), np.uint8)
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
        return upgraded_model(description, arrays, int(fields[1]))
    except (safetensors.SafetensorError, *MALFORMED) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None


def damaged(path: Path, cause: str) -> TdgError:
    return TdgError(f"the model {path} is damaged ({cause}); restore it from a copy, or fit it again")
