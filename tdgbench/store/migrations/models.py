"""Earlier formats of saved models."""

import numpy as np

from tdgbench.core.stages import Arrays
from tdgbench.store.migrations import Stored
from tdgbench.store.migrations.steps import upgraded_steps


def upgraded_model(stored: Stored, arrays: Arrays, version: int) -> tuple[Stored, Arrays]:
    """Before format 3, one set of arrays did the work of all the feature steps, and a model had one fit."""
    if version >= 3:
        return stored | {"fits": [f | {"steps": upgraded_steps(f["steps"], arrays)} for f in stored["fits"]]}, arrays

    def below(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): key for key in arrays if key.startswith(prefix)}

    arrays = {"experience/ranges": np.empty((0, 2))} | arrays
    steps, errors = _steps(stored, arrays), list[Stored]()
    while own := below(f"experience/{len(errors) + 1}/"):
        errors.append(own)
    fit = {"reach": 1, "steps": steps, "source_times": stored.get("source_times", []), "arrays": below("state/")}
    return {
        **{key: stored[key] for key in ("method", "settings", "seed")},
        "task": {key: stored["task"][key] for key in ("kind", "classes", "backbone")},
        "scored_by": stored["task"].get("scored_by", ""),
        "table": _table(stored["table"], version),
        "fits": [fit | {"values": stored["state"]}],
        "horizon": int(arrays.get("experience/horizon", 0)),
        "ranges": "experience/ranges",
        "intervals": {"errors": errors, "floor": float(arrays.get("experience/floor", -np.inf))},
    }, arrays


def _table(table: Stored, version: int) -> Stored:
    def spelling(old: Stored) -> Stored:
        # Format 1 took a fiscal quarter for the calendar's of that name, so that is what its models have learnt.
        fiscal = old.get("fiscal", "") if version > 1 else "Q-DEC"
        return {"style": old["spelling"], "zone": old.get("zone", ""), "fiscal": fiscal, "delimiter": delimiter}

    timeline, delimiter = table["timeline"], table["delimiter"]
    layout = {
        "timeline": timeline | {"parts": [part | {"spelling": spelling(part)} for part in timeline["parts"]]},
        "columns": table["columns"],
        "spellings": list(map(spelling, table["columns"])),
        "na_values": table["na_values"],
    }
    periods = table["periods"] | {"calendar": timeline["calendar"]}
    return {"label_type": {}} | table | {"layout": layout, "periods": periods}


def _steps(stored: Stored, arrays: Arrays) -> list[tuple[str, Stored]]:
    """It adds the arrays that they need. Format 1 had no native encoding, no bounds and no mean labels."""
    old = {key.removeprefix("preprocessing/"): array for key, array in arrays.items()}
    table, classes = stored["table"], len(stored["task"]["classes"])

    def new(array: np.ndarray) -> str:
        arrays[key := f"upgraded/{len(arrays)}"] = array
        return key

    steps: list[tuple[str, Stored]] = [("Calendar", {"cycles": table["cycles"]})]
    if classes:
        steps.append(("Classes", {"present": new(np.arange(classes)), "count": classes}))
    else:
        steps.append(("Standardised", dict(zip(("mean", "deviation"), old["target"].tolist(), strict=True))))
    if not (table["columns"] or table["cycles"]):
        steps.append(("Placeholder", {}))

    levels, averaged = old["levels"].reshape(-1, 2), old.get("averaged", np.empty((0, 2)))  # of (column, code)
    known, counts, means = {}, {}, {}
    for column in dict.fromkeys([*levels[:, 0], *averaged[:, 0]]):
        indicated, many, key = levels[:, 0] == column, averaged[:, 0] == column, str(int(column))
        known[key], counts[key] = new(averaged[many, 1] if many.any() else levels[indicated, 1]), int(indicated.sum())
        if many.any():
            means[key] = new(old["means"][many])
    steps.append(("Codes", {"known": known}))
    if old.get("native"):
        return [*steps, ("Precision", {"double": bool(old.get("double"))})]
    numeric = "preprocessing/numeric"
    if "low" in old:
        bounds, recurring = {end: f"preprocessing/{end}" for end in ("low", "high")}, np.zeros(len(old["low"]), bool)
        steps.append(("WildInputs", {"columns": numeric, "bounds": bounds, "recurring": new(recurring)}))
    scales = {"columns": numeric} | {name: f"preprocessing/{name}" for name in ("fill", "shift", "scale")}
    return [*steps, ("Scales", scales), ("Indicators", {"counts": counts, "means": means})]
