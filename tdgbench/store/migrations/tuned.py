"""Earlier formats of tuned settings."""

from tdgbench.store.migrations import Stored


def upgraded_tuned(entry: Stored, version: int) -> Stored:
    return entry | {"from_older_format": version < 2}
