"""UN votes: how did the United States vote on a resolution? 15 spans of five years from 1945 (Voeten, 2013)."""

import warnings
from pathlib import Path

import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task
from tdgbench.disk import cache_folder, write_atomically

from ._frames import GITHUB, class_column, date_column
from ._wild import MINILM, NETWORK, control, domains_of

SOURCE = f"{GITHUB}/dgrtwo/unvotes/7eb7034314ff79c49c9e0785fcd9d216fa04cf14/data"
CHECKSUMS = {
    "un_roll_calls.rda": "ff2070ae600cfd32176c6d149637306b9b677d6b910f48bec59a15357d673b4b",
    "un_votes.rda": "cf814a48bc536e8f87f8e027942ac515fe6aae9d63cd71dd88ed718b14887e87",
}
VOTES = ("yes", "abstain", "no")
FIRST_YEAR, YEARS, PERIODS = 1945, 5, 15


def build(roll_calls: Path, votes: Path) -> list[Domain]:
    table = _read(roll_calls).merge(_votes_of_the_us(votes), on="rcid").sort_values(["date", "rcid"])
    table["date"] = pd.to_datetime(table["date"], unit="D")
    table["period"] = (table["date"].dt.year - FIRST_YEAR) // YEARS
    table = table[table["period"] < PERIODS]
    text = (table["short"].fillna("") + ". " + table["descr"].fillna("")).str.lower().rename("resolution")
    return domains_of(text, table["vote"].map(VOTES.index), FIRST_YEAR + YEARS * table["period"], table["date"])


def _votes_of_the_us(path: Path) -> pd.DataFrame:
    """Reading all the countries' votes is slow, so these are kept."""
    kept = cache_folder() / "built" / f"un-votes-{CHECKSUMS['un_votes.rda'][:16]}.csv"
    if not kept.exists():
        votes = _read(path)
        write_atomically(kept, votes.loc[votes["country_code"] == "US", ["rcid", "vote"]].to_csv(index=False).encode())
    return pd.read_csv(kept)


def _read(path: Path) -> pd.DataFrame:
    import rdata

    in_days = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": lambda days, _: days}
    with warnings.catch_warnings(action="ignore"):  # of R's classes that rdata reads as plain tables
        return rdata.read_rda(path, constructor_dict=in_days)[path.stem]


UN_VOTES = Recipe(
    name="un-votes",
    label="UN votes",
    task=Task("classification", (0,), VOTES, NETWORK),
    domain_count=PERIODS,
    build=build,
    files=tuple(DataFile(f"wild/un-votes/{name}", own, (f"{SOURCE}/{name}",)) for name, own in CHECKSUMS.items()),
    columns=(Column("resolution", "text", encoder=MINILM), date_column(), class_column("vote")),
    order=63,
    group="wild",
)
UN_VOTES_WORDS = control(UN_VOTES)
