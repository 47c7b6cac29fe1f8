"""Each method's error over the better naive rule's: python scripts/panel_ratios.py FOLDER

FOLDER has runs on data sets with series, with both naive rules among its methods.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench.lineup import NAIVE
from tdgbench.store.folders import read_records


def main(folder: Path) -> None:
    records = [r for r in read_records(folder)[0] if r.value is not None]
    regressions = sorted({r.dataset for r in records if "mae" in r.scores})
    scores = [(r.method, r.dataset, r.horizon, r.value) for r in records]
    for horizon, runs in pd.DataFrame(scores, columns=["method", "dataset", "horizon", "value"]).groupby("horizon"):
        errors = runs.pivot_table("value", "method", "dataset")
        ratios = errors / errors.loc[list(NAIVE)].min()
        means = {"all": ratios, "regressions": ratios.filter(regressions)}
        ratios = ratios.assign(**{name: np.exp(np.log(own).mean(axis=1, skipna=False)) for name, own in means.items()})
        print(f"\nHorizon {horizon}\n\n{ratios.sort_values(list(means)[::-1]).to_markdown(floatfmt='.3f')}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
