"""Earlier formats of run records."""

from tdgbench.store.migrations import Stored


def former_record_name(target: int, seed: int) -> str:
    """Format 1 named neither the protocol nor the horizon."""
    return f"t{target}-s{seed}.json"


def upgraded_record(stored: Stored, version: int) -> Stored:
    """Return the record's JSON in today's format.

    Format 1 has one score; its others come from the rows' losses, which `folders` reads. Format 3 only adds fields,
    whose defaults say that nothing is known, so a record of format 2 can be confirmed by a probe alone.
    """
    if version < 2 and stored["status"] == "ok":
        return stored | {"scores": {stored["metric"]: stored["value"]}}
    return stored
