"""HuffPost: under which of 11 sections did a headline appear? 2012 to May 2018 (Misra, 2022; Yao et al., 2022)."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task

from ._frames import GITHUB, class_column, date_column
from ._wild import MINILM, NETWORK, control, domains_of

SOURCE = f"{GITHUB}/namra2000/Big_Data_News_Category_Analysis/ef4682d78cd5abf605c647e774d549a91a27f8a0/output"
PART = "part-{:05}-1ce6f580-1bf2-40da-b378-d28561df5cf6-c000.snappy.parquet"
CHECKSUMS = (
    "b61c472e82f5298eb21044570d3ae9edfa7049873f7e2f9a63cbdf1813526513",
    "4530d14104346e8fcfb8128a9eeabf713b5a33676935605a1275cbb7ef4a36bf",
    "e4b1a294212d7b91f3e98dce27bcc6b5326b4cbe48a160f119cc5503f6494045",
    "91fdf202c2f772587abeb7ffc42ecb058b555fbeb38a9c624784234c8ace4366",
    "890affa68f0d04d7b3c2e68006c6073f6c537ca2169799a352147f9ed07b5814",
    "b70299bd2a837131a3b9f51151e69f32b357f67181e8c3e05b653dbe4fbc55ce",
    "640b2062aa18c6bf4f59af3edcd46ccfdafc683ea08882427268290056da76ef",
    "11aa85c9d99b8f3b635b9d15c5249ecc4ae17efaa04748d0c69e7a3388a654bb",
    "d50d3ee2f01d5d06969a51aff8943324503f0be96ac7bf8594b82dadd3a2278a",
    "f8f5c385d580ac5fe8ac5705904c72639c036d8362960b78b45406e0bd16977f",
    "7dde071af1f5f7efeb007735c42fb3a36f6b81b397592419a23da190bbf60743",
    "7f471cb888716297cc762ab7b4cdf90402d70e43ec81e24aed484a7d21cb006d",
)
SECTIONS = (
    *("BLACK VOICES", "BUSINESS", "COMEDY", "CRIME", "ENTERTAINMENT", "IMPACT"),
    *("QUEER VOICES", "SCIENCE", "SPORTS", "TECH", "TRAVEL"),
)
LAST_DAY = "2018-05-26"


def by_half_year(*parts: Path) -> list[Domain]:
    return _domains(parts, 2)


def by_year(*parts: Path) -> list[Domain]:
    return _domains(parts, 1)


def _domains(parts: tuple[Path, ...], periods_a_year: int) -> list[Domain]:
    table = pd.concat(pd.read_parquet(path, columns=["category", "headline", "date"]) for path in parts)
    table = table.assign(date=pd.to_datetime(table["date"]), headline=table["headline"].fillna("").str.lower())
    table = table[table["category"].isin(SECTIONS) & (table["date"] <= LAST_DAY)].sort_values("date", kind="stable")
    period = table["date"].dt.year + (table["date"].dt.month - 1) * periods_a_year // 12 / periods_a_year
    return domains_of(table["headline"], table["category"].map(SECTIONS.index), period, table["date"])


HUFFPOST = Recipe(
    name="huffpost",
    label="HuffPost",
    task=Task("classification", (0,), SECTIONS, NETWORK),
    domain_count=13,
    build=by_half_year,
    files=tuple(
        DataFile(f"wild/huffpost/{PART.format(n)}", sha256, (f"{SOURCE}/sentiment_output.parquet/{PART.format(n)}",))
        for n, sha256 in enumerate(CHECKSUMS)
    ),
    columns=(Column("headline", "text", encoder=MINILM), date_column(), class_column("category")),
    order=60,
    group="wild",
    final_periods={"wild": 5},
)
HUFFPOST_WORDS = control(HUFFPOST)
# As Wild-Time's Eval-Fix: trained to the end of 2015, and scored by year.
HUFFPOST_YEARLY = replace(
    HUFFPOST,
    name="huffpost-yearly",
    label="HuffPost by year",
    domain_count=7,
    build=by_year,
    order=66,
    group="",
    final_periods={"wild": 3},
    origin=3,
)
HUFFPOST_YEARLY_WORDS = replace(control(HUFFPOST_YEARLY), group="")
