"""What holds for any table, in any format, and for any bytes."""

import contextlib
import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdgbench import TdgError
from tdgbench.deploy import fit, load_model, predict
from tests.tables.samples import Line, rising, rows_of, shop, understood

WRITERS = {
    "a.csv": lambda table, path: table.to_csv(path, index=False),
    "b.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-16"),
    "c.tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t", quoting=1, date_format="%d %b %Y"),
    "d.zip": lambda table, path: table.to_csv(path, index=False, sep="|", lineterminator="\r\n"),
    "e.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "f.data": lambda table, path: table.to_parquet(path),
    "g.xlsx": lambda table, path: table.to_excel(path, index=False),
}
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=6)), min_size=1, max_size=4)


def edited(content, edits):
    for share, length, insert in edits:
        at = int(share * len(content))
        content = content[:at] + insert + content[at + length :]
    return content


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.fixture(scope="module")
def model():
    return fit(rising(), time="year", target="sales", method=Line)


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=4)
@given(
    st.sampled_from([12, 130]),  # more than the rows that are looked at for a header
    st.lists(st.none() | st.text("aÉ订,;|\"' \n", max_size=5).map("x{}x".format), min_size=2, max_size=4),
    st.lists(st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100), min_size=2, max_size=4),
)
def test_a_table_reads_back_the_same_from_any_format(folder, name, rows, words, numbers):
    table = shop(rows).assign(
        word=np.resize(np.array(words, object), rows), n=np.resize(np.array(numbers, float), rows)
    )
    WRITERS[name](table, folder / name)
    assert rows_of(understood(folder / name)) == rows_of(understood(table))


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["north", "Total", "Average", "mean", "-", "region", None]),
            st.none() | st.integers(-3, 3),
            st.integers(2019, 2023),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_predict_gives_one_line_for_each_row_in_order(folder, model, rows):
    new = pd.DataFrame(rows, columns=["region", "x", "year"]).assign(sales=None)
    new.to_csv(folder / "new.csv", index=False)
    predict(model, folder / "new.csv", out=folder / "out.csv")
    written = pd.read_csv(folder / "out.csv")
    assert written.year.tolist() == new.year.tolist()
    assert written.prediction.tolist() == pytest.approx(predict(model, new).prediction.tolist())


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=6)
@given(EDITS)
def test_a_damaged_table_is_read_or_refused(folder, name, edits):
    WRITERS[name](shop(12), folder / name)
    (folder / name).write_bytes(edited((folder / name).read_bytes(), edits))
    with contextlib.suppress(TdgError):
        assert len(understood(folder / name).dataset.domains) >= 2


@given(EDITS)
def test_a_damaged_model_with_a_matching_checksum_scores_or_is_refused(folder, model, edits):
    model.save(folder / "model")
    body = (folder / "model").read_bytes().partition(b"\n")[2]
    body = edited(body, [(share, len(insert), insert) for share, _, insert in edits])
    (folder / "model").write_bytes(b"tdgbench-model 3 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body))
    with contextlib.suppress(TdgError):
        assert len(predict(load_model(folder / "model", method=Line), rising()[:3])) == 3
