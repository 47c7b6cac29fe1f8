"""NFL: does the home side win an American football game? By two seasons from 1961 to 2020 (FiveThirtyEight)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_years, survey_table, within

SOURCE = f"{GITHUB}/fivethirtyeight/nfl-elo-game/fbec1afa38ece5befe24fb21be8ddba8eb160fe6"
FILE = DataFile(
    "survey/nfl/nfl_games.csv",
    "af16cf3c5848393057fad07feea278f0a85ab7b57ddbfe42ed96b5c80e7d519d",
    (f"{SOURCE}/data/nfl_games.csv",),
)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, parse_dates=["date"])
    sides = [table.assign(team=table["team1"]), table.assign(team=table["team2"])]
    games = pd.concat(sides, keys=[1, 2]).sort_values("date", kind="stable")
    rest = games.groupby(["team", "season"])["date"].diff().dt.days
    table["rest1"] = rest.loc[1]
    table["rest2"] = rest.loc[2]
    table["day"] = (table["date"] - table.groupby("season")["date"].transform("min")).dt.days
    table["home_wins"] = table["result1"] == 1
    seasons = within(table["season"], in_years(table["date"]) - 0.5)  # A season lies between two first days of July.
    table["time"] = (seasons - 1961) / 2
    return table[(table["season"] >= 1961) & (table["result1"] != 0.5)]


NFL = survey_table(
    "nfl",
    read,
    [FILE],
    periods=30,
    target="home_wins",
    classes=("no", "yes"),
    numbers=["elo1", "elo2", "neutral", "playoff", "rest1", "rest2", "day"],
)
