"""What a record says of the machine that made it, since scores repeat exactly only on the same one."""

import contextlib
import functools
import importlib.metadata
import platform
import re
from pathlib import Path

LIBRARIES = ("tdgbench", "numpy", "scipy", "torch", "torchsde", "pot", "scikit-learn", "lightgbm")


@functools.cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(ImportError, KeyError, OSError, TypeError):  # absent, or with damaged metadata
            versions[name] = importlib.metadata.version(name)
    return versions


@functools.cache
def processor() -> str:
    """Linux alone does not tell `platform` its processor's model."""
    description = Path("/proc/cpuinfo")
    model = description.exists() and re.search(r"^model name\s*: (.+)$", description.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor() or platform.machine()
