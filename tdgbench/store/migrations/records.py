"""Earlier formats of run records."""

from tdgbench.store.migrations import Stored


def former_record_name(target: int, seed: int) -> str:
    """Format 1 named neither the protocol nor the horizon."""
    return f"t{target}-s{seed}.json"


def upgraded_record(stored: Stored, version: int) -> Stored:
    """Format 1 has one score. Its others come from the rows' losses, which `folders` reads."""
    return (
        stored | {"scores": {stored["metric"]: stored["value"]}} if version < 2 and stored["status"] == "ok" else stored
    )
