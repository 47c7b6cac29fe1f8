"""A submission to the leaderboard: a folder of results, and a file in which its authors describe the method."""

import re
from pathlib import Path

import msgspec

from tdgbench.errors import TdgError
from tdgbench.store.folders import read_records, result_folders
from tdgbench.store.migrations import require_known_format
from tdgbench.store.records import Record

FILE, FORMAT = "submission.toml", 1
TEMPLATE = """\
method = "my-method"
authors = "Who made it"
code = "https://example.org/where-the-code-is"
search = "How its settings were chosen: on which periods, and with how many trials."
"""


class Description(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    method: str
    authors: str
    code: str
    search: str
    format: int = FORMAT


def read_description(folder: Path) -> Description:
    if not (path := folder / FILE).is_file():
        raise TdgError(f"{path} is missing. Write it like this:\n\n{TEMPLATE}")
    try:
        description = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Description)
    except UnicodeDecodeError:
        raise TdgError(f"{path} is not UTF-8 text; save it as that") from None
    except msgspec.MsgspecError as error:
        raise TdgError(f"{path} cannot be read: {error}. Write it like this:\n\n{TEMPLATE}") from None
    require_known_format(path, description.format, FORMAT)
    for name in ("method", "authors", "search"):
        if not getattr(description, name).strip():
            raise TdgError(f"{path}: {name} is empty")
    if not re.fullmatch(r"https?://\S+", description.code):
        raise TdgError(f"{path}: code must be an address that starts with https://, not {description.code!r}")
    return description


def results_below(root: Path) -> dict[Path, list[Record]]:
    """The records of `root` and of all its sub-folders, less those of oracles and searches."""
    found = {}
    for folder in result_folders(root):
        records, damaged = read_records(folder)
        if damaged:
            raise TdgError("\n".join(damaged))
        found[folder] = [record for record in records if not record.oracle]
    if not any(found.values()):
        raise TdgError(f"there are no run records in {root}")
    return found
