"""Earlier formats of tuned settings."""

from tdgbench.store.migrations import Stored


def upgraded_tuned(entry: Stored, version: int) -> Stored:
    """Return an entry in today's format. The fields that formats 1 and 2 lack stay at the values that mean "unknown".

    Format 1 is older than every setting that has a `formerly` value.
    """
    if version < 2:
        return entry | {"from_older_format": True}
    return entry
