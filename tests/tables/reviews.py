"""Tables with text and images whose right answers are known."""

import numpy as np
import pandas as pd
from PIL import Image

GOOD, BAD = ["great", "lovely", "superb", "fine"], ["awful", "broken", "poor", "rude"]
FILLER = [
    "the",
    "a",
    "parcel",
    "came",
    "on",
    "monday",
    "and",
    "it",
    "was",
    "quite",
    "very",
    "shop",
    "staff",
    "my",
    "order",
    "box",
    "really",
]


def reviews(rows=600, seed=0, start="2020-01-01"):
    """One word of the note says whether the customer is `happy`. `score` is 5 for that, plus 3 × `items`."""
    rng = np.random.default_rng(seed)
    happy, items = rng.random(rows) < 0.5, rng.uniform(0, 2, rows).round(2)
    notes = [" ".join(rng.permutation([*rng.choice(FILLER, 5), rng.choice(GOOD if own else BAD)])) for own in happy]
    dates = pd.Timestamp(start) + pd.to_timedelta(np.sort(rng.integers(180, size=rows)), "D")
    table = pd.DataFrame({"date": dates, "note": notes, "items": items, "happy": np.where(happy, "yes", "no")})
    return table.assign(score=5.0 * happy + 3 * items)


def photos(folder, rows=60, seed=0):
    """Noisy pictures that are mostly red or mostly blue, in `folder`/photos; the table has their relative paths."""
    rng, table = np.random.default_rng(seed), reviews(rows, seed)[["date"]]
    table["colour"], table["photo"] = ["red", "blue"] * (rows // 2), [f"photos/{seed}-{n}.png" for n in range(rows)]
    (folder / "photos").mkdir(exist_ok=True, parents=True)
    for colour, path in zip(table.colour, table.photo, strict=True):
        pixels = rng.integers(60, size=(20, 24, 3)) + ([180, 0, 0] if colour == "red" else [0, 0, 180])
        Image.fromarray(pixels.astype(np.uint8)).save(folder / path)
    return table
