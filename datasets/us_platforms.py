"""US platforms: which party wrote a sentence? 18 elections from 1948 (The American Presidency Project)."""

import json
import re
from pathlib import Path

import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task

from ._frames import GITHUB, class_column, date_column
from ._wild import MINILM, NETWORK, control, domains_of

SOURCE = f"{GITHUB}/thisismattmiller/party-platform/992704afe851705355fa67c64130a6099a264bac"
CHECKSUMS = {
    "democrats.json": "7531b91ffc2bae602083769c77f33904a9d9af7923da0f6451df652994362846",
    "republicans.json": "65d10d8bb1cea26d287c84c00a7e7ca794d4f83b60f966fb0c6f4a9ba0639699",
}
BREAKS = re.compile(r'[\r\n]+|(?<=[.!?])\s+(?=[A-Z"])')
ELECTIONS = range(1948, 2017, 4)
FEWEST_WORDS, MOST_WORDS = 8, 80


def build(*parties: Path) -> list[Domain]:
    rows = [
        (platform["date"].strip(), party, " ".join(sentence.split()))
        for party, path in enumerate(parties)
        for platform in json.loads(path.read_bytes())
        for sentence in BREAKS.split(platform["text"])
        if FEWEST_WORDS <= len(sentence.split()) <= MOST_WORDS
    ]
    table = pd.DataFrame(rows, columns=["date", "party", "sentence"])
    table["date"] = pd.to_datetime(table["date"], format="%B %d, %Y")
    table = table.assign(year=table["date"].dt.year).drop_duplicates(["year", "sentence"])
    # The two documents of a year have no order in time, so neither may come last.
    table = table[table["year"].isin(ELECTIONS)].sample(frac=1, random_state=0)
    return domains_of(table["sentence"], table["party"], table["year"], table["date"])


US_PLATFORMS = Recipe(
    name="us-platforms",
    label="US platforms",
    task=Task("classification", (0,), ("Democrat", "Republican"), NETWORK),
    domain_count=len(ELECTIONS),
    build=build,
    files=tuple(DataFile(f"wild/us-platforms/{name}", own, (f"{SOURCE}/{name}",)) for name, own in CHECKSUMS.items()),
    columns=(Column("sentence", "text", encoder=MINILM), date_column(), class_column("party")),
    order=62,
    group="wild",
)
US_PLATFORMS_WORDS = control(US_PLATFORMS)
