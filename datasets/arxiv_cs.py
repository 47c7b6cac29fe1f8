"""arXiv CS: to which of eight fields of computer science does a title belong? 2007 to 2019 (Geiger, 2020)."""

from pathlib import Path

import pandas as pd

from tdgbench import Column, DataFile, Domain, Recipe, Task

from ._frames import GITHUB, class_column, date_column
from ._wild import MINILM, NETWORK, control, domains_of

SOURCE = f"{GITHUB}/staeiou/arxiv_archive/f043eb1d71da6ed2fb9eac63ab8707359ff606ea/processed_data/20200101/per_category"
CHECKSUMS = {
    "cs.CY": "7743c9a1fc2b79e984d8bb7d6f4182ef5bdff09749fb9cfec23079a74425f917",
    "cs.DB": "29972964bb92d496d1264df3c5715159ec7974f33f575622987721616e2861fe",
    "cs.GT": "b29611ef589e42f1405b39e8fc75bae59971f4f8dd6065881c643345c31c74ff",
    "cs.HC": "0af620096b5afc23275dbbeeb25b1f2fc49d77261b075864ee2f59187876507f",
    "cs.IR": "49452741e7d11a72e12ad1b1a6415cc6fde45abaf2ca3d8838b0fbcfe5d34935",
    "cs.NE": "7573baa64c48716e25b6fac66f2898de76c61a7ac3c5eb339d442030169d755a",
    "cs.RO": "bc0ab6d65fc187994a30eaebd93923389aeb511be64dd9c62fd663432a619c38",
    "cs.SE": "57cda38487b3b7f90c6793ab250430d0a62de1955820ccccbc614415ea341351",
}
FIELDS = tuple(CHECKSUMS)
FIRST_YEAR, LAST_YEAR = 2007, 2019


def build(*files: Path) -> list[Domain]:
    tables = (pd.read_csv(path, sep="\t", usecols=["created", "primary_cat", "title"], dtype=str) for path in files)
    table = pd.concat(own[own["primary_cat"] == field] for own, field in zip(tables, FIELDS, strict=True))
    table = table.assign(year=table["created"].str[:4].astype(int)).sort_values(["created", "title"], kind="stable")
    table = table[table["year"].between(FIRST_YEAR, LAST_YEAR)]
    titles = table["title"].str.lower().str.split().str.join(" ")
    return domains_of(titles, table["primary_cat"].map(FIELDS.index), table["year"], table["created"])


ARXIV_CS = Recipe(
    name="arxiv-cs",
    label="arXiv CS",
    task=Task("classification", (0,), FIELDS, NETWORK),
    domain_count=LAST_YEAR - FIRST_YEAR + 1,
    build=build,
    files=tuple(
        DataFile(f"wild/arxiv-cs/{field}.tsv.xz", sha256, (f"{SOURCE}/{field}.tsv.xz",))
        for field, sha256 in CHECKSUMS.items()
    ),
    columns=(Column("title", "text", encoder=MINILM), date_column(), class_column("primary_cat")),
    order=61,
    group="wild",
)
ARXIV_CS_WORDS = control(ARXIV_CS)
