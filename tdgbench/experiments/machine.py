"""What a record says of the machine that made it, since scores repeat exactly only on the same one."""

import contextlib
import ctypes
import functools
import importlib.metadata
import platform
import re
import sys
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "torch", "torchsde", "pot", "scikit-learn", "lightgbm")
ENCODER_LIBRARIES = ("transformers", "sentence-transformers")
_RESET_PEAK = "5"  # As written to /proc/self/clear_refs; see proc(5).


def library_versions(further: tuple[str, ...] = ()) -> dict[str, str]:
    """Return the versions of Python, of the libraries that every run may use, and of any `further` ones."""
    versions = {"python": platform.python_version()}
    return versions | installed_versions(("tdgbench", *LIBRARIES, *further))


def deciding_versions(further: tuple[str, ...] = ()) -> dict[str, str]:
    """Return the versions whose change may change a result. The code of tdgbench itself has its fingerprints."""
    return installed_versions((*LIBRARIES, *further))


@functools.cache
def installed_versions(names: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in names:
        with contextlib.suppress(ImportError, KeyError, OSError, TypeError):  # It is absent, or its metadata damaged.
            versions[name] = importlib.metadata.version(name)
    return versions


@functools.cache
def processor() -> str:
    """Linux alone does not tell `platform` its processor's model."""
    description = Path("/proc/cpuinfo")
    model = description.exists() and re.search(r"^model name\s*: (.+)$", description.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor() or platform.machine()


class MemoryGauge:
    """Measures how far the process's resident memory rises from now on. Only Linux can start such a measure anew."""

    def __init__(self) -> None:
        self.start: int | None = None
        with contextlib.suppress(OSError):
            if sys.platform == "linux":
                _release_freed_memory()
                Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
                self.start = _peak_bytes()

    def added_at_peak(self) -> int | None:
        return None if self.start is None else max(0, _peak_bytes() - self.start)


def _release_freed_memory() -> None:
    """What an earlier run freed is still resident, and would hide this run's first allocations."""
    library = ctypes.CDLL(None)
    if hasattr(library, "malloc_trim"):
        library.malloc_trim(0)


def _peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
