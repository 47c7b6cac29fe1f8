"""Movies: a film's mean rating on IMDb, by five years of release from 1930 to 2004 (Wickham's ggplot2movies)."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import first_day_of, survey_table

SOURCE = f"{GITHUB}/cran/ggplot2movies/213196d81a988f7e11ca84deac6f6900be790634"
FILE = DataFile(
    "survey/movies/movies.rda",
    "1b39fdb4acb941e444edd9992cc8a64e23fbdd3faca49cb473b6663320d72af4",
    (f"{SOURCE}/data/movies.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["log_length"] = np.log(table["length"])
    table["date"] = first_day_of(table["year"])
    table["time"] = (table["year"] + 0.5) / 5
    return table[table["year"].between(1930, 2004)]


MOVIES = survey_table(
    "movies",
    read,
    [FILE],
    periods=15,
    target="rating",
    unit="points",
    numbers=["log_length", "Action", "Animation", "Comedy", "Drama", "Documentary", "Romance", "Short"],
)
