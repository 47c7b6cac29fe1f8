"""Hashes that are the same in every process."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np


def digest(*values: object) -> str:
    """A hash of nested JSON values, dataclasses and arrays that is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_canonical).encode()).hexdigest()[:24]


def _canonical(value: Any) -> object:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray) and value.dtype == object:  # its memory holds addresses
        return value.tolist()
    if isinstance(value, np.ndarray) and value.dtype.kind == "M":  # dates offer no view of their memory
        return [str(value.dtype), value.astype(np.int64)]
    if hasattr(value, "indptr"):  # a sparse array
        return [value.shape, value.data, value.indices, value.indptr]
    if isinstance(value, np.ndarray):
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).reshape(-1).data).hexdigest()]
    if isinstance(value, np.generic):
        return value.item()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return getattr(value, "__qualname__", None) or repr(value)  # a function's repr holds its address
