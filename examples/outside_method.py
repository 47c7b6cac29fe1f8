"""A row for the leaderboard from a method that tdgbench does not run: extra trees, with the time as an input.

python examples/outside_method.py drift validation results/develop    # develop on the periods before the final ones
python examples/outside_method.py drift rolling results/extra-trees   # then run the final test once
make site ROWS=results/extra-trees
"""

import sys
import time

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import tdgbench


def with_time(x: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.column_stack([x.reshape(len(x), -1), times])


def run(suite: str, protocol: str, out: str) -> None:
    for window in tdgbench.windows("extra-trees", suite=suite, protocol=protocol, out=out, label="ExtraTrees"):
        start = time.process_time()
        x = np.concatenate([with_time(source.x, source.times) for source in window.sources])
        y = np.concatenate([source.y for source in window.sources])
        forest = ExtraTreesClassifier if window.task.is_classification else ExtraTreesRegressor
        model = forest(30, min_samples_leaf=3, max_features=0.5, random_state=window.seed).fit(x, y)
        seconds = time.process_time() - start
        predict = model.predict_proba if window.task.is_classification else model.predict
        for target in window.targets:
            target.submit(predict(with_time(target.x, target.times)), ids=target.ids, seconds=seconds)
    print(tdgbench.report(out, with_reference=True))


if __name__ == "__main__":
    run(*sys.argv[1:])
