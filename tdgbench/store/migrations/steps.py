"""The feature steps of saved models before format 4."""

import numpy as np

from tdgbench.core.stages import Arrays
from tdgbench.store.migrations import Stored

# For each part of the history, its fields' present names and their earlier ones.
_EFFECTS = {
    "is_proportional": "proportional",
    "profiles": "profiles",
    "visits": "visits",
    "moments": "moments",
    "coefficients": "sizes",
}
_SEASONS = {"last_cycle": "latest", "indices": "deviations", "visits": "visits"}
_SMOOTHERS = {name: name for name in ("levels", "drifts", "losses", "shared_losses")}
_JUMPS = {"peaks": "peaks", "run_lengths": "runs", "pending_peaks": "pending"}
_VALUES = {
    "fixed_unit": "fixed_unit",
    "usual_rows": "rows",
    "recent_mean": "mean",
    "lifetime_mean": "lifetime",
    "usual_error": "error",
    "lags": "lags",
    "pooled_median": "centre",
    "pooled_deviation": "spread",
    "shared_error": "shared_error",
    "error_periods": "judged",
}
_CLASSES = {"classes": "classes", "shares": "shares", "pooled_shares": "pooled"}


def upgraded_steps(steps: list[tuple[str, Stored]], arrays: Arrays) -> list[tuple[str, Stored]]:
    """Return a fit's steps with today's fields. The arrays that those need are added to `arrays`."""
    upgraded = []
    for name, fields in steps:
        if name == "History":
            fields = _history(fields, arrays)
        upgraded.append((name, fields))
    return upgraded


def _history(old: Stored, arrays: Arrays) -> Stored:
    series = old["series"]
    history = {
        "index": {"codes": series["codes"], "keys": series["keys"]},
        "periods": series["periods"],
        "slot_columns": series["slots"],
        "names": old["names"],
        "dropped": old["dropped"],
        "standardisation": old["standard"],
    }
    if old["values"]:
        history["values"] = _any_forecaster(old["values"], series, arrays) | _value_forecaster(old["values"], arrays)
    else:
        history["classes"] = _any_forecaster(old["shares"], series, arrays) | _renamed(old["shares"], _CLASSES)
    return history


def _any_forecaster(old: Stored, series: Stored, arrays: Arrays) -> Stored:
    by_phase = arrays[old["by_phase"]]
    return {
        "inputs": {
            "places": series["inputs"],
            "switch_count": len(arrays[series["switches"]]),
            "shifts": series["low"],
            "scales": series["step"],
            "means": old["effects"]["usual"],
        },
        "periods_seen": old["seen"],
        "last_period": old["newest"],
        "last_value": _added(by_phase[:, -1], arrays),
        "last_by_phase": _added(by_phase[:, :-1], arrays),
        "last_by_slot": old["effects"]["latest"],
    }


def _value_forecaster(old: Stored, arrays: Arrays) -> Stored:
    slopes, slope_counts = arrays[old["seasons"]["slopes"]].T
    seasons = {"slopes": _added(slopes, arrays), "slope_counts": _added(slope_counts, arrays)}
    shared_drift, drift_periods = arrays[old["smoothers"]["shared_drift"]]
    smoothers = {"shared_drift": float(shared_drift), "drift_periods": int(drift_periods)}
    return _renamed(old, _VALUES) | {
        "effects": _renamed(old["effects"], _EFFECTS),
        "seasons": _renamed(old["seasons"], _SEASONS) | seasons,
        "smoothers": _renamed(old["smoothers"], _SMOOTHERS) | smoothers,
        "jumps": _renamed(old["jumps"], _JUMPS),
    }


def _renamed(old: Stored, names: dict[str, str]) -> Stored:
    return {name: old[old_name] for name, old_name in names.items()}


def _added(array: np.ndarray, arrays: Arrays) -> str:
    """Add an array to the model's, and return the key that stands for it."""
    key = f"upgraded/{len(arrays)}"
    arrays[key] = array.copy()
    return key
