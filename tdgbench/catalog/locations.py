"""Whose file is this: the harness's, a library's or the user's?"""

import sysconfig
from pathlib import Path

HARNESS = Path(__file__).parents[1]
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def is_library(path: Path) -> bool:
    """Libraries may also come from outside this environment, as with `pip install --user` or a cluster's modules."""
    return path.is_relative_to(STANDARD_LIBRARY) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
