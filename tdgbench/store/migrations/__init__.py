"""Every earlier format, turned into the current one as a file is opened. The rest of the code knows one format.

Each `upgraded_` function takes the file's JSON and its format's number. docs/reference/formats.md lists what differs.
"""

from pathlib import Path
from typing import Any

from tdgbench.errors import TdgError

Stored = dict[str, Any]


def require_known_format(path: Path, found: int, newest: int) -> int:
    if found > newest:
        raise TdgError(f"{path} has format {found}, but this tdgbench reads up to format {newest}; upgrade tdgbench")
    return found
