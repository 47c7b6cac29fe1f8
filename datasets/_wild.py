"""What the data sets of text and images share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tdgbench import Backbone, Domain, Encoder, Recipe, domains_by_period

MINILM = Encoder("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
DINOV2 = Encoder("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", side=112)
NETWORK = Backbone((128,), dropout=0.2)


def domains_of(cells: pd.Series, y: pd.Series, period: pd.Series, dates: pd.Series) -> list[Domain]:
    """The column `cells` is the only input."""
    texts = {str(cells.name): cells.to_numpy(object)}
    no_inputs = np.empty((len(y), 0))
    return domains_by_period(no_inputs, y.to_numpy(np.int64), period.to_numpy(np.float64), texts=texts, dates=dates)


def control(recipe: Recipe) -> Recipe:
    """The same rows with no pretrained encoder, so that the features have seen only the sources."""
    plain = "pixels" if recipe.columns[0].kind == "image" else "words"
    return replace(
        recipe,
        name=f"{recipe.name}-{plain}",
        label=f"{recipe.label}, {plain}",
        columns=(replace(recipe.columns[0], encoder=None), *recipe.columns[1:]),
        group="wild-control",
        order=recipe.order + 10,
    )
