"""Tennis: does the better-ranked man win the match? By season from 2012 to 2024 (Sackmann, CC BY-NC-SA 4.0)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._recipe import in_years, survey_table, within

SOURCE = f"{GITHUB}/JeffSackmann/tennis_atp/5b6263dc487b4fa4fa35326764bc9b0215042a42"
CHECKSUMS = {
    2012: "03f03612691af370c9c47939dde4202d9858e05ea044367388115e627d4d13f3",
    2013: "9e1e3b124ac22c1b840118f78475a910cb2ea68684289581f70b54a022f2832c",
    2014: "7c102ee3b0da1fee59edc6a5f280eb0784ac0bad69988583f65791dcb7084177",
    2015: "20c1f723df86b367f3ec205bbda3d8a7163fa6d4e46dcfda15095e24965bc5ed",
    2016: "86dda3871cb79d3226a047774c8fc97b86267cfe96709dea832a347dfbf81684",
    2017: "4bb295788c37487b120cd39171d413cef0ebc6f4c2d9fa40b7261f5143f3719f",
    2018: "0363dc6012190f337fcf34b4ca443634f192c4670cc6c14c94342a54b9adf7eb",
    2019: "7f1a21451ff622bb0c6a09690898db46d51e59dcdf08086d369753822e1d5478",
    2020: "985a917b72d5efb7dd5ef9df8ecc58c637ed6b88561ccad364653af71ac12da0",
    2021: "b9b1d31a4b0b9273b8f338cbb1347c5a847ad2361334ec760a286f5990fba347",
    2022: "7190042565ab8400e74f44fda60700acb36ddf3c82d393f331a07589e05b5f52",
    2023: "9b9671aa7c8156e74c2e4466675b7ed4e762bb8a58b7237a30daefd84ffceff5",
    2024: "73aec32247a0db68d8aa8fd8003eefea132905177f1cb145502d9215b53311be",
}
FILES = [
    DataFile(f"survey/tennis/atp_matches_{season}.csv", checksum, (f"{SOURCE}/atp_matches_{season}.csv",))
    for season, checksum in CHECKSUMS.items()
]


def read(*paths: Path) -> pd.DataFrame:
    seasons = [pd.read_csv(path).assign(season=season) for season, path in zip(CHECKSUMS, paths, strict=True)]
    table = pd.concat(seasons, ignore_index=True).dropna(subset=["winner_rank", "loser_rank", "score"])
    is_walkover = table["score"].str.contains("W/O|Walkover")
    table = table[~is_walkover & (table["winner_rank"] != table["loser_rank"])].copy()
    # The file names the players as winner and loser, which is the label.
    won = table["winner_rank"] < table["loser_rank"]
    for name in ("rank", "rank_points", "age", "ht", "hand"):
        table[f"high_{name}"] = table[f"winner_{name}"].where(won, table[f"loser_{name}"])
        table[f"low_{name}"] = table[f"loser_{name}"].where(won, table[f"winner_{name}"])
    for name in ("high_ht", "low_ht"):
        table[name] = table[name].where(table[name] > 140)
    table["high_wins"] = won
    table["date"] = pd.to_datetime(table["tourney_date"].astype(str), format="%Y%m%d")
    table["time"] = within(table["season"], in_years(table["date"]))  # A season can open in December.
    return table


TENNIS = survey_table(
    "tennis",
    read,
    FILES,
    periods=13,
    target="high_wins",
    classes=("no", "yes"),
    numbers=[
        "high_rank",
        "low_rank",
        "high_rank_points",
        "low_rank_points",
        "high_age",
        "low_age",
        "high_ht",
        "low_ht",
        "best_of",
    ],
    categories=["high_hand", "low_hand", "surface", "tourney_level", "round"],
)
